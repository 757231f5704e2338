package lifecycle_test

import (
	"fmt"
	"testing"
	"time"

	"headcount/infra/test/booth"
	"headcount/infra/test/testbed"
)

func TestAPollStaysOpenByDefaultIfSeatsCanComeBack(t *testing.T) {
	t.Parallel()
	s := booth.NewStack(t)
	for i, c := range [][2]string{
		{booth.Options, "close"}, {booth.WithParties + booth.WithCodes, "close"}, {booth.WithList(1), "stay_open"},
		{booth.WithHolds, "stay_open"},
		{booth.Seoul, "stay_open"}, {booth.WithList(1) + booth.CloseWhenFull, "close"},
	} {
		b := booth.NewPoll(s, fmt.Sprint(i), 1, c[0])
		testbed.Equal(t, c[0], booth.ViewOf(b.Create(1, c[0]).Want("200")).WhenFull, c[1])
	}
}

func TestASeatRevokedWhileNobodyWaitsGoesToTheNextWhoComes(t *testing.T) {
	t.Parallel()
	for name, rest := range map[string]string{"by default": "", "under close": booth.CloseWhenFull} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := booth.New(t, 2, `, "waitlist": 300, "record_refusals": true`+booth.WithCodes+rest)
			b.Seat(2)
			testbed.Equal(t, "closed_at", b.Read().ClosedAt, nil)
			b.Revoke(booth.Voter(0)).Want("204")
			b.Cast("third").Want("201")
			b.AuditDrop()
		})
	}
}

func TestAFullPollWithAListCanBeLeftAndEnlargedOnItsDefaults(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 1, booth.Options+booth.WithList(5))
	b.Seat(1, "a")
	b.Wait("a", "first", "second")
	b.Withdraw(booth.Voter(0)).Want("204")
	b.Ballot("first").Want("200")
	b.Resize(2).Want("200")
	b.Ballot("second").Want("200")
}

func TestUnderCloseAListOnlyFreezesTheSeatedWhileThePollIsFull(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 1, booth.Options+booth.WithList(5)+booth.CloseWhenFull)
	b.Seat(1, "a")
	b.Wait("a", "first")
	b.Cast(booth.Voter(0), "b").Want("409 poll_full")
	b.Withdraw(booth.Voter(0)).Want("409 poll_full")
	b.Patch(`{"capacity": 3, "closes_at": "2099-01-01T00:00:00Z"}`).Want("200")
	b.Ballot("first").Want("200")
	b.Cast(booth.Voter(0), "b").Want("200")
	b.Withdraw(booth.Voter(0)).Want("204")
}

func TestAHigherCapacityOpensAPollThatEndedByFilling(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 2, booth.Options)
	b.Seat(2, "a")
	b.Revoke(booth.Voter(0)).Want("204")
	for _, refused := range []testbed.Response{b.Resize(1), b.Patch(`{"closes_at": "2099-01-01T00:00:00Z"}`)} {
		testbed.Contains(t, refused.Want("409 poll_full").Body, "ended")
	}
	view := booth.ViewOf(b.Resize(3))
	testbed.Equal(t, "status and closed_at", []any{view.Status, view.ClosedAt == nil}, []any{"open", true})
	b.Cast(booth.Voter(1), "b").Want("200")
	b.Cast("third", "a").Want("201")
	b.Cast("fourth", "a").Want("201")
	b.Cast("fifth", "a").Want("409 poll_full")
	testbed.Contains(t, b.Withdraw("third").Want("409 poll_full").Body, "ended")
}

func TestWhoeverWaitsForASeatThatIsFreeAtACloseIsPromoted(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(booth.Poll){
		"by hand":      func(b booth.Poll) { b.Close().Want("200") },
		"by the clock": func(b booth.Poll) { b.Advance(time.Hour) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := booth.New(t, 1, booth.Options+booth.WithList(5)+`, "closes_at": "2027-03-01T13:00:00Z"`)
			b.SetTime(booth.Opening)
			b.Seat(1, "a")
			b.Wait("a", "first", "second", "third")
			b.FailPromotions()
			b.Resize(3)
			b.Dynamo.Intercept(nil)
			end(b)
			b.CatchUp()
			testbed.Equal(t, "the list", booth.VotersOf(b.Waitlist(10)), []string{"third"})
			testbed.Equal(t, "status", b.Read().Status, "closed")
		})
	}
}

func TestARemovalsEventHasTheNewState(t *testing.T) {
	t.Parallel()
	b := booth.NewSale(t, 5, `, "notify": true`)
	for state, remove := range map[string]func(id string){
		booth.Withdrawn: func(string) { b.Withdraw(booth.Withdrawn) },
		booth.Revoked:   func(string) { b.Revoke(booth.Revoked) },
		booth.Released:  func(id string) { b.Release(booth.Released, id) },
		booth.Expired:   func(string) { b.Advance(booth.HoldTime) },
	} {
		id := booth.BallotOf(b.Cast(state).Want("201")).ID
		remove(id)
		b.RunTasks()
		var story []string
		for _, e := range b.Events()[id] {
			story = append(story, fmt.Sprint(e.Data.Sequence, " ", e.Type, " ", e.Data.Ballot.State, " ", *e.Data.Ballot.Voter))
		}
		testbed.Equal(t, "events", story, []string{"1 ballot.held held " + state,
			"2 ballot." + state + " " + state + " " + state})
		testbed.Equal(t, "state and outcome", []string{b.EndOf(state), b.OutcomeOf(state)}, []string{state, state})
	}
}
