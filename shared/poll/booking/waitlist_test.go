package booking_test

import (
	"fmt"
	"testing"
	"time"

	"headcount/infra/test/booth"
	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
)

func TestAVoterWaitsChangesAndIsPromotedUnderOneReceipt(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 1, booth.Options+booth.StayOpen+booth.WithList(2))
	b.Seat(1, "a")
	first := booth.BallotOf(b.Cast("first", "a").Want("202"))
	testbed.Equal(t, "state and position", fmt.Sprint(first.State, first.Position), "waiting1")
	b.Wait("a", "second")
	b.Cast("third", "a").Want("409 poll_full")
	testbed.Equal(t, "position after a change", booth.BallotOf(b.Cast("first", "b").Want("202")).Position, 1)
	testbed.Equal(t, "the list, one to a page", booth.VotersOf(b.Waitlist(1)), []string{"first", "second"})
	testbed.Equal(t, "the second page's position", b.Waitlist(1)[1].Position, 2)
	testbed.Equal(t, "votes", b.Audit(1), booth.Votes{"a": 1})

	b.Withdraw(booth.Voter(0)).Want("204")
	promoted := booth.BallotOf(b.Ballot("first").Want("200"))
	testbed.Equal(t, "receipt, state and position", fmt.Sprint(promoted.ID, promoted.State, promoted.Position),
		first.ID+"seated0")
	testbed.Equal(t, "position", booth.BallotOf(b.Ballot("second").Want("202")).Position, 1)
	b.Wait("c", "third")
	testbed.Equal(t, "events", b.TypesOf(first.ID), []string{"ballot.waiting", "ballot.changed", "ballot.seated"})
	testbed.Equal(t, "votes", b.Audit(1), booth.Votes{"b": 1})
	b.AuditDrop()
}

func TestAVoterWhoseOptionIsFullIsPassedOverAndKeepsTheirPlace(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 2, booth.CappedOptions+booth.StayOpen+booth.WithList(5))
	b.Cast("has a", "a").Want("201")
	b.Cast("early", "a").Want("409 option_full")
	b.Cast("has b", "b").Want("201")
	b.Wait("a", "wants a")
	b.Wait("b", "wants b")
	b.Withdraw("has b").Want("204")
	b.Ballot("wants b").Want("200")
	b.Withdraw("wants b").Want("204")
	testbed.Equal(t, "the list", booth.VotersOf(b.Waitlist(10)), []string{"wants a"})
	b.Cast("has a", "b").Want("200")
	b.Ballot("wants a").Want("200")
	b.AuditDrop()
}

func TestAResizePromotesInOrder(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 1, booth.Options+booth.StayOpen+booth.WithList(30))
	b.Cast("seated", "a").Want("201")
	for i := range 25 {
		b.Wait("a", booth.Voter(i))
	}
	view := booth.ViewOf(b.Resize(24))
	testbed.Equal(t, "taken and waiting", []int{view.Taken, view.Waiting}, []int{24, 2})
	testbed.Equal(t, "the list", booth.VotersOf(b.Waitlist(10)), []string{booth.Voter(23), booth.Voter(24)})
	b.AuditDrop()
}

func TestASeatLeftFreeByACrashGoesToTheListAndNotToANewcomer(t *testing.T) {
	t.Parallel()
	for name, next := range map[string]func(booth.Poll){
		"the schedule": booth.Poll.CatchUp,
		"a newcomer":   func(b booth.Poll) { b.Wait("a", "newcomer") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := booth.New(t, 1, booth.Options+booth.StayOpen+booth.WithList(5))
			b.Seat(1, "a")
			b.Wait("a", "first")
			b.FailPromotions()
			testbed.Equal(t, "taken", booth.ViewOf(b.Resize(2)).Taken, 1)
			b.Dynamo.Intercept(nil)
			next(b)
			b.Ballot("first").Want("200")
			b.AuditDrop()
		})
	}
}

