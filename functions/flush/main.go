// The flush function copies changed counters from Redis to DynamoDB on a
// schedule, and sweeps away the ballots of deleted polls.
package main

import (
	"context"
	"os"

	"github.com/aws/aws-lambda-go/lambda"

	"headcount/shared/app/host"
	"headcount/shared/app/upkeep"
	"headcount/shared/platform/telemetry"
)

func main() {
	telemetry.LogJSON(os.Stdout)
	ctx := context.Background()
	job := telemetry.Must(upkeep.Open(ctx, telemetry.Must(host.FromEnvironment(ctx))))
	lambda.Start(job.Scheduled)
}
