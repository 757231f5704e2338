// Package opsapi is the HTTP routes about the deployment itself.
package opsapi

import (
	"context"

	"headcount/shared/platform/config"
	"headcount/shared/web"
	"headcount/shared/web/auth"
)

// Status is how a deployment is doing.
type Status struct {
	Version  string         `json:"version"`
	Counters *CounterStatus `json:"counters,omitempty" doc:"Absent from a deployment of polls only."`
	Webhook  *WebhookStatus `json:"webhook,omitempty" doc:"Absent from a deployment that has no webhook."`
	Key      *auth.Grant    `json:"key,omitempty" doc:"The scoped key that asked. Absent for the main key."`
}

// Reporter fills in one part of a status.
type Reporter func(context.Context, *Status)

// Reporters is all the parts of a deployment that have something to report.
type Reporters []Reporter

// Status asks each part how it is doing.
func (reporters Reporters) Status(ctx context.Context) Status {
	status := Status{Version: config.Version}
	for _, report := range reporters {
		report(ctx, &status)
	}
	return status
}

type health struct {
	OK bool `json:"ok"`
}

type document struct {
	ContentType string `header:"Content-Type"`
	Body        []byte
}

// AddRoutes adds the routes.
func AddRoutes(s *web.Server, reporters Reporters) {
	web.Handle(s, web.Route{
		Pattern: "GET /healthz", ID: "check-health", Summary: "Check that the service answers", Action: auth.ReadPublic,
		Description: "It calls no store, since much of the service works while one is down.",
	}, func(context.Context, *struct{}) (*web.Reply[health], error) {
		return &web.Reply[health]{Body: health{OK: true}}, nil
	})
	web.Handle(s, web.Route{
		Pattern: "GET /openapi.json", ID: "read-openapi", Summary: "Read this document", Action: auth.ReadPublic,
		Produces: "application/json",
	}, func(context.Context, *struct{}) (*document, error) {
		body, err := s.OpenAPI()
		return &document{ContentType: "application/json", Body: body}, err
	})
	web.Handle(s, web.Route{
		Pattern: "GET /v1/status", ID: "read-status", Summary: "Read the version, and what is waiting to be done",
		Action: auth.ReadStatus,
	}, func(ctx context.Context, _ *struct{}) (*web.Reply[Status], error) {
		status := reporters.Status(ctx)
		status.Key = web.From(ctx).Grant
		return &web.Reply[Status]{Body: status}, nil
	})
}
