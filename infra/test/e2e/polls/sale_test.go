package polls_test

import (
	"fmt"
	"testing"
	"time"

	"headcount/infra/test/booth"
	"headcount/infra/test/testbed"
)

// The tests with large crowds are not parallel: a crowd needs the processor to itself.

func TestASaleInWhichManyNeverPayEndsWithEverySeatConfirmedInOrder(t *testing.T) {
	seats, places := testbed.Crowd(1000), testbed.Crowd(500)
	b := booth.NewSale(t, seats, fmt.Sprintf(`, "waitlist": %d`, places))
	testbed.Equal(t, "outcomes", b.Rush(seats+places, func(int) []string { return nil }),
		booth.Outcomes{"201": seats, "202": places})
	line, neverPaid := booth.VotersOf(b.Waitlist(1000)), map[string]booth.Receipt{}
	for holds := b.Ballots(1000); len(holds) > 0; holds = b.List("/ballots?state=held", 1000) {
		unpaid := len(holds) * 3 / 10
		testbed.AtOnce(len(holds)-unpaid, func(i int) testbed.Response {
			return b.Confirm(*holds[unpaid+i].Voter, holds[unpaid+i].ID).Want("200")
		})
		for _, hold := range holds[:unpaid] {
			neverPaid[*hold.Voter] = hold
		}
		b.Advance(booth.HoldTime)
		runTasksUntil(b, func(view booth.View) bool { return view.Waiting <= len(line)-unpaid })
		line = line[unpaid:]
		testbed.Equal(t, "the list", booth.VotersOf(b.Waitlist(1000)), line)
	}
	b.Audit(seats)
	for _, ballot := range b.Ballots(1000) {
		if _, expired := neverPaid[*ballot.Voter]; expired || ballot.State != booth.Seated {
			t.Errorf("%+v has a seat", ballot)
		}
	}
	for name, hold := range neverPaid {
		b.Confirm(name, hold.ID).Want("409 hold_expired")
	}
}

// runTasksUntil runs the tasks again for as long as that promotes anyone, since one run has only so much time.
func runTasksUntil(b booth.Poll, finished func(booth.View) bool) {
	b.T.Helper()
	for view := b.Read(); !finished(view); {
		b.Advance(35 * time.Second)
		err := b.Apps[0].Upkeep.Tasks.Run(b.T.Context())
		before := view
		if view = b.Read(); view.Waiting == before.Waiting && view.Taken == before.Taken {
			b.T.Fatalf("the tasks leave %+v: %v", view, err)
		}
	}
}

func TestFortyBuyersOfTwoOnTwentySeatsAreTenPairs(t *testing.T) {
	t.Parallel()
	b := booth.NewSale(t, 20, booth.WithParties)
	b.LoseReplies()
	replies := testbed.AtOnce(40, func(i int) testbed.Response { return b.Party(booth.Voter(i), 2) })
	testbed.Equal(t, "outcomes", testbed.Outcomes(replies), booth.Outcomes{"201": 10, "409 poll_full": 30})
	b.Audit(20)
}

func TestARushOfPartiesSellsEverySeatAndNobodyHoldsAPart(t *testing.T) {
	seats := testbed.Crowd(1000)
	b := booth.New(t, seats, booth.WithParties)
	size := func(i int) int { return 1 + i%4 }
	replies := testbed.AtOnce(2*seats, func(i int) testbed.Response {
		return b.UntilHeard(func() testbed.Response { return b.Party(booth.Voter(i), size(i)) })
	})
	told, stored := map[string]int{}, map[string]int{}
	for i, reply := range replies {
		if reply.Outcome() == "201" {
			told[booth.Voter(i)] = size(i)
		} else if reply.Outcome() != "409 not_enough_seats" || size(i) == 1 {
			reply.Want("409 poll_full")
		}
	}
	for _, ballot := range b.Ballots(1000) {
		stored[*ballot.Voter] = ballot.Seats
	}
	testbed.Equal(t, "seats by voter", stored, told)
	b.Audit(seats)
}

func TestOptionsThatGrowInARushGoToThoseWhoWaitFirst(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 200, `, "options": [{"id": "a", "capacity": 10}, {"id": "b"}], "waitlist": 100`)
	b.Seat(10, "a")
	var first []string
	for i := range 20 {
		first = append(first, fmt.Sprint("early-", i))
		b.WaitFor("a", first[i]).Want("202")
	}
	b.LoseReplies()
	testbed.AtOnce(81, func(i int) bool {
		name := fmt.Sprint("late-", i)
		switch {
		case i == 40:
			b.Patch(`{"options": [{"id": "a", "capacity": 30}, {"id": "c", "capacity": 5}]}`).Want("200")
		case i%2 == 0:
			b.UntilHeard(func() testbed.Response { return b.WaitFor("a", name) }).Want("202")
		default:
			testbed.Eventually(t, "the new option", func() bool { return b.Cast(name, "c").Status != 422 })
		}
		return true
	})
	b.CatchUp()
	testbed.Equal(t, "votes", b.Audit(35), booth.Votes{"a": 30, "c": 5})
	for _, name := range first {
		b.Ballot(name).Want("200")
	}
}

func TestALargeResizeThatACloseFollowsSeatsAllWhoWait(t *testing.T) {
	places := testbed.Crowd(400)
	b := booth.New(t, 1, fmt.Sprintf(`, "waitlist": %d`, places))
	b.Rush(1+places, func(int) []string { return nil })
	b.Resize(1 + places).Want("200")
	b.Close().Want("200")
	runTasksUntil(b, func(view booth.View) bool { return view.Waiting == 0 })
	b.Audit(1 + places)
}
