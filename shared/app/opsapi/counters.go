package opsapi

import (
	"context"
	"sync"

	"headcount/shared/counter"
	"headcount/shared/counter/ledger"
	"headcount/shared/platform/config"
	"headcount/shared/platform/fault"
	"headcount/shared/web"
	"headcount/shared/web/auth"
)

// CounterStatus is how counting is set up, and how far behind the table is.
type CounterStatus struct {
	PublicGroups    []string `json:"public_groups" nullable:"false" doc:"The groups that anyone may count and read."`
	TimeZone        string   `json:"time_zone" doc:"Where a day ends at midnight."`
	CacheUp         bool     `json:"cache_up" doc:"If false, pending, flush_lag_seconds and limits_reached are unknown."`
	Pending         int      `json:"pending" doc:"Counters with visits that are not stored yet."`
	FlushLagSeconds float64  `json:"flush_lag_seconds" doc:"How long the oldest such visit has waited."`
	Migrating       bool     `json:"migrating" doc:"Whether group figures are still being built, and get 503."`

	LimitsReached []counter.LimitReached `json:"limits_reached" nullable:"false" doc:"In the last 24 hours."`
}

// ReportCounters fills in Status.Counters.
func ReportCounters(
	counters *counter.Service, figures *ledger.Reader, backlogOf func(context.Context) (counter.Backlog, error),
	settings config.Counters,
) Reporter {
	return func(ctx context.Context, status *Status) {
		report := &CounterStatus{
			PublicGroups: append([]string{}, settings.PublicGroups...), TimeZone: settings.Zone.String(),
			LimitsReached: []counter.LimitReached{},
		}
		// The stores are asked side by side, so that a silent one is waited for only once. What a store cannot tell
		// is left at zero.
		var asks sync.WaitGroup
		asks.Go(func() {
			ctx, cancel := context.WithTimeout(ctx, counters.Timing.CacheCall)
			defer cancel()
			report.Migrating, _ = figures.Migrating(ctx)
		})
		if backlog, err := backlogOf(ctx); err == nil {
			reached, err := counters.LimitsReached(ctx)
			report.CacheUp, report.LimitsReached = err == nil, append(report.LimitsReached, reached...)
			report.Pending, report.FlushLagSeconds = backlog.Counters, backlog.Lag.Seconds()
		}
		asks.Wait()
		status.Counters = report
	}
}

// AddFlushRoute lets the main key flush on demand.
func AddFlushRoute(s *web.Server, flush func(context.Context) (counter.Report, error), timing fault.Timing) {
	web.NameSchema[counter.Report](s, "FlushReport")
	web.Handle(s, web.Route{
		Pattern: "POST /v1/flush", ID: "flush", Summary: "Flush now", Action: auth.Operate,
		Description: "200 once every visit made before the call is stored, and is in its group's figures. " +
			"A backlog of more than 20 seconds' work gets 503: repeat the call.",
	}, func(ctx context.Context, _ *struct{}) (*web.Reply[counter.Report], error) {
		ctx, cancel := context.WithTimeout(ctx, timing.RetryBudget)
		defer cancel()
		report, err := flush(ctx)
		return &web.Reply[counter.Report]{Body: report}, err
	})
}
