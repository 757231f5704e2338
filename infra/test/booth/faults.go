package booth

import (
	"maps"
	"sync"
	"time"

	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
)

func Commits(call contention.Call) bool { return call.Operation == "TransactWriteItems" }

func (b Poll) BeforeTheFirstWrite(meanwhile func()) {
	b.Dynamo.Plant(b.T, contention.Call.Writes, contention.Fault{Before: meanwhile})
}

func (b Poll) BeforeTheCommit(meanwhile func()) {
	b.Dynamo.Plant(b.T, Commits, contention.Fault{Before: meanwhile})
}

// Sometimes gives one of the faults to a seeded percentage of the calls that match.
func (b Poll) Sometimes(percent int, match func(contention.Call) bool, faults ...contention.Fault) {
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

func (b Poll) LoseReplies() {
	b.Dynamo.Model(true)
	b.Sometimes(15, contention.Call.Writes, contention.Fault{DropReply: true}, contention.Fault{FailReply: true})
}

// FailPromotions fails every transaction that would take someone off the list.
func (b Poll) FailPromotions() {
	b.Dynamo.Intercept(func(call contention.Call) contention.Fault {
		return contention.Fault{Fail: Commits(call) && call.Touches("ballots#")}
	})
}

// CatchUp lets enough time pass for the tasks that a failed request leaves behind, and runs them.
func (b Poll) CatchUp() {
	b.T.Helper()
	b.Dynamo.Intercept(nil)
	b.Advance(35 * time.Second)
	b.RunTasks()
}

// Rush sends n voters at once, and checks that just those who were told so are
// seated, each under the receipt that they were given.
func (b Poll) Rush(n int, choose func(i int) []string) Outcomes {
	b.T.Helper()
	replies := testbed.AtOnce(n, func(i int) testbed.Response {
		return b.UntilHeard(func() testbed.Response { return b.Cast(Voter(i), choose(i)...) })
	})
	b.Dynamo.Intercept(nil)
	told, stored := map[string]string{}, map[string]string{}
	for i, reply := range replies {
		if reply.Status == 200 || reply.Status == 201 {
			told[Voter(i)] = BallotOf(reply).ID
		}
	}
	for _, ballot := range b.Ballots(1000) {
		stored[*ballot.Voter] = ballot.ID
	}
	if !maps.Equal(told, stored) {
		b.T.Errorf("%d voters were told that they are seated, and differ from the %d who are", len(told), len(stored))
	}
	return testbed.Outcomes(replies)
}

// UntilHeard repeats a newcomer's cast as a caller does: if it was sent away for the moment, or if this machine was too
// slow for its crowd. That a rush gets no 5xx is tested in virtual time.
func (b Poll) UntilHeard(cast func() testbed.Response) testbed.Response {
	reply, inDoubt := cast(), false
	for try := 0; try < 30 && (reply.Outcome() == "429 rate_limited" || reply.Status == 503); try++ {
		time.Sleep(time.Second)
		inDoubt = inDoubt || reply.Status == 503
		reply = cast()
	}
	if inDoubt && reply.Status == 200 {
		reply.Status = 201
	}
	return reply
}

func (b Poll) WantSeated(voters, seats int) {
	b.T.Helper()
	want := Outcomes{"201": seats}
	if voters > seats {
		want["409 poll_full"] = voters - seats
	}
	testbed.Equal(b.T, "outcomes", b.Rush(voters, AnyOption), want)
	b.Audit(seats)
	testbed.Equal(b.T, "status", b.Read().Status, "full")
}
