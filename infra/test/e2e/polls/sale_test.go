package polls_test

import (
	"fmt"
	"testing"
	"time"

	"headcount/infra/test/testbed"
)

// The tests with large crowds are not parallel: a crowd needs the processor to itself.

func TestASaleInWhichManyNeverPayEndsWithEverySeatConfirmedInOrder(t *testing.T) {
	seats, places := testbed.Crowd(1000), testbed.Crowd(500)
	b := newSale(t, seats, fmt.Sprintf(`, "waitlist": %d`, places))
	testbed.Equal(t, "outcomes", b.rush(seats+places, func(int) []string { return nil }),
		outcomes{"201": seats, "202": places})
	line, neverPaid := votersOf(b.waitlist(1000)), map[string]receipt{}
	for holds := b.ballots(1000); len(holds) > 0; holds = b.list("/ballots?state=held", 1000) {
		unpaid := len(holds) * 3 / 10
		testbed.AtOnce(len(holds)-unpaid, func(i int) testbed.Response {
			return b.confirm(*holds[unpaid+i].Voter, holds[unpaid+i].ID).Want("200")
		})
		for _, hold := range holds[:unpaid] {
			neverPaid[*hold.Voter] = hold
		}
		b.Advance(holdTime)
		b.runTasksUntil(func(view pollView) bool { return view.Waiting <= len(line)-unpaid })
		line = line[unpaid:]
		testbed.Equal(t, "the list", votersOf(b.waitlist(1000)), line)
	}
	b.audit(seats)
	for _, ballot := range b.ballots(1000) {
		if _, expired := neverPaid[*ballot.Voter]; expired || ballot.State != seated {
			t.Errorf("%+v has a seat", ballot)
		}
	}
	for name, hold := range neverPaid {
		b.confirm(name, hold.ID).Want("409 hold_expired")
	}
}

// runTasksUntil runs the tasks again for as long as that promotes anyone, since one run has only so much time.
func (b booth) runTasksUntil(finished func(pollView) bool) {
	b.T.Helper()
	for view := b.read(); !finished(view); {
		b.Advance(35 * time.Second)
		err := b.Apps[0].Upkeep.Tasks.Run(b.T.Context())
		before := view
		if view = b.read(); view.Waiting == before.Waiting && view.Taken == before.Taken {
			b.T.Fatalf("the tasks leave %+v: %v", view, err)
		}
	}
}

func TestFortyBuyersOfTwoOnTwentySeatsAreTenPairs(t *testing.T) {
	t.Parallel()
	b := newSale(t, 20, withParties)
	b.loseReplies()
	replies := testbed.AtOnce(40, func(i int) testbed.Response { return b.party(voter(i), 2) })
	testbed.Equal(t, "outcomes", testbed.Outcomes(replies), outcomes{"201": 10, "409 poll_full": 30})
	b.audit(20)
}

func TestARushOfPartiesSellsEverySeatAndNobodyHoldsAPart(t *testing.T) {
	seats := testbed.Crowd(1000)
	b := newBooth(t, seats, withParties)
	size := func(i int) int { return 1 + i%4 }
	replies := testbed.AtOnce(2*seats, func(i int) testbed.Response {
		return b.untilHeard(func() testbed.Response { return b.party(voter(i), size(i)) })
	})
	told, stored := map[string]int{}, map[string]int{}
	for i, reply := range replies {
		if reply.Outcome() == "201" {
			told[voter(i)] = size(i)
		} else if reply.Outcome() != "409 not_enough_seats" || size(i) == 1 {
			reply.Want("409 poll_full")
		}
	}
	for _, ballot := range b.ballots(1000) {
		stored[*ballot.Voter] = ballot.Seats
	}
	testbed.Equal(t, "seats by voter", stored, told)
	b.audit(seats)
}

func TestOptionsThatGrowInARushGoToThoseWhoWaitFirst(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 200, `, "options": [{"id": "a", "capacity": 10}, {"id": "b"}], "waitlist": 100`)
	b.seat(10, "a")
	var first []string
	for i := range 20 {
		first = append(first, fmt.Sprint("early-", i))
		b.waitFor("a", first[i]).Want("202")
	}
	b.loseReplies()
	testbed.AtOnce(81, func(i int) bool {
		name := fmt.Sprint("late-", i)
		switch {
		case i == 40:
			b.patch(`{"options": [{"id": "a", "capacity": 30}, {"id": "c", "capacity": 5}]}`).Want("200")
		case i%2 == 0:
			b.untilHeard(func() testbed.Response { return b.waitFor("a", name) }).Want("202")
		default:
			testbed.Eventually(t, "the new option", func() bool { return b.cast(name, "c").Status != 422 })
		}
		return true
	})
	b.catchUp()
	testbed.Equal(t, "votes", b.audit(35), votes{"a": 30, "c": 5})
	for _, name := range first {
		b.ballot(name).Want("200")
	}
}

func TestALargeResizeThatACloseFollowsSeatsAllWhoWait(t *testing.T) {
	places := testbed.Crowd(400)
	b := newBooth(t, 1, fmt.Sprintf(`, "waitlist": %d`, places))
	b.rush(1+places, func(int) []string { return nil })
	b.resize(1 + places).Want("200")
	b.close().Want("200")
	b.runTasksUntil(func(view pollView) bool { return view.Waiting == 0 })
	b.audit(1 + places)
}
