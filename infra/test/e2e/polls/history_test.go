package polls_test

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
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
	"headcount/shared/platform/fault"
	"headcount/shared/poll"
)

const (
	crowd = 8
	// The model's option a has one seat, and b has no limit.
	cappedOptions = `, "options": [{"id": "a", "capacity": 1}, {"id": "b"}]`
)

// act is a request to a poll.
type act struct {
	kind     string
	voter    int
	choice   string
	capacity int
}

// state is a poll as one caller at a time would see it.
type state struct {
	capacity         int
	stayOpen, closed bool
	choices          [crowd]string
	erased           string
}

// apply is the sequential model: the answer to an act, and the state after it.
func (s state) apply(a act) (string, state) {
	cast, held := strings.Join(s.choices[:], "")+s.erased, s.choices[a.voter]
	full := len(cast) == s.capacity
	switch {
	case a.kind == "ballot":
		return held, s
	case a.kind == "status":
		return map[bool]string{true: "closed", false: map[bool]string{true: "full", false: "open"}[full]}[s.closed], s
	case a.kind == "close":
		s.closed = true
	case a.kind == "erase":
		s.erased, s.choices[a.voter] = s.erased+held, ""
	case a.kind != "resize" && a.choice == held:
	case s.closed:
		return "poll_closed", s
	case full && (!s.stayOpen || a.kind == "cast" && held == ""):
		return "poll_full", s
	case a.kind == "resize" && a.capacity < len(cast):
		return "capacity_below_taken", s
	case a.kind == "resize":
		s.capacity = a.capacity
	case a.choice == "a" && strings.Contains(cast, "a"):
		return "option_full", s
	default:
		s.choices[a.voter] = a.choice
		return map[bool]string{true: "seated", false: "ok"}[held == ""], s
	}
	return "ok", s
}

// history records who asked what, when, and what they were told.
type history struct {
	start      state
	clock      atomic.Int64
	mu         sync.Mutex
	operations []porcupine.Operation
}

func newHistory(s *testbed.Stack, capacity int, staysOpen bool) (*history, booth) {
	b := newPoll(s, rand.Text(), capacity, cappedOptions+map[bool]string{true: stayOpen}[staysOpen])
	return &history{start: state{capacity: capacity, stayOpen: staysOpen}}, b
}

func (h *history) record(a act, do func(act) string) {
	called := h.clock.Add(1)
	answer := do(a)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.operations = append(h.operations, porcupine.Operation{Input: a, Output: answer, Call: called, Return: h.clock.Add(1)})
}

// check ends with a read of every ballot, and fails unless some order of the
// requests, each within its own time, explains every answer.
func (h *history) check(t rapid.TB, b booth) {
	for i := range crowd {
		h.record(act{kind: "ballot", voter: i}, b.overHTTP)
	}
	b.audit(b.read().Taken)
	model := porcupine.Model{Init: func() any { return h.start }, Step: func(before, input, output any) (bool, any) {
		answer, after := before.(state).apply(input.(act))
		return answer == output, after
	}}
	if result := porcupine.CheckOperationsTimeout(model, h.operations, time.Minute); result != porcupine.Ok {
		for _, op := range h.operations {
			t.Logf("%d to %d: %+v: %q", op.Call, op.Return, op.Input, op.Output)
		}
		t.Fatalf("from %+v the history is %s", h.start, result)
	}
}

func randomAct(roll func(int) int, voter int, late bool) act {
	kinds := []string{"cast", "cast", "cast", "cast", "cast", "cast", "withdraw", "withdraw", "withdraw", "status", "status", "ballot", "resize"}
	if late {
		kinds = append(kinds, "close", "erase")
	}
	a := act{kind: kinds[roll(len(kinds))], voter: voter}
	switch a.kind {
	case "cast":
		a.choice = []string{"a", "b"}[roll(2)]
	case "resize":
		a.capacity = 2 + roll(4)
	}
	return a
}

