// The wake function starts instances of the vote function shortly before a poll opens.
package main

import (
	"context"
	"os"

	"github.com/aws/aws-lambda-go/lambda"

	"headcount/shared/app/host"
	"headcount/shared/app/wake"
	"headcount/shared/app/wake/lambdaapi"
	"headcount/shared/platform/telemetry"
)

func main() {
	telemetry.LogJSON(os.Stdout)
	h := telemetry.Must(host.FromEnvironment(context.Background()))
	job := telemetry.Must(wake.Open(h, lambdaapi.Connector(h.Cloud)))
	lambda.Start(job.Run)
}
