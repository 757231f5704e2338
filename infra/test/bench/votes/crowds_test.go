//go:build bench

package votes

import (
	"time"

	"headcount/infra/test/contention"
	"headcount/infra/test/simulation"
)

// crowdHeading heads the labels of a table of rushes.
const crowdHeading = "Voters; seats; span"

var (
	steady = simulation.Crowd{Voters: 1500, Span: 2 * time.Second}
	dying  = simulation.Crowd{Voters: 1500, Span: 2 * time.Second, Dying: 0.02}
	burst  = simulation.Crowd{Voters: 1500}
	fierce = simulation.Crowd{Voters: 2000, Span: time.Second}
	large  = simulation.Crowd{Voters: 20_000, Span: 4 * time.Second}
)

// advised is the stack with the throttles that the manual advises for so many casts a second. The reads keep theirs.
func advised(platform simulation.Platform, castsPerSecond int) simulation.Platform {
	return platform.With("RateLimit", max(2000, 2*castsPerSecond))
}

// The write units of a seat, as the manual's sizing counts them.
const plainSeat, seatInADrop = 5, 15

// sized follows all of the manual's sizing. Its table has one budget, which is the worse reading of its limits.
func sized(castsPerSecond, writeUnits int) simulation.Platform {
	woken := min(max(200, castsPerSecond/10), 1000)
	table := contention.OneBudget
	table.Reads = max(table.Reads, float64(14*castsPerSecond+6000))
	table.Writes = max(table.Writes, float64(2*writeUnits*castsPerSecond))
	platform := simulation.Platform{Quota: max(1000, 2*woken), Table: table}
	return advised(platform, castsPerSecond).With("WakeInstances", woken)
}

func vote(seats int) simulation.Poll {
	options := []simulation.Option{{ID: "a"}, {ID: "b"}}
	return simulation.Poll{Title: "Rush", Capacity: seats, Public: true, Options: options}
}

func stayingOpen(poll simulation.Poll) simulation.Poll {
	poll.WhenFull = "stay_open"
	return poll
}

// cappedOption is a poll with room to spare, except in option a.
func cappedOption(seats int) simulation.Poll {
	poll := vote(5 * seats)
	poll.Options[0].Capacity = seats
	return poll
}

// open announces a poll, and fills it as it opens.
func open(f *simulation.Fleet, poll simulation.Poll, crowd simulation.Crowd, seats int) simulation.Rush {
	return fill(f, f.Announce(poll), crowd, seats)
}

// fill sends a crowd, and checks that it took exactly so many seats, and that all who live were answered.
func fill(f *simulation.Fleet, start time.Time, crowd simulation.Crowd, seats int) simulation.Rush {
	rush := f.Rush(start, crowd)
	if *details {
		f.T.Logf("overtaking %v, answered after %v\n%+v\n%+v", rush.Overtaking(), rush.Took, rush.Traffic, rush.Usage)
	}
	if failed := rush.Count(simulation.Failed); failed > 0 {
		f.T.Fatalf("%d voters gave up without an answer", failed)
	}
	f.CheckExact(rush, seats)
	return rush
}

func awake(rush simulation.Rush) figure { return report("Awake", rush.Awake) }

func instances(rush simulation.Rush) figure { return report("Instances at once", rush.Instances) }

func overtaking(rush simulation.Rush) figure {
	return report("Overtaking, ms", milliseconds(rush.Overtaking()))
}

func firstComers(rush simulation.Rush, seats int) figure {
	return report("First comers seated", rush.SeatedOfFirst(seats))
}

func answeredAfter(rush simulation.Rush) figure {
	return report("All answered after, s", rush.Took.Seconds())
}

func noFailures(rush simulation.Rush) figure { return none("5xx from the service", rush.Failures) }

func writeUnits(rush simulation.Rush) figure {
	return report("Write units a seat", per(rush.Usage.WriteUnits, rush.Count(simulation.Seated)))
}

func readUnits(rush simulation.Rush) figure {
	return report("Read units a voter", per(rush.Usage.ReadUnits, len(rush.Voters)))
}
