//go:build !real

package polls_test

import (
	"testing"

	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
)

func TestAPartyGetsAllOfItsSeatsOrNone(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 8, withParties+stayOpen+`, "options": [{"id": "a", "capacity": 3}, {"id": "b"}]`)
	testbed.Equal(t, "seats", ballotOf(b.party("two", 2, "a").Want("201")).Seats, 2)
	b.party("late", 2, "a").Want("409 not_enough_seats")
	testbed.Equal(t, "seats by default", ballotOf(b.cast("one", "a").Want("201")).Seats, 1)
	b.party("late", 2, "a").Want("409 option_full")
	b.party("three", 3, "b").Want("201")
	b.party("late", 3, "b").Want("409 not_enough_seats")
	testbed.Equal(t, "status", b.read().Status, "open")
	b.party("last", 2, "b").Want("201")
	b.party("late", 3, "b").Want("409 poll_full")
	testbed.Equal(t, "votes", b.audit(8), votes{"a": 3, "b": 5})
	for _, seats := range []int{-1, 0, 5} {
		testbed.Equal(t, "field", fieldOf(b.party("late", seats, "b")), "seats")
	}
}

func TestAChangeOfSeatsIsAllOrNothingAndNeverJoinsTheList(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 4, options+withParties+list(2))
	id := ballotOf(b.party("v", 2, "a").Want("201")).ID
	b.cast("other", "a").Want("201")
	b.party("v", 4, "b").Want("409 not_enough_seats")
	testbed.Equal(t, "votes", b.audit(3), votes{"a": 3})
	b.party("v", 3, "a").Want("200")
	changed := ballotOf(b.cast("v", "b").Want("200"))
	testbed.Equal(t, "receipt and seats", []any{changed.ID, changed.Seats}, []any{id, 3})
	b.party("waits", 2, "c").Want("202")
	b.party("v", 1, "b").Want("200")
	testbed.Equal(t, "votes", b.audit(4), votes{"a": 1, "b": 1, "c": 2})
	b.auditDrop()
}

func TestFreeSeatsGoToTheFirstWhoFitsAndTheOthersKeepTheirPlace(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 4, withParties+list(3))
	b.seat(4)
	b.party("four", 4).Want("202")
	b.party("two", 2).Want("202")
	testbed.Equal(t, "position", ballotOf(b.party("another two", 2).Want("202")).Position, 3)
	b.cast("late").Want("409 poll_full")
	testbed.Equal(t, "waiting", b.read().Waiting, 3)

	b.withdraw(voter(0)).Want("204")
	b.party("late", 2).Want("409 not_enough_seats")
	b.cast("single").Want("201")
	b.withdraw("single").Want("204")
	b.withdraw(voter(1)).Want("204")
	testbed.Equal(t, "the list", votersOf(b.waitlist(10)), []string{"four", "another two"})
	b.withdraw(voter(2)).Want("204")
	b.party("four", 1).Want("200")
	testbed.Equal(t, "the list", votersOf(b.waitlist(10)), []string{"another two"})
	b.auditDrop()
}

func TestAPartyHasOneCodeAndItsSeatsAreExported(t *testing.T) {
	t.Parallel()
	b := newSale(t, 10, withParties+withCodes)
	b.addCodes(0, 5).Want("204")
	b.confirm("paid", ballotOf(b.party("paid", 3).Want("201")).ID).Want("200")
	b.party("unpaid", 2).Want("201")
	testbed.Contains(t, b.Backend("GET "+b.path+"/ballots.csv", "").Body, ",code,labels,seats,expires_at\r\n",
		",,3,\r\n", ",held,,,,2,2027-03-01T12:10:00Z\r\n")
	view := b.read()
	testbed.Equal(t, "taken, held and codes_free", []any{view.Taken, view.Held, view.CodesFree}, []any{5, 2, new(4)})
	testbed.Lacks(t, newPoll(b.Stack, "plain", 1, "").cast("v").Want("201").Body, "seats", "expires_at")
}

func TestTheLastPartyEndsAPoll(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 5, withParties)
	b.party("three", 3).Want("201")
	b.party("late", 3).Want("409 not_enough_seats")
	testbed.Equal(t, "closed_at", b.read().ClosedAt, nil)
	b.party("two", 2).Want("201")
	b.party("three", 1).Want("409 poll_full")
	testbed.Equal(t, "has ended", b.read().ClosedAt != nil, true)
}

func TestARefusedPartyCostsAFewReadsAndNoWrite(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 130, withParties)
	for i := range 32 {
		b.party(voter(i), 4).Want("201")
	}
	b.party("first", 3).Want("409 not_enough_seats")
	if cost := b.cost(func() { b.party("late", 3).Want("409 not_enough_seats") }); cost.WriteCalls > 0 || cost.ReadUnits > 16 {
		t.Errorf("the party cost %+v", cost)
	}
	b.party("two", 2).Want("201")
}

// Each of the party's seats lies in a block of its own, and a transaction takes 100 items.
func TestTheLargestPartyFitsInATransaction(t *testing.T) {
	t.Parallel()
	var options []map[string]any
	ids := []string{"a", "b", "c", "d", "e", "f", "g", "h"}
	for _, id := range ids {
		options = append(options, map[string]any{"id": id, "capacity": 20})
	}
	b := newSale(t, 5000, `, "max_seats": 10, "max_choices": 7, "notify": true, "options": `+asJSON(options))
	b.Dynamo.Intercept(func(call contention.Call) contention.Fault { return contention.Fault{Fail: len(call.Keys) > 100} })
	testbed.Equal(t, "field", fieldOf(b.party("v", 10, ids[:7]...)), "seats")
	b.party("v", 10, ids[:6]...).Want("201")
	testbed.Equal(t, "field", fieldOf(b.party("v", 10, ids[2:]...)), "seats")
	b.withdraw("v").Want("204")
	b.audit(0)
}
