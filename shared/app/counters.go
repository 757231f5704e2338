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
	visit.AddRoutes(a.Server, counters, settings)
	counterapi.AddAdminRoutes(a.Server, counters)
	opsapi.AddFlushRoute(a.Server, a.Upkeep.Flusher, h.Timing)
	a.Reporters = append(a.Reporters, opsapi.ReportCounters(a.Upkeep.Flusher, settings))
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
