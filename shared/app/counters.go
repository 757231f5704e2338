package app

import (
	"context"

	"headcount/shared/app/counting"
	"headcount/shared/app/host"
	"headcount/shared/app/opsapi"
	"headcount/shared/app/visit"
	"headcount/shared/counter"
	"headcount/shared/counter/counterapi"
)

func (a *App) addCounters(h host.Host) error {
	settings, err := h.Env.Counters()
	if err != nil || a.Counters == nil {
		return err
	}
	counters := a.Counters.Service(h, settings)
	figures, keeper := a.Counters.Figures(counters), counting.Keeper(h, a.Table)
	figures.Migrate = a.Upkeep.CounterMigration.Run
	visit.AddRoutes(a.Server, counters, figures, settings)
	counterapi.AddAdminRoutes(a.Server, counters, figures)
	// After this flush the groups' figures are exact, whatever became of earlier ones.
	opsapi.AddFlushRoute(a.Server, func(ctx context.Context) (counter.Report, error) {
		report, err := a.Upkeep.Flusher.Flush(ctx)
		if err != nil {
			return report, err
		}
		figures.MigrateBriefly(ctx)
		return report, keeper.CatchUp(ctx)
	}, h.Timing)
	a.Reporters = append(a.Reporters, opsapi.ReportCounters(counters, figures, a.Counters.Cache.Backlog, settings))
	return nil
}

// ShareRoundTrips suits a process that serves many requests at once, which a Lambda instance never does. Call it
// before the first request.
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
