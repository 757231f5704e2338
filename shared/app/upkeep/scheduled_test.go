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

func (nothingDeleted) Unswept(context.Context, time.Time) ([]string, error) { return nil, nil }

type timedMarks struct {
	counter.Marks
	pass func(context.Context) error
}

func (m timedMarks) Pending(ctx context.Context) iter.Seq2[counter.Mark, error] {
	return func(yield func(counter.Mark, error) bool) {
		if err := m.pass(ctx); err != nil {
			yield(counter.Mark{}, err)
		}
	}
}

func TestARunPassesEveryHalfMinuteThatItHasTimeFor(t *testing.T) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	const second = time.Second
	quick := func(context.Context) error { return nil }
	failing := func(context.Context) error { return errors.New("down") }
	endless := func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }
	for name, c := range map[string]struct {
		timeout, took time.Duration
		pass          func(context.Context) error
		starts        []time.Duration
		fails         bool
	}{
		"two passes":                           {timeout: 59 * second, pass: quick, starts: []time.Duration{0, 30 * second}, took: 30 * second},
		"one pass in a short run":              {timeout: 32 * second, pass: quick, starts: []time.Duration{0}},
		"a failed pass does not stop the next": {timeout: 59 * second, pass: failing, starts: []time.Duration{0, 30 * second}, took: 30 * second, fails: true},
		"a backlog ends before the deadline":   {timeout: 59 * second, pass: endless, starts: []time.Duration{0, 30 * second}, took: 57 * second, fails: true},
		"no wait without counters":             {timeout: 59 * second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				began := time.Now()
				var starts []time.Duration
				job := &Job{Polls: &poll.Service{Store: nothingDeleted{}, Now: time.Now}}
				if c.pass != nil {
					job.Flusher = &counter.Flusher{Writers: 1, Marks: timedMarks{pass: func(ctx context.Context) error {
						starts = append(starts, time.Since(began))
						return c.pass(ctx)
					}}}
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
