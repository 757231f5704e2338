// The admin function is the API's default route: the backend's calls, the
// console, and the answer to any path that no other function has.
package main

import (
	"context"
	"os"

	"github.com/aws/aws-lambda-go/lambda"

	"headcount/shared/app"
	"headcount/shared/app/host"
	"headcount/shared/platform/telemetry"
	"headcount/shared/poll/pollapi"
	"headcount/shared/web/gateway"
)

func main() {
	telemetry.LogJSON(os.Stdout)
	ctx := context.Background()
	service := telemetry.Must(app.Open(ctx, telemetry.Must(host.FromEnvironment(ctx))))
	lambda.Start(gateway.Adapt(service.Server, pollapi.CSVType))
}
