package simulation_test

import (
	"testing"
	"time"

	"headcount/infra/test/simulation"
)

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
