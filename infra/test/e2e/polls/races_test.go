package polls_test

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
)

// Each test here holds one request at one call to the table, and has something
// else happen just then.

func (b booth) beforeTheFirstWrite(meanwhile func()) {
	b.Dynamo.Plant(b.T, contention.Call.Writes, contention.Fault{Before: meanwhile})
}

func (b booth) beforeTheCommit(meanwhile func()) {
	b.Dynamo.Plant(b.T, commits, contention.Fault{Before: meanwhile})
}

func TestAVoterWhoseLostReplyTookTheLastSeatIsSeated(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 1, options)
	b.Dynamo.Plant(b.T, commits,
		contention.Fault{DropReply: true, After: func() { b.cast("late", "a").Want("409 poll_full") }})
	b.cast("v", "a").Want("201")
	b.audit(1)
}

func TestAVoterIsNotToldFullBetweenTheHalvesOfTheirOwnCast(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 1, options)
	second := make(chan testbed.Response, 1)
	var first atomic.Bool
	var ballotReads atomic.Int32
	b.Dynamo.Intercept(func(call contention.Call) contention.Fault {
		if !call.Writes() && call.Touches("ballots#") {
			ballotReads.Add(1)
		}
		if !commits(call) || first.Swap(true) {
			return contention.Fault{}
		}
		// The seat shows as taken, and the ballot does not show yet.
		return contention.Fault{Only: 1, Between: func() {
			b.cast("late", "a").Want("409 poll_full")
			ballotReads.Store(0)
			go func() { second <- b.cast("v", "a") }()
			testbed.Eventually(t, "the second request to answer or look again",
				func() bool { return len(second) > 0 || ballotReads.Load() > 1 })
		}}
	})
	b.cast("v", "a").Want("201")
	(<-second).Want("200")
}

func TestACommitWithNoDefiniteAnswerIs503AndSafeToRepeat(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 1, options)
	b.Dynamo.Intercept(func(call contention.Call) contention.Fault { return contention.Fault{FailReply: commits(call)} })
	testbed.Equal(t, "Retry-After", b.cast("v", "a").Want("503 unavailable").Header.Get("Retry-After"), "1")
	b.cast("v", "a").Want("200")
	b.audit(1)
}

func TestAMoveThatACloseOvertakesIsRefused(t *testing.T) {
	t.Parallel()
	slots := seoulSlots("02T09:00", "02T09:30")
	for name, move := range map[string]func(booth) testbed.Response{
		"cast":       func(b booth) testbed.Response { return b.cast("late", slots[1]) },
		"change":     func(b booth) testbed.Response { return b.cast(voter(0), slots[1]) },
		"withdrawal": func(b booth) testbed.Response { return b.withdraw(voter(0)) },
		"resize":     func(b booth) testbed.Response { return b.resize(500) },
	} {
		t.Run(name, func(t *testing.T) {
			b := newBooth(t, 5, seoul+stayOpen)
			b.seat(1, slots[0])
			overtake := b.beforeTheCommit
			if name == "resize" {
				overtake = b.beforeTheFirstWrite
			}
			overtake(func() { b.close().Want("200") })
			move(b).Want("409 poll_closed")
			testbed.Equal(t, "attendance", b.audit(1), votes{slots[0]: 1})
		})
	}
}

func TestAChangeCannotApplyToABallotThatWasCastAgain(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 64, options+stayOpen)
	b.cast("v", "a").Want("201")
	b.beforeTheCommit(func() {
		b.withdraw("v").Want("204")
		b.cast("v", "c").Want("201")
	})
	b.cast("v", "b").Want("200")
	testbed.Equal(t, "votes", b.audit(1), votes{"b": 1})
}

func TestAnErasureThatAChangeOvertakesKeepsTheNewChoices(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 5, options)
	b.cast("v", "a").Want("201")
	b.beforeTheCommit(func() { b.cast("v", "b").Want("200") })
	b.erase("v").Want("204")
	testbed.Equal(t, "votes", b.audit(1), votes{"b": 1})
}

func TestAnOptionsLastSeatTakenMeanwhileCostsNoPollSeat(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 2, `, "options": [{"id": "a", "capacity": 1}, {"id": "b"}]`)
	b.beforeTheCommit(func() { b.cast("quick", "a").Want("201") })
	b.cast("slow", "a").Want("409 option_full")
	b.cast("slow", "b").Want("201")
	b.audit(2)
}

func TestAShrinkThatVotersOvertakeRemovesNobody(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 10, "")
	b.beforeTheFirstWrite(func() { b.seat(4) })
	b.resize(3).Want("409 capacity_below_taken")
	b.audit(4)
}

func TestOfTwoResizesTheLaterCommitWinsWhole(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 3, "")
	b.beforeTheFirstWrite(func() {
		b.resize(200).Want("200")
		b.seat(5)
	})
	testbed.Equal(t, "capacity", viewOf(b.resize(10)).Capacity, 10)
	b.audit(5)
}