func (b booth) overHTTP(a act) string {
	name := voter(a.voter)
	reply := map[string]func() testbed.Response{
		"cast":     func() testbed.Response { return b.cast(name, a.choice) },
		"withdraw": func() testbed.Response { return b.withdraw(name) },
		"erase":    func() testbed.Response { return b.erase(name) },
		"ballot":   func() testbed.Response { return b.ballot(name) },
		"resize":   func() testbed.Response { return b.resize(a.capacity) },
		"status":   func() testbed.Response { return b.Backend("GET "+b.path, "") },
		"close":    b.close,
	}[a.kind]()
	switch _, code, _ := strings.Cut(reply.Outcome(), " "); {
	case code == "ballot_not_found":
		return ""
	case code != "":
		return code
	case a.kind == "ballot":
		return strings.Join(testbed.Decode[poll.Receipt](reply).Choices, "")
	case a.kind == "status":
		return string(testbed.Decode[poll.View](reply).Status)
	case reply.Status == http.StatusCreated:
		return "seated"
	}
	return "ok"
}

// Voters act all at once through HTTP, under conflicts and lost replies.
func TestConcurrentHistoriesMatchTheSequentialModel(t *testing.T) {
	t.Parallel()
	s := testbed.NewPolls(t)
	for seed := range uint64(6) {
		h, b := newHistory(s, 3+int(seed)/2, seed%3 > 0)
		b.loseReplies()
		testbed.AtOnce(crowd, func(i int) bool {
			roll := testbed.Dice(seed*crowd + uint64(i))
			for turn := range 8 {
				// Only one caller resizes. With lost replies and no replay of a
				// token, two who undo each other's work could each take effect twice.
				if a := randomAct(roll, i, turn > 5); a.kind != "resize" || i == 0 {
					h.record(a, b.overHTTP)
				}
			}
			return true
		})
		h.check(t, b)
	}
}

// Requests take turns at the table one call at a time, and read blocks one by
// one. That reaches orders which a rush would hardly ever produce.
func TestAnyInterleavingMatchesTheSequentialModel(t *testing.T) {
	t.Parallel()
	// Side by side, since most of the time goes in the pauses before retries.
	testbed.AtOnce(6, func(lane int) bool {
		return t.Run(fmt.Sprint("lane ", lane), func(t *testing.T) { interleave(t, uint64(lane)) })
	})
}

func interleave(t *testing.T, lane uint64) {
	s := testbed.NewPolls(t)
	rapid.Check(t, func(t *rapid.T) {
		roll := testbed.Dice(rapid.Uint64().Draw(t, "schedule") + lane<<32)
		h, b := newHistory(s, 2+roll(3), roll(3) > 0)
		const acts = 24
		var tasks []*testbed.Task
		for started := 0; started < acts || len(tasks) > 0; tasks = slices.DeleteFunc(tasks, (*testbed.Task).Done) {
			if started < acts && len(tasks) <= roll(4) {
				a := randomAct(roll, roll(5), started > acts*2/3)
				tasks, started = append(tasks, testbed.StartTask(func(task *testbed.Task) { h.record(a, b.inSteps(task)) })), started+1
				continue
			}
			task := tasks[roll(len(tasks))]
			for n := 1 + roll(5); n > 0 && !task.Done(); n-- {
				task.Take(testbed.Succeed)
			}
		}
		h.check(t, b)
	})
}

func (b booth) inSteps(task *testbed.Task) func(act) string {
	return func(a act) string {
		polls := &poll.Service{Store: stepped{Store: b.store(), task: task}, Now: b.Now, Timing: b.Timing}
		answer, err := a.on(b.T.Context(), polls, strings.TrimPrefix(b.path, "/v1/polls/"))
		if refusal, refused := errors.AsType[*fault.Refusal](err); refused {
			return strings.TrimPrefix(refusal.Code, "ballot_not_found")
		} else if err != nil {
			return fmt.Sprint(err)
		}
		return cmp.Or(answer, "ok")
	}
}

func (a act) on(ctx context.Context, polls *poll.Service, id string) (answer string, err error) {
	switch name := voter(a.voter); a.kind {
	case "cast":
		_, created, err := polls.Cast(ctx, id, name, []string{a.choice})
		return map[bool]string{true: "seated"}[created], err
	case "ballot":
		receipt, err := polls.Receipt(ctx, id, name)
		return strings.Join(receipt.Choices, ""), err
	case "status":
		view, err := polls.Read(ctx, id)
		return string(view.Status), err
	case "withdraw":
		err = polls.Withdraw(ctx, id, name)
	case "erase":
		err = polls.Erase(ctx, id, name)
	case "resize":
		_, err = polls.Amend(ctx, id, poll.Patch{Capacity: &a.capacity})
	case "close":
		_, err = polls.Close(ctx, id)
	}
	return "", err
}
