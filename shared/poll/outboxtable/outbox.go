// Package outboxtable keeps the events that the webhook has not taken yet. The transaction that makes a move also puts
// its event, so an event exists exactly when its move committed. It belongs to no poll, and so outlives a deleted one.
package outboxtable

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/fault"
	"headcount/shared/platform/name"
)

// Queue is a set of partitions. First tries and retries have one each, so that neither waits behind the other.
type Queue struct {
	// Prefix starts the key of each of its partitions.
	Prefix string
	Shards int
}

var (
	// New holds the events that have not been tried. A partition takes 1,000 write units a second, and 5,000 events a
	// second need 20,000 while the endpoint is down: two for each put, and two for each move to Retries.
	New = Queue{Prefix: "outbox#new#", Shards: 24}
	// Retries holds the events that have failed. No voter writes to it, so a throttle here delays only a retry.
	Retries = Queue{Prefix: "outbox#retry#", Shards: 8}
	// GivenUp holds the events that are no longer tried, until someone resends or discards them.
	GivenUp = Queue{Prefix: "outbox#given-up#", Shards: 4}
)

func (q Queue) partition(shard int) string { return fmt.Sprintf("%s%02d", q.Prefix, shard) }

func (q Queue) partitions() []string {
	partitions := make([]string, q.Shards)
	for shard := range partitions {
		partitions[shard] = q.partition(shard)
	}
	return partitions
}

func (q Queue) key(id string, due time.Time) dynamo.Key {
	return dynamo.Key{PK: q.partition(name.Shard(id, q.Shards)), SK: countdown(due) + "#" + id}
}

// countdown sorts later times first. A query that starts at the present therefore reads only what is due, and meets
// the newest event before any backlog.
func countdown(t time.Time) string { return fmt.Sprintf("%013d", lastMilli-t.UnixMilli()) }

const lastMilli = 9_999_999_999_999

// Event is one message for the webhook.
type Event struct {
	// Key changes each time that the event is postponed.
	Key dynamo.Key
	ID  string
	// At is when its move was made. Queued is the same, unless the event was given up and then resent.
	At, Queued time.Time
	Body       []byte
	// Failures counts the tries so far.
	Failures int
}

type eventItem struct {
	ID       string          `dynamodbav:"id"`
	At       dynamo.Instant  `dynamodbav:"at"`
	ResentAt *dynamo.Instant `dynamodbav:"resent_at,omitempty"`
	Body     string          `dynamodbav:"body"`
	Failures int             `dynamodbav:"failures,omitempty"`
}

var eventKind = dynamo.NewKind[eventItem]("event", 1)

// Put is the write that adds an event, for the transaction that makes its move. The id is the webhook-id, and body is
// sent as it is. The key depends only on the arguments, so a transaction that is sent twice puts one event.
func Put(id string, at time.Time, body []byte) dynamo.Write {
	return put(New.key(id, at), Event{ID: id, At: at, Queued: at, Body: body})
}

func put(key dynamo.Key, e Event) dynamo.Write {
	item := eventItem{ID: e.ID, At: dynamo.Instant(e.At), Body: string(e.Body), Failures: e.Failures}
	if !e.Queued.Equal(e.At) {
		item.ResentAt = new(dynamo.Instant(e.Queued))
	}
	return dynamo.Write{Key: key, Put: eventKind.Encode(item)}
}

func decode(item dynamo.Item) (Event, error) {
	stored, err := eventKind.Decode(item)
	return Event{
		Key: item.Key(), ID: stored.ID, At: time.Time(stored.At), Body: []byte(stored.Body), Failures: stored.Failures,
		Queued: cmp.Or(stored.ResentAt.Time(), time.Time(stored.At)),
	}, err
}

// Table is the outbox of one deployment.
type Table struct {
	DB     *dynamo.Table
	Timing fault.Timing
}

// Due yields the events of one shard that are due, latest first, reading about expect of them at a time. An item that
// cannot be decoded yields an error, and the events after it still follow.
func (t Table) Due(ctx context.Context, q Queue, shard int, now time.Time, expect int) iter.Seq2[Event, error] {
	r := dynamo.Range{Partitions: []string{q.partition(shard)}, Expect: expect}
	// A new event is due at once, even if the clock that stamped it runs ahead of this one.
	if q != New {
		r.After = countdown(now)
	}
	return t.read(ctx, r)
}

func (t Table) read(ctx context.Context, r dynamo.Range) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		for item, err := range t.DB.Query(ctx, r) {
			var event Event
			if err == nil {
				event, err = decode(item)
			}
			if !yield(event, err) {
				return
			}
		}
	}
}

// Get reads the events that are still under these keys. It returns those that it could decode even with an error.
func (t Table) Get(ctx context.Context, keys []dynamo.Key) ([]Event, error) {
	items, err := t.DB.GetAll(ctx, keys)
	var events []Event
	for _, item := range items {
		if event, decodeErr := decode(item); decodeErr != nil {
			err = decodeErr
		} else {
			events = append(events, event)
		}
	}
	return events, err
}

// Delete removes an event that was delivered.
func (t Table) Delete(ctx context.Context, e Event) error {
	return fault.RetryDo(ctx, t.Timing, func() error { return t.DB.Delete(ctx, dynamo.Write{Key: e.Key}) })
}

// Postpone counts a failure, and moves the event to Retries until it is due.
func (t Table) Postpone(ctx context.Context, e Event, due time.Time) error {
	e.Failures++
	// The count keeps the new key apart from the old one, whatever the two times are.
	key := Retries.key(e.ID, due)
	key.SK += fmt.Sprintf("#%d", e.Failures)
	return t.move(ctx, e, key)
}

// move stores an event under another key, with any other writes in the same transaction. It does nothing if the event
// is gone, so two deliverers that both fail to send it leave one retry, and count it once when they give up.
//
// The body must be the stored one, or a move could put back what Scrub took out.
func (t Table) move(ctx context.Context, e Event, to dynamo.Key, with ...dynamo.Write) error {
	return fault.RetryDo(ctx, t.Timing, func() error {
		remove := new(dynamo.Edit).RequireEqual("body", dynamo.S(string(e.Body))).On(e.Key)
		remove.Delete = true
		err := t.DB.Transact(ctx, append([]dynamo.Write{remove, put(to, e)}, with...)...)
		if !errors.Is(err, fault.ErrStale) {
			return err
		}
		stored, readErr := t.Get(ctx, []dynamo.Key{e.Key})
		if len(stored) == 0 {
			return readErr
		}
		e.Body = stored[0].Body
		return err
	})
}