func TestAVoterWhoJoinsAsASeatComesFreeGetsIt(t *testing.T) {
	t.Parallel()
	t.Run("the seat is freed first", func(t *testing.T) {
		b := booth.New(t, 1, booth.Options+booth.StayOpen+booth.WithList(5))
		b.Seat(1, "a")
		b.BeforeTheCommit(func() { b.Withdraw(booth.Voter(0)).Want("204") })
		b.Cast("joiner", "a").Want("201")
	})
	t.Run("the voter joins first", func(t *testing.T) {
		b := booth.New(t, 1, booth.Options+booth.StayOpen+booth.WithList(5))
		b.Seat(1, "a")
		b.BeforeTheCommit(func() { b.Wait("a", "joiner") })
		b.Withdraw(booth.Voter(0)).Want("204")
		b.Ballot("joiner").Want("200")
	})
}

func TestAStalledCastCannotTakeASeatThatIsDueToTheList(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 1, booth.Options+booth.StayOpen+booth.WithList(5))
	b.BeforeTheCommit(func() {
		b.Seat(1, "a")
		// The withdrawal finds nobody waiting, and dies as soon as it has committed.
		b.Dynamo.Plant(t, booth.Commits, contention.Fault{Before: func() {
			b.Wait("a", "first")
			b.Dynamo.Intercept(func(call contention.Call) contention.Fault {
				return contention.Fault{Fail: call.Operation == "Query"}
			})
		}})
		b.Withdraw(booth.Voter(0)).Want("503 unavailable")
		b.Dynamo.Intercept(nil)
	})
	b.Cast("stalled", "a").Want("202")
	b.Ballot("first").Want("200")
}

func TestTheListStaysAfterTheEndAndCanStillBeLeft(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 1, booth.Options+booth.WithList(5)+`, "final": true`)
	b.Seat(1, "a")
	b.Wait("a", "first", "second", "third")
	b.Cast("first", "b").Want("202")
	b.Cast(booth.Voter(0), "b").Want("409 ballot_final")
	b.Withdraw(booth.Voter(0)).Want("409 ballot_final")
	b.Cast(booth.Voter(0), "a").Want("200")
	b.Close().Want("200")
	b.Cast("late", "a").Want("409 poll_closed")
	b.Cast("second", "a").Want("202")
	b.Withdraw("first").Want("204")
	b.Erase("second").Want("204")
	b.Revoke(booth.Voter(0)).Want("204")
	testbed.Equal(t, "the seated", booth.VotersOf(b.Ballots(10)), []string{"third"})
	testbed.Equal(t, "waiting", b.Read().Waiting, 0)
	b.AuditDrop()
}

func TestARevocationSentFiveTimesWithItsRepliesLostPromotesOnce(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 2, booth.Options+booth.WithList(5))
	b.Seat(2, "a")
	b.Wait("b", "first", "second")
	receipt := booth.BallotOf(b.Ballot(booth.Voter(0))).ID
	b.Dynamo.Intercept(func(call contention.Call) contention.Fault {
		return contention.Fault{FailReply: booth.Commits(call)}
	})
	testbed.Equal(t, "outcomes", testbed.Outcomes(testbed.AtOnce(5, func(int) testbed.Response {
		return b.Revoke(booth.Voter(0))
	}))["503 unavailable"] > 0, true)
	b.Dynamo.Intercept(nil)
	b.Revoke(booth.Voter(0)).Want("204")
	testbed.Equal(t, "the list", booth.VotersOf(b.Waitlist(10)), []string{"second"})
	testbed.Equal(t, "votes", b.Audit(2), booth.Votes{"a": 1, "b": 1})
	testbed.Equal(t, "events", b.TypesOf(receipt), []string{"ballot.seated", "ballot.revoked"})
	b.Withdraw(booth.Voter(0)).Want("204")
	b.Ballot(booth.Voter(0)).Want("404 ballot_not_found")
	b.Cast(booth.Voter(0), "a").Want("409 voter_revoked")
}

func TestARevocationLeavesAnEndedPollEnded(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 2, booth.Options)
	b.SetTime(booth.Opening)
	b.BeforeTheCommit(func() {
		b.Seat(2, "a")
		ended := b.Now()
		b.Advance(time.Hour)
		b.Revoke(booth.Voter(0)).Want("204")
		b.Revoke(booth.Voter(1)).Want("204")
		view := b.Read()
		testbed.Equal(t, "status and taken", fmt.Sprint(view.Status, view.Taken), "full0")
		testbed.Equal(t, "closed_at", view.ClosedAt, &ended)
	})
	b.Cast("in flight", "a").Want("409 poll_full")
}

