package opsapi

import (
	"context"

	"headcount/shared/counter"
	"headcount/shared/platform/config"
	"headcount/shared/platform/fault"
	"headcount/shared/web"
	"headcount/shared/web/auth"
)

// CounterStatus is how counting is set up, and how far behind the table is.
type CounterStatus struct {
	PublicGroups    []string `json:"public_groups" nullable:"false"`
	TimeZone        string   `json:"time_zone"`
	CacheUp         bool     `json:"cache_up" doc:"If false, pending and flush_lag_seconds are unknown."`
	Pending         int      `json:"pending" doc:"Counters with visits that are not stored yet."`
	FlushLagSeconds float64  `json:"flush_lag_seconds" doc:"How long the oldest such visit has waited."`
}

// ReportCounters fills in Status.Counters.
func ReportCounters(flusher *counter.Flusher, settings config.Counters) Reporter {
	return func(ctx context.Context, status *Status) {
		backlog, err := flusher.Marks.Backlog(ctx)
		status.Counters = &CounterStatus{
			PublicGroups: append([]string{}, settings.PublicGroups...), TimeZone: settings.Zone.String(),
			CacheUp: err == nil, Pending: backlog.Counters, FlushLagSeconds: backlog.Lag.Seconds(),
		}
	}
}

// AddFlushRoute lets the main key flush on demand.
func AddFlushRoute(s *web.Server, flusher *counter.Flusher, timing fault.Timing) {
	web.Handle(s, web.Route{
		Pattern: "POST /v1/flush", ID: "flush", Summary: "Flush now", Action: auth.Operate,
		Description: "200 once every visit made before the call is stored. " +
			"A backlog of more than 20 seconds' work gets 503: repeat the call.",
	}, func(ctx context.Context, _ *struct{}) (*web.Reply[counter.Report], error) {
		ctx, cancel := context.WithTimeout(ctx, timing.RetryBudget)
		defer cancel()
		report, err := flusher.Flush(ctx)
		return &web.Reply[counter.Report]{Body: report}, err
	})
}
