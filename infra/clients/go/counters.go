package client

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"iter"
	"net/http"
	"net/url"

	"headcount/shared/counter"
	"headcount/shared/counter/counterapi"
	"headcount/shared/platform/name"
	"headcount/shared/web"
)

const (
	maxKeysPerRead = 100
	// maxQueryBytes stays within API Gateway's 10 KB of URL and headers.
	maxQueryBytes = 7 << 10
)

// Group is a handle on one group of counters.
type Group struct {
	client *Client
	path   string
}

// Group refuses a malformed id, and a deployment that has no counters.
func (c *Client) Group(id string) (Group, error) {
	if err := c.checkCounters(); err != nil {
		return Group{}, err
	}
	return Group{client: c, path: "/v1/counters/" + id}, name.CheckID("group", id)
}

func (c *Client) checkCounters() error {
	if c.Status.Counters == nil {
		return fmt.Errorf("%s is a deployment of polls only, and has no counters", c.URL())
	}
	return nil
}

// VisitOptions is how to count a visit. Any field may be left empty.
type VisitOptions struct {
	Device counter.Device
	// Visitor is counted once in OncePer, which is a time such as "24h", or "day".
	Visitor, OncePer string
}

// Visit counts one visit, however often it has to be sent.
func (g Group) Visit(ctx context.Context, key string, device counter.Device) (Reply[counterapi.Visited], error) {
	return g.VisitWith(ctx, key, VisitOptions{Device: device})
}

// VisitWith is Visit with more options.
func (g Group) VisitWith(ctx context.Context, key string, options VisitOptions) (Reply[counterapi.Visited], error) {
	query := url.Values{"key": {key}, "device": {string(options.Device)}}
	if options.OncePer != "" {
		query["once_per"], query["visitor"] = []string{options.OncePer}, []string{options.Visitor}
	}
	visit := request{method: http.MethodPost, path: g.path + "/visits", query: query, idempotencyKey: rand.Text()}
	return call[counterapi.Visited](ctx, g.client, visit)
}

// Read returns the live counts of any number of keys, in the order asked.
func (g Group) Read(ctx context.Context, keys ...string) ([]counter.Count, error) {
	var counts []counter.Count
	queryBytes := func(key string) int { return len("&key=" + url.QueryEscape(key)) }
	for batch := range batches(keys, maxKeysPerRead, maxQueryBytes, queryBytes) {
		reply, err := readGroup[counterapi.Counts](ctx, g, "", url.Values{"key": batch})
		if err != nil {
			return nil, err
		}
		if len(reply.Counters) != len(batch) {
			return nil, g.client.notHeadcount("it did not send one count for each key")
		}
		counts = append(counts, reply.Counters...)
	}
	return counts, nil
}

// History returns a counter's days, which fit in one page. An empty date takes
// the API's default.
func (g Group) History(ctx context.Context, key, from, to string) (counterapi.History, error) {
	return readGroup[counterapi.History](ctx, g, "/history", url.Values{"key": {key}, "from": {from}, "to": {to}})
}

// Top returns the most visited counters, as of the last flush.
func (g Group) Top(ctx context.Context, limit int) ([]counter.Entry, error) {
	return g.TopIn(ctx, counter.Period{}, limit)
}

// All yields every counter that has been flushed, with its live count.
func (g Group) All(ctx context.Context) iter.Seq2[counter.Entry, error] {
	return list(ctx, g.client, get(g.path+"/all"), web.MaxPageSize, openListing)
}

func openListing(page counterapi.Listing) ([]counter.Entry, string) {
	return page.Counters, page.Next.Next
}

// SetBase replaces a counter's base.
func (g Group) SetBase(ctx context.Context, key string, base counter.Base) error {
	body, err := json.Marshal(base)
	if err == nil {
		_, err = call[counter.Count](ctx, g.client, request{
			method: http.MethodPut, path: g.path + "/base", query: url.Values{"key": {key}}, body: body,
		})
	}
	return err
}

// Delete takes a counter back to zero.
func (g Group) Delete(ctx context.Context, key string) error {
	_, err := call[struct{}](ctx, g.client, request{
		method: http.MethodDelete, path: g.path, query: url.Values{"key": {key}},
	})
	return err
}

// Flush returns once every earlier visit, to any group, is stored.
func (g Group) Flush(ctx context.Context) error {
	_, err := call[counter.Report](ctx, g.client, request{method: http.MethodPost, path: "/v1/flush"})
	return err
}

// batches cuts items into runs that each fit in one request.
func batches(items []string, maxItems, maxBytes int, size func(string) int) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		for rest := items; len(rest) > 0; {
			n, bytes := 1, size(rest[0])
			for ; n < min(len(rest), maxItems); n++ {
				bytes += size(rest[n])
				if bytes > maxBytes {
					break
				}
			}
			if !yield(rest[:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}
