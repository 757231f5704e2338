// Package serving wires the server to which each function adds its routes.
package serving

import (
	"headcount/shared/app/host"
	"headcount/shared/platform/dynamo"
	"headcount/shared/web"
	"headcount/shared/web/apikey"
	"headcount/shared/web/apikey/keytable"
)

// New makes a server that knows the deployment's callers, and has no routes yet.
func New(h host.Host, db *dynamo.Table) (*web.Server, error) {
	access, err := h.Env.Access()
	server := web.New(access, h.Now)
	server.Keys.Scoped = ScopedKeys(h, db)
	return server, err
}

// ScopedKeys keeps keys in the table, and reads it only once a caller sends one.
func ScopedKeys(h host.Host, db *dynamo.Table) *apikey.Service {
	return &apikey.Service{Store: keytable.New(db), Now: h.Now, Timing: h.Timing}
}
