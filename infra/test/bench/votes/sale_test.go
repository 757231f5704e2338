//go:build bench

package votes

import (
	"math/rand/v2"
	"net/http"
	"net/url"
	"testing"
	"time"

	"headcount/infra/test/contention"
	"headcount/infra/test/simulation"
)

func party(seats int) simulation.Cast { return simulation.Cast{Choices: []string{"a"}, Seats: seats} }

// TestSale is what parties and holds cost, on the default stack.
func TestSale(t *testing.T) {
	tb := newTable(t, "Work")
	tb.measure("1,500 parties of one to four; 1,000 seats; 2 s", simulation.Defaults, func(f *simulation.Fleet) []figure {
		poll, crowd := vote(1000), steady
		poll.MaxSeats, crowd.Cast = 4, func(dice *rand.Rand) simulation.Cast { return party(1 + dice.IntN(4)) }
		rush := open(f, poll, crowd, 1000)
		return []figure{
			awake(rush), overtaking(rush).atMost(50), report("Write units a seat", per(rush.Usage.WriteUnits, 1000)),
			report("Read units", per(rush.Usage.ReadUnits, crowd.Voters)), noFailures(rush),
		}
	})
	tb.measure("a seat that is held and then confirmed", simulation.Defaults, heldAndConfirmed)
	tb.measure("a party that is refused with three seats left", simulation.Defaults, func(f *simulation.Fleet) []figure {
		poll := vote(1000)
		poll.MaxSeats = 4
		open(f, poll, simulation.Crowd{Voters: 997, Span: 2 * time.Second}, 997)
		// Whoever is the first to find too few seats stores that for the others.
		coldCost(f, cast("first", party(4)), http.StatusConflict)
		return refusals(f, party(4), 16)
	})
}

// heldAndConfirmed counts all that is written for a hold, up to the end of its task.
func heldAndConfirmed(f *simulation.Fleet) []figure {
	poll := vote(1000)
	poll.HoldSeconds = 60
	rush := open(f, poll, steady, 1000)
	f.ScheduleFlush(0)
	f.TakeUsage()
	for _, voter := range rush.Voters {
		if voter.Outcome != simulation.Seated {
			continue
		}
		hold := url.Values{"voter": {voter.Name}, "receipt": {voter.Receipt}}
		target := simulation.PollPath + "/confirmations?" + hold.Encode()
		reply := f.Send(simulation.Request{Method: http.MethodPost, Target: target, Bearer: simulation.APIKey})
		if reply.Status != http.StatusOK {
			f.T.Fatalf("a confirmation was answered %d %s", reply.Status, reply.Body)
		}
	}
	time.Sleep(3 * time.Minute)
	rush.Usage.WriteUnits += f.TakeUsage().WriteUnits
	if view := f.Read(); view.Taken != 1000 || view.Held != 0 {
		f.T.Fatalf("all 1000 holds were confirmed, but %d seats are taken and %d held", view.Taken, view.Held)
	}
	return []figure{awake(rush), overtaking(rush), writeUnits(rush).atMost(16), noFailures(rush)}
}

// TestExpiry has 10,000 holds expire together, in a deployment of polls only. The flush function's minute is at its
// worst: the next run starts a whole minute later.
func TestExpiry(t *testing.T) {
	const holds, holdFor = 10_000, 5 * time.Minute
	tb := newTable(t, "10,000 holds expire")
	run := func(f *simulation.Fleet) []figure {
		poll := vote(holds)
		poll.HoldSeconds = int(holdFor.Seconds())
		opens := f.Announce(poll)
		// The crowd is as fast as a new table can seat it. It is not checked again, which would take most of the time.
		rush := f.Rush(opens, simulation.Crowd{Voters: holds, Span: 25 * time.Second})
		if held := f.Read().Held; held != holds {
			f.T.Fatalf("%d seats are held, of %d", held, holds)
		}
		// No run sees a hold before all have expired, which is as if they had expired together.
		expired := opens.Add(rush.Took + holdFor)
		time.Sleep(time.Until(expired))
		f.TakeUsage()
		f.ScheduleFlush(time.Minute)
		for f.Read().Taken > 0 && time.Since(expired) < 10*time.Minute {
			time.Sleep(time.Second)
		}
		return []figure{
			report("All free after, s", time.Since(expired).Seconds()).atMost(90),
			report("Write units a hold", per(f.TakeUsage().WriteUnits, holds)),
		}
	}
	tb.measureOnce("a new table with one budget", simulation.Defaults.On(contention.OneBudget), run)
	if everything {
		tb.measure("a new table with two budgets", simulation.Defaults, run)
	}
}
