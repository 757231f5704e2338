package polls_test

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
)

func wantSeated(t *testing.T, b booth, voters, seats int) {
	t.Helper()
	want := outcomes{"201": seats}
	if voters > seats {
		want["409 poll_full"] = voters - seats
	}
	testbed.Equal(t, "outcomes", b.rush(voters, anyOption), want)
	b.audit(seats)
	testbed.Equal(t, "status", b.read().Status, "full")
}

// Not parallel: a large crowd needs the processor to itself.
func TestARushFillsEverySeatAndNoMore(t *testing.T) {
	for _, c := range []struct {
		voters, seats int
	}{{testbed.Crowd(1500), testbed.Crowd(1000)}, {60, 1}, {60, 7}, {130, 65}, {65, 65}} {
		t.Run(fmt.Sprintf("%d voters on %d seats", c.voters, c.seats), func(t *testing.T) {
			b := newBooth(t, c.seats, options)
			b.Dynamo.Model(true)
			b.sometimes(5, func(contention.Call) bool { return true }, contention.Fault{Throttle: true})
			wantSeated(t, b, c.voters, c.seats)
		})
	}
}

// sometimes gives one of the faults to a seeded percentage of the calls that match.
func (b booth) sometimes(percent int, match func(contention.Call) bool, faults ...contention.Fault) {
	var mu sync.Mutex
	roll := testbed.Dice(1)
	b.Dynamo.Intercept(func(call contention.Call) contention.Fault {
		mu.Lock()
		defer mu.Unlock()
		if match(call) && roll(100) < percent {
			return faults[roll(len(faults))]
		}
		return contention.Fault{}
	})
}

func (b booth) loseReplies() {
	b.Dynamo.Model(true)
	b.sometimes(15, contention.Call.Writes, contention.Fault{DropReply: true}, contention.Fault{FailReply: true})
}

func TestLostRepliesSeatNobodyTwiceAndMisleadNobody(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 200, options)
	b.loseReplies()
	wantSeated(t, b, 300, 200)
}

func TestOneVoterWithFiftyBallotsHoldsOneSeat(t *testing.T) {
	t.Parallel()
	for name, choose := range map[string]func(int) []string{
		"the same": func(int) []string { return anyOption(0) }, "different": anyOption,
	} {
		t.Run(name, func(t *testing.T) {
			b := newBooth(t, 100, options)
			b.Dynamo.Model(true)
			replies := testbed.AtOnce(50, func(i int) testbed.Response { return b.cast("v", choose(i)...) })
			testbed.Equal(t, "outcomes", testbed.Outcomes(replies), outcomes{"201": 1, "200": 49})
			b.audit(1)
		})
	}
}

func TestEachOptionKeepsItsOwnCapacityInARush(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 100,
		`, "options": [{"id": "a", "capacity": 3}, {"id": "b", "capacity": 2}, {"id": "c", "capacity": 1}]`)
	b.loseReplies()
	testbed.Equal(t, "outcomes", b.rush(30, anyOption), outcomes{"201": 6, "409 option_full": 24})
	testbed.Equal(t, "votes", b.audit(6), votes{"a": 3, "b": 2, "c": 1})
}

func TestABallotTakesASeatInEveryOptionOrInNone(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 100, `, "max_choices": 2, "options": [{"id": "a", "capacity": 70}, {"id": "b", "capacity": 20}]`)
	b.loseReplies()
	testbed.Equal(t, "outcomes", b.rush(60, func(int) []string { return []string{"b", "a"} }),
		outcomes{"201": 20, "409 option_full": 40})
	testbed.Equal(t, "votes", b.audit(20), votes{"a": 20, "b": 20})
}

func TestAHundredMembersOnTenPlacesOfAnAppointment(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 10, seoul)
	b.Dynamo.Model(true)
	testbed.Equal(t, "outcomes", b.rush(100, func(int) []string { return []string{"2027-03-02T00:00:00Z"} }),
		outcomes{"201": 10, "409 poll_full": 90})
	testbed.Equal(t, "attendance", b.audit(10), votes{"2027-03-02T09:00:00+09:00": 10})
}

