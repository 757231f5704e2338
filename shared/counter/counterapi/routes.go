// Package counterapi is the HTTP routes of counters.
package counterapi

import (
	"context"
	"slices"

	"headcount/shared/counter"
	"headcount/shared/counter/ledger"
	"headcount/shared/web"
	"headcount/shared/web/auth"
)

// Policy is what anonymous callers may do.
type Policy struct {
	PublicGroups []string
	// StrictOrigins leaves out the visits from a page whose origin is not allowed.
	StrictOrigins bool
}

type api struct {
	Policy
	counters *counter.Service
	ledger   *ledger.Reader
	keys     *auth.Keys
}

// nameSchemas gives the types of replies names that mean something without their Go packages.
func nameSchemas(s *web.Server) {
	web.NameSchema[counter.Count](s, "Counter")
	web.NameSchema[counter.Base](s, "CounterBase")
	web.NameSchema[counter.Entry](s, "ListedCounter")
	web.NameSchema[ledger.Change](s, "ChangedCounter")
	web.NameSchema[ledger.Totals](s, "GroupTotals")
	web.NameSchema[Visited](s, "VisitResult")
	web.NameSchema[Batch](s, "VisitBatch")
	web.NameSchema[BatchEntry](s, "VisitBatchEntry")
	web.NameSchema[Counts](s, "CounterBatch")
	web.NameSchema[History](s, "VisitHistory")
	web.NameSchema[DayCount](s, "VisitDay")
	web.NameSchema[Listing](s, "CounterPage")
	web.NameSchema[Changes](s, "CounterChanges")
	web.NameSchema[Group](s, "CounterGroup")
	web.NameSchema[Groups](s, "CounterGroupPage")
}

// AddVisitRoutes adds the routes that a site's traffic reaches.
func AddVisitRoutes(s *web.Server, counters *counter.Service, figures *ledger.Reader, policy Policy) {
	a := api{Policy: policy, counters: counters, ledger: figures, keys: s.Keys}
	nameSchemas(s)
	web.Handle(s, web.Route{
		Pattern: "POST /v1/counters/{group}/visits", ID: "count-visit", Summary: "Count a visit",
		Action: auth.CountVisits, IsPublic: a.isPublic, SmallReply: true,
		Description: "Answers with the live count, whether or not the visit counted. A counter is made by its first visit. " +
			"Without a key, crawlers and prefetches are not counted, and 429 rate_limited means that the group has " +
			"used up its reads of the table for this minute. After a 5xx, repeat it with the same Idempotency-Key.",
	}, a.visit)
	web.Handle(s, web.Route{
		Pattern: "POST /v1/counters/{group}/batches", ID: "count-batch", Summary: "Count many visits",
		Action: countInBulk, MaxBodyBytes: maxBatchBytes,
		Description: "It is checked whole before anything counts, and answers the live counts in the order sent. " +
			"A 5xx may have counted a part: a repeat with the same Idempotency-Key counts the rest, once.",
	}, a.batch)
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
		Pattern: "GET /v1/counters/{group}/totals", ID: "read-totals", Summary: "Read a group's totals",
		Action: auth.ReadHistory, IsPublic: a.isPublic,
		Description: "The sums over the group's counters, as of the last flush. Without a key they may be a minute older.",
	}, a.totals)
	web.Handle(s, web.Route{
		Pattern: "GET /v1/counters/{group}/totals/history", ID: "read-totals-history", Summary: "Read a group's days",
		Action: auth.ReadHistory, IsPublic: a.isPublic,
		Description: "As of the last flush, with zeros, for 366 days at most. A delete leaves finished days as they were.",
	}, a.groupHistory)
	web.Handle(s, web.Route{
		Pattern: "GET /v1/counters/{group}/badge.svg", ID: "draw-badge", Summary: "Draw a badge",
		Action: auth.ReadCounts, IsPublic: a.isPublic, Produces: svgType, DrawMistake: drawMistake,
		Description: "An SVG with a label and a count. One that does not count may be cached for a minute. " +
			"If the request accepts only images, a wrong parameter gets 200 and a red badge that names the mistake.",
	}, a.badge)
}

// AddAdminRoutes adds the routes that only the backend reaches.
func AddAdminRoutes(s *web.Server, counters *counter.Service, figures *ledger.Reader) {
	a := api{counters: counters, ledger: figures}
	nameSchemas(s)
	web.Handle(s, web.Route{
		Pattern: "GET /v1/counters", ID: "list-groups", Summary: "List the groups", Action: auth.ListCounts,
		Description: "In order of id. A group appears at its first flush or base, and stays. 100 to a page by default.",
	}, a.groups)
	web.Handle(s, web.Route{
		Pattern: "PUT /v1/counters/{group}/base", ID: "set-base", Summary: "Carry counts over from another system",
		Action: auth.EditCounts, Audited: true,
		Description: "The base is added to what is counted here. Sending it again replaces it. " +
			"No visit is lost; today and history stay.",
	}, a.setBase)
	web.Handle(s, web.Route{
		Pattern: "DELETE /v1/counters/{group}", ID: "delete-counter", Summary: "Take a counter back to zero",
		Action: auth.EditCounts, Audited: true,
		Description: "Its base and history go too, and unflushed visits do not return.",
	}, a.delete)
	web.Handle(s, web.Route{
		Pattern: "GET /v1/counters/{group}/top", ID: "list-top", Summary: "List the most visited counters",
		Action: auth.ListCounts,
		Description: "As of the last flush, with equal totals in key order. 10 to a page by default. " +
			"With from or to, it ranks by the visits within those days, and leaves out the counters that had none.",
	}, a.top)
	web.Handle(s, web.Route{
		Pattern: "GET /v1/counters/{group}/all", ID: "list-counters", Summary: "List every counter",
		Action:      auth.ListCounts,
		Description: "In key order, with live counts. A new counter appears at its first flush. 100 to a page by default.",
	}, a.all)
	web.Handle(s, web.Route{
		Pattern: "GET /v1/counters/{group}/changes", ID: "list-changes", Summary: "List the counters that have changed",
		Action: auth.ListCounts,
		Description: "Without a cursor, every counter. With one, those stored or deleted since: none is missed, " +
			"and some come twice. A cursor lasts a week, and then gets 410. 1,000 to a page by default.",
	}, a.changes)
}

func (a api) isPublic(_ context.Context, group string) (bool, error) {
	return slices.Contains(a.PublicGroups, group), nil
}

// Target is the parameters that name one counter.
type Target struct {
	Group string `path:"group"`
	Key   string `query:"key" required:"true" doc:"Up to 512 bytes of UTF-8 without control characters."`
}

func (t Target) id() (counter.ID, error) { return counter.NewID(t.Group, t.Key) }
