package booking_test

import (
	"strings"
	"testing"
	"time"

	"headcount/infra/test/booth"
	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
	"headcount/shared/platform/dynamo"
)

func TestAHoldCountsAndGetsItsCodeOnlyWhenConfirmed(t *testing.T) {
	t.Parallel()
	b := booth.NewSale(t, 2, booth.Options+booth.WithCodes)
	b.AddCodes(0, 1).Want("204")
	hold := booth.BallotOf(b.Cast("v", "a").Want("201"))
	testbed.Equal(t, "the hold", []any{hold.State, hold.Code, hold.ExpiresAt},
		[]any{booth.Held, (*string)(nil), b.Now().Add(booth.HoldTime)})
	testbed.Equal(t, "votes", b.Audit(1), booth.Votes{"a": 1})
	testbed.Equal(t, "held", b.Read().Held, 1)
	testbed.Equal(t, "outcome", b.OutcomeOf("v"), booth.Held)

	b.Advance(time.Minute)
	testbed.Equal(t, "expiry after a repeat", booth.BallotOf(b.Cast("v", "a").Want("200")).ExpiresAt, hold.ExpiresAt)
	testbed.Equal(t, "expiry after a change", booth.BallotOf(b.Cast("v", "b").Want("200")).ExpiresAt, hold.ExpiresAt)
	b.Close().Want("200")
	paid := booth.BallotOf(b.Confirm("v", hold.ID).Want("200"))
	testbed.Equal(t, "the seat", []any{paid.ID, paid.State, paid.Code, paid.ExpiresAt},
		[]any{hold.ID, booth.Seated, new("CODE-0"), time.Time{}})

	b.Advance(time.Hour)
	b.RunTasks()
	testbed.Equal(t, "confirmed again", booth.BallotOf(b.Confirm("v", hold.ID).Want("200")), paid)
	testbed.Equal(t, "held", b.Read().Held, 0)
	testbed.Equal(t, "events", b.TypesOf(hold.ID), []string{"ballot.held", "ballot.changed", "ballot.seated"})
	b.AuditDrop()
}

func TestAHoldIsGoneFromItsExpiryOnAndItsVoterIsANewcomer(t *testing.T) {
	t.Parallel()
	b := booth.NewSale(t, 1, `, "notify": true`)
	first := booth.BallotOf(b.Cast("v").Want("201"))
	b.Advance(booth.HoldTime - time.Millisecond)
	b.RunTasks()
	b.Ballot("v").Want("200")
	b.Advance(time.Millisecond)
	testbed.Equal(t, "outcome", b.OutcomeOf("v"), booth.Expired)
	testbed.Equal(t, "state", b.EndOf("v"), booth.Expired)
	b.Confirm("v", first.ID).Want("409 hold_expired")

	second := booth.BallotOf(b.Cast("v").Want("201"))
	b.Advance(booth.HoldTime)
	third := booth.BallotOf(b.Cast("v").Want("201"))
	b.RunTasks()
	for _, old := range []booth.Receipt{first, second} {
		b.Confirm("v", old.ID).Want("409 hold_expired")
		testbed.Equal(t, "events", b.TypesOf(old.ID), []string{"ballot.held", "ballot.expired"})
	}
	testbed.Equal(t, "ballots", b.Ballots(10), []booth.Receipt{third})
}

func TestAnExpiredHoldGoesToTheListForAWholeTime(t *testing.T) {
	t.Parallel()
	b := booth.NewSale(t, 1, booth.Options+booth.WithList(5))
	b.Seat(1, "a")
	b.Wait("a", "first", "second")
	b.Advance(booth.HoldTime + time.Minute)
	b.RunTasks()
	promoted := booth.BallotOf(b.Ballot("first").Want("200"))
	testbed.Equal(t, "state and expiry", []any{promoted.State, promoted.ExpiresAt},
		[]any{booth.Held, b.Now().Add(booth.HoldTime)})

	b.Close().Want("200")
	b.Advance(booth.HoldTime)
	b.RunTasks()
	b.Ballot("second").Want("202")
	testbed.Equal(t, "events", b.TypesOf(promoted.ID), []string{"ballot.waiting", "ballot.held", "ballot.expired"})
	b.Audit(0)
	b.Reopen().Want("200")
	b.Ballot("second").Want("200")
}

