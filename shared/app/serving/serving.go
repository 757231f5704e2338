// Package serving wires the server to which each function adds its routes.
package serving

import (
	"headcount/shared/app/host"
	"headcount/shared/platform/dynamo"
	"headcount/shared/web"
)

// New makes a server that knows the deployment's callers, and has no routes yet.
func New(h host.Host, _ *dynamo.Table) (*web.Server, error) {
	access, err := h.Env.Access()
	return web.New(access, h.Now), err
}
