package upkeep

import (
	"context"
	"errors"
	"iter"
	"log/slog"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"headcount/shared/counter"
	"headcount/shared/poll"
)

// These tests are about when passes run, on a clock that a socket would stop.
// The stores are therefore empty stand-ins; infra/test/template runs the real ones.

type nothingDeleted struct{ poll.Store }

func (nothingDeleted) Chores(context.Context, time.Time) ([]poll.Chore, error) { return nil, nil }

type timedMarks struct {
	counter.Marks
	pass    func(context.Context) error
	pending bool
}

func (timedMarks) Settle(context.Context, counter.Mark, counter.State) error { return nil }

func (m timedMarks) Pending(ctx context.Context) iter.Seq2[counter.Mark, error] {
	return func(yield func(counter.Mark, error) bool) {
		if err := m.pass(ctx); err != nil {
			yield(counter.Mark{}, err)
		} else if m.pending {
			yield(counter.Mark{}, nil)
		}
	}
}

type emptyCache struct{ counter.Cache }

func (emptyCache) Read(context.Context, ...counter.ID) (map[counter.ID]counter.State, error) {
	return map[counter.ID]counter.State{}, nil
}

type emptyTable struct{ counter.Table }

func (emptyTable) Load(context.Context, ...counter.ID) (map[counter.ID]counter.Record, error) {
	return map[counter.ID]counter.Record{}, nil
}

func TestARunPassesEveryHalfMinuteThatItHasTimeFor(t *testing.T) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	const second = time.Second
	quick := func(context.Context) error { return nil }
	failing := func(context.Context) error { return errors.New("down") }
	endless := func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }
	once, twice := []time.Duration{0}, []time.Duration{0, 30 * second}
	for name, c := range map[string]struct {
		timeout, took         time.Duration
		pass                  func(context.Context) error
		starts                []time.Duration
		fails, twice, pending bool
	}{
		"an idle run ends at once": {timeout: 59 * second, pass: quick, starts: once},
		"an idle run waits if it is told to": {
			timeout: 59 * second, pass: quick, twice: true, starts: twice, took: 30 * second,
		},
		"one pass in a short run": {timeout: 32 * second, pass: quick, twice: true, starts: once},
		"a failed pass does not stop the next": {
			timeout: 59 * second, pass: failing, starts: twice, took: 30 * second, fails: true,
		},
		"a backlog ends before the deadline": {
			timeout: 59 * second, pass: endless, starts: twice, took: 57 * second, fails: true,
		},
		"a run that stored something passes again": {
			timeout: 59 * second, pass: quick, pending: true, starts: twice, took: 30 * second,
		},
		"no wait without counters": {timeout: 59 * second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				began := time.Now()
				var starts []time.Duration
				job := &Job{Polls: &poll.Service{Store: nothingDeleted{}, Now: time.Now}, TwiceWhenIdle: c.twice}
				if c.pass != nil {
					marks := timedMarks{pending: c.pending, pass: func(ctx context.Context) error {
						starts = append(starts, time.Since(began))
						return c.pass(ctx)
					}}
					job.Flusher = &counter.Flusher{
						Writers: 1, Now: time.Now, Marks: marks, Cache: emptyCache{}, Table: emptyTable{},
					}
				}
				ctx, cancel := context.WithTimeout(t.Context(), c.timeout)
				defer cancel()
				err := job.Scheduled(ctx)
				if took := time.Since(began); !slices.Equal(starts, c.starts) || took != c.took || (err != nil) != c.fails {
					t.Errorf("passes began at %v, and the run ended at %v with %v", starts, took, err)
				}
			})
		})
	}
}
