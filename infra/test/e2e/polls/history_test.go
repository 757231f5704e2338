package polls_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/anishathalye/porcupine"
	"pgregory.net/rapid"

	"headcount/infra/test/testbed"
	"headcount/shared/app"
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

var polls atomic.Int32

func newHistory(s *testbed.Stack, r rules) *history {
	h := &history{rules: r, booth: newPoll(s, fmt.Sprint("p", polls.Add(1)), r.capacity, r.rest())}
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
func (h *history) check(t testing.TB) {
	h.Dynamo.Intercept(nil)
	h.record(act{kind: "create"}, h.overHTTP)
	h.catchUp()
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

func (h *history) overHTTP(a act) string { return h.ask(h.T.Context(), h.Apps[a.voter%2], a) }

func (h *history) ask(ctx context.Context, instance *app.App, a act) string {
	who := "?voter=" + voter(a.voter)
	request := map[string][3]string{
		"cast":     {"PUT", "/ballot" + who, `{"choices": ["` + a.choice + `"]}`},
		"withdraw": {"DELETE", "/ballot" + who},
		"erase":    {"POST", "/erasures" + who},
		"revoke":   {"POST", "/revocations" + who},
		"ballot":   {"GET", "/ballot" + who},
		"resize":   {"PATCH", "", fmt.Sprintf(`{"capacity": %d}`, a.capacity)},
		"status":   {"GET"},
		"create":   {"PUT", "", fmt.Sprintf(`{"title": "T", "capacity": %d%s}`, h.rules.capacity, h.rules.rest())},
		"close":    {"POST", "/close"},
		"delete":   {"DELETE"},
	}[a.kind]
	sent := httptest.NewRequestWithContext(ctx, request[0], h.path+request[1], strings.NewReader(request[2]))
	sent.Header.Set("Authorization", "Bearer "+testbed.APIKey)
	reply := httptest.NewRecorder()
	instance.Server.ServeHTTP(reply, sent)
	var body struct {
		receipt
		Status any
	}
	_ = json.Unmarshal(reply.Body.Bytes(), &body)
	switch {
	case ctx.Err() != nil:
		return unknown
	case reply.Code >= http.StatusBadRequest:
		return strings.TrimPrefix(*body.Code, "ballot_not_found")
	case a.kind == "ballot" || a.kind == "cast":
		return a.answerTo(body.receipt, reply.Code == http.StatusCreated)
	case a.kind == "status":
		return fmt.Sprint(body.Status)
	}
	return "ok"
}

func (a act) answerTo(receipt receipt, created bool) string {
	switch waits := receipt.State == "waiting"; {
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

// Requests take turns at the table one call at a time. That reaches orders which a rush would hardly ever produce.
func TestAnyInterleavingMatchesTheSequentialModel(t *testing.T) {
	t.Parallel()
	for i, mix := range []mix{
		{name: "one voter sends several requests at once"},
		{name: "one voter sends several requests at once, with a list", withList: true},
		{name: "requests die, and writes are sent twice", faults: true},
		{name: "requests die, and writes are sent twice, with a list", faults: true, withList: true},
		{name: "the poll is deleted and made again", faults: true, remake: true},
	} {
		rapid.Check(t, func(seeds *rapid.T) {
			seed := rapid.Uint64().Draw(seeds, "seed")
			t.Run(mix.name, func(t *testing.T) {
				t.Parallel()
				s := newStack(t)
				s.SetTime("2027-03-01T12:00:00Z")
				roll := testbed.Dice(seed + uint64(i)<<32)
				h := newHistory(s, randomRules(roll, mix.withList))
				synctest.Test(t, func(t *testing.T) { mix.interleave(t, h, roll) })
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
	*request
	act act
}

func (m mix) interleave(t *testing.T, h *history, roll func(int) int) {
	const acts = 28
	steps := newStepper(t)
	instances := []*app.App{steps.instance(t, h.Stack), steps.instance(t, h.Stack)}
	var tasks []running
	for started := 0; started < acts || len(tasks) > 0; tasks = slices.DeleteFunc(tasks, running.done) {
		if started < acts && len(tasks) <= roll(4) {
			a := randomAct(roll, roll(6), started > acts*2/3)
			if m.remake && started%12 >= 10 {
				a = act{kind: []string{"delete", "create"}[started%2]}
			}
			// A write that is sent twice may take effect twice, if a rival undoes it in between.
			rivals := func(r running) bool { return r.act.voter == a.voter || r.act.kind == "resize" && a.kind == "resize" }
			if instance := instances[roll(2)]; !m.faults || !slices.ContainsFunc(tasks, rivals) {
				tasks, started = append(tasks, running{act: a, request: steps.start(t.Context(), func(ctx context.Context) {
					h.record(a, func(a act) string { return h.ask(ctx, instance, a) })
				})}), started+1
				continue
			}
		}
		task := tasks[roll(len(tasks))]
		time.Sleep(time.Millisecond)
		synctest.Wait()
		for n := 1 + roll(6); n > 0 && len(task.waiting()) > 0; n-- {
			switch call, die := task.waiting()[0], roll(60); {
			case m.faults && die == 0:
				task.take(call, isTheLast)
			case m.faults && die < 7 && call.writes():
				task.take(call, isForgotten)
			case call.operation == "BatchGetItem":
				task.take(call, isSplit)
			default:
				task.take(call, succeeds)
			}
		}
	}
}
