//go:build bench

package votes

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"testing"
	"time"

	"headcount/infra/test/contention"
	"headcount/infra/test/simulation"
)

func cast(voter string, ballot simulation.Cast) simulation.Request {
	return simulation.AsVoter(http.MethodPut, voter, simulation.Encode(ballot))
}

// coldCost is what a request costs on an instance that knows nothing of the poll.
func coldCost(f *simulation.Fleet, r simulation.Request, status int) contention.Usage {
	f.TakeUsage()
	if reply := f.Start().Send(r); reply.Status != status {
		f.T.Fatalf("%s %s: %d %s, want %d", r.Method, r.Target, reply.Status, reply.Body, status)
	}
	return f.TakeUsage()
}

// refusals is the dearest of twenty casts that come a second apart, and must all be refused.
func refusals(f *simulation.Fleet, ballot simulation.Cast, mostReads float64) []figure {
	reads, writes := 0, 0
	for i := range 20 {
		time.Sleep(time.Second)
		usage := coldCost(f, cast(fmt.Sprint("latecomer-", i), ballot), http.StatusConflict)
		reads, writes = max(reads, usage.ReadUnits), writes+usage.WriteCalls
	}
	return []figure{report("Read units", reads).atMost(mostReads), report("Writes", writes).atMost(0)}
}

// TestLatecomers needs no waking, since each caller gets an instance that has just started.
func TestLatecomers(t *testing.T) {
	const seats = 200
	tb := newTable(t, "Caller, on a cold instance")
	fifty := simulation.Poll{Title: "Rush", Capacity: 5 * seats, MaxChoices: 50}
	var all []string
	for i := range 50 {
		all = append(all, fmt.Sprint("option-", i))
		fifty.Options = append(fifty.Options, simulation.Option{ID: all[i], Capacity: 2 * seats})
	}
	// The one that is sold out comes last, so a latecomer cannot stop early.
	all[49], fifty.Options[49] = "a", simulation.Option{ID: "a", Capacity: seats}

	for _, c := range []struct {
		label   string
		poll    simulation.Poll
		choices []string
		reads   float64
	}{
		{"a latecomer to a poll that has ended", vote(seats), []string{"a"}, 6},
		{"to a full poll under stay_open", stayingOpen(vote(seats)), []string{"a"}, 6},
		{"to a sold-out option", cappedOption(seats), []string{"a"}, 10},
		{"with 50 capped choices", fifty, all, 10},
	} {
		tb.measure(c.label, simulation.Defaults, func(f *simulation.Fleet) []figure {
			f.Create(c.poll)
			fill(f, time.Now(), simulation.Crowd{Voters: seats * 3 / 2, Span: time.Second}, seats)
			return refusals(f, simulation.Cast{Choices: c.choices}, c.reads)
		})
	}
	tb.measureOnce("a stranger at a private poll", simulation.Defaults, func(f *simulation.Fleet) []figure {
		f.Create(fifty)
		usage := coldCost(f, simulation.Request{Method: http.MethodGet, Target: simulation.PollPath}, http.StatusUnauthorized)
		return []figure{report("Read units", usage.ReadUnits).atMost(1), report("Writes", usage.WriteCalls).atMost(0)}
	})
}

// watch has each of 100 instances view the poll once a second, which is too seldom for its own memory to help.
func watch(f *simulation.Fleet, reads float64) []figure {
	instances := make([]*simulation.Instance, 100)
	for i := range instances {
		instances[i] = f.Start()
	}
	f.TakeUsage()
	f.TakeTraffic()
	// A copy that is exactly a second old would be on the edge of what an instance keeps.
	stop := simulation.Watch(len(instances), time.Second+10*time.Millisecond,
		func(i int, r simulation.Request) simulation.Reply { return instances[i].Send(r) })
	time.Sleep(10 * time.Second)
	views, usage := stop(), f.TakeUsage()
	return []figure{
		asCheap(report("Read units", per(usage.ReadUnits, views)), reads),
		report("Write units", per(usage.WriteUnits, views)), none("5xx", f.TakeTraffic().Failures),
	}
}

func TestViews(t *testing.T) {
	tb := newTable(t, "A view, on one of 100 instances")
	for _, c := range []struct {
		label  string
		voters int
	}{{"an open vote", 500}, {"a full vote", 1001}} {
		tb.measureOnce(c.label, simulation.Defaults, func(f *simulation.Fleet) []figure {
			open(f, vote(1000), simulation.Crowd{Voters: c.voters, Span: 2 * time.Second}, min(c.voters, 1000))
			return watch(f, 2.9)
		})
	}
	tb.measureOnce("a full appointment of 2,976 slots", simulation.Defaults, func(f *simulation.Fleet) []figure {
		slots := f.Create(simulation.Poll{
			Title: "Two months", Capacity: 1000, Public: true,
			Schedule: &simulation.Schedule{TimeZone: "Asia/Seoul", From: "2027-03-01", To: "2027-05-01"},
		}).Slots
		attendHalf := func(dice *rand.Rand) (ballot simulation.Cast) {
			for _, slot := range slots {
				if dice.IntN(2) == 0 {
					ballot.Choices = append(ballot.Choices, slot.Start)
				}
			}
			return ballot
		}
		rush := f.Rush(time.Now(), simulation.Crowd{Voters: 1000, Span: 10 * time.Second, Cast: attendHalf})
		if seated, taken := rush.Count(simulation.Seated), f.Read().Taken; seated != 1000 || taken != 1000 {
			f.T.Fatalf("1000 seats, but %d voters seated and %d taken", seated, taken)
		}
		return watch(f, 7.7)
	})
}
