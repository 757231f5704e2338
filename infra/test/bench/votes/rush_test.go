//go:build bench

package votes

import (
	"testing"
	"time"

	"headcount/infra/test/simulation"
	"headcount/shared/poll"
)

// Dollars for a million units, in us-east-1.
const (
	writeUnitPrice = 0.625
	readUnitPrice  = 0.125
)

// pagePause is how long the voting page waits between its reads of an open poll.
const pagePause = 2 * time.Second

var (
	steady = simulation.Crowd{Voters: 1500, Span: 2 * time.Second}
	burst  = simulation.Crowd{Voters: 1500}
)

func vote(seats int) poll.Definition {
	return poll.Definition{Title: "Rush", Capacity: seats, Public: true, Options: []poll.Option{{ID: "a"}, {ID: "b"}}}
}

func stayingOpen(definition poll.Definition) poll.Definition {
	definition.WhenFull = poll.StayOpen
	return definition
}

// cappedOption is a poll with room to spare, except in option a.
func cappedOption(seats int) poll.Definition {
	definition := vote(5 * seats)
	definition.Options[0].Capacity = seats
	return definition
}

// fill sends a crowd for option a, and checks that it took exactly so many seats.
func fill(f *simulation.Fleet, crowd simulation.Crowd, seats int, seed uint64) simulation.Rush {
	crowd.Seed = seed
	rush := f.Rush(crowd, simulation.Cast("a"))
	f.CheckExact(rush, seats)
	return rush
}

func overtaking(rush simulation.Rush) figure {
	return report("Longest overtaking, ms", milliseconds(rush.Overtaking()))
}

func answeredAfter(rush simulation.Rush) figure {
	return report("All answered after, s", rush.Took.Seconds())
}

func failures(rush simulation.Rush) figure { return report("5xx", rush.Count(simulation.Failed)) }

func writeUnits(rush simulation.Rush) figure {
	return report("Write units a seat", per(rush.Usage.WriteUnits, rush.Count(simulation.Seated)))
}

// costs is the figures that have no target in any case.
func costs(rush simulation.Rush) []figure {
	dollars := float64(rush.Usage.WriteUnits)*writeUnitPrice + float64(rush.Usage.ReadUnits)*readUnitPrice
	return []figure{
		report("Read units a voter", per(rush.Usage.ReadUnits, len(rush.Voters))),
		report("Table's $ a million voters", dollars/float64(len(rush.Voters))),
		report("Instances at once", rush.Instances),
		report("Write units in the busiest second", rush.PeakWriteUnits),
		report("Read units in the busiest second", rush.PeakReadUnits),
		report("Throttled writes", rush.Usage.ThrottledWrites),
	}
}

func TestOrder(t *testing.T) {
	dying := steady
	dying.Dying = 0.02
	for _, c := range []struct {
		name       string
		definition poll.Definition
		crowd      simulation.Crowd
		seats      int
		targetMS   float64
	}{
		{"1500_for_1000_in_2s", vote(1000), steady, 1000, 25},
		{"capped_option", cappedOption(1000), steady, 1000, 25},
		{"stay_open", stayingOpen(vote(1000)), steady, 1000, 25},
		{"2_percent_die", vote(1000), dying, 1000, 150},
		{"2000_for_100_in_1s", vote(100), simulation.Crowd{Voters: 2000, Span: time.Second}, 100, 25},
	} {
		measure(t, c.name, *rounds, func(f *simulation.Fleet, seed uint64) []figure {
			f.Create(c.definition)
			rush := fill(f, c.crowd, c.seats, seed)
			return append([]figure{
				overtaking(rush).atMost(c.targetMS), answeredAfter(rush), failures(rush).atMost(0),
				report("Voters who died", rush.Count(simulation.Died)), writeUnits(rush),
			}, costs(rush)...)
		})
	}
}

