// The notify function sends ballot events to the webhook. It runs outside the VPC, which has no route to the internet.
package main

import (
	"context"
	"os"

	"github.com/aws/aws-lambda-go/lambda"

	"headcount/shared/app/host"
	"headcount/shared/app/notify"
	"headcount/shared/platform/telemetry"
)

func main() {
	telemetry.LogJSON(os.Stdout)
	job := telemetry.Must(notify.Open(telemetry.Must(host.FromEnvironment(context.Background()))))
	lambda.Start(job.Handle)
}
