// Package opsapi is the HTTP routes about the deployment itself.
package opsapi

import (
	"context"
	"errors"
	"sync"
	"time"

	"headcount/shared/platform/config"
	"headcount/shared/platform/fault"
	"headcount/shared/task"
	"headcount/shared/web"
	"headcount/shared/web/auth"
)

// Status is how a deployment is doing.
type Status struct {
	Version        string         `json:"version" doc:"The release that answers."`
	TableUp        bool           `json:"table_up" doc:"Whether DynamoDB answers. If false, task_lag_seconds is unknown."`
	TaskLagSeconds float64        `json:"task_lag_seconds" doc:"How long the earliest scheduled task, such as the expiry of a hold, has been due."`
	Counters       *CounterStatus `json:"counters,omitempty" doc:"Absent from a deployment of polls only."`
	Webhook        *WebhookStatus `json:"webhook,omitempty" doc:"Absent from a deployment that has no webhook."`
	Key            *auth.Grant    `json:"key,omitempty" doc:"The scoped key that asked. Absent for the main key."`
}

// Reporter fills in one part of a status.
type Reporter func(context.Context, *Status)

// Reporters is all the parts of a deployment that have something to report.
type Reporters []Reporter

// Status asks each part how it is doing, side by side so that a silent store is waited for only once.
func (reporters Reporters) Status(ctx context.Context) Status {
	status := Status{Version: config.Version}
	var asks sync.WaitGroup
	for _, report := range reporters {
		asks.Go(func() { report(ctx, &status) })
	}
	asks.Wait()
	return status
}

// ReportTable fills in whether the table answers, and how far behind its tasks are.
func ReportTable(queue task.Queue, now func() time.Time, timing fault.Timing) Reporter {
	return func(ctx context.Context, status *Status) {
		ctx, cancel := context.WithTimeout(ctx, timing.CacheCall)
		defer cancel()
		lag, err := queue.Lag(ctx, now())
		status.TableUp, status.TaskLagSeconds = !errors.Is(err, fault.ErrUnavailable) && ctx.Err() == nil, lag.Seconds()
	}
}

type health struct {
	OK bool `json:"ok" doc:"Always true."`
}

type document struct {
	ContentType string `header:"Content-Type"`
	Body        []byte
}

// AddRoutes adds the routes.
func AddRoutes(s *web.Server, reporters Reporters) {
	web.Handle(s, web.Route{
		Pattern: "GET /healthz", ID: "check-health", Summary: "Check that the service answers", Action: auth.ReadPublic,
		Description: "It calls no store, since much of the service works while one is down.",
	}, func(context.Context, *struct{}) (*web.Reply[health], error) {
		return &web.Reply[health]{Body: health{OK: true}}, nil
	})
	web.Handle(s, web.Route{
		Pattern: "GET /openapi.json", ID: "read-openapi", Summary: "Read this document", Action: auth.ReadPublic,
		Produces:    "application/json",
		Description: "It lists the routes of this deployment, so one of polls only has no counters.",
	}, func(context.Context, *struct{}) (*document, error) {
		body, err := s.OpenAPI()
		return &document{ContentType: "application/json", Body: body}, err
	})
	web.Handle(s, web.Route{
		Pattern: "GET /v1/status", ID: "read-status", Summary: "Read the version, and what is waiting to be done",
		Action: auth.ReadStatus, Description: "200 also while a store is down: table_up, cache_up and outbox_up say so.",
	}, func(ctx context.Context, _ *struct{}) (*web.Reply[Status], error) {
		status := reporters.Status(ctx)
		status.Key = web.From(ctx).Grant
		return &web.Reply[Status]{Body: status}, nil
	})
}
