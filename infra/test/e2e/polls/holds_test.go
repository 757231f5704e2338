//go:build !real

package polls_test

import (
	"strings"
	"testing"
	"time"

	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
	"headcount/shared/platform/dynamo"
)

func TestAHoldCountsAndGetsItsCodeOnlyWhenConfirmed(t *testing.T) {
	t.Parallel()
	b := newSale(t, 2, options+withCodes)
	b.addCodes(0, 1).Want("204")
	hold := ballotOf(b.cast("v", "a").Want("201"))
	testbed.Equal(t, "the hold", []any{hold.State, hold.Code, hold.ExpiresAt}, []any{held, (*string)(nil), b.Now().Add(holdTime)})
	testbed.Equal(t, "votes", b.audit(1), votes{"a": 1})
	testbed.Equal(t, "held", b.read().Held, 1)
	testbed.Equal(t, "outcome", b.outcomeOf("v"), held)

	b.Advance(time.Minute)
	testbed.Equal(t, "expiry after a repeat", ballotOf(b.cast("v", "a").Want("200")).ExpiresAt, hold.ExpiresAt)
	testbed.Equal(t, "expiry after a change", ballotOf(b.cast("v", "b").Want("200")).ExpiresAt, hold.ExpiresAt)
	b.close().Want("200")
	paid := ballotOf(b.confirm("v", hold.ID).Want("200"))
	testbed.Equal(t, "the seat", []any{paid.ID, paid.State, paid.Code, paid.ExpiresAt},
		[]any{hold.ID, seated, new("CODE-0"), time.Time{}})

	b.Advance(time.Hour)
	b.RunTasks()
	testbed.Equal(t, "confirmed again", ballotOf(b.confirm("v", hold.ID).Want("200")), paid)
	testbed.Equal(t, "held", b.read().Held, 0)
	testbed.Equal(t, "events", b.typesOf(hold.ID), []string{"ballot.held", "ballot.changed", "ballot.seated"})
	b.auditDrop()
}

func TestAHoldIsGoneFromItsExpiryOnAndItsVoterIsANewcomer(t *testing.T) {
	t.Parallel()
	b := newSale(t, 1, `, "notify": true`)
	first := ballotOf(b.cast("v").Want("201"))
	b.Advance(holdTime - time.Millisecond)
	b.RunTasks()
	b.ballot("v").Want("200")
	b.Advance(time.Millisecond)
	testbed.Equal(t, "outcome", b.outcomeOf("v"), expired)
	testbed.Equal(t, "state", b.endOf("v"), expired)
	b.confirm("v", first.ID).Want("409 hold_expired")

	second := ballotOf(b.cast("v").Want("201"))
	b.Advance(holdTime)
	third := ballotOf(b.cast("v").Want("201"))
	b.RunTasks()
	for _, old := range []receipt{first, second} {
		b.confirm("v", old.ID).Want("409 hold_expired")
		testbed.Equal(t, "events", b.typesOf(old.ID), []string{"ballot.held", "ballot.expired"})
	}
	testbed.Equal(t, "ballots", b.ballots(10), []receipt{third})
}

func TestAnExpiredHoldGoesToTheListForAWholeTime(t *testing.T) {
	t.Parallel()
	b := newSale(t, 1, options+list(5))
	b.seat(1, "a")
	b.wait("a", "first", "second")
	b.Advance(holdTime + time.Minute)
	b.RunTasks()
	promoted := ballotOf(b.ballot("first").Want("200"))
	testbed.Equal(t, "state and expiry", []any{promoted.State, promoted.ExpiresAt}, []any{held, b.Now().Add(holdTime)})

	b.close().Want("200")
	b.Advance(holdTime)
	b.RunTasks()
	b.ballot("second").Want("202")
	testbed.Equal(t, "events", b.typesOf(promoted.ID), []string{"ballot.waiting", "ballot.held", "ballot.expired"})
	b.audit(0)
	b.reopen().Want("200")
	b.ballot("second").Want("200")
}

func TestAHolderMayLeaveAFinalFullOrClosedPoll(t *testing.T) {
	t.Parallel()
	b := newSale(t, 2, options+`, "final": true, "when_full": "close"`)
	b.seat(2, "a")
	testbed.Equal(t, "closed_at when full of holds", b.read().ClosedAt, nil)
	b.cast(voter(0), "b").Want("200")
	b.withdraw(voter(0)).Want("204")
	paid := ballotOf(b.cast("next", "a").Want("201"))
	b.confirm("next", paid.ID).Want("200")
	b.withdraw("next").Want("409 ballot_final")
	b.close().Want("200")
	b.cast(voter(1), "b").Want("409 poll_closed")
	b.withdraw(voter(1)).Want("204")
	b.audit(1)
}

func TestAConfirmationOfWhatHoldsNoSeatIsNotFound(t *testing.T) {
	t.Parallel()
	b := newSale(t, 1, `, "waitlist": 1`)
	for _, end := range []func(id string) testbed.Response{
		func(string) testbed.Response { return b.withdraw("v") },
		func(id string) testbed.Response { return b.release("v", id) },
		func(string) testbed.Response { return b.revoke("v") },
	} {
		id := ballotOf(b.cast("v").Want("201")).ID
		end(id).Want("204")
		b.Advance(holdTime)
		b.confirm("v", id).Want("404 ballot_not_found")
	}
	theirs := ballotOf(b.cast("holder").Want("201")).ID
	b.confirm("waiter", ballotOf(b.cast("waiter").Want("202")).ID).Want("404 ballot_not_found")
	b.confirm("stranger", theirs).Want("404 ballot_not_found")
	b.confirm("holder", "NOSUCHRECEIPT").Want("404 ballot_not_found")
	testbed.Equal(t, "field", fieldOf(b.forVoter("POST", "/confirmations", "holder", "")), "receipt")
}

