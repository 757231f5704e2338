package polls_test

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"headcount/infra/test/booth"
	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
)

// Each test here holds one request at one call to the table, and has something
// else happen just then.

func TestAVoterWhoseLostReplyTookTheLastSeatIsSeated(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 1, booth.Options)
	b.Dynamo.Plant(b.T, booth.Commits,
		contention.Fault{DropReply: true, After: func() { b.Cast("late", "a").Want("409 poll_full") }})
	b.Cast("v", "a").Want("201")
	b.Audit(1)
}

func TestAVoterIsNotToldFullBetweenTheHalvesOfTheirOwnCast(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 1, booth.Options)
	second := make(chan testbed.Response, 1)
	var first atomic.Bool
	var ballotReads atomic.Int32
	b.Dynamo.Intercept(func(call contention.Call) contention.Fault {
		if !call.Writes() && call.Touches("ballots#") {
			ballotReads.Add(1)
		}
		if !booth.Commits(call) || first.Swap(true) {
			return contention.Fault{}
		}
		// The seat shows as taken, and the ballot does not show yet.
		return contention.Fault{Only: 1, Between: func() {
			b.Cast("late", "a").Want("409 poll_full")
			ballotReads.Store(0)
			go func() { second <- b.Cast("v", "a") }()
			testbed.Eventually(t, "the second request to answer or look again",
				func() bool { return len(second) > 0 || ballotReads.Load() > 1 })
		}}
	})
	b.Cast("v", "a").Want("201")
	(<-second).Want("200")
}

func TestACommitWithNoDefiniteAnswerIs503AndSafeToRepeat(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 1, booth.Options)
	b.Dynamo.Intercept(func(call contention.Call) contention.Fault {
		return contention.Fault{FailReply: booth.Commits(call)}
	})
	testbed.Equal(t, "Retry-After", b.Cast("v", "a").Want("503 unavailable").Header.Get("Retry-After"), "1")
	b.Cast("v", "a").Want("200")
	b.Audit(1)
}

func TestAMoveThatACloseOvertakesIsRefused(t *testing.T) {
	t.Parallel()
	slots := booth.SeoulSlots("02T09:00", "02T09:30")
	for name, move := range map[string]func(booth.Poll) testbed.Response{
		"cast":       func(b booth.Poll) testbed.Response { return b.Cast("late", slots[1]) },
		"change":     func(b booth.Poll) testbed.Response { return b.Cast(booth.Voter(0), slots[1]) },
		"withdrawal": func(b booth.Poll) testbed.Response { return b.Withdraw(booth.Voter(0)) },
		"resize":     func(b booth.Poll) testbed.Response { return b.Resize(500) },
	} {
		t.Run(name, func(t *testing.T) {
			b := booth.New(t, 5, booth.Seoul+booth.StayOpen)
			b.Seat(1, slots[0])
			overtake := b.BeforeTheCommit
			if name == "resize" {
				overtake = b.BeforeTheFirstWrite
			}
			overtake(func() { b.Close().Want("200") })
			move(b).Want("409 poll_closed")
			testbed.Equal(t, "attendance", b.Audit(1), booth.Votes{slots[0]: 1})
		})
	}
}

func TestAChangeCannotApplyToABallotThatWasCastAgain(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 64, booth.Options+booth.StayOpen)
	b.Cast("v", "a").Want("201")
	b.BeforeTheCommit(func() {
		b.Withdraw("v").Want("204")
		b.Cast("v", "c").Want("201")
	})
	b.Cast("v", "b").Want("200")
	testbed.Equal(t, "votes", b.Audit(1), booth.Votes{"b": 1})
}

func TestAnErasureThatAChangeOvertakesKeepsTheNewChoices(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 5, booth.Options)
	b.Cast("v", "a").Want("201")
	b.BeforeTheCommit(func() { b.Cast("v", "b").Want("200") })
	b.Erase("v").Want("204")
	testbed.Equal(t, "votes", b.Audit(1), booth.Votes{"b": 1})
}

func TestAnOptionsLastSeatTakenMeanwhileCostsNoPollSeat(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 2, `, "options": [{"id": "a", "capacity": 1}, {"id": "b"}]`)
	b.BeforeTheCommit(func() { b.Cast("quick", "a").Want("201") })
	b.Cast("slow", "a").Want("409 option_full")
	b.Cast("slow", "b").Want("201")
	b.Audit(2)
}

func TestAShrinkThatVotersOvertakeRemovesNobody(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 10, "")
	b.BeforeTheFirstWrite(func() { b.Seat(4) })
	b.Resize(3).Want("409 capacity_below_taken")
	b.Audit(4)
}

func TestOfTwoResizesTheLaterCommitWinsWhole(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 3, "")
	b.BeforeTheFirstWrite(func() {
		b.Resize(200).Want("200")
		b.Seat(5)
	})
	testbed.Equal(t, "capacity", booth.ViewOf(b.Resize(10)).Capacity, 10)
	b.Audit(5)
}

func TestACastThatAnEarlierDeadlineOvertakesIsRefused(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 5, "")
	b.BeforeTheCommit(func() { b.Patch(`{"closes_at": "2020-01-01T00:00:00Z"}`).Want("200") })
	b.Cast("v").Want("409 poll_closed")
	b.Audit(0)
}

