package polls_test

import (
	"crypto/rand"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"pgregory.net/rapid"

	"headcount/infra/test/testbed"
	"headcount/shared/poll"
)

// history records who asked what of one poll, when, and what they were told.
type history struct {
	booth
	rules      rules
	clock      atomic.Int64
	mu         sync.Mutex
	operations []porcupine.Operation
}

func (r rules) rest() string {
	rest := cappedOptions + map[bool]string{true: stayOpen}[r.stayOpen]
	if r.waitlist > 0 {
		rest += fmt.Sprintf(`, "waitlist": %d, "codes": %t, "notify": true`, r.waitlist, r.codes)
	}
	return rest
}

func newHistory(s *testbed.Stack, r rules) *history {
	h := &history{rules: r, booth: newPoll(s, rand.Text(), r.capacity, r.rest())}
	h.revokes = true
	if r.codes {
		h.addCodes(0, 3).Want("204")
	}
	return h
}

func (h *history) record(a act, do func(act) string) {
	a.sent = h.clock.Add(1)
	answer := do(a)
	h.mu.Lock()
	defer h.mu.Unlock()
	// A close or a delete that died is finished by whoever comes next.
	a.answered = h.clock.Add(1)
	if answer == unknown && (a.kind == "close" || a.kind == "delete") {
		a.answered = math.MaxInt64
	}
	h.operations = append(h.operations, porcupine.Operation{Input: a, Output: answer, Call: a.sent, Return: a.answered})
}

// check ends with a read of every ballot, and fails unless some order of the requests, each within its own time,
// explains every answer.
func (h *history) check(t rapid.TB) {
	h.Dynamo.Intercept(nil)
	h.record(act{kind: "create"}, h.overHTTP)
	h.sweep()
	for i := range crowd {
		h.record(act{kind: "ballot", voter: i}, h.overHTTP)
	}
	h.record(act{kind: "status"}, h.overHTTP)
	h.auditDrop()
	model := porcupine.NondeterministicModel{
		Init: func() []any { return []any{newState(h.rules)} },
		Step: func(before, input, output any) (after []any) {
			a, answer := input.(act), output.(string)
			// A request can take effect and then find its poll gone, if a delete comes in between.
			if answer == "poll_not_found" && h.overlapsADelete(a) {
				answer = unknown
			}
			for _, s := range before.(state).step(a, answer) {
				after = append(after, s)
			}
			return after
		},
	}
	if result := porcupine.CheckOperationsTimeout(model.ToModel(), h.operations, time.Minute); result != porcupine.Ok {
		for _, op := range h.operations {
			t.Logf("%+v: %q", op.Input, op.Output)
		}
		t.Fatalf("from %+v the history is %s", h.rules, result)
	}
}

func (h *history) overlapsADelete(a act) bool {
	return slices.ContainsFunc(h.operations, func(op porcupine.Operation) bool {
		return op.Input.(act).kind == "delete" && op.Call < a.answered && a.sent < op.Return
	})
}

func randomRules(roll func(int) int, withList bool) rules {
	r := rules{capacity: 2 + roll(3), stayOpen: roll(3) > 0}
	if withList {
		r.capacity, r.waitlist, r.codes = 1+roll(3), 2+roll(2), roll(3) == 0
	}
	return r
}

func randomAct(roll func(int) int, voter int, late bool) act {
	kinds := strings.Fields("cast cast cast cast cast cast cast withdraw withdraw withdraw status status ballot resize")
	if late {
		kinds = append(kinds, "close", "erase", "revoke", "revoke")
	}
	a := act{kind: kinds[roll(len(kinds))], voter: voter}
	switch a.kind {
	case "cast":
		a.choice = []string{"a", "b", "b"}[roll(3)]
	case "resize":
		a.capacity = 2 + roll(4)
	}
	return a
}

func (h *history) overHTTP(a act) string {
	name := voter(a.voter)
	reply := map[string]func() testbed.Response{
		"cast":     func() testbed.Response { return h.cast(name, a.choice) },
		"withdraw": func() testbed.Response { return h.withdraw(name) },
		"erase":    func() testbed.Response { return h.erase(name) },
		"revoke":   func() testbed.Response { return h.revoke(name) },
		"ballot":   func() testbed.Response { return h.ballot(name) },
		"resize":   func() testbed.Response { return h.resize(a.capacity) },
		"status":   func() testbed.Response { return h.Backend("GET "+h.path, "") },
		"create":   func() testbed.Response { return h.create(h.rules.capacity, h.rules.rest()) },
		"close":    h.close,
	}[a.kind]()
	switch _, code, _ := strings.Cut(reply.Outcome(), " "); {
	case code != "":
		return strings.TrimPrefix(code, "ballot_not_found")
	case a.kind == "ballot" || a.kind == "cast":
		return a.answerTo(testbed.Decode[poll.Receipt](reply), reply.Status == http.StatusCreated)
	case a.kind == "status":
		return string(testbed.Decode[poll.View](reply).Status)
	}
	return "ok"
}

