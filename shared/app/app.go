// Package app wires the whole service: every route, on the stores that the environment names. The admin function,
// `serve`, `dev` and the tests all run it. The packages beneath it wire the parts, so that each of the other functions
// links only what it uses.
package app

import (
	"context"
	"errors"

	"headcount/shared/app/counting"
	"headcount/shared/app/host"
	"headcount/shared/app/opsapi"
	"headcount/shared/app/polling"
	"headcount/shared/app/serving"
	"headcount/shared/app/upkeep"
	"headcount/shared/platform/dynamo"
	"headcount/shared/task"
	"headcount/shared/web"
	"headcount/shared/web/pages"
)

// App is the service.
type App struct {
	Server *web.Server
	Upkeep *upkeep.Job
	Table  *dynamo.Table
	Polls  polling.Services
	// Counters is nil in a deployment of polls only.
	Counters *counting.Stores
	// Background is the work that `serve` and `dev` run beside the routes, each until its context ends.
	Background []func(context.Context)
	// Reporters each fill in one part of /v1/status.
	Reporters opsapi.Reporters
}

// Open checks every setting, and calls neither store.
func Open(ctx context.Context, h host.Host) (*App, error) {
	db, tableErr := h.Table()
	server, serverErr := serving.New(h, db)
	stores, storesErr := counting.OpenUnlessPollsOnly(ctx, h, db)
	a := &App{Server: server, Upkeep: upkeep.New(h, db, stores), Table: db, Counters: stores}
	a.Background = append(a.Background, a.Upkeep.Background)
	a.Reporters = append(a.Reporters, opsapi.ReportTable(task.Queue{DB: db}, h.Now, h.Timing))
	a.addPolls(h)
	if err := errors.Join(tableErr, serverErr, storesErr, a.addCounters(h), a.addWebhook(h)); err != nil {
		return nil, err
	}
	a.addKeys(h)
	opsapi.AddRoutes(server, a.Reporters)
	pages.AddConsole(server)
	describe(server)
	return a, nil
}
