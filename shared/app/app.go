// Package app wires the whole service: every route, on the stores that the
// environment names. The admin function, `serve`, `dev` and the tests all run it.
package app

import (
	"context"
	"errors"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"headcount/shared/app/counting"
	"headcount/shared/app/upkeep"
	"headcount/shared/counter/counterapi"
	"headcount/shared/platform/config"
	"headcount/shared/platform/dynamo"
	"headcount/shared/poll/pollapi"
	"headcount/shared/web"
	"headcount/shared/web/opsapi"
	"headcount/shared/web/pages"
)

// App is the service.
type App struct {
	Server *web.Server
	Upkeep *upkeep.Job
	Table  *dynamo.Table
	// Counters is nil in a deployment of polls only.
	Counters *counting.Stores
}

// Open checks every setting, and calls neither store.
func Open(ctx context.Context, env config.Env, cloud aws.Config, now func() time.Time) (*App, error) {
	table, tableErr := env.Table()
	access, accessErr := env.Access()
	settings, settingsErr := env.Counters()
	db := dynamo.Open(cloud, table)
	stores, storesErr := counting.OpenUnlessPollsOnly(ctx, env, cloud, db)
	if err := errors.Join(tableErr, accessErr, settingsErr, storesErr); err != nil {
		return nil, err
	}

	job := upkeep.New(db, stores, now)
	server := web.New(access, now)
	if stores != nil {
		counters := stores.Service(settings, now)
		counterapi.AddVisitRoutes(server, counters, settings.PublicGroups)
		counterapi.AddAdminRoutes(server, counters)
		pages.AddEmbedScript(server)
	}
	pollapi.AddVoteRoutes(server, job.Polls)
	pollapi.AddAdminRoutes(server, job.Polls)
	opsapi.AddRoutes(server, job.Flusher, settings)
	pages.AddVotingPage(server)
	pages.AddConsole(server)
	return &App{Server: server, Upkeep: job, Table: db, Counters: stores}, nil
}

// ShareRoundTrips suits a process that serves many requests at once, which a
// Lambda instance never does. Call it before the first request.
func (a *App) ShareRoundTrips() error {
	if a.Counters == nil {
		return nil
	}
	return a.Counters.Cache.ShareRoundTrips()
}

// Close drops the connections to Redis.
func (a *App) Close() error {
	if a.Counters == nil {
		return nil
	}
	return a.Counters.Redis.Close()
}
