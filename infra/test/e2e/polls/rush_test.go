package polls_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"headcount/infra/test/booth"
	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
)

// Not parallel: a large crowd needs the processor to itself.
func TestARushFillsEverySeatAndNoMore(t *testing.T) {
	for _, c := range []struct {
		voters, seats int
	}{{testbed.Crowd(1500), testbed.Crowd(1000)}, {60, 1}, {60, 7}, {130, 65}, {65, 65}} {
		t.Run(fmt.Sprintf("%d voters on %d seats", c.voters, c.seats), func(t *testing.T) {
			b := booth.New(t, c.seats, booth.Options)
			b.Dynamo.Model(true)
			b.Sometimes(5, func(contention.Call) bool { return true }, contention.Fault{Throttle: true})
			b.WantSeated(c.voters, c.seats)
		})
	}
}

func TestLostRepliesSeatNobodyTwiceAndMisleadNobody(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 200, booth.Options)
	b.LoseReplies()
	b.WantSeated(300, 200)
}

func TestOneVoterWithFiftyBallotsHoldsOneSeat(t *testing.T) {
	t.Parallel()
	for name, choose := range map[string]func(int) []string{
		"the same": func(int) []string { return booth.AnyOption(0) }, "different": booth.AnyOption,
	} {
		t.Run(name, func(t *testing.T) {
			b := booth.New(t, 100, booth.Options)
			b.Dynamo.Model(true)
			replies := testbed.AtOnce(50, func(i int) testbed.Response { return b.Cast("v", choose(i)...) })
			testbed.Equal(t, "outcomes", testbed.Outcomes(replies), booth.Outcomes{"201": 1, "200": 49})
			b.Audit(1)
		})
	}
}

func TestEachOptionKeepsItsOwnCapacityInARush(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 100,
		`, "options": [{"id": "a", "capacity": 3}, {"id": "b", "capacity": 2}, {"id": "c", "capacity": 1}]`)
	b.LoseReplies()
	testbed.Equal(t, "outcomes", b.Rush(30, booth.AnyOption), booth.Outcomes{"201": 6, "409 option_full": 24})
	testbed.Equal(t, "votes", b.Audit(6), booth.Votes{"a": 3, "b": 2, "c": 1})
}

func TestABallotTakesASeatInEveryOptionOrInNone(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 100, `, "max_choices": 2, "options": [{"id": "a", "capacity": 70}, {"id": "b", "capacity": 20}]`)
	b.LoseReplies()
	testbed.Equal(t, "outcomes", b.Rush(60, func(int) []string { return []string{"b", "a"} }),
		booth.Outcomes{"201": 20, "409 option_full": 40})
	testbed.Equal(t, "votes", b.Audit(20), booth.Votes{"a": 20, "b": 20})
}

func TestAHundredMembersOnTenPlacesOfAnAppointment(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 10, booth.Seoul)
	b.Dynamo.Model(true)
	testbed.Equal(t, "outcomes", b.Rush(100, func(int) []string { return []string{"2027-03-02T00:00:00Z"} }),
		booth.Outcomes{"201": 10, "409 poll_full": 90})
	testbed.Equal(t, "attendance", b.Audit(10), booth.Votes{"2027-03-02T09:00:00+09:00": 10})
}

func TestNothingMovesOnceACloseInARushHasAnswered(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 1000, booth.Options+booth.StayOpen)
	b.Seat(20, "a")
	b.LoseReplies()
	var atClose booth.View
	testbed.AtOnce(201, func(i int) bool {
		switch {
		case i == 200:
			atClose = booth.ViewOf(b.Close())
		case i < 10:
			b.Withdraw(booth.Voter(i))
		default:
			b.Cast(booth.Voter(i), "b")
		}
		return true
	})
	b.Audit(atClose.Taken)
	testbed.Equal(t, "the poll", b.Read(), atClose)
}

