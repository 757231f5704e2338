//go:build !real

package polls_test

import (
	"fmt"
	"testing"
	"time"

	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
)

func TestAVoterWaitsChangesAndIsPromotedUnderOneReceipt(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 1, options+stayOpen+list(2))
	b.seat(1, "a")
	first := ballotOf(b.cast("first", "a").Want("202"))
	testbed.Equal(t, "state and position", fmt.Sprint(first.State, first.Position), "waiting1")
	b.wait("a", "second")
	b.cast("third", "a").Want("409 poll_full")
	testbed.Equal(t, "position after a change", ballotOf(b.cast("first", "b").Want("202")).Position, 1)
	testbed.Equal(t, "the list, one to a page", votersOf(b.waitlist(1)), []string{"first", "second"})
	testbed.Equal(t, "the second page's position", b.waitlist(1)[1].Position, 2)
	testbed.Equal(t, "votes", b.audit(1), votes{"a": 1})

	b.withdraw(voter(0)).Want("204")
	promoted := ballotOf(b.ballot("first").Want("200"))
	testbed.Equal(t, "receipt, state and position", fmt.Sprint(promoted.ID, promoted.State, promoted.Position),
		first.ID+"seated0")
	testbed.Equal(t, "position", ballotOf(b.ballot("second").Want("202")).Position, 1)
	b.wait("c", "third")
	testbed.Equal(t, "events", b.typesOf(first.ID), []string{"ballot.waiting", "ballot.changed", "ballot.seated"})
	testbed.Equal(t, "votes", b.audit(1), votes{"b": 1})
	b.auditDrop()
}

func TestAVoterWhoseOptionIsFullIsPassedOverAndKeepsTheirPlace(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 2, cappedOptions+stayOpen+list(5))
	b.cast("has a", "a").Want("201")
	b.cast("early", "a").Want("409 option_full")
	b.cast("has b", "b").Want("201")
	b.wait("a", "wants a")
	b.wait("b", "wants b")
	b.withdraw("has b").Want("204")
	b.ballot("wants b").Want("200")
	b.withdraw("wants b").Want("204")
	testbed.Equal(t, "the list", votersOf(b.waitlist(10)), []string{"wants a"})
	b.cast("has a", "b").Want("200")
	b.ballot("wants a").Want("200")
	b.auditDrop()
}

func TestAResizePromotesInOrder(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 1, options+stayOpen+list(30))
	b.cast("seated", "a").Want("201")
	for i := range 25 {
		b.wait("a", voter(i))
	}
	view := viewOf(b.resize(24))
	testbed.Equal(t, "taken and waiting", []int{view.Taken, view.Waiting}, []int{24, 2})
	testbed.Equal(t, "the list", votersOf(b.waitlist(10)), []string{voter(23), voter(24)})
	b.auditDrop()
}

func TestASeatLeftFreeByACrashGoesToTheListAndNotToANewcomer(t *testing.T) {
	t.Parallel()
	for name, next := range map[string]func(booth){
		"the schedule": booth.catchUp,
		"a newcomer":   func(b booth) { b.wait("a", "newcomer") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBooth(t, 1, options+stayOpen+list(5))
			b.seat(1, "a")
			b.wait("a", "first")
			b.failPromotions()
			testbed.Equal(t, "taken", viewOf(b.resize(2)).Taken, 1)
			b.Dynamo.Intercept(nil)
			next(b)
			b.ballot("first").Want("200")
			b.auditDrop()
		})
	}
}

func TestAVoterWhoJoinsAsASeatComesFreeGetsIt(t *testing.T) {
	t.Parallel()
	t.Run("the seat is freed first", func(t *testing.T) {
		b := newBooth(t, 1, options+stayOpen+list(5))
		b.seat(1, "a")
		b.beforeTheCommit(func() { b.withdraw(voter(0)).Want("204") })
		b.cast("joiner", "a").Want("201")
	})
	t.Run("the voter joins first", func(t *testing.T) {
		b := newBooth(t, 1, options+stayOpen+list(5))
		b.seat(1, "a")
		b.beforeTheCommit(func() { b.wait("a", "joiner") })
		b.withdraw(voter(0)).Want("204")
		b.ballot("joiner").Want("200")
	})
}

func TestAStalledCastCannotTakeASeatThatIsDueToTheList(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 1, options+stayOpen+list(5))
	b.beforeTheCommit(func() {
		b.seat(1, "a")
		// The withdrawal finds nobody waiting, and dies as soon as it has committed.
		b.Dynamo.Plant(t, commits, contention.Fault{Before: func() {
			b.wait("a", "first")
			b.Dynamo.Intercept(func(call contention.Call) contention.Fault {
				return contention.Fault{Fail: call.Operation == "Query"}
			})
		}})
		b.withdraw(voter(0)).Want("503 unavailable")
		b.Dynamo.Intercept(nil)
	})
	b.cast("stalled", "a").Want("202")
	b.ballot("first").Want("200")
}

func TestTheListStaysAfterTheEndAndCanStillBeLeft(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 1, options+list(5)+`, "final": true`)
	b.seat(1, "a")
	b.wait("a", "first", "second", "third")
	b.cast("first", "b").Want("202")
	b.cast(voter(0), "b").Want("409 ballot_final")
	b.withdraw(voter(0)).Want("409 ballot_final")
	b.cast(voter(0), "a").Want("200")
	b.close().Want("200")
	b.cast("late", "a").Want("409 poll_closed")
	b.cast("second", "a").Want("202")
	b.withdraw("first").Want("204")
	b.erase("second").Want("204")
	b.revoke(voter(0)).Want("204")
	testbed.Equal(t, "the seated", votersOf(b.ballots(10)), []string{"third"})
	testbed.Equal(t, "waiting", b.read().Waiting, 0)
	b.auditDrop()
}