func TestNothingMovesOnceACloseInARushHasAnswered(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 1000, options+stayOpen)
	b.seat(20, "a")
	b.loseReplies()
	var atClose pollView
	testbed.AtOnce(201, func(i int) bool {
		switch {
		case i == 200:
			atClose = viewOf(b.close())
		case i < 10:
			b.withdraw(voter(i))
		default:
			b.cast(voter(i), "b")
		}
		return true
	})
	b.audit(atClose.Taken)
	testbed.Equal(t, "the poll", b.read(), atClose)
}

func TestAResizeInARushLosesNoSeat(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 60, options+stayOpen)
	b.loseReplies()
	testbed.Together(func() { b.rush(100, anyOption) }, func() { b.resize(80).Want("200") })
	again := testbed.Outcomes(testbed.AtOnce(100, func(i int) testbed.Response { return b.cast(voter(i), "a") }))
	testbed.Equal(t, fmt.Sprint("seated and refused among ", again),
		[]int{again["200"] + again["201"], again["409 poll_full"]}, []int{80, 20})
	testbed.Equal(t, "votes", b.audit(80), votes{"a": 80})
}

func TestStoreWorkDoesNotGrowWithTheBallots(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 1_000_000, `, "options": [{"id": "a"}, {"id": "b", "capacity": 1}]`)
	b.cast("first", "b").Want("201")
	work := func(name string) contention.Usage {
		b.Advance(time.Minute)
		b.Dynamo.TakeUsage()
		b.cast(name, "b").Want("409 option_full")
		b.cast(name, "a").Want("201")
		b.read()
		return b.Dynamo.TakeUsage()
	}
	few := work("early")
	b.seat(200, "a")
	testbed.Equal(t, "work after 200 ballots", work("late"), few)
	testbed.Equal(t, "queries", few.Calls["Query"], 0)
}

// Not parallel: a large crowd needs the processor to itself.
func TestARushFillsTheSeatsAndTheListAndFreedSeatsGoInOrder(t *testing.T) {
	seats, places, leavers := testbed.Crowd(200), testbed.Crowd(60), testbed.Crowd(40)
	b := newBooth(t, seats, options+stayOpen+list(places))
	b.Dynamo.Model(true)
	testbed.Equal(t, "outcomes", b.rush(testbed.Crowd(300), anyOption),
		outcomes{"201": seats, "202": places, "409 poll_full": testbed.Crowd(40)})
	seated, waiting := votersOf(b.ballots(1000)), votersOf(b.waitlist(1000))

	testbed.AtOnce(leavers+testbed.Crowd(100), func(i int) bool {
		if i < leavers {
			b.withdraw(seated[i]).Want("204")
		} else if got := b.cast(fmt.Sprint("newcomer-", i), "a").Outcome(); got != "202" && got != "409 poll_full" {
			t.Errorf("a newcomer got %s", got)
		}
		return true
	})
	want := slices.Concat(seated[leavers:], waiting[:leavers])
	testbed.Equal(t, "the seated", slices.Sorted(slices.Values(votersOf(b.ballots(1000)))),
		slices.Sorted(slices.Values(want)))
	testbed.Equal(t, "the front of the list", votersOf(b.waitlist(1000))[:places-leavers], waiting[leavers:])
	b.auditDrop()
}

// Not parallel: a large crowd needs the processor to itself.
func TestARushOnTooFewCodesGivesEachWinnerOneForGood(t *testing.T) {
	winners, first := testbed.Crowd(200), testbed.Crowd(160)
	b := newBooth(t, winners, withCodes)
	b.addCodes(0, first).Want("204")
	b.Dynamo.Model(true)
	told := map[string]string{}
	for _, reply := range testbed.AtOnce(winners, func(i int) testbed.Response { return b.cast(voter(i)).Want("201") }) {
		if receipt := ballotOf(reply); receipt.Code != nil {
			told[*receipt.Code] = receipt.ID
		} else {
			testbed.Contains(t, reply.Body, `"code":null`)
		}
	}
	testbed.Equal(t, "codes told at once", len(told), first)
	b.addCodes(first-10, first+testbed.Crowd(60)).Want("204")
	b.catchUp()
	codes, different := b.codes(), map[string]bool{}
	for code, receipt := range told {
		testbed.Equal(t, "the holder of "+code, codes[code], receipt)
	}
	for _, ballot := range b.ballots(1000) {
		different[*ballot.Code] = true
	}
	testbed.Equal(t, "codes, and different ones given", []int{len(codes), len(different)},
		[]int{first + testbed.Crowd(60), winners})
	b.auditDrop()
}
