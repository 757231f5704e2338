package outboxtable

import (
	"cmp"
	"context"
	"iter"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"headcount/shared/platform/dynamo"
)

// movers is how many given-up events are resent or discarded at once.
const movers = 16

// GiveUp counts a failure, and moves the event to GivenUp.
func (t Table) GiveUp(ctx context.Context, e Event, now time.Time) error {
	e.Failures++
	count := new(dynamo.Edit).SetIfAbsent("v", dynamo.N(givenUpKind.Format)).
		Set("last_at", dynamo.Time(now)).Add("events", 1)
	return t.move(ctx, e, GivenUp.key(e.ID, now), count.On(givenUpKey))
}

// GivenUpAt is when an event that Kept has yielded was given up.
func (e Event) GivenUpAt() time.Time {
	digits, _, _ := strings.Cut(e.Key.SK, "#")
	left, _ := strconv.ParseInt(digits, 10, 64) // The key was made by countdown.
	return time.UnixMilli(lastMilli - left).UTC()
}

// Kept yields the events that were given up, the latest first. It starts beyond the sort key after, if that is set.
func (t Table) Kept(ctx context.Context, after string, expect int) iter.Seq2[Event, error] {
	return t.read(ctx, dynamo.Range{Partitions: GivenUp.partitions(), After: after, Expect: expect})
}

func (t Table) countKept(ctx context.Context) (n int, _ error) {
	for _, err := range t.Kept(ctx, "", CountLimit) {
		if n++; err != nil || n == CountLimit {
			return n, err
		}
	}
	return n, nil
}

// Resend queues the given-up event with this id again, or all of them if id is empty. Each starts its tries anew.
func (t Table) Resend(ctx context.Context, id string, now time.Time) (resent int, err error) {
	return t.eachKept(ctx, id, func(ctx context.Context, e Event) error {
		e.Queued, e.Failures = now, 0
		return t.move(ctx, e, New.key(e.ID, now))
	})
}

// Discard deletes the given-up event with this id, or all of them if id is empty.
func (t Table) Discard(ctx context.Context, id string) (discarded int, err error) {
	return t.eachKept(ctx, id, t.Delete)
}

func (t Table) eachKept(ctx context.Context, id string, do func(context.Context, Event) error) (int, error) {
	var done atomic.Int64
	var readErr error
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(movers)
	for event, err := range t.Kept(ctx, "", 1000) {
		if readErr = cmp.Or(err, ctx.Err()); readErr != nil {
			break
		}
		if id == "" || id == event.ID {
			workers.Go(func() error {
				err := do(ctx, event)
				if err == nil {
					done.Add(1)
				}
				return err
			})
		}
	}
	err := cmp.Or(workers.Wait(), readErr)
	return int(done.Load()), err
}