func TestARevocationSentFiveTimesWithItsRepliesLostPromotesOnce(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 2, options+list(5))
	b.seat(2, "a")
	b.wait("b", "first", "second")
	receipt := ballotOf(b.ballot(voter(0))).ID
	b.Dynamo.Intercept(func(call contention.Call) contention.Fault { return contention.Fault{FailReply: commits(call)} })
	testbed.Equal(t, "outcomes", testbed.Outcomes(testbed.AtOnce(5, func(int) testbed.Response {
		return b.revoke(voter(0))
	}))["503 unavailable"] > 0, true)
	b.Dynamo.Intercept(nil)
	b.revoke(voter(0)).Want("204")
	testbed.Equal(t, "the list", votersOf(b.waitlist(10)), []string{"second"})
	testbed.Equal(t, "votes", b.audit(2), votes{"a": 1, "b": 1})
	testbed.Equal(t, "events", b.typesOf(receipt), []string{"ballot.seated", "ballot.revoked"})
	b.withdraw(voter(0)).Want("204")
	b.ballot(voter(0)).Want("404 ballot_not_found")
	b.cast(voter(0), "a").Want("409 voter_revoked")
}

func TestARevocationLeavesAnEndedPollEnded(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 2, options)
	b.SetTime(opening)
	b.beforeTheCommit(func() {
		b.seat(2, "a")
		ended := b.Now()
		b.Advance(time.Hour)
		b.revoke(voter(0)).Want("204")
		b.revoke(voter(1)).Want("204")
		view := b.read()
		testbed.Equal(t, "status and taken", fmt.Sprint(view.Status, view.Taken), "full0")
		testbed.Equal(t, "closed_at", view.ClosedAt, &ended)
	})
	b.cast("in flight", "a").Want("409 poll_full")
}

func TestSupportCanTellARefusedVoterFromOneWhoNeverCame(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 1, options+list(1)+`, "record_refusals": true, "opens_at": "2027-03-01T12:00:00Z"`)
	b.SetTime("2027-03-01T11:00:00Z")
	b.cast("early", "a").Want("409 poll_not_open")
	b.SetTime("2027-03-01T12:00:01Z")
	b.seat(1, "a")
	b.wait("a", "waits")
	b.cast("late", "a").Want("409 poll_full")
	b.revoke("never came").Want("204")
	b.SetTime("2027-03-01T13:00:00Z")
	b.close().Want("200")
	b.Dynamo.TakeUsage()
	b.cast("late", "a").Want("409 poll_closed")
	testbed.Equal(t, "writes for a second refusal", b.Dynamo.TakeUsage().WriteCalls, 0)
	for name, outcome := range map[string]string{voter(0): "seated", "waits": "waiting", "late": "poll_full"} {
		testbed.Contains(t, b.attempt(name).Want("200").Body, `{"outcome":"`+outcome+`","arrived_at":"2027-03-01T12:00:01Z"}`)
	}
	testbed.Contains(t, b.attempt("never came").Body, `{"outcome":"revoked","arrived_at":null}`)
	b.attempt("early").Want("404 attempt_not_found")
}

func TestAVoterWhosePageSaysFullIsRecordedWithoutCasting(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 1, `, "record_refusals": true`)
	b.SetTime(opening)
	opensThePage := func(name string) {
		b.Do("GET "+b.path+"/ballot", "", testbed.Bearer(b.Token(name, "p"))...).Want("404 ballot_not_found")
	}
	opensThePage("in time")
	b.seat(1)
	opensThePage("late")
	b.ballot("looked up").Want("404 ballot_not_found")
	testbed.Contains(t, b.attempt("late").Want("200").Body, `{"outcome":"poll_full","arrived_at":"`+opening+`"}`)
	b.attempt("in time").Want("404 attempt_not_found")
	b.attempt("looked up").Want("404 attempt_not_found")
}

func TestAPositionIsExactToAHundredAndCostsNoMoreBeyond(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 1, `, "waitlist": 10000`)
	b.seat(1)
	testbed.AtOnce(220, func(i int) testbed.Response { return b.cast(fmt.Sprint("w", i)).Want("202") })
	waiting := votersOf(b.waitlist(1000))
	read := func(i int) (position, units int) {
		b.Advance(time.Minute)
		b.Dynamo.TakeUsage()
		return ballotOf(b.ballot(waiting[i])).Position, b.Dynamo.TakeUsage().ReadUnits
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
	b := booth{Stack: testbed.NewPolls(t), path: "/v1/polls/p"}
	for rest, cause := range map[string]string{
		`, "notify": true`: "HEADCOUNT_WEBHOOK_URL", `, "waitlist": 10001`: "waitlist",
		seoul + `, "waitlist": 1`:                           "appointment",
		cappedOptions + `, "waitlist": 1, "max_choices": 2`: "max_choices", `, "guests_per_address": 5`: "guests",
		`, "show_names": true`: "schedule", `, "description": "a\u0000"`: "description",
	} {
		testbed.Contains(t, b.create(5, rest).Want("422 invalid_request").Body, cause)
	}
}