func TestAHolderMayLeaveAFinalFullOrClosedPoll(t *testing.T) {
	t.Parallel()
	b := booth.NewSale(t, 2, booth.Options+`, "final": true, "when_full": "close"`)
	b.Seat(2, "a")
	testbed.Equal(t, "closed_at when full of holds", b.Read().ClosedAt, nil)
	b.Cast(booth.Voter(0), "b").Want("200")
	b.Withdraw(booth.Voter(0)).Want("204")
	paid := booth.BallotOf(b.Cast("next", "a").Want("201"))
	b.Confirm("next", paid.ID).Want("200")
	b.Withdraw("next").Want("409 ballot_final")
	b.Close().Want("200")
	b.Cast(booth.Voter(1), "b").Want("409 poll_closed")
	b.Withdraw(booth.Voter(1)).Want("204")
	b.Audit(1)
}

func TestAConfirmationOfWhatHoldsNoSeatIsNotFound(t *testing.T) {
	t.Parallel()
	b := booth.NewSale(t, 1, `, "waitlist": 1`)
	for _, end := range []func(id string) testbed.Response{
		func(string) testbed.Response { return b.Withdraw("v") },
		func(id string) testbed.Response { return b.Release("v", id) },
		func(string) testbed.Response { return b.Revoke("v") },
	} {
		id := booth.BallotOf(b.Cast("v").Want("201")).ID
		end(id).Want("204")
		b.Advance(booth.HoldTime)
		b.Confirm("v", id).Want("404 ballot_not_found")
	}
	theirs := booth.BallotOf(b.Cast("holder").Want("201")).ID
	b.Confirm("waiter", booth.BallotOf(b.Cast("waiter").Want("202")).ID).Want("404 ballot_not_found")
	b.Confirm("stranger", theirs).Want("404 ballot_not_found")
	b.Confirm("holder", "NOSUCHRECEIPT").Want("404 ballot_not_found")
	testbed.Equal(t, "field", booth.FieldOf(b.ForVoter("POST", "/confirmations", "holder", "")), "receipt")
}

func TestAnErasedHoldKeepsItsSeatUntilItExpires(t *testing.T) {
	t.Parallel()
	b := booth.NewSale(t, 1, booth.WithList(1))
	id := booth.BallotOf(b.Cast("to-be-forgotten").Want("201")).ID
	b.Cast("next").Want("202")
	b.Erase("to-be-forgotten").Want("204")
	b.Confirm("to-be-forgotten", id).Want("404 ballot_not_found")
	testbed.Lacks(t, b.EverythingStored(), "to-be-forgotten")
	b.Ballot("next").Want("202")
	b.Advance(booth.HoldTime)
	b.RunTasks()
	b.Ballot("next").Want("200")
	b.Cast("to-be-forgotten").Want("409 voter_erased")
	testbed.Equal(t, "events", b.TypesOf(id), []string{"ballot.held", "ballot.expired"})
}

func TestAReleaseThatArrivesAfterTheVoterHasBoughtAgainLeavesTheNewSeat(t *testing.T) {
	t.Parallel()
	for name, rest := range map[string]string{"with holds": booth.WithHolds, "without": booth.StayOpen} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := booth.New(t, 1, rest+booth.WithCodes)
			first := booth.BallotOf(b.Cast("v").Want("201")).ID
			var second booth.Receipt
			b.BeforeTheCommit(func() {
				b.Release("v", first).Want("204")
				testbed.Equal(t, "state and outcome", []string{b.EndOf("v"), b.OutcomeOf("v")},
					[]string{booth.Released, booth.Released})
				second = booth.BallotOf(b.Cast("v").Want("201"))
			})
			for range 2 {
				b.Release("v", first).Want("204")
			}
			testbed.Equal(t, "ballots", b.Ballots(10), []booth.Receipt{second})
			testbed.Equal(t, "the first receipt's end", b.TypesOf(first)[1:], []string{"ballot.released"})
		})
	}
}

