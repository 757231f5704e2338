// Package webhook sends the outbox's events to the backend, signed as the Standard Webhooks specification says.
//
// An event is sent first and deleted afterwards. Nothing is claimed or locked, so a deliverer may die at any step and
// any number may run at once. The price is that the backend can get an event twice, under the same id.
package webhook

import (
	"context"
	"log/slog"
	"math"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/fault"
	"headcount/shared/poll/outboxtable"
)

const (
	// MaxAge is the age at which an event is given up.
	MaxAge = 24 * time.Hour
	// pollEvery is how often Run looks for events.
	pollEvery = 2 * time.Second

	// The pause after a failure starts at firstPause, and grows by half each time up to longestPause. It grows slowly
	// so that an endpoint that was down for a while waits about half as long again for its events, and no more.
	firstPause   = 4 * time.Second
	longestPause = time.Hour
)

// Timeouts is how long the endpoint has to answer.
type Timeouts struct{ FirstTry, Retry time.Duration }

// DefaultTimeouts is short at first, so that a try that hangs is still repeated within ten seconds. Retries give a slow
// endpoint the time that the specification recommends.
var DefaultTimeouts = Timeouts{FirstTry: 5 * time.Second, Retry: 15 * time.Second}

var queues = []outboxtable.Queue{outboxtable.New, outboxtable.Retries}

// Deliverer empties one outbox into one endpoint.
type Deliverer struct {
	Outbox   outboxtable.Table
	Endpoint *Endpoint
	Now      func() time.Time
	Timing   fault.Timing
	Timeouts Timeouts
}

// Run delivers until ctx ends. An event whose try is cut short then stays in the outbox.
func (d *Deliverer) Run(ctx context.Context) {
	var senders sync.WaitGroup
	for _, queue := range queues {
		senders.Go(func() {
			s := newSender(ctx, d, queue)
			defer s.wait(ctx)
			for ctx.Err() == nil {
				more, err := s.round(ctx)
				if err != nil && ctx.Err() == nil {
					slog.ErrorContext(ctx, "could not read the outbox", "error", err)
				}
				s.logFailures(ctx)
				if !more {
					_ = d.Timing.Pause(ctx, pollEvery) // The loop sees that ctx has ended.
				}
			}
		})
	}
	senders.Wait()
}

// Drain tries every event that is due, and returns when those tries have ended. As the deadline of ctx comes near,
// it leaves the rest for the next call. A try that fails is no error of Drain's.
func (d *Deliverer) Drain(ctx context.Context) error {
	var senders errgroup.Group
	for _, queue := range queues {
		senders.Go(func() error {
			s := newSender(ctx, d, queue)
			defer s.wait(ctx)
			for {
				if more, err := s.round(ctx); !more {
					return err
				}
			}
		})
	}
	return senders.Wait()
}

// Deliver makes the first try of just the events under these keys. Each shard of a table's stream calls it with its
// own, and so they do not all send the same ones.
func (d *Deliverer) Deliver(ctx context.Context, keys []dynamo.Key) error {
	events, err := d.Outbox.Get(ctx, keys)
	s := newSender(ctx, d, outboxtable.New)
	defer s.wait(ctx)
	for _, event := range events {
		if !s.start(ctx, event) {
			break
		}
	}
	return err
}

// nextTry is when to try an event again, after a try that began at the given time and failed.
func (d *Deliverer) nextTry(event outboxtable.Event, began time.Time) time.Time {
	pause := min(float64(firstPause)*math.Pow(1.5, float64(event.Failures)), float64(longestPause))
	due := began.Add(d.Timing.Scale(time.Duration(pause)))
	if last := event.At.Add(MaxAge); due.After(last) {
		return last
	}
	return due
}
