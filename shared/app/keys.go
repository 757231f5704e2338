package app

import (
	"headcount/shared/app/host"
	"headcount/shared/app/serving"
	"headcount/shared/web/apikey/keyapi"
)

// addKeys has the routes and the server share one service, so that a change takes effect here at once.
func (a *App) addKeys(h host.Host) {
	keys := serving.ScopedKeys(h, a.Table)
	a.Server.Keys.Scoped = keys
	keyapi.AddRoutes(a.Server, keys)
}
