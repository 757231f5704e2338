// Package opsapi is the HTTP routes about the deployment itself.
package opsapi

import (
	"context"

	"headcount/shared/counter"
	"headcount/shared/platform/config"
	"headcount/shared/platform/fault"
	"headcount/shared/web"
)

// Status is how a deployment is doing.
type Status struct {
	Version  string         `json:"version"`
	Counters *CounterStatus `json:"counters,omitempty" doc:"Absent from a deployment of polls only."`
}

// CounterStatus is how counting is set up, and how far behind the table is.
type CounterStatus struct {
	PublicGroups    []string `json:"public_groups" nullable:"false"`
	TimeZone        string   `json:"time_zone"`
	CacheUp         bool     `json:"cache_up" doc:"If false, pending and flush_lag_seconds are unknown."`
	Pending         int      `json:"pending" doc:"Counters with visits that are not stored yet."`
	FlushLagSeconds float64  `json:"flush_lag_seconds" doc:"How long the oldest such visit has waited."`
}

type health struct {
	OK bool `json:"ok"`
}

type document struct {
	ContentType string `header:"Content-Type"`
	Body        []byte
}

// AddRoutes adds the routes. The flusher is nil in a deployment of polls only.
func AddRoutes(s *web.Server, flusher *counter.Flusher, settings config.Counters) {
	web.Handle(s, web.Route{
		Pattern: "GET /healthz", ID: "check-health", Summary: "Check that the service answers", Access: web.Anyone,
		Description: "It calls no store, since much of the service works while one is down.",
	}, func(context.Context, *struct{}) (*web.Reply[health], error) {
		return &web.Reply[health]{Body: health{OK: true}}, nil
	})
	web.Handle(s, web.Route{
		Pattern: "GET /openapi.json", ID: "read-openapi", Summary: "Read this document", Access: web.Anyone, Produces: "application/json",
	}, func(context.Context, *struct{}) (*document, error) {
		body, err := s.OpenAPI()
		return &document{ContentType: "application/json", Body: body}, err
	})
	web.Handle(s, web.Route{
		Pattern: "GET /v1/status", ID: "read-status", Summary: "Read the version and the flush lag", Access: web.Backend,
	}, func(ctx context.Context, _ *struct{}) (*web.Reply[Status], error) {
		status := Status{Version: config.Version}
		if flusher != nil {
			backlog, err := flusher.Marks.Backlog(ctx)
			status.Counters = &CounterStatus{
				PublicGroups: append([]string{}, settings.PublicGroups...), TimeZone: settings.Zone.String(),
				CacheUp: err == nil, Pending: backlog.Counters, FlushLagSeconds: backlog.Lag.Seconds(),
			}
		}
		return &web.Reply[Status]{Body: status}, nil
	})
	if flusher == nil {
		return
	}
	web.Handle(s, web.Route{
		Pattern: "POST /v1/flush", ID: "flush", Summary: "Flush now", Access: web.Backend,
		Description: "200 once every visit made before the call is stored. A backlog of more than 20 seconds' work gets 503: repeat the call.",
	}, func(ctx context.Context, _ *struct{}) (*web.Reply[counter.Report], error) {
		ctx, cancel := context.WithTimeout(ctx, fault.Patience)
		defer cancel()
		report, err := flusher.Flush(ctx)
		return &web.Reply[counter.Report]{Body: report}, err
	})
}
