//go:build bench

package votes

import (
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
		label           string
		poll            simulation.Poll
		crowd           simulation.Crowd
		targetMS, units float64
	}{
		{"1,500; 1,000; 2 s", vote(1000), steady, 25, 5},
		{"the same for a capped option", cappedOption(1000), steady, 25, 8.1},
		{"the same with 2% dying", vote(1000), dying, 150, 5.1},
	} {
		tb.measure(c.label, simulation.Defaults, func(f *simulation.Fleet) []figure {
			rush := open(f, c.poll, c.crowd, 1000)
			return order(rush, 1000, overtaking(rush).atMost(c.targetMS), asCheap(writeUnits(rush), c.units))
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
	var mutex simulation.Rush
	against := func(rush simulation.Rush) figure {
		if len(mutex.Voters) == 0 {
			return none("The mutex was left out", 0)
		}
		return report("Against the mutex", rush.PerSecond()/mutex.PerSecond())
	}
	tb.measureOnce("A mutex", withMutex().on(oneBudget), func(f *simulation.Fleet) []figure {
		mutex = baseline(f)
		return figures(mutex, against(mutex))
	})
	tb.measure("Headcount, one budget", oneBudget, func(f *simulation.Fleet) []figure {
		rush := open(f, vote(1000), burst, 1000)
		return figures(rush, against(rush), answeredAfter(rush).atMost(2.5), readUnits(rush).atMost(15), noFailures(rush))
	})
	tb.measure("Headcount, two budgets", simulation.Defaults, func(f *simulation.Fleet) []figure {
		rush := open(f, vote(1000), burst, 1000)
		return figures(rush, against(rush), noFailures(rush))
	})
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

// TestSizing holds the manual's sizing to its word, with a seat for every tenth voter.
func TestSizing(t *testing.T) {
	const span = 10 * time.Second
	tb := newTable(t, "Voters over 10 s")
	for _, c := range []struct {
		voters int
		pages  bool
	}{{1000, true}, {10_000, true}, {100_000, false}, {100_000, true}} {
		if c.voters > 10_000 && !everything {
			continue
		}
		label, platform := humanize.Comma(int64(c.voters))+" alone", sized(c.voters/int(span.Seconds()), plainSeat)
		if c.pages {
			label = humanize.Comma(int64(c.voters)) + " with pages"
		}
		tb.measureOnce(label, platform, func(f *simulation.Fleet) []figure {
			rush := open(f, vote(c.voters/10), simulation.Crowd{Voters: c.voters, Span: span, Pages: c.pages}, c.voters/10)
			return []figure{
				report("TableWarmWrites", platform.Table.Writes), report("TableWarmReads", platform.Table.Reads),
				report("Quota", platform.Quota), awake(rush), overtaking(rush).atMost(250), answeredAfter(rush).atMost(15),
				instances(rush), report("Write units, busiest second", rush.PeakWriteUnits),
				report("Read units, busiest second", rush.PeakReadUnits),
				report("Pages' reads/s", float64(rush.Reads)/rush.Took.Seconds()),
				report("Of those throttled, %", 100*per(rush.ThrottledReads, max(1, rush.Reads))),
				report("Casts repeated", rush.Casts-c.voters), noFailures(rush),
			}
		})
	}
}
