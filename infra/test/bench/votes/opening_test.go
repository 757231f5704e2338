//go:build bench

package votes

import (
	"fmt"
	"testing"
	"time"

	"github.com/dustin/go-humanize"

	"headcount/infra/test/contention"
	"headcount/infra/test/simulation"
)

// TestOpening is the first seconds of a poll on the platform. The stack has been idle but for its wake function.
func TestOpening(t *testing.T) {
	tb := newTable(t, crowdHeading)
	order := func(rush simulation.Rush, seats int, targets ...figure) []figure {
		figures := []figure{
			awake(rush), overtaking(rush), firstComers(rush, seats), answeredAfter(rush), instances(rush), writeUnits(rush),
			readUnits(rush), noFailures(rush),
		}
		return append(figures, targets...)
	}
	tb.measure("2,000; 100; 1 s", simulation.Defaults, func(f *simulation.Fleet) []figure {
		rush := open(f, vote(100), fierce, 100)
		return order(rush, 100, overtaking(rush).atMost(15), firstComers(rush, 100).atLeast(97))
	})
	tb.measure("the same without opens_at", simulation.Defaults, func(f *simulation.Fleet) []figure {
		f.Create(vote(100))
		return order(fill(f, time.Now(), fierce, 100), 100)
	})
	tb.measure("5,000; 1,000; 2 s; each with a page open", advised(simulation.Defaults, 2500),
		func(f *simulation.Fleet) []figure {
			rush := open(f, vote(1000), simulation.Crowd{Voters: 5000, Span: 2 * time.Second, Pages: true}, 1000)
			return order(rush, 1000, overtaking(rush).atMost(25),
				none("Throttled casts", rush.ThrottledCasts+rush.LambdaThrottles))
		})
	for _, c := range []struct {
		label    string
		poll     simulation.Poll
		crowd    simulation.Crowd
		targetMS float64
	}{
		{"1,500; 1,000; 2 s", vote(1000), steady, 25},
		{"the same for a capped option", cappedOption(1000), steady, 25},
		{"the same under stay_open", stayingOpen(vote(1000)), steady, 25},
		{"the same with 2% dying", vote(1000), dying, 150},
	} {
		tb.measure(c.label, simulation.Defaults, func(f *simulation.Fleet) []figure {
			rush := open(f, c.poll, c.crowd, 1000)
			return order(rush, 1000, overtaking(rush).atMost(c.targetMS))
		})
	}
}

// TestAtOnce is 1,500 voters in one instant for 1,000 seats, on a new table, against the same with a lock.
func TestAtOnce(t *testing.T) {
	tb, oneBudget := newTable(t, "Method"), simulation.Defaults.On(contention.OneBudget)
	figures := func(rush simulation.Rush, targets ...figure) []figure {
		return append([]figure{
			awake(rush), answeredAfter(rush), report("Answers/s", rush.PerSecond()), writeUnits(rush), readUnits(rush),
		}, targets...)
	}
	mutex := mutexOn(t, oneBudget)
	against := func(rush simulation.Rush) figure {
		return report("Against the mutex", rush.PerSecond()/mutex.PerSecond())
	}
	tb.measure("Headcount, one budget", oneBudget, func(f *simulation.Fleet) []figure {
		rush := open(f, vote(1000), burst, 1000)
		return figures(rush, against(rush), answeredAfter(rush).atMost(2.5), readUnits(rush).atMost(15), noFailures(rush))
	})
	tb.measure("Headcount, two budgets", simulation.Defaults, func(f *simulation.Fleet) []figure {
		rush := open(f, vote(1000), burst, 1000)
		return figures(rush, against(rush), noFailures(rush))
	})
	tb.add(t, "A mutex (one run)", figures(mutex, against(mutex)))
	if !everything {
		return
	}
	for _, method := range []struct {
		label string
		seat  seater
	}{{"One counter item, with no lock", withOneItem}, {"A Redis spin lock, tried every 100 ms", withSpinLock()}} {
		tb.measureOnce(method.label, method.seat.on(oneBudget), func(f *simulation.Fleet) []figure {
			rush := baseline(f)
			return figures(rush, against(rush))
		})
	}
}

// TestSizing shows what a crowd needs of an account and a table, with a seat for every tenth voter. Each row is the
// platform that the manual advises for it.
func TestSizing(t *testing.T) {
	const span = 10 * time.Second
	tb := newTable(t, "Voters over 10 s")
	for _, c := range []struct {
		voters   int
		pages    bool
		platform simulation.Platform
		slow     bool
	}{
		{1000, true, simulation.Defaults, false},
		{10_000, true, simulation.Defaults, false},
		{30_000, true, warm(1000, 3000), true},
		{100_000, false, warm(2000, 10_000), true},
		{100_000, true, warm(2000, 10_000), true},
	} {
		if c.slow && !everything {
			continue
		}
		label := fmt.Sprint(humanize.Comma(int64(c.voters)), map[bool]string{true: " with pages", false: " alone"}[c.pages])
		tb.measureOnce(label, c.platform, func(f *simulation.Fleet) []figure {
			rush := open(f, vote(c.voters/10), simulation.Crowd{Voters: c.voters, Span: span, Pages: c.pages}, c.voters/10)
			return []figure{
				report("Quota", c.platform.Quota), awake(rush), overtaking(rush).atMost(250), answeredAfter(rush).atMost(15),
				instances(rush), report("Write units, busiest second", rush.PeakWriteUnits),
				report("Read units, busiest second", rush.PeakReadUnits),
				report("Pages' reads/s", float64(rush.Reads)/rush.Took.Seconds()),
				report("Of those throttled, %", 100*per(rush.ThrottledReads, max(1, rush.Reads))),
				report("Casts repeated", rush.Casts-c.voters), noFailures(rush),
			}
		})
	}
}
