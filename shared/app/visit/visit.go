// Package visit wires the visit function.
package visit

import (
	"context"
	"errors"

	"headcount/shared/app/counting"
	"headcount/shared/app/host"
	"headcount/shared/app/serving"
	"headcount/shared/counter"
	"headcount/shared/counter/counterapi"
	"headcount/shared/counter/ledger"
	"headcount/shared/platform/config"
	"headcount/shared/web"
	"headcount/shared/web/pages"
)

// Open checks every setting, and calls neither store.
func Open(ctx context.Context, h host.Host) (*web.Server, error) {
	db, tableErr := h.Table()
	server, serverErr := serving.New(h, db)
	settings, settingsErr := h.Env.Counters()
	stores, storesErr := counting.Open(ctx, h, db)
	if err := errors.Join(tableErr, serverErr, settingsErr, storesErr); err != nil {
		return nil, err
	}
	counters := stores.Service(h, settings)
	AddRoutes(server, counters, stores.Figures(counters), settings)
	return server, nil
}

// AddRoutes adds all that a site's traffic reaches.
func AddRoutes(server *web.Server, counters *counter.Service, figures *ledger.Reader, settings config.Counters) {
	policy := counterapi.Policy{PublicGroups: settings.PublicGroups, StrictOrigins: settings.StrictOrigins}
	counterapi.AddVisitRoutes(server, counters, figures, policy)
	pages.AddEmbedScript(server)
}