func TestAResizeInARushLosesNoSeat(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 60, booth.Options+booth.StayOpen)
	b.LoseReplies()
	testbed.Together(func() { b.Rush(100, booth.AnyOption) }, func() { b.Resize(80).Want("200") })
	again := testbed.Outcomes(testbed.AtOnce(100, func(i int) testbed.Response { return b.Cast(booth.Voter(i), "a") }))
	testbed.Equal(t, fmt.Sprint("seated and refused among ", again),
		[]int{again["200"] + again["201"], again["409 poll_full"]}, []int{80, 20})
	testbed.Equal(t, "votes", b.Audit(80), booth.Votes{"a": 80})
}

func TestStoreWorkDoesNotGrowWithTheBallots(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 1_000_000, `, "options": [{"id": "a"}, {"id": "b", "capacity": 1}]`)
	b.Cast("first", "b").Want("201")
	work := func(name string) contention.Usage {
		b.Advance(time.Minute)
		b.Dynamo.TakeUsage()
		b.Cast(name, "b").Want("409 option_full")
		b.Cast(name, "a").Want("201")
		b.Read()
		return b.Dynamo.TakeUsage()
	}
	few := work("early")
	b.Seat(200, "a")
	testbed.Equal(t, "work after 200 ballots", work("late"), few)
	testbed.Equal(t, "queries", few.Calls["Query"], 0)
}

// Not parallel: a large crowd needs the processor to itself.
func TestARushFillsTheSeatsAndTheListAndFreedSeatsGoInOrder(t *testing.T) {
	seats, places, leavers := testbed.Crowd(200), testbed.Crowd(60), testbed.Crowd(40)
	b := booth.New(t, seats, booth.Options+booth.StayOpen+booth.WithList(places))
	b.Dynamo.Model(true)
	testbed.Equal(t, "outcomes", b.Rush(testbed.Crowd(300), booth.AnyOption),
		booth.Outcomes{"201": seats, "202": places, "409 poll_full": testbed.Crowd(40)})
	seated, waiting := booth.VotersOf(b.Ballots(1000)), booth.VotersOf(b.Waitlist(1000))

	testbed.AtOnce(leavers+testbed.Crowd(100), func(i int) bool {
		if i < leavers {
			b.Withdraw(seated[i]).Want("204")
		} else if got := b.Cast(fmt.Sprint("newcomer-", i), "a").Outcome(); got != "202" && got != "409 poll_full" {
			t.Errorf("a newcomer got %s", got)
		}
		return true
	})
	want := slices.Concat(seated[leavers:], waiting[:leavers])
	testbed.Equal(t, "the seated", slices.Sorted(slices.Values(booth.VotersOf(b.Ballots(1000)))),
		slices.Sorted(slices.Values(want)))
	testbed.Equal(t, "the front of the list", booth.VotersOf(b.Waitlist(1000))[:places-leavers], waiting[leavers:])
	b.AuditDrop()
}

// Not parallel: a large crowd needs the processor to itself.
func TestARushOnTooFewCodesGivesEachWinnerOneForGood(t *testing.T) {
	winners, first := testbed.Crowd(200), testbed.Crowd(160)
	b := booth.New(t, winners, booth.WithCodes)
	b.AddCodes(0, first).Want("204")
	b.Dynamo.Model(true)
	told := map[string]string{}
	for _, reply := range testbed.AtOnce(winners, func(i int) testbed.Response {
		return b.Cast(booth.Voter(i)).Want("201")
	}) {
		if receipt := booth.BallotOf(reply); receipt.Code != nil {
			told[*receipt.Code] = receipt.ID
		} else {
			testbed.Contains(t, reply.Body, `"code":null`)
		}
	}
	testbed.Equal(t, "codes told at once", len(told), first)
	b.AddCodes(first-10, first+testbed.Crowd(60)).Want("204")
	b.CatchUp()
	codes, different := b.Codes(), map[string]bool{}
	for code, receipt := range told {
		testbed.Equal(t, "the holder of "+code, codes[code], receipt)
	}
	for _, ballot := range b.Ballots(1000) {
		different[*ballot.Code] = true
	}
	testbed.Equal(t, "codes, and different ones given", []int{len(codes), len(different)},
		[]int{first + testbed.Crowd(60), winners})
	b.AuditDrop()
}
