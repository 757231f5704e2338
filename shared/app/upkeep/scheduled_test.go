package upkeep

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"headcount/shared/counter"
)

func TestARunPassesEveryHalfMinuteThatItHasTimeFor(t *testing.T) {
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
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				began := time.Now()
				var starts []time.Duration
				ctx, cancel := context.WithTimeout(t.Context(), c.timeout-margin)
				defer cancel()
				err := flushTwice(ctx, c.twice, func(ctx context.Context) (report counter.Report, _ error) {
					starts = append(starts, time.Since(began))
					if c.pending {
						report.Stored = 1
					}
					return report, c.pass(ctx)
				})
				if took := time.Since(began); !slices.Equal(starts, c.starts) || took != c.took || (err != nil) != c.fails {
					t.Errorf("passes began at %v, and the run ended at %v with %v", starts, took, err)
				}
			})
		})
	}
}
