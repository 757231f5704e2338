// The vote function seats voters in DynamoDB. It never touches Redis.
package main

import (
	"context"
	"os"

	"github.com/aws/aws-lambda-go/lambda"

	"headcount/shared/app/host"
	"headcount/shared/app/vote"
	"headcount/shared/platform/telemetry"
	"headcount/shared/web/gateway"
)

func main() {
	telemetry.LogJSON(os.Stdout)
	ctx := context.Background()
	server := telemetry.Must(vote.Open(telemetry.Must(host.FromEnvironment(ctx))))
	lambda.Start(gateway.Adapt(server))
}
