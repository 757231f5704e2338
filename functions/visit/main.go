// The visit function counts visits in Redis, and reads counts.
package main

import (
	"context"
	"os"

	"github.com/aws/aws-lambda-go/lambda"

	"headcount/shared/app/host"
	"headcount/shared/app/visit"
	"headcount/shared/platform/telemetry"
	"headcount/shared/web/gateway"
)

func main() {
	telemetry.LogJSON(os.Stdout)
	ctx := context.Background()
	server := telemetry.Must(visit.Open(ctx, telemetry.Must(host.FromEnvironment(ctx))))
	lambda.Start(gateway.Adapt(server))
}