func TestARetryAfterTheDeadlineIsRefused(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 5, `, "closes_at": "2027-03-01T12:00:00Z"`)
	b.SetTime("2027-03-01T11:59:59Z")
	b.Dynamo.Intercept(func(call contention.Call) contention.Fault {
		if booth.Commits(call) {
			b.Advance(time.Second)
		}
		return contention.Fault{Throttle: booth.Commits(call)}
	})
	b.Cast("v").Want("409 poll_closed")
}

func TestWhoeverMeetsAHalfClosedPollFinishesTheClose(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 64, "")
	b.BeforeTheCommit(func() {
		b.Dynamo.Intercept(func(call contention.Call) contention.Fault {
			return contention.Fault{Fail: call.Writes() && call.Touches("block#")}
		})
		b.Close().Want("503 unavailable")
		b.Dynamo.Intercept(nil)
		b.Advance(time.Minute) // Until then an instance may keep the poll as it was.
		b.Cast("other").Want("409 poll_closed")
	})
	// Somebody has been told "closed", so this cast, in flight since before, must fail.
	b.Cast("v").Want("409 poll_closed")
	b.Audit(0)
}

func TestACastInFlightLeavesNothingInADeletedPoll(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 5, "")
	b.BeforeTheCommit(func() { b.Delete().Want("204") })
	b.Cast("v").Want("404 poll_not_found")
	testbed.Equal(t, "items", len(b.Items()), 0)
}

func TestAResizeKeepsATitleThatWasChangedMeanwhile(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 3, "")
	b.BeforeTheFirstWrite(func() { b.Patch(`{"title": "Newer"}`).Want("200") })
	b.Resize(10).Want("200")
	testbed.Equal(t, "title", b.Read().Title, "Newer")
}

func TestADeleteSparesANamesakeThatWasMadeMeanwhile(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 3, "")
	b.BeforeTheCommit(func() {
		b.Delete().Want("204")
		b.Create(7, "").Want("201")
		b.Seat(2)
	})
	b.Delete().Want("204")
	b.Audit(2)
}

func TestACloseThatADeleteAndACreateOvertakeLeavesTheNamesakeOpen(t *testing.T) {
	t.Parallel()
	remake := func(b booth.Poll) func() {
		return func() {
			b.Delete().Want("204")
			b.Create(7, "").Want("201")
		}
	}
	for name, fault := range map[string]func(booth.Poll) contention.Fault{
		"before its write": func(b booth.Poll) contention.Fault { return contention.Fault{Before: remake(b)} },
		"after its write":  func(b booth.Poll) contention.Fault { return contention.Fault{After: remake(b)} },
	} {
		t.Run(name, func(t *testing.T) {
			b := booth.New(t, 3, "")
			b.Dynamo.Plant(t, contention.Call.Writes, fault(b))
			b.Close().Want("404 poll_not_found")
			testbed.Equal(t, "the namesake", b.Read().Status, "open")
		})
	}
}

func TestACreateThatADeleteOvertakesAnswersForItsOwnPoll(t *testing.T) {
	t.Parallel()
	b := booth.Poll{Stack: booth.NewStack(t), Path: "/v1/polls/p"}
	appears := func(call contention.Call) bool { return booth.Commits(call) && call.Touches("polls#") }
	b.Dynamo.Plant(t, appears, contention.Fault{After: func() { b.Delete().Want("204") }})
	testbed.Equal(t, "capacity", booth.ViewOf(b.Create(3, "").Want("201")).Capacity, 3)
}

func TestAMoveThatTheLastSeatOvertakesIsRefused(t *testing.T) {
	t.Parallel()
	for name, move := range map[string]func(booth.Poll) testbed.Response{
		"withdrawal": func(b booth.Poll) testbed.Response { return b.Withdraw(booth.Voter(0)) },
		"change":     func(b booth.Poll) testbed.Response { return b.Cast(booth.Voter(0), "b") },
	} {
		t.Run(name, func(t *testing.T) {
			b := booth.New(t, 3, booth.Options)
			b.Seat(2, "a")
			b.BeforeTheCommit(func() { b.Cast("last", "a").Want("201") })
			move(b).Want("409 poll_full")
			testbed.Equal(t, "votes", b.Audit(3), booth.Votes{"a": 3})
		})
	}
}

func TestAnErasureInFlightLeavesNothingInADeletedPoll(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 2, booth.Options)
	b.Seat(1, "a")
	b.BeforeTheCommit(func() { b.Delete().Want("204") })
	b.Erase(booth.Voter(0)).Want("404 poll_not_found")
	testbed.Equal(t, "items", len(b.Items()), 0)
}

func TestAnExportHasABallotThatIsErasedDuringItOnce(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 5, booth.Options)
	b.Seat(3, "a")
	erase := func() { b.Erase(booth.Voter(0)).Want("204") }
	queries := func(call contention.Call) bool { return call.Operation == "Query" }
	b.Dynamo.Plant(t, queries, contention.Fault{After: erase})
	testbed.Equal(t, "lines", strings.Count(b.Backend("GET "+b.Path+"/ballots.csv", "").Want("200").Body, "\n"), 4)
}
