// The visit function counts visits in Redis, and reads counts.
package main

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/aws"

	"headcount/shared/app/counting"
	"headcount/shared/counter/counterapi"
	"headcount/shared/platform/config"
	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/telemetry"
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

func wire(ctx context.Context, env config.Env, cloud aws.Config) (*web.Server, error) {
	table, tableErr := env.Table()
	access, accessErr := env.Access()
	settings, settingsErr := env.Counters()
	stores, storesErr := counting.Open(ctx, env, cloud, dynamo.Open(cloud, table))
	if err := errors.Join(tableErr, accessErr, settingsErr, storesErr); err != nil {
		return nil, err
	}
	server := web.New(access, time.Now)
	counterapi.AddVisitRoutes(server, stores.Service(settings, time.Now), settings.PublicGroups)
	pages.AddEmbedScript(server)
	return server, nil
}