func TestBurst(t *testing.T) {
	var mutex simulation.Rush
	simulation.Run(t, func(f *simulation.Fleet) { mutex = baseline(f, burst, withMutex()) })
	measure(t, "1500_for_1000_at_once", *rounds, func(f *simulation.Fleet, seed uint64) []figure {
		f.Create(vote(1000))
		rush := fill(f, burst, 1000, seed)
		return append([]figure{
			report("Answers/s", rush.PerSecond()),
			report("Times the mutex's", rush.PerSecond()/mutex.PerSecond()).atLeast(22),
			writeUnits(rush).atMost(7), failures(rush).atMost(0),
		}, costs(rush)...)
	})
}

// TestWithoutTickets shows what the tickets are worth, on a poll that has none because version 1 stored it.
func TestWithoutTickets(t *testing.T) {
	for name, crowd := range map[string]simulation.Crowd{"1500_for_1000_in_2s": steady, "1500_for_1000_at_once": burst} {
		measure(t, name, *rounds, func(f *simulation.Fleet, seed uint64) []figure {
			f.CreateWithoutTickets(vote(1000))
			rush := fill(f, crowd, 1000, seed)
			return append([]figure{overtaking(rush), report("Answers/s", rush.PerSecond()), writeUnits(rush)}, costs(rush)...)
		})
	}
}

func TestLargeRush(t *testing.T) {
	measure(t, "20000_for_5000_in_4s_watched", *rounds, func(f *simulation.Fleet, seed uint64) []figure {
		f.Create(vote(5000))
		audience := f.Watch(2000, pagePause, func(_ int, request func(*simulation.Instance)) { f.Serve(request) })
		rush := f.Rush(simulation.Crowd{Voters: 20_000, Span: 4 * time.Second, Seed: seed}, simulation.Cast("a"))
		audience.Leave()
		f.CheckExact(rush, 5000)
		return append([]figure{
			answeredAfter(rush).atMost(4.5), overtaking(rush).atMost(250), failures(rush).atMost(0),
			report("Views", audience.Views.Load()), report("5xx to watchers", audience.Failures.Load()).atMost(0),
			report("Throttled reads", rush.Usage.ThrottledReads).atMost(0), writeUnits(rush),
		}, costs(rush)...)
	})
}

// TestSizing has no targets. It shows what a crowd needs of an account, and where the protocol begins to strain.
func TestSizing(t *testing.T) {
	for name, voters := range map[string]int{
		"1000_for_100_in_10s": 1000, "10000_for_1000_in_10s": 10_000, "100000_for_10000_in_10s": 100_000,
	} {
		measure(t, name, 1, func(f *simulation.Fleet, seed uint64) []figure {
			f.Create(vote(voters / 10))
			rush := fill(f, simulation.Crowd{Voters: voters, Span: 10 * time.Second}, voters/10, seed)
			var longest time.Duration
			for _, voter := range rush.Voters {
				longest = max(longest, voter.Answered-voter.Arrived)
			}
			return append([]figure{
				answeredAfter(rush), overtaking(rush), report("Longest wait, ms", milliseconds(longest)), failures(rush),
				report("Throttled reads", rush.Usage.ThrottledReads), writeUnits(rush),
			}, costs(rush)...)
		})
	}
}

// TestRealTime checks the simulation against the same crowd over sockets. The crowd is one that two cores can serve.
func TestRealTime(t *testing.T) {
	run := func(f *simulation.Fleet, seed uint64) []figure {
		f.Create(vote(300))
		rush := fill(f, simulation.Crowd{Voters: 450, Span: 2 * time.Second}, 300, seed)
		return append([]figure{overtaking(rush), answeredAfter(rush), writeUnits(rush)}, costs(rush)...)
	}
	measure(t, "450_for_300_in_2s_simulated", *rounds, run)
	t.Run("450_for_300_in_2s_real", func(t *testing.T) {
		simulation.RunInRealTime(t, func(f *simulation.Fleet) { printFigures(t, run(f, 0)) })
	})
}
