//go:build !real

package polls_test

import (
	"fmt"
	"testing"
	"time"

	"headcount/infra/test/testbed"
)

func TestAPollStaysOpenByDefaultIfSeatsCanComeBack(t *testing.T) {
	t.Parallel()
	s := newStack(t)
	for i, c := range [][2]string{
		{options, "close"}, {withParties + withCodes, "close"}, {list(1), "stay_open"}, {withHolds, "stay_open"},
		{seoul, "stay_open"}, {list(1) + closeWhenFull, "close"},
	} {
		b := newPoll(s, fmt.Sprint(i), 1, c[0])
		testbed.Equal(t, c[0], viewOf(b.create(1, c[0]).Want("200")).WhenFull, c[1])
	}
}

func TestASeatRevokedWhileNobodyWaitsGoesToTheNextWhoComes(t *testing.T) {
	t.Parallel()
	for name, rest := range map[string]string{"by default": "", "under close": closeWhenFull} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBooth(t, 2, `, "waitlist": 300, "record_refusals": true`+withCodes+rest)
			b.seat(2)
			testbed.Equal(t, "closed_at", b.read().ClosedAt, nil)
			b.revoke(voter(0)).Want("204")
			b.cast("third").Want("201")
			b.auditDrop()
		})
	}
}

func TestAFullPollWithAListCanBeLeftAndEnlargedOnItsDefaults(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 1, options+list(5))
	b.seat(1, "a")
	b.wait("a", "first", "second")
	b.withdraw(voter(0)).Want("204")
	b.ballot("first").Want("200")
	b.resize(2).Want("200")
	b.ballot("second").Want("200")
}

func TestUnderCloseAListOnlyFreezesTheSeatedWhileThePollIsFull(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 1, options+list(5)+closeWhenFull)
	b.seat(1, "a")
	b.wait("a", "first")
	b.cast(voter(0), "b").Want("409 poll_full")
	b.withdraw(voter(0)).Want("409 poll_full")
	b.patch(`{"capacity": 3, "closes_at": "2099-01-01T00:00:00Z"}`).Want("200")
	b.ballot("first").Want("200")
	b.cast(voter(0), "b").Want("200")
	b.withdraw(voter(0)).Want("204")
}

func TestAHigherCapacityOpensAPollThatEndedByFilling(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 2, options)
	b.seat(2, "a")
	b.revoke(voter(0)).Want("204")
	for _, refused := range []testbed.Response{b.resize(1), b.patch(`{"closes_at": "2099-01-01T00:00:00Z"}`)} {
		testbed.Contains(t, refused.Want("409 poll_full").Body, "ended")
	}
	view := viewOf(b.resize(3))
	testbed.Equal(t, "status and closed_at", []any{view.Status, view.ClosedAt == nil}, []any{"open", true})
	b.cast(voter(1), "b").Want("200")
	b.cast("third", "a").Want("201")
	b.cast("fourth", "a").Want("201")
	b.cast("fifth", "a").Want("409 poll_full")
	testbed.Contains(t, b.withdraw("third").Want("409 poll_full").Body, "ended")
}

func TestWhoeverWaitsForASeatThatIsFreeAtACloseIsPromoted(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(booth){
		"by hand":      func(b booth) { b.close().Want("200") },
		"by the clock": func(b booth) { b.Advance(time.Hour) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBooth(t, 1, options+list(5)+`, "closes_at": "2027-03-01T13:00:00Z"`)
			b.SetTime(opening)
			b.seat(1, "a")
			b.wait("a", "first", "second", "third")
			b.failPromotions()
			b.resize(3)
			b.Dynamo.Intercept(nil)
			end(b)
			b.catchUp()
			testbed.Equal(t, "the list", votersOf(b.waitlist(10)), []string{"third"})
			testbed.Equal(t, "status", b.read().Status, "closed")
		})
	}
}

func TestARemovalsEventHasTheNewState(t *testing.T) {
	t.Parallel()
	b := newSale(t, 5, `, "notify": true`)
	for state, remove := range map[string]func(id string){
		withdrawn: func(string) { b.withdraw(withdrawn) },
		revoked:   func(string) { b.revoke(revoked) },
		released:  func(id string) { b.release(released, id) },
		expired:   func(string) { b.Advance(holdTime) },
	} {
		id := ballotOf(b.cast(state).Want("201")).ID
		remove(id)
		b.RunTasks()
		var story []string
		for _, e := range b.events()[id] {
			story = append(story, fmt.Sprint(e.Data.Sequence, " ", e.Type, " ", e.Data.Ballot.State, " ", *e.Data.Ballot.Voter))
		}
		testbed.Equal(t, "events", story, []string{"1 ballot.held held " + state, "2 ballot." + state + " " + state + " " + state})
		testbed.Equal(t, "state and outcome", []string{b.endOf(state), b.outcomeOf(state)}, []string{state, state})
	}
}
