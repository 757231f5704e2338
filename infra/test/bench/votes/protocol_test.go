//go:build bench

package votes

import (
	"testing"
	"time"

	"headcount/infra/test/simulation"
)

// The rows of this file run without a platform, so that a change to seating shows by itself. Each limit is the figure
// that the protocol has reached, with room for the spread between seeds. They are not for the manual, and since the
// manual's rows have the same crowds, most run only on request.

// asFair allows for the one slow call that decides a run's overtaking, which moves it by 15 ms between seeds.
func asFair(rush simulation.Rush, reachedMS float64) figure {
	return overtaking(rush).atMost(reachedMS + 12)
}

func asCheap(f figure, reached float64) figure { return f.atMost(reached * 1.05) }

func TestProtocol(t *testing.T) {
	if everything {
		t.Run("of a vote", protocolOfAVote)
		t.Run("of a drop", protocolOfADrop)
	}
	t.Run("against real time", againstRealTime)
}

func protocolOfAVote(t *testing.T) {
	tb := newTable(t, crowdHeading)
	for _, c := range []struct {
		label     string
		poll      simulation.Poll
		crowd     simulation.Crowd
		seats     int
		ms, units float64
	}{
		{"1,500; 1,000; 2 s", vote(1000), steady, 1000, 2.3, 5},
		{"the same for a capped option", cappedOption(1000), steady, 1000, 5, 8.1},
		{"the same under stay_open", stayingOpen(vote(1000)), steady, 1000, 4, 5},
		{"the same with 2% dying", vote(1000), dying, 1000, 88, 5.1},
		{"2,000; 100; 1 s", vote(100), fierce, 100, 5, 5.8},
	} {
		tb.measure(c.label, simulation.Instant, func(f *simulation.Fleet) []figure {
			rush := open(f, c.poll, c.crowd, c.seats)
			return []figure{
				asFair(rush, c.ms), asCheap(writeUnits(rush), c.units), readUnits(rush), instances(rush), noFailures(rush),
			}
		})
	}
	tb.measure("1,500; 1,000; at once", simulation.Instant, func(f *simulation.Fleet) []figure {
		rush := open(f, vote(1000), burst, 1000)
		return []figure{
			asCheap(writeUnits(rush), 6), readUnits(rush), report("Answers/s", rush.PerSecond()).atLeast(2985 * 0.85),
			noFailures(rush),
		}
	})
	tb.measureOnce("20,000; 5,000; 4 s; 2,000 watching", simulation.Instant, watchedRush)
}

func watchedRush(f *simulation.Fleet) []figure {
	f.Create(vote(5000))
	stop := simulation.Watch(2000, 2*time.Second, func(_ int, r simulation.Request) simulation.Reply { return f.Send(r) })
	rush := f.Rush(time.Now(), large)
	stop()
	f.CheckExact(rush, 5000)
	return []figure{
		asFair(rush, 11), asCheap(writeUnits(rush), 5.4), readUnits(rush), instances(rush), answeredAfter(rush).atMost(4.5),
		noFailures(rush), none("Throttled reads", rush.Usage.ThrottledReads),
	}
}

func protocolOfADrop(t *testing.T) {
	tb := newTable(t, crowdHeading)
	for _, c := range []struct {
		label             string
		crowd             simulation.Crowd
		seats             int
		ms, writes, reads float64
	}{
		{"1,500; 1,000; 2 s", steady, 1000, 4, 15.1, 8.3},
		{"the same with 2% dying", dying, 1000, 90, 15.6, 18.2},
		{"2,000; 100; 1 s", fierce, 100, 6, 16.8, 8},
		{"1,500; 1,000; at once", burst, 1000, 0, 16.4, 20.7},
	} {
		tb.measure(c.label, simulation.Instant, func(f *simulation.Fleet) []figure {
			rush, inLine, _ := drop(f, c.crowd, c.seats)
			return []figure{
				asFair(rush, c.ms), inLine, asCheap(writeUnits(rush), c.writes), asCheap(readUnits(rush), c.reads),
				noFailures(rush),
			}
		})
	}
}

// againstRealTime checks the simulation against the same crowd over sockets. The crowd is one that two cores can serve.
func againstRealTime(t *testing.T) {
	tb := newTable(t, "Clock, for 450 voters; 300 seats; 2 s")
	run := func(f *simulation.Fleet) []figure {
		f.Create(vote(300))
		rush := fill(f, time.Now(), simulation.Crowd{Voters: 450, Span: 2 * time.Second}, 300)
		return []figure{overtaking(rush), answeredAfter(rush), writeUnits(rush), readUnits(rush), instances(rush)}
	}
	tb.measure("virtual", simulation.Instant, run)
	t.Run("real", func(t *testing.T) {
		simulation.RunInRealTime(t, func(f *simulation.Fleet) { tb.add(t, "real (one run)", run(f)) })
	})
}
