// Package lambdaapi is the two calls that the wake function makes to Lambda's API.
package lambdaapi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/lambda"

	"headcount/shared/app/wake"
)

// callTimeout covers a cold start and the time for which an instance stays busy.
const callTimeout = 10 * time.Second

type client struct {
	api      *lambda.Client
	function string
}

// Connector is what wake.Open needs to reach the account's Lambda.
func Connector(cloud aws.Config) func(function string) wake.Lambda {
	return func(function string) wake.Lambda { return client{lambda.NewFromConfig(cloud), function} }
}

// Concurrency leaves out what other functions have reserved, which the vote function cannot have.
func (c client) Concurrency(ctx context.Context) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	settings, err := c.api.GetAccountSettings(ctx, &lambda.GetAccountSettingsInput{})
	switch {
	case err != nil:
		return 0, err
	case settings.AccountLimit == nil:
		return 0, errors.New("the account's settings name no limit")
	case settings.AccountLimit.UnreservedConcurrentExecutions != nil:
		return int(*settings.AccountLimit.UnreservedConcurrentExecutions), nil
	}
	return int(settings.AccountLimit.ConcurrentExecutions), nil
}

// Invoke does not repeat a call. One that was throttled shows that the account has no room to spare.
func (c client) Invoke(ctx context.Context, event wake.Event) (reply wake.Reply, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	payload, err := json.Marshal(event)
	if err != nil {
		return reply, err
	}
	output, err := c.api.Invoke(ctx, &lambda.InvokeInput{FunctionName: &c.function, Payload: payload},
		func(o *lambda.Options) { o.Retryer = aws.NopRetryer{} })
	switch {
	case err != nil:
		return reply, err
	case output.FunctionError != nil:
		return reply, fmt.Errorf("the function failed: %.200s", output.Payload)
	}
	err = json.Unmarshal(output.Payload, &reply)
	return reply, err
}
