package client

import (
	"context"
	"iter"
	"net/http"
	"net/url"
	"strconv"

	"headcount/shared/counter"
	"headcount/shared/counter/counterapi"
	"headcount/shared/web"
)

// Groups yields the groups of counters that the key may read.
func (c *Client) Groups(ctx context.Context) iter.Seq2[counterapi.Group, error] {
	if err := c.checkCounters(); err != nil {
		return func(yield func(counterapi.Group, error) bool) { yield(counterapi.Group{}, err) }
	}
	open := func(page counterapi.Groups) ([]counterapi.Group, string) { return page.Groups, page.Next.Next }
	return list(ctx, c, get("/v1/counters"), web.MaxPageSize, open)
}

// Totals returns the sums over the group's counters, as of the last flush.
func (g Group) Totals(ctx context.Context) (counter.Totals, error) {
	return readGroup[counter.Totals](ctx, g, "/totals", nil)
}

// TotalsHistory is History for the whole group, as of the last flush.
func (g Group) TotalsHistory(ctx context.Context, from, to string) (counterapi.History, error) {
	return readGroup[counterapi.History](ctx, g, "/totals/history", url.Values{"from": {from}, "to": {to}})
}

// TopIn returns the counters that were visited most in a period, as of the last flush. The zero Period is all time.
func (g Group) TopIn(ctx context.Context, period counter.Period, limit int) ([]counter.Entry, error) {
	r := get(g.path + "/top")
	r.query = url.Values{"from": {string(period.From)}, "to": {string(period.To)}, "device": {string(period.Device)}}
	return Collect(list(ctx, g.client, r, limit, openListing), limit)
}

// Changes returns a page of up to limit counters that were stored or deleted since a cursor, or of every counter if
// that is empty. Ask again at once while More is true. After a week a cursor fails with the code cursor_expired.
func (g Group) Changes(ctx context.Context, cursor string, limit int) (counterapi.Changes, error) {
	query := url.Values{"cursor": {cursor}, "limit": {strconv.Itoa(limit)}}
	return readGroup[counterapi.Changes](ctx, g, "/changes", query)
}

func readGroup[T any](ctx context.Context, g Group, route string, query url.Values) (T, error) {
	reply, err := call[T](ctx, g.client, request{method: http.MethodGet, path: g.path + route, query: query})
	return reply.Body, err
}