// The clock passes the expiry, and the tasks run, at each point of a confirmation whose reply is lost.
func TestAConfirmationAtTheExpiryIsToldTheTruth(t *testing.T) {
	t.Parallel()
	b := booth.NewSale(t, 5, booth.WithCodes)
	b.AddCodes(0, 5).Want("204")
	reads := func(call contention.Call) bool { return call.Touches("ballots#") }
	expire := func() {
		b.Advance(2 * time.Millisecond)
		b.RunTasks()
	}
	for name, c := range map[string]struct {
		when      func(contention.Call) bool
		fault     contention.Fault
		told, end string
	}{
		"before its read": {reads, contention.Fault{Before: expire, DropReply: true}, "409 hold_expired", "ballot.expired"},
		"before its commit": {booth.Commits, contention.Fault{Before: expire, DropReply: true}, "409 hold_expired",
			"ballot.expired"},
		"after its commit": {booth.Commits, contention.Fault{After: expire, DropReply: true}, "200", "ballot.seated"},
	} {
		id := booth.BallotOf(b.Cast(name).Want("201")).ID
		b.Advance(booth.HoldTime - time.Millisecond)
		b.Dynamo.Plant(t, c.when, c.fault)
		for range 2 {
			b.Confirm(name, id).Want(c.told)
		}
		testbed.Equal(t, name, b.TypesOf(id), []string{"ballot.held", c.end})
	}
	b.AuditDrop()
	b.Advance(time.Second)
	testbed.Equal(t, "codes_free", b.Read().CodesFree, new(4))
}

func TestOnlyTheBackendConfirmsReleasesAndUnbars(t *testing.T) {
	t.Parallel()
	b := booth.NewSale(t, 1, "")
	query := "?voter=v&receipt=" + booth.BallotOf(b.Cast("v").Want("201")).ID
	token, shop := testbed.Bearer(b.Token("v", "p")), b.Key("polls:vote")
	for request, withTheKey := range map[string]string{
		"POST " + b.Path + "/confirmations" + query: "200", "DELETE " + b.Path + "/revocations?voter=v": "403 forbidden",
		"POST " + b.Path + "/releases" + query + "X": "204",
	} {
		b.Do(request, "", token...).Want("403 forbidden")
		b.Do(request, "", shop...).Want(withTheKey)
	}
}

func TestAHolderWhoIsRefusedJustAfterTheExpiryLeavesTheSeatToTheList(t *testing.T) {
	t.Parallel()
	b := booth.NewSale(t, 1, booth.WithList(1))
	tag := b.Cast("v").Want("201").Header.Get("ETag")
	b.Cast("waits").Want("202")
	b.Advance(booth.HoldTime)
	b.Backend("PUT "+b.Path+"/ballot?voter=v", "", "If-Match", tag).Want("412 ballot_changed")
	b.Ballot("waits").Want("200")
}

func TestAHoldThatLandsAfterItsExpiryIsStillGivenBack(t *testing.T) {
	t.Parallel()
	b := booth.NewSale(t, 1, "")
	b.Seat(1)
	b.Advance(booth.HoldTime)
	// The task shows, and the first read of the ballot comes before the transaction has reached it.
	var hold dynamo.Item
	for _, item := range b.Items() {
		if strings.HasPrefix(item.Key().PK, "ballots#") {
			hold = item
		}
	}
	table := b.Apps[0].Table
	testbed.Must(t, table.Delete(t.Context(), dynamo.Write{Key: hold.Key()}))
	b.Dynamo.Plant(t, func(call contention.Call) bool { return call.Touches("ballots#") }, contention.Fault{After: func() {
		testbed.Must(t, table.Put(t.Context(), dynamo.Write{Key: hold.Key(), Put: hold}))
	}})
	b.RunTasks()
	b.Audit(0)
}

func TestAConfirmationThatNamesTheHoldRefusesOneThatHasGrownSince(t *testing.T) {
	t.Parallel()
	b := booth.NewSale(t, 4, booth.WithParties)
	priced := b.Party("v", 1).Want("201")
	confirm := func(paidFor testbed.Response) testbed.Response {
		return b.Backend("POST "+b.Path+"/confirmations?voter=v&receipt="+booth.BallotOf(priced).ID, "",
			"If-Match", paidFor.Header.Get("ETag"))
	}
	grown := b.Party("v", 4).Want("200")
	confirm(priced).Want("412 ballot_changed")
	testbed.Equal(t, "held", b.Read().Held, 4)
	for range 2 {
		testbed.Equal(t, "state", booth.BallotOf(confirm(grown).Want("200")).State, booth.Seated)
	}
}

func TestAnExpiredReceiptDoesNotShowWhoseItWas(t *testing.T) {
	t.Parallel()
	b := booth.NewSale(t, 1, "")
	id := booth.BallotOf(b.Cast("v").Want("201")).ID
	b.Advance(booth.HoldTime)
	b.Cast("v").Want("201")
	b.Erase("v").Want("204")
	testbed.Equal(t, "the answer for the erased voter", b.Confirm("v", id).Outcome(), b.Confirm("other", id).Outcome())
}
