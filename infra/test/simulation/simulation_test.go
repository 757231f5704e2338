package simulation_test

import (
	"testing"
	"time"

	"headcount/infra/test/simulation"
	"headcount/shared/poll"
)

// The bounds here are wide of the benchmark's targets, because the model's delays differ in each run. Virtual time
// does not depend on the machine. Without tickets, these crowds are overtaken by 100 ms or more.
func TestARushIsExactAndSeatsVotersInOrder(t *testing.T) {
	const seats = 200
	plain := poll.Definition{Title: "T", Capacity: seats, Options: []poll.Option{{ID: "a"}}}
	capped := poll.Definition{Title: "T", Capacity: 5 * seats, Options: []poll.Option{{ID: "a", Capacity: seats}}}
	stayOpen := plain
	stayOpen.WhenFull = poll.StayOpen
	for name, definition := range map[string]poll.Definition{"plain": plain, "capped": capped, "stay_open": stayOpen} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			simulation.Run(t, func(f *simulation.Fleet) {
				f.Create(definition)
				rush := f.Rush(simulation.Crowd{Voters: 2 * seats, Span: 600 * time.Millisecond}, simulation.Cast("a"))
				f.CheckExact(rush, seats)
				if refused := rush.Count(simulation.Refused); refused != seats || rush.Overtaking() > 50*time.Millisecond {
					f.T.Errorf("%d voters were refused, and one was overtaken by %v", refused, rush.Overtaking())
				}
			})
		})
	}
}

func TestSeatsWhoseTicketsWereAbandonedAreStillTaken(t *testing.T) {
	t.Parallel()
	simulation.Run(t, func(f *simulation.Fleet) {
		f.Create(poll.Definition{Title: "T", Capacity: 100, Options: []poll.Option{{ID: "a"}}})
		rush := f.Rush(simulation.Crowd{Voters: 200, Span: 300 * time.Millisecond, Dying: 0.1}, simulation.Cast("a"))
		f.CheckExact(rush, 100)
		if died, failed := rush.Count(simulation.Died), rush.Count(simulation.Failed); died == 0 || failed > 0 {
			f.T.Errorf("%d voters died, and %d got an error", died, failed)
		}
	})
}

func TestOvertakingIsTheLongestLeadThatAVoterLost(t *testing.T) {
	const s, w, r, f, d = simulation.Seated, simulation.Waiting, simulation.Refused, simulation.Failed, simulation.Died
	for _, c := range []struct {
		secondApart []simulation.Outcome
		want        time.Duration
	}{
		{[]simulation.Outcome{s, s, w, r, r}, 0},
		{[]simulation.Outcome{s, r, s, r, s}, 3 * time.Second},
		{[]simulation.Outcome{s, r, r, w}, 2 * time.Second},
		{[]simulation.Outcome{w, s, r}, time.Second},
		{[]simulation.Outcome{d, f, s, r, d}, 0},
	} {
		var rush simulation.Rush
		for i, outcome := range c.secondApart {
			rush.Voters = append(rush.Voters, simulation.Voter{Arrived: time.Duration(i) * time.Second, Outcome: outcome})
		}
		if got := rush.Overtaking(); got != c.want {
			t.Errorf("outcomes %v: overtaking is %v, want %v", c.secondApart, got, c.want)
		}
	}
}
