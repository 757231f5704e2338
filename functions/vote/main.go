// The vote function seats voters in DynamoDB. It never touches Redis.
package main

import (
	"context"
	"encoding/json"
	"os"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-lambda-go/lambda"

	"headcount/shared/app/host"
	"headcount/shared/app/vote"
	"headcount/shared/app/wake"
	"headcount/shared/platform/telemetry"
	"headcount/shared/web/gateway"
)

// event is a request from the gateway, or else a call from the wake function.
type event struct {
	events.APIGatewayV2HTTPRequest
	wake.Event
}

func main() {
	telemetry.LogJSON(os.Stdout)
	server := telemetry.Must(vote.Open(telemetry.Must(host.FromEnvironment(context.Background()))))
	serve, instance := gateway.Adapt(server), wake.NewInstance(server)
	lambda.Start(func(ctx context.Context, e event) (json.RawMessage, error) {
		if e.Wake != nil {
			return json.Marshal(instance.Answer(ctx, *e.Wake))
		}
		return serve(ctx, e.APIGatewayV2HTTPRequest)
	})
}
