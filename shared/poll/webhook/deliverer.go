// Package webhook sends the outbox's events to the backend, signed as the Standard Webhooks specification says.
//
// An event is sent first and deleted afterwards. Nothing is claimed or locked, so a deliverer may die at any step and
// any number may run at once. The price is that the backend can get an event twice, under the same id.
package webhook

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/fault"
	"headcount/shared/platform/random"
	"headcount/shared/poll/outboxtable"
)

const (
	// MaxAge is the age from which an event is given up if a try fails.
	MaxAge = 72 * time.Hour
	// pollEvery is how often Run looks for events.
	pollEvery = 2 * time.Second

	// The pause after a failure starts at firstPause, and grows by half each time up to longestPause. It grows slowly
	// so that an endpoint that was down for a while waits about half as long again for its events, and no more.
	firstPause   = 4 * time.Second
	longestPause = time.Hour
	// A Retry-After delays its own event by up to longestAsked, and every other event by up to longestQuiet.
	longestAsked = 24 * time.Hour
	longestQuiet = 5 * time.Minute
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
	Random   random.Source

	// quietUntil is the time, in Unix milliseconds, before which the endpoint has asked for no requests.
	quietUntil atomic.Int64
	// overloaded is set from a 429 until the next 2xx. Meanwhile tries start one at a time.
	overloaded atomic.Bool
	// givingUp lets one event at a time be given up, because each adds to the same count.
	givingUp sync.Mutex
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

// settle deletes, postpones or gives up an event, after a try that began at the given time.
func (d *Deliverer) settle(ctx context.Context, event outboxtable.Event, began time.Time, sendErr error) error {
	if sendErr == nil {
		d.overloaded.Store(false)
		return d.Outbox.Delete(ctx, event)
	}
	notBefore := d.heed(sendErr)
	if began.Sub(event.Queued) < MaxAge {
		return d.Outbox.Postpone(ctx, event, d.nextTry(event, began, notBefore))
	}
	d.givingUp.Lock()
	defer d.givingUp.Unlock()
	err := d.Outbox.GiveUp(ctx, event, d.Now())
	if err == nil {
		about := event.About()
		slog.ErrorContext(ctx, "gave up an event", "webhook_id", event.ID, "poll", about.Poll, "type", about.Type,
			"at", event.At, "tries", event.Failures+1, "error", sendErr)
	}
	return err
}

// heed slows every delivery down if a failure asks for that. It returns the earliest time for the failed event's next
// try, or zero if the endpoint named none.
func (d *Deliverer) heed(failure error) (notBefore time.Time) {
	answer, answered := errors.AsType[*badAnswer](failure)
	if !answered {
		return time.Time{}
	}
	now := d.Now()
	asked := min(answer.wait(now), longestAsked)
	if answer.status == http.StatusTooManyRequests {
		d.overloaded.Store(true)
	}
	if asked <= 0 {
		return time.Time{}
	}
	if answer.status == http.StatusTooManyRequests || answer.status == http.StatusServiceUnavailable {
		d.quietUntil.Store(max(d.quietUntil.Load(), now.Add(min(asked, longestQuiet)).UnixMilli()))
	}
	return now.Add(asked + d.Random.Duration(asked/5))
}

func (d *Deliverer) quiet() bool { return d.Now().UnixMilli() < d.quietUntil.Load() }

// nextTry is when to try an event again. Up to a fifth is added to the pause, so that events that failed together do
// not come back together.
func (d *Deliverer) nextTry(event outboxtable.Event, began, notBefore time.Time) time.Time {
	pause := time.Duration(min(float64(firstPause)*math.Pow(1.5, float64(event.Failures)), float64(longestPause)*5/6))
	due := began.Add(d.Timing.Scale(pause + d.Random.Duration(pause/5)))
	if last := event.Queued.Add(MaxAge); due.After(last) {
		due = last
	}
	if due.Before(notBefore) {
		return notBefore
	}
	return due
}
