// The admin function is the API's default route: the backend's calls, the
// console, and the answer to any path that no other function has.
package main

import (
	"context"
	"os"
	"time"

	"github.com/aws/aws-lambda-go/lambda"

	"headcount/shared/app"
	"headcount/shared/platform/config"
	"headcount/shared/platform/telemetry"
	"headcount/shared/poll/pollapi"
	"headcount/shared/web/gateway"
)

func main() {
	telemetry.LogJSON(os.Stdout)
	ctx := context.Background()
	service := telemetry.Must(app.Open(ctx, os.Getenv, telemetry.Must(config.AWS(ctx)), time.Now))
	lambda.Start(gateway.Adapt(service.Server, pollapi.CSVType))
}
