// Package counterapi is the HTTP routes of counters.
package counterapi

import (
	"context"
	"slices"

	"headcount/shared/counter"
	"headcount/shared/web"
	"headcount/shared/web/auth"
)

type api struct {
	counters     *counter.Service
	keys         *auth.Keys
	publicGroups []string
}

// AddVisitRoutes adds the routes that a site's traffic reaches.
func AddVisitRoutes(s *web.Server, counters *counter.Service, publicGroups []string) {
	a := api{counters: counters, keys: s.Keys, publicGroups: publicGroups}
	web.Handle(s, web.Route{
		Pattern: "POST /v1/counters/{group}/visits", ID: "count-visit", Summary: "Count a visit",
		Action: auth.CountVisits, IsPublic: a.isPublic,
		Description: "Without the API key the group must be public, and crawlers and prefetches are not counted.",
	}, a.visit)
	web.Handle(s, web.Route{
		Pattern: "GET /v1/counters/{group}", ID: "read-counters", Summary: "Read live counts",
		Action: auth.ReadCounts, IsPublic: a.isPublic,
		Description: "Counts come in the order asked. An unseen key reads zero.",
	}, a.read)
	web.Handle(s, web.Route{
		Pattern: "GET /v1/counters/{group}/history", ID: "read-history", Summary: "Read a counter's days",
		Action: auth.ReadHistory, IsPublic: a.isPublic,
		Description: "Live, with zeros, for 366 days at most.",
	}, a.history)
	web.Handle(s, web.Route{
		Pattern: "GET /v1/counters/{group}/badge.svg", ID: "draw-badge", Summary: "Draw a badge",
		Action: auth.ReadCounts, IsPublic: a.isPublic, Produces: svgType,
	}, a.badge)
}

// AddAdminRoutes adds the routes that only the backend reaches.
func AddAdminRoutes(s *web.Server, counters *counter.Service) {
	a := api{counters: counters}
	web.Handle(s, web.Route{
		Pattern: "PUT /v1/counters/{group}/base", ID: "set-base", Summary: "Carry counts over from another system",
		Action: auth.EditCounts, Audited: true,
		Description: "The base is added to what is counted here. Sending it again replaces it. No visit is lost; today and history stay.",
	}, a.setBase)
	web.Handle(s, web.Route{
		Pattern: "DELETE /v1/counters/{group}", ID: "delete-counter", Summary: "Take a counter back to zero",
		Action: auth.EditCounts, Audited: true,
		Description: "Its base and history go too, and unflushed visits do not return.",
	}, a.delete)
	web.Handle(s, web.Route{
		Pattern: "GET /v1/counters/{group}/top", ID: "list-top", Summary: "List the most visited counters",
		Action:      auth.ListCounts,
		Description: "As of the last flush, with equal totals in key order. 10 to a page by default.",
	}, a.list("top", counter.ByTotal, 10))
	web.Handle(s, web.Route{
		Pattern: "GET /v1/counters/{group}/all", ID: "list-counters", Summary: "List every counter",
		Action:      auth.ListCounts,
		Description: "In key order, with live counts. A new counter appears at its first flush. 100 to a page by default.",
	}, a.list("all", counter.ByKey, 100))
}

func (a api) isPublic(_ context.Context, group string) (bool, error) {
	return slices.Contains(a.publicGroups, group), nil
}

// Target is the parameters that name one counter.
type Target struct {
	Group string `path:"group"`
	Key   string `query:"key" required:"true" doc:"Up to 512 bytes of UTF-8 without control characters."`
}

func (t Target) id() (counter.ID, error) { return counter.NewID(t.Group, t.Key) }
