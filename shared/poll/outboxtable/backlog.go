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
	// Oldest is when the oldest of the counted events was made, or zero if there is none.
	Oldest time.Time
	// GivenUp counts every event that was ever dropped for its age.
	GivenUp     int
	LastGivenUp time.Time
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

// GiveUp drops an event and counts it. Nothing of its body is kept, because that names a voter.
func (t Table) GiveUp(ctx context.Context, e Event, now time.Time) error {
	return t.replace(ctx, e, dynamo.Write{
		Key:    givenUpKey,
		Update: "SET v = if_not_exists(v, :v), last_at = :now ADD events :one",
		Values: dynamo.Item{":v": dynamo.N(givenUpKind.Format), ":now": dynamo.Time(now), ":one": dynamo.N(1)},
	})
}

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
	// Shards are read whole, one at a time, so that a count that stops at its limit has still seen old events.
	for _, q := range []Queue{Retries, New} {
		for shard := range q.Shards {
			for event, err := range t.read(ctx, dynamo.Range{Partitions: []string{q.partition(shard)}, Expect: 500}) {
				if err != nil {
					return Backlog{}, err
				}
				if backlog.Pending == 0 || event.At.Before(backlog.Oldest) {
					backlog.Oldest = event.At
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
