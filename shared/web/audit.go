package web

import (
	"context"
	"log/slog"
	"net/http"

	"headcount/shared/web/auth"
)

// Audit adds to the audit line of an Audited route. Never give it a voter's id or a secret.
func (e *Exchange) Audit(name, value string) {
	e.auditNotes = append(e.auditNotes, slog.String(name, value))
}

// audit logs what a key did. It picks the parameters that it logs, because the query may name a voter.
func audit(ctx context.Context, route Route, problem *Problem) {
	exchange := From(ctx)
	if !exchange.Backend {
		return
	}
	line := []slog.Attr{
		slog.String("key_id", exchange.KeyID), slog.String("action", route.ID), slog.String("route", route.Pattern),
	}
	switch r := exchange.Request; {
	case route.Action.Resource == auth.Group:
		line = append(line, slog.String("group", r.PathValue("group")), slog.String("counter", r.URL.Query().Get("key")))
	case route.Action.Resource == auth.Poll && r.PathValue("id") != "":
		line = append(line, slog.String("poll", r.PathValue("id")))
	}
	outcome := "done"
	switch {
	case problem == nil:
	case problem.Status < http.StatusInternalServerError:
		outcome = problem.Code
	default:
		outcome = "unknown"
	}
	line = append(line, slog.String("outcome", outcome))
	slog.LogAttrs(ctx, slog.LevelInfo, "audit", append(line, exchange.auditNotes...)...)
}
