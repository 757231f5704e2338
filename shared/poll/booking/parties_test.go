package booking_test

import (
	"testing"

	"headcount/infra/test/booth"
	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
)

func TestAPartyGetsAllOfItsSeatsOrNone(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 8, booth.WithParties+booth.StayOpen+`, "options": [{"id": "a", "capacity": 3}, {"id": "b"}]`)
	testbed.Equal(t, "seats", booth.BallotOf(b.Party("two", 2, "a").Want("201")).Seats, 2)
	b.Party("late", 2, "a").Want("409 not_enough_seats")
	testbed.Equal(t, "seats by default", booth.BallotOf(b.Cast("one", "a").Want("201")).Seats, 1)
	b.Party("late", 2, "a").Want("409 option_full")
	b.Party("three", 3, "b").Want("201")
	b.Party("late", 3, "b").Want("409 not_enough_seats")
	testbed.Equal(t, "status", b.Read().Status, "open")
	b.Party("last", 2, "b").Want("201")
	b.Party("late", 3, "b").Want("409 poll_full")
	testbed.Equal(t, "votes", b.Audit(8), booth.Votes{"a": 3, "b": 5})
	for _, seats := range []int{-1, 0, 5} {
		testbed.Equal(t, "field", booth.FieldOf(b.Party("late", seats, "b")), "seats")
	}
}

func TestAChangeOfSeatsIsAllOrNothingAndNeverJoinsTheList(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 4, booth.Options+booth.WithParties+booth.WithList(2))
	id := booth.BallotOf(b.Party("v", 2, "a").Want("201")).ID
	b.Cast("other", "a").Want("201")
	b.Party("v", 4, "b").Want("409 not_enough_seats")
	testbed.Equal(t, "votes", b.Audit(3), booth.Votes{"a": 3})
	b.Party("v", 3, "a").Want("200")
	changed := booth.BallotOf(b.Cast("v", "b").Want("200"))
	testbed.Equal(t, "receipt and seats", []any{changed.ID, changed.Seats}, []any{id, 3})
	b.Party("waits", 2, "c").Want("202")
	b.Party("v", 1, "b").Want("200")
	testbed.Equal(t, "votes", b.Audit(4), booth.Votes{"a": 1, "b": 1, "c": 2})
	b.AuditDrop()
}

func TestFreeSeatsGoToTheFirstWhoFitsAndTheOthersKeepTheirPlace(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 4, booth.WithParties+booth.WithList(3))
	b.Seat(4)
	b.Party("four", 4).Want("202")
	b.Party("two", 2).Want("202")
	testbed.Equal(t, "position", booth.BallotOf(b.Party("another two", 2).Want("202")).Position, 3)
	b.Cast("late").Want("409 poll_full")
	testbed.Equal(t, "waiting", b.Read().Waiting, 3)

	b.Withdraw(booth.Voter(0)).Want("204")
	b.Party("late", 2).Want("409 not_enough_seats")
	b.Cast("single").Want("201")
	b.Withdraw("single").Want("204")
	b.Withdraw(booth.Voter(1)).Want("204")
	testbed.Equal(t, "the list", booth.VotersOf(b.Waitlist(10)), []string{"four", "another two"})
	b.Withdraw(booth.Voter(2)).Want("204")
	b.Party("four", 1).Want("200")
	testbed.Equal(t, "the list", booth.VotersOf(b.Waitlist(10)), []string{"another two"})
	b.AuditDrop()
}

func TestAPartyHasOneCodeAndItsSeatsAreExported(t *testing.T) {
	t.Parallel()
	b := booth.NewSale(t, 10, booth.WithParties+booth.WithCodes)
	b.AddCodes(0, 5).Want("204")
	b.Confirm("paid", booth.BallotOf(b.Party("paid", 3).Want("201")).ID).Want("200")
	b.Party("unpaid", 2).Want("201")
	testbed.Contains(t, b.Backend("GET "+b.Path+"/ballots.csv", "").Body, ",code,labels,seats,expires_at\r\n",
		",,3,\r\n", ",held,,,,2,2027-03-01T12:10:00Z\r\n")
	view := b.Read()
	testbed.Equal(t, "taken, held and codes_free", []any{view.Taken, view.Held, view.CodesFree}, []any{5, 2, new(4)})
	testbed.Lacks(t, booth.NewPoll(b.Stack, "plain", 1, "").Cast("v").Want("201").Body, "seats", "expires_at")
}

func TestTheLastPartyEndsAPoll(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 5, booth.WithParties)
	b.Party("three", 3).Want("201")
	b.Party("late", 3).Want("409 not_enough_seats")
	testbed.Equal(t, "closed_at", b.Read().ClosedAt, nil)
	b.Party("two", 2).Want("201")
	b.Party("three", 1).Want("409 poll_full")
	testbed.Equal(t, "has ended", b.Read().ClosedAt != nil, true)
}

func TestARefusedPartyCostsAFewReadsAndNoWrite(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 130, booth.WithParties)
	for i := range 32 {
		b.Party(booth.Voter(i), 4).Want("201")
	}
	b.Party("first", 3).Want("409 not_enough_seats")
	cost := b.Cost(func() { b.Party("late", 3).Want("409 not_enough_seats") })
	if cost.WriteCalls > 0 || cost.ReadUnits > 16 {
		t.Errorf("the party cost %+v", cost)
	}
	b.Party("two", 2).Want("201")
}

// Each of the party's seats lies in a block of its own, and a transaction takes 100 items.
func TestTheLargestPartyFitsInATransaction(t *testing.T) {
	t.Parallel()
	var options []map[string]any
	ids := []string{"a", "b", "c", "d", "e", "f", "g", "h"}
	for _, id := range ids {
		options = append(options, map[string]any{"id": id, "capacity": 20})
	}
	b := booth.NewSale(t, 5000, `, "max_seats": 10, "max_choices": 7, "notify": true, "options": `+booth.JSON(options))
	b.Dynamo.Intercept(func(call contention.Call) contention.Fault { return contention.Fault{Fail: len(call.Keys) > 100} })
	testbed.Equal(t, "field", booth.FieldOf(b.Party("v", 10, ids[:7]...)), "seats")
	b.Party("v", 10, ids[:6]...).Want("201")
	change := b.Party("v", 10, ids[2:]...)
	testbed.Equal(t, "field", booth.FieldOf(change), "seats")
	testbed.Contains(t, change.Body, "give up seats or options first")
	b.Party("v", 10, ids[2:6]...).Want("200")
	b.Party("v", 10, ids[2:]...).Want("200")
	b.Withdraw("v").Want("204")
	b.Audit(0)
}