func (a act) answerTo(receipt poll.Receipt, created bool) string {
	switch waits := receipt.State == poll.Waiting; {
	case a.kind == "ballot":
		return map[bool]string{true: "waiting for "}[waits] + strings.Join(receipt.Choices, "")
	case waits:
		return "waiting"
	case created:
		return "seated"
	}
	return "ok"
}

// Voters act all at once through HTTP, under conflicts and lost replies.
func TestConcurrentHistoriesMatchTheSequentialModel(t *testing.T) {
	t.Parallel()
	s := newStack(t)
	for seed := range uint64(8) {
		r := rules{capacity: 3 + int(seed)/2, stayOpen: seed%3 > 0}
		if seed >= 6 {
			r = rules{capacity: 3, stayOpen: true, waitlist: 3, codes: seed == 7}
		}
		h := newHistory(s, r)
		h.loseReplies()
		testbed.AtOnce(crowd, func(i int) bool {
			roll := testbed.Dice(seed*crowd + uint64(i))
			for turn := range 8 {
				// Only one caller resizes. With lost replies and no replay of a token, two who undo each other's work
				// could each take effect twice.
				if a := randomAct(roll, i, turn > 5); a.kind != "resize" || i == 0 {
					h.record(a, h.overHTTP)
				}
			}
			return true
		})
		h.check(t)
	}
}

// Requests take turns at the table one call at a time, and read blocks one by one. That reaches orders which a rush
// would hardly ever produce. The clock stands still, so each instance keeps the poll until it finds it changed.
func TestAnyInterleavingMatchesTheSequentialModel(t *testing.T) {
	t.Parallel()
	for i, mix := range []mix{
		{name: "one voter sends several requests at once"},
		{name: "one voter sends several requests at once, with a list", withList: true},
		{name: "requests die, and writes are sent twice", faults: true},
		{name: "requests die, and writes are sent twice, with a list", faults: true, withList: true},
		{name: "the poll is deleted and made again", faults: true, remake: true},
		{name: "the poll is deleted and made again, with a list", remake: true, withList: true},
	} {
		t.Run(mix.name, func(t *testing.T) {
			t.Parallel()
			s := newStack(t)
			s.SetTime("2027-03-01T12:00:00Z")
			rapid.Check(t, func(t *rapid.T) {
				roll := testbed.Dice(rapid.Uint64().Draw(t, "schedule") + uint64(i)<<32)
				h := newHistory(s, randomRules(roll, mix.withList))
				mix.interleave(h, roll)
				h.check(t)
			})
		})
	}
}

// mix says what happens in an interleaving.
type mix struct {
	name                     string
	withList, faults, remake bool
}

// running is a request that is under way.
type running struct {
	*testbed.Task
	act  act
	kill func()
}

func (m mix) interleave(h *history, roll func(int) int) {
	const acts = 28
	instances := []*poll.Service{h.steppedService(), h.steppedService()}
	var tasks []running
	for started := 0; started < acts || len(tasks) > 0; tasks = slices.DeleteFunc(tasks, running.Done) {
		if started < acts && len(tasks) <= roll(4) {
			a := randomAct(roll, roll(6), started > acts*2/3)
			if m.remake && started%12 >= 10 {
				a = act{kind: []string{"delete", "create"}[started%2]}
			}
			// A write that is sent twice may take effect twice, if a rival undoes it in between.
			rivals := func(r running) bool { return r.act.voter == a.voter || r.act.kind == "resize" && a.kind == "resize" }
			if !m.faults || !slices.ContainsFunc(tasks, rivals) {
				tasks, started = append(tasks, h.startInSteps(a, instances[roll(2)])), started+1
				continue
			}
		}
		task := tasks[roll(len(tasks))]
		for n := 1 + roll(6); n > 0 && !task.Done(); n-- {
			switch die := roll(60); {
			case m.faults && die == 0:
				task.Take(testbed.LoseReply)
				task.kill()
			case m.faults && die < 7:
				task.Take(testbed.SendTwice)
			default:
				task.Take(testbed.Succeed)
			}
		}
	}
}
