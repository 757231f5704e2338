package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"strconv"
	"time"
)

const (
	maxKeysPerRead = 100
	// maxQueryBytes stays within API Gateway's 10 KB of URL and headers.
	maxQueryBytes = 7 << 10
	// lateSend lets a visit that is on its way arrive after the budget, as on a new connection or a cold start.
	lateSend = 5 * time.Second
)

// Group is a handle on one group of counters.
type Group struct{ resource }

// Group calls nothing. With a malformed id, each call on the group fails.
func (c *Client) Group(id string) Group { return Group{c.member("counters", "group", id)} }

// Device is what a visit came from.
type Device string

// The devices.
const (
	PC     Device = "pc"
	Mobile Device = "mobile"
)

// Visit is what to count. Only Key is required.
type Visit struct {
	Key string
	// Device is PC by default.
	Device Device
	// By counts so many visits at once.
	By int
	// Visitor is counted once in OncePer, which is a time such as "24h", or "day".
	Visitor, OncePer string
	// ID makes calls within ten minutes one visit. Without it each call is a visit of its own.
	ID string
}

// Count is a counter's visits.
type Count struct {
	Key    string `json:"key"`
	Total  int64  `json:"total"`
	PC     int64  `json:"pc"`
	Mobile int64  `json:"mobile"`
	Other  int64  `json:"other"`
	Today  int64  `json:"today"`
}

// Visited is the live count after a visit.
type Visited struct {
	Count
	Counted bool `json:"counted"`
	// Reason says why the visit was not counted, such as "repeat".
	Reason string `json:"reason,omitempty"`
}

// Count counts a visit once, however often it has to be sent. The outcome is [Counted], [NotCounted], or [Unknown] once
// the budget is over, so that a page can fall back on a number of its own. The visit may then have counted, so call
// again only with a [Visit.ID].
func (g Group) Count(ctx context.Context, visit Visit) (Result[Visited], error) {
	r := g.post("/visits", query{
		"key": visit.Key, "device": string(cmp.Or(visit.Device, PC)), "visitor": visit.Visitor, "once_per": visit.OncePer,
	})
	if visit.By != 0 {
		r.query["by"] = strconv.Itoa(visit.By)
	}
	r.idempotencyKey = cmp.Or(visit.ID, rand.Text())
	budget := g.client.config.Budget
	r.retryFor = min(r.retryFor, budget)

	var result Result[Visited]
	sent := make(chan error, 1)
	go func() {
		sending, cancel := context.WithTimeout(context.WithoutCancel(ctx), budget+lateSend)
		defer cancel()
		var err error
		result, err = outcome[Visited](sending, r)
		sent <- err
	}()
	waiting, cancel := context.WithTimeout(ctx, budget)
	defer cancel()
	select {
	case <-waiting.Done():
		cause := fmt.Errorf("no answer from %s yet: %w", g.client.URL(), context.Cause(waiting))
		return Result[Visited]{Outcome: Unknown, Cause: unknownOutcome{cause}}, nil
	case err := <-sent:
		if result.Value.Counted {
			result.Outcome = Counted
		} else if result.Outcome == OK {
			result.Outcome = NotCounted
		}
		return result, err
	}
}

type counts struct {
	Counters []Count `json:"counters"`
}

// Read gives the live counts of any number of keys, in the order asked. The outcome is [OK], or [Unknown] once the
// budget is over.
func (g Group) Read(ctx context.Context, keys ...string) (Result[[]Count], error) {
	ctx, cancel := context.WithTimeout(ctx, g.client.config.Budget)
	defer cancel()
	all := Result[[]Count]{Outcome: OK, Value: []Count{}}
	queryBytes := func(key string) int { return len("&key=" + url.QueryEscape(key)) }
	for batch := range batches(keys, maxKeysPerRead, maxQueryBytes, queryBytes) {
		r := g.get("", nil)
		r.keys = batch
		part, err := outcome[counts](ctx, r)
		all.Repeats += part.Repeats
		if part.Outcome != OK {
			return Result[[]Count]{Outcome: part.Outcome, Cause: part.Cause, Repeats: all.Repeats}, err
		}
		if len(part.Value.Counters) != len(batch) {
			return Result[[]Count]{}, g.client.notHeadcount("it did not send one count for each key")
		}
		all.Value = append(all.Value, part.Value.Counters...)
	}
	return all, nil
}
