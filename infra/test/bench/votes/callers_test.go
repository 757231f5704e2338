//go:build bench

package votes

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"headcount/infra/test/simulation"
	"headcount/shared/poll"
)

// TestLatecomers sends each latecomer to a cold instance, which knows nothing of the poll.
func TestLatecomers(t *testing.T) {
	const seats, latecomers = 200, 20
	fifty := poll.Definition{Title: "Rush", Capacity: 5 * seats, MaxChoices: 50}
	var all []string
	for i := range 50 {
		all = append(all, fmt.Sprint("option-", i))
		fifty.Options = append(fifty.Options, poll.Option{ID: all[i], Capacity: 2 * seats})
	}
	// The one that is sold out comes last, so a latecomer cannot stop early.
	all[49], fifty.Options[49] = "a", poll.Option{ID: "a", Capacity: seats}

	for _, c := range []struct {
		name       string
		definition poll.Definition
		choices    []string
		pools      int
	}{
		{"full_poll", vote(seats), []string{"a"}, 1},
		{"full_stay_open", stayingOpen(vote(seats)), []string{"a"}, 1},
		{"sold_out_option", cappedOption(seats), []string{"a"}, 2},
		{"50_capped_choices", fifty, all, 51},
	} {
		measure(t, c.name, *rounds, func(f *simulation.Fleet, seed uint64) []figure {
			f.Create(c.definition)
			fill(f, simulation.Crowd{Voters: seats * 3 / 2, Span: time.Second}, seats, seed)
			reads, writes := 0, 0
			for i := range latecomers {
				time.Sleep(time.Second)
				f.TakeUsage()
				outcome, err := simulation.Cast(c.choices...)(f.T.Context(), f.Start(), fmt.Sprint("latecomer-", i))
				f.Must(err)
				if outcome != simulation.Refused {
					f.T.Fatal("a latecomer was not refused")
				}
				usage := f.TakeUsage()
				reads, writes = max(reads, usage.ReadUnits), writes+usage.WriteCalls
			}
			return []figure{
				report("Read units of the dearest", reads).atMost(float64(8 * c.pools)),
				report("Writes", writes).atMost(0),
			}
		})
	}
}

// watch has each of 100 instances view the poll about once a second, which is too seldom for its own memory to help.
func watch(f *simulation.Fleet) (reads, writes, failures figure) {
	instances := make([]*simulation.Instance, 100)
	for i := range instances {
		instances[i] = f.Start()
	}
	f.TakeUsage()
	audience := f.Watch(len(instances), time.Second, func(page int, request func(*simulation.Instance)) {
		request(instances[page])
	})
	time.Sleep(10 * time.Second)
	audience.Leave()
	usage, views := f.TakeUsage(), audience.Views.Load()
	return report("Read units a view", per(usage.ReadUnits, views)),
		report("Write units a view", per(usage.WriteUnits, views)),
		report("5xx", audience.Failures.Load()).atMost(0)
}

func TestWatchers(t *testing.T) {
	for name, voters := range map[string]int{"open_vote": 500, "full_vote": 1001} {
		measure(t, name, 1, func(f *simulation.Fleet, seed uint64) []figure {
			f.Create(vote(1000))
			fill(f, simulation.Crowd{Voters: voters, Span: 2 * time.Second}, min(voters, 1000), seed)
			reads, writes, failures := watch(f)
			return []figure{reads.atMost(4), writes, failures}
		})
	}
	measure(t, "full_appointment", 1, func(f *simulation.Fleet, seed uint64) []figure {
		slots := f.Create(poll.Definition{
			Title: "Two months", Capacity: 1000, Public: true, WhenFull: poll.StayOpen,
			Schedule: &poll.Schedule{TimeZone: "Asia/Seoul", From: "2027-03-01", To: "2027-05-01"},
		}).Slots
		rush := f.Rush(simulation.Crowd{Voters: 1000, Span: 10 * time.Second, Seed: seed}, attendHalf(slots))
		view, err := f.Start().Polls.Read(f.T.Context(), simulation.PollID)
		f.Must(err)
		if seated := rush.Count(simulation.Seated); seated != 1000 || view.Taken != 1000 {
			f.T.Fatalf("1000 seats, but %d voters seated and %d taken", seated, view.Taken)
		}
		reply, err := json.Marshal(view)
		f.Must(err)
		reads, writes, failures := watch(f)
		// The reply calls for a unit for each 4 KB, on top of what any view may cost.
		return []figure{
			report("Slots", len(slots)), report("Reply, KB", per(len(reply), 1024)),
			reads.atMost(4 + math.Ceil(per(len(reply), 4096))), writes, failures,
		}
	})
}

// attendHalf is a voter who can attend each slot with even odds.
func attendHalf(slots []poll.SlotTally) simulation.Ask {
	return func(ctx context.Context, in *simulation.Instance, voter string) (simulation.Outcome, error) {
		var starts []string
		for _, slot := range slots {
			if rand.N(2) == 0 {
				starts = append(starts, slot.Start.Format(time.RFC3339))
			}
		}
		return simulation.Cast(starts...)(ctx, in, voter)
	}
}