func TestACastThatAnEarlierDeadlineOvertakesIsRefused(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 5, "")
	b.beforeTheCommit(func() { b.patch(`{"closes_at": "2020-01-01T00:00:00Z"}`).Want("200") })
	b.cast("v").Want("409 poll_closed")
	b.audit(0)
}

func TestARetryAfterTheDeadlineIsRefused(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 5, `, "closes_at": "2027-03-01T12:00:00Z"`)
	b.SetTime("2027-03-01T11:59:59Z")
	b.Dynamo.Intercept(func(call contention.Call) contention.Fault {
		if commits(call) {
			b.Advance(time.Second)
		}
		return contention.Fault{Throttle: commits(call)}
	})
	b.cast("v").Want("409 poll_closed")
}

func TestWhoeverMeetsAHalfClosedPollFinishesTheClose(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 64, "")
	b.beforeTheCommit(func() {
		b.Dynamo.Intercept(func(call contention.Call) contention.Fault {
			return contention.Fault{Fail: call.Writes() && call.Touches("block#")}
		})
		b.close().Want("503 unavailable")
		b.Dynamo.Intercept(nil)
		b.Advance(time.Minute) // Until then an instance may keep the poll as it was.
		b.cast("other").Want("409 poll_closed")
	})
	// Somebody has been told "closed", so this cast, in flight since before, must fail.
	b.cast("v").Want("409 poll_closed")
	b.audit(0)
}

func TestACastInFlightLeavesNothingInADeletedPoll(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 5, "")
	b.beforeTheCommit(func() { b.delete().Want("204") })
	b.cast("v").Want("404 poll_not_found")
	testbed.Equal(t, "items", len(b.Items()), 0)
}

func TestAResizeKeepsATitleThatWasChangedMeanwhile(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 3, "")
	b.beforeTheFirstWrite(func() { b.patch(`{"title": "Newer"}`).Want("200") })
	b.resize(10).Want("200")
	testbed.Equal(t, "title", b.read().Title, "Newer")
}

func TestADeleteSparesANamesakeThatWasMadeMeanwhile(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 3, "")
	b.beforeTheCommit(func() {
		b.delete().Want("204")
		b.create(7, "").Want("201")
		b.seat(2)
	})
	b.delete().Want("204")
	b.audit(2)
}

func TestACloseThatADeleteAndACreateOvertakeLeavesTheNamesakeOpen(t *testing.T) {
	t.Parallel()
	remake := func(b booth) func() {
		return func() {
			b.delete().Want("204")
			b.create(7, "").Want("201")
		}
	}
	for name, fault := range map[string]func(booth) contention.Fault{
		"before its write": func(b booth) contention.Fault { return contention.Fault{Before: remake(b)} },
		"after its write":  func(b booth) contention.Fault { return contention.Fault{After: remake(b)} },
	} {
		t.Run(name, func(t *testing.T) {
			b := newBooth(t, 3, "")
			b.Dynamo.Plant(t, contention.Call.Writes, fault(b))
			b.close().Want("404 poll_not_found")
			testbed.Equal(t, "the namesake", b.read().Status, "open")
		})
	}
}

func TestACreateThatADeleteOvertakesAnswersForItsOwnPoll(t *testing.T) {
	t.Parallel()
	b := booth{Stack: newStack(t), path: "/v1/polls/p"}
	appears := func(call contention.Call) bool { return commits(call) && call.Touches("polls#") }
	b.Dynamo.Plant(t, appears, contention.Fault{After: func() { b.delete().Want("204") }})
	testbed.Equal(t, "capacity", viewOf(b.create(3, "").Want("201")).Capacity, 3)
}

func TestAMoveThatTheLastSeatOvertakesIsRefused(t *testing.T) {
	t.Parallel()
	for name, move := range map[string]func(booth) testbed.Response{
		"withdrawal": func(b booth) testbed.Response { return b.withdraw(voter(0)) },
		"change":     func(b booth) testbed.Response { return b.cast(voter(0), "b") },
	} {
		t.Run(name, func(t *testing.T) {
			b := newBooth(t, 3, options)
			b.seat(2, "a")
			b.beforeTheCommit(func() { b.cast("last", "a").Want("201") })
			move(b).Want("409 poll_full")
			testbed.Equal(t, "votes", b.audit(3), votes{"a": 3})
		})
	}
}

func TestAnErasureInFlightLeavesNothingInADeletedPoll(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 2, options)
	b.seat(1, "a")
	b.beforeTheCommit(func() { b.delete().Want("204") })
	b.erase(voter(0)).Want("404 poll_not_found")
	testbed.Equal(t, "items", len(b.Items()), 0)
}

func TestAnExportHasABallotThatIsErasedDuringItOnce(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 5, options)
	b.seat(3, "a")
	erase := func() { b.erase(voter(0)).Want("204") }
	queries := func(call contention.Call) bool { return call.Operation == "Query" }
	b.Dynamo.Plant(t, queries, contention.Fault{After: erase})
	testbed.Equal(t, "lines", strings.Count(b.Backend("GET "+b.path+"/ballots.csv", "").Want("200").Body, "\n"), 4)
}
