// Package counterapi is the HTTP routes of counters.
package counterapi

import (
	"net/http"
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
	public := web.Access{Anyone: true, Check: a.checkGroup}
	web.Handle(s, web.Route{
		Pattern: "POST /v1/counters/{group}/visits", ID: "count-visit", Summary: "Count a visit", Access: public,
		Description: "Without the API key the group must be public, and crawlers and prefetches are not counted.",
	}, a.visit)
	web.Handle(s, web.Route{
		Pattern: "GET /v1/counters/{group}", ID: "read-counters", Summary: "Read live counts", Access: public,
		Description: "Counts come in the order asked. An unseen key reads zero.",
	}, a.read)
	web.Handle(s, web.Route{
		Pattern: "GET /v1/counters/{group}/history", ID: "read-history", Summary: "Read a counter's days", Access: public,
		Description: "Live, with zeros, for 366 days at most.",
	}, a.history)
	web.Handle(s, web.Route{
		Pattern: "GET /v1/counters/{group}/badge.svg", ID: "draw-badge", Summary: "Draw a badge", Access: public, Produces: svgType,
	}, a.badge)
}

// AddAdminRoutes adds the routes that only the backend reaches.
func AddAdminRoutes(s *web.Server, counters *counter.Service) {
	a := api{counters: counters}
	web.Handle(s, web.Route{
		Pattern: "PUT /v1/counters/{group}/base", ID: "set-base", Summary: "Carry counts over from another system", Access: web.Backend,
		Description: "The base is added to what is counted here. Sending it again replaces it. No visit is lost; today and history stay.",
	}, a.setBase)
	web.Handle(s, web.Route{
		Pattern: "DELETE /v1/counters/{group}", ID: "delete-counter", Summary: "Take a counter back to zero", Access: web.Backend,
		Description: "Its base and history go too, and unflushed visits do not return.",
	}, a.delete)
	web.Handle(s, web.Route{
		Pattern: "GET /v1/counters/{group}/top", ID: "list-top", Summary: "List the most visited counters", Access: web.Backend,
		Description: "As of the last flush, with equal totals in key order. 10 to a page by default.",
	}, a.list("top", counter.ByTotal, 10))
	web.Handle(s, web.Route{
		Pattern: "GET /v1/counters/{group}/all", ID: "list-counters", Summary: "List every counter", Access: web.Backend,
		Description: "In key order, with live counts. A new counter appears at its first flush. 100 to a page by default.",
	}, a.list("all", counter.ByKey, 100))
}

func (a api) checkGroup(caller auth.Caller, r *http.Request) error {
	if caller.Backend || slices.Contains(a.publicGroups, r.PathValue("group")) {
		return nil
	}
	return caller.Deny("the API key, as the group is not in HEADCOUNT_PUBLIC_GROUPS")
}

// Target is the parameters that name one counter.
type Target struct {
	Group string `path:"group"`
	Key   string `query:"key" required:"true" doc:"Up to 512 bytes of UTF-8 without control characters."`
}

func (t Target) id() (counter.ID, error) { return counter.NewID(t.Group, t.Key) }