func TestAnErasedHoldKeepsItsSeatUntilItExpires(t *testing.T) {
	t.Parallel()
	b := newSale(t, 1, list(1))
	id := ballotOf(b.cast("to-be-forgotten").Want("201")).ID
	b.cast("next").Want("202")
	b.erase("to-be-forgotten").Want("204")
	b.confirm("to-be-forgotten", id).Want("404 ballot_not_found")
	testbed.Lacks(t, b.everythingStored(), "to-be-forgotten")
	b.ballot("next").Want("202")
	b.Advance(holdTime)
	b.RunTasks()
	b.ballot("next").Want("200")
	b.cast("to-be-forgotten").Want("409 voter_erased")
	testbed.Equal(t, "events", b.typesOf(id), []string{"ballot.held", "ballot.expired"})
}

func TestAReleaseThatArrivesAfterTheVoterHasBoughtAgainLeavesTheNewSeat(t *testing.T) {
	t.Parallel()
	for name, rest := range map[string]string{"with holds": withHolds, "without": stayOpen} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBooth(t, 1, rest+withCodes)
			first := ballotOf(b.cast("v").Want("201")).ID
			var second receipt
			b.beforeTheCommit(func() {
				b.release("v", first).Want("204")
				testbed.Equal(t, "state and outcome", []string{b.endOf("v"), b.outcomeOf("v")}, []string{released, released})
				second = ballotOf(b.cast("v").Want("201"))
			})
			for range 2 {
				b.release("v", first).Want("204")
			}
			testbed.Equal(t, "ballots", b.ballots(10), []receipt{second})
			testbed.Equal(t, "the first receipt's end", b.typesOf(first)[1:], []string{"ballot.released"})
		})
	}
}

// The clock passes the expiry, and the tasks run, at each point of a confirmation whose reply is lost.
func TestAConfirmationAtTheExpiryIsToldTheTruth(t *testing.T) {
	t.Parallel()
	b := newSale(t, 5, withCodes)
	b.addCodes(0, 5).Want("204")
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
		"before its read":   {reads, contention.Fault{Before: expire, DropReply: true}, "409 hold_expired", "ballot.expired"},
		"before its commit": {commits, contention.Fault{Before: expire, DropReply: true}, "409 hold_expired", "ballot.expired"},
		"after its commit":  {commits, contention.Fault{After: expire, DropReply: true}, "200", "ballot.seated"},
	} {
		id := ballotOf(b.cast(name).Want("201")).ID
		b.Advance(holdTime - time.Millisecond)
		b.Dynamo.Plant(t, c.when, c.fault)
		for range 2 {
			b.confirm(name, id).Want(c.told)
		}
		testbed.Equal(t, name, b.typesOf(id), []string{"ballot.held", c.end})
	}
	b.auditDrop()
	b.Advance(time.Second)
	testbed.Equal(t, "codes_free", b.read().CodesFree, new(4))
}

func TestOnlyTheBackendConfirmsReleasesAndUnbars(t *testing.T) {
	t.Parallel()
	b := newSale(t, 1, "")
	query := "?voter=v&receipt=" + ballotOf(b.cast("v").Want("201")).ID
	token, shop := testbed.Bearer(b.Token("v", "p")), b.key("polls:vote")
	for request, withTheKey := range map[string]string{
		"POST " + b.path + "/confirmations" + query: "200", "DELETE " + b.path + "/revocations?voter=v": "403 forbidden",
		"POST " + b.path + "/releases" + query + "X": "204",
	} {
		b.Do(request, "", token...).Want("403 forbidden")
		b.Do(request, "", shop...).Want(withTheKey)
	}
}

func TestAHolderWhoIsRefusedJustAfterTheExpiryLeavesTheSeatToTheList(t *testing.T) {
	t.Parallel()
	b := newSale(t, 1, list(1))
	tag := b.cast("v").Want("201").Header.Get("ETag")
	b.cast("waits").Want("202")
	b.Advance(holdTime)
	b.Backend("PUT "+b.path+"/ballot?voter=v", "", "If-Match", tag).Want("412 ballot_changed")
	b.ballot("waits").Want("200")
}

func TestAHoldThatLandsAfterItsExpiryIsStillGivenBack(t *testing.T) {
	t.Parallel()
	b := newSale(t, 1, "")
	b.seat(1)
	b.Advance(holdTime)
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
	b.audit(0)
}

func TestAConfirmationThatNamesTheHoldRefusesOneThatHasGrownSince(t *testing.T) {
	t.Parallel()
	b := newSale(t, 4, withParties)
	priced := b.party("v", 1).Want("201")
	confirm := func(paidFor testbed.Response) testbed.Response {
		return b.Backend("POST "+b.path+"/confirmations?voter=v&receipt="+ballotOf(priced).ID, "",
			"If-Match", paidFor.Header.Get("ETag"))
	}
	grown := b.party("v", 4).Want("200")
	confirm(priced).Want("412 ballot_changed")
	testbed.Equal(t, "held", b.read().Held, 4)
	for range 2 {
		testbed.Equal(t, "state", ballotOf(confirm(grown).Want("200")).State, seated)
	}
}

func TestAnExpiredReceiptDoesNotShowWhoseItWas(t *testing.T) {
	t.Parallel()
	b := newSale(t, 1, "")
	id := ballotOf(b.cast("v").Want("201")).ID
	b.Advance(holdTime)
	b.cast("v").Want("201")
	b.erase("v").Want("204")
	testbed.Equal(t, "the answer for the erased voter", b.confirm("v", id).Outcome(), b.confirm("other", id).Outcome())
}
