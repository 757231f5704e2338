package app

import (
	"headcount/shared/app/host"
	"headcount/shared/app/visit"
	"headcount/shared/counter/counterapi"
	"headcount/shared/web/opsapi"
)

func (a *App) addCounters(h host.Host) error {
	settings, err := h.Env.Counters()
	if err != nil || a.Counters == nil {
		return err
	}
	counters := a.Counters.Service(h, settings)
	counters.Keeper = a.Counters.Keeper
	visit.AddRoutes(a.Server, counters, settings)
	counterapi.AddAdminRoutes(a.Server, counters)
	opsapi.AddFlushRoute(a.Server, a.Upkeep.FlushNow, h.Timing)
	a.Reporters = append(a.Reporters, opsapi.ReportCounters(counters, a.Counters.Cache, settings))
	a.Background = append(a.Background, a.Upkeep.Migrate)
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
