// The vote function seats voters in DynamoDB. It never touches Redis.
package main

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/aws"

	"headcount/shared/platform/config"
	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/telemetry"
	"headcount/shared/poll"
	"headcount/shared/poll/pollapi"
	"headcount/shared/poll/polltable"
	"headcount/shared/web"
	"headcount/shared/web/gateway"
	"headcount/shared/web/pages"
)

func main() {
	telemetry.LogJSON(os.Stdout)
	ctx := context.Background()
	server := telemetry.Must(wire(ctx, os.Getenv, telemetry.Must(config.AWS(ctx))))
	lambda.Start(gateway.Adapt(server))
}

func wire(_ context.Context, env config.Env, cloud aws.Config) (*web.Server, error) {
	table, tableErr := env.Table()
	access, accessErr := env.Access()
	if err := errors.Join(tableErr, accessErr); err != nil {
		return nil, err
	}
	server := web.New(access, time.Now)
	pollapi.AddVoteRoutes(server, &poll.Service{Store: polltable.New(dynamo.Open(cloud, table)), Now: time.Now})
	pages.AddVotingPage(server)
	return server, nil
}