func TestSupportCanTellARefusedVoterFromOneWhoNeverCame(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 1, booth.Options+booth.WithList(1)+`, "record_refusals": true, "opens_at": "2027-03-01T12:00:00Z"`)
	b.SetTime("2027-03-01T11:00:00Z")
	b.Cast("early", "a").Want("409 poll_not_open")
	b.SetTime("2027-03-01T12:00:01Z")
	b.Seat(1, "a")
	b.Wait("a", "waits")
	b.Cast("late", "a").Want("409 poll_full")
	b.Revoke("never came").Want("204")
	b.SetTime("2027-03-01T13:00:00Z")
	b.Close().Want("200")
	b.Dynamo.TakeUsage()
	b.Cast("late", "a").Want("409 poll_closed")
	testbed.Equal(t, "writes for a second refusal", b.Dynamo.TakeUsage().WriteCalls, 0)
	for name, outcome := range map[string]string{booth.Voter(0): "seated", "waits": "waiting", "late": "poll_full"} {
		testbed.Contains(t, b.Attempt(name).Want("200").Body, `{"outcome":"`+outcome+`","arrived_at":"2027-03-01T12:00:01Z"}`)
	}
	testbed.Contains(t, b.Attempt("never came").Body, `{"outcome":"revoked","arrived_at":null}`)
	b.Attempt("early").Want("404 attempt_not_found")
}

func TestAVoterWhosePageSaysFullIsRecordedWithoutCasting(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 1, `, "record_refusals": true`)
	b.SetTime(booth.Opening)
	opensThePage := func(name string) {
		b.Do("GET "+b.Path+"/ballot", "", testbed.Bearer(b.Token(name, "p"))...).Want("404 ballot_not_found")
	}
	opensThePage("in time")
	b.Seat(1)
	opensThePage("late")
	b.Ballot("looked up").Want("404 ballot_not_found")
	testbed.Contains(t, b.Attempt("late").Want("200").Body, `{"outcome":"poll_full","arrived_at":"`+booth.Opening+`"}`)
	b.Attempt("in time").Want("404 attempt_not_found")
	b.Attempt("looked up").Want("404 attempt_not_found")
}

func TestAPositionIsExactToAHundredAndCostsNoMoreBeyond(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 1, `, "waitlist": 10000`)
	b.Seat(1)
	testbed.AtOnce(220, func(i int) testbed.Response { return b.Cast(fmt.Sprint("w", i)).Want("202") })
	waiting := booth.VotersOf(b.Waitlist(1000))
	read := func(i int) (position, units int) {
		b.Advance(time.Minute)
		b.Dynamo.TakeUsage()
		return booth.BallotOf(b.Ballot(waiting[i])).Position, b.Dynamo.TakeUsage().ReadUnits
	}
	position, _ := read(99)
	testbed.Equal(t, "the hundredth", position, 100)
	_, near := read(170)
	position, far := read(219)
	if position < 220 || far > near {
		t.Errorf("the last is at %d, for %d read units against %d", position, far, near)
	}
}

func TestFeaturesThatDoNotGoTogetherAreRefusedByName(t *testing.T) {
	t.Parallel()
	b := booth.Poll{Stack: testbed.NewPolls(t), Path: "/v1/polls/p"}
	for rest, cause := range map[string]string{
		`, "notify": true`: "HEADCOUNT_WEBHOOK_URL", `, "waitlist": 10001`: "waitlist",
		booth.Seoul + `, "waitlist": 1`:                           "appointment",
		booth.CappedOptions + `, "waitlist": 1, "max_choices": 2`: "max_choices", `, "guests_per_address": 5`: "guests",
		`, "show_names": true`: "schedule", `, "description": "a\u0000"`: "description",
	} {
		testbed.Contains(t, b.Create(5, rest).Want("422 invalid_request").Body, cause)
	}
}
