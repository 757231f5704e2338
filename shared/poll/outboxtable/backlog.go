package outboxtable

import (
	"context"
	"time"

	"headcount/shared/platform/dynamo"
)

// CountLimit is the most pending events that Backlog counts, since it has to read each of them.
const CountLimit = 5000

// Backlog is what the webhook has not taken.
type Backlog struct {
	// Pending is at most CountLimit.
	Pending int
	// Oldest is when the oldest of the counted events was queued, or zero if there is none.
	Oldest time.Time
	// GivenUp counts every event that was ever given up, and Kept those among them that are still stored, up to
	// CountLimit.
	GivenUp, Kept int
	LastGivenUp   time.Time
}

// Wait is how long the oldest pending event has waited.
func (b Backlog) Wait(now time.Time) time.Duration {
	if b.Pending == 0 {
		return 0
	}
	return max(0, now.Sub(b.Oldest))
}

type givenUpItem struct {
	Events int            `dynamodbav:"events"`
	LastAt dynamo.Instant `dynamodbav:"last_at"`
}

var (
	givenUpKind = dynamo.NewKind[givenUpItem]("count of given-up events", 1)
	givenUpKey  = dynamo.Key{PK: "outbox#given-up", SK: "count"}
)

// Backlog counts the events. It is no snapshot: one that is postponed meanwhile may be missed or counted twice.
func (t Table) Backlog(ctx context.Context) (Backlog, error) {
	item, err := t.DB.Get(ctx, givenUpKey)
	if err != nil {
		return Backlog{}, err
	}
	givenUp, err := givenUpKind.Decode(item)
	if err != nil {
		return Backlog{}, err
	}
	backlog := Backlog{GivenUp: givenUp.Events, LastGivenUp: time.Time(givenUp.LastAt)}
	if backlog.GivenUp > 0 {
		if backlog.Kept, err = t.countKept(ctx); err != nil {
			return Backlog{}, err
		}
	}
	// Shards are read whole, one at a time, so that a count that stops at its limit has still seen old events.
	for _, q := range []Queue{Retries, New} {
		for shard := range q.Shards {
			for event, err := range t.read(ctx, dynamo.Range{Partitions: []string{q.partition(shard)}, Expect: 500}) {
				if err != nil {
					return Backlog{}, err
				}
				if backlog.Pending == 0 || event.Queued.Before(backlog.Oldest) {
					backlog.Oldest = event.Queued
				}
				backlog.Pending++
				if backlog.Pending == CountLimit {
					return backlog, nil
				}
			}
		}
	}
	return backlog, nil
}
