package polls_test

import (
	"slices"
	"strings"
	"testing"

	"headcount/infra/test/booth"
	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
)

// One read of the blocks is no snapshot. These tests move ballots during it.

func TestAPollThatFillsMeanwhileOutranksAFullOption(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 2, `, "options": [{"id": "a", "capacity": 1}, {"id": "b"}]`)
	b.Cast("first", "a").Want("201")
	readsTheBallot := func(call contention.Call) bool { return call.Touches("ballots#") }
	b.Dynamo.Plant(b.T, readsTheBallot, contention.Fault{After: func() { b.Cast("last", "b").Want("201") }})
	b.Cast("slow", "a").Want("409 poll_full")
}

// dodge keeps a poll of two seats from ever being full, but moves its one ballot into whichever block is read next, a
// few times. It returns how often it has done so.
func dodge(b booth.Poll) (hops *int) {
	var taken []contention.Key
	recast := func() {
		b.Dynamo.Intercept(func(call contention.Call) contention.Fault {
			if booth.Commits(call) {
				taken = call.Keys
			}
			return contention.Fault{}
		})
		b.Withdraw("dodger").Want("204")
		b.Cast("dodger").Want("201")
	}
	blocks := map[contention.Key]bool{}
	for range 12 {
		recast()
		for _, key := range taken {
			blocks[key] = strings.HasPrefix(key.PK, "block#")
		}
	}
	hops = new(0)
	var beforeARead func(contention.Call) contention.Fault
	beforeARead = func(call contention.Call) contention.Fault {
		if call.Writes() || len(call.Keys) == 0 {
			return contention.Fault{}
		}
		if next := call.Keys[0]; blocks[next] && !slices.Contains(taken, next) && *hops < 8 {
			defer b.Dynamo.Intercept(beforeARead)
			for try := 0; try < 20 && !slices.Contains(taken, next); try++ {
				recast()
			}
			*hops++
		}
		return contention.Fault{Only: 1}
	}
	b.Dynamo.Intercept(beforeARead)
	return hops
}

func TestNobodyIsToldFullWhileAFreeSeatMovesBetweenBlocks(t *testing.T) {
	t.Parallel()
	for name, ask := range map[string]func(booth.Poll){
		"a voter":  func(b booth.Poll) { b.Cast("late").Want("201") },
		"a reader": func(b booth.Poll) { testbed.Equal(b.T, "status", b.Read().Status, "open") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := booth.New(t, 2, booth.StayOpen)
			b.Seat(2)
			b.Cast("late").Want("409 poll_full")
			b.Withdraw(booth.Voter(0)).Want("204")
			b.Withdraw(booth.Voter(1)).Want("204")
			hops := dodge(b)
			ask(b)
			testbed.Equal(t, "the seat moved", *hops > 0, true)
		})
	}
}
