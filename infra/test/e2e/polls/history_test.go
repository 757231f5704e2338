package polls_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"

	"headcount/infra/test/booth"
	"headcount/infra/test/testbed"
	"headcount/shared/app"
)

// act is a request to a poll, and what came of it.
type act struct {
	kind  string
	voter int
	// choice, wait and tag belong to a ballot, and receipt to a confirmation or a release.
	choice, tag, receipt string
	wait, tagOfAStranger bool
	// number is the seats of a ballot, the new value of an amendment, or the number of a code.
	number int
	rules  rules

	answer string
	shown  member
	// sent and answered order the acts. clock is the service's own time between them.
	sent, answered int64
	clock          span
	// resent is set if one of the request's writes was sent twice.
	resent bool
	// crowded is set if another request was under way.
	crowded bool
}

func (a *act) overlaps(other *act) bool { return a.sent < other.answered && other.sent < a.answered }

func (a *act) is(kinds string) bool { return slices.Contains(strings.Split(kinds, ","), a.kind) }

func (a *act) String() string {
	_, route, body := a.request()
	_, query, _ := strings.Cut(route, "?")
	text := fmt.Sprintf("%d-%d at %v s: %s %s %s", a.sent, a.answered, a.clock, a.kind, query, body)
	if a.tag != "" {
		text += " if " + a.tag
	}
	if a.resent {
		text += " (resent)"
	}
	if text += " => " + a.answer; a.shown != (member{}) {
		text += fmt.Sprint(" ", a.shown)
	}
	return text
}

func (r rules) definition() string {
	fields := map[string]any{
		"title": "T", "capacity": r.capacity, "waitlist": r.waitlist, "codes": r.codes, "notify": !r.quiet,
		"max_seats": max(r.maxSeats, 1), "when_full": map[bool]string{true: "stay_open", false: "close"}[r.stayOpen],
		"options": []map[string]any{{"id": "a", "capacity": r.capOfA}, {"id": "b"}},
	}
	if r.holdSeconds > 0 {
		fields["hold_seconds"] = r.holdSeconds
	}
	return booth.JSON(fields)
}

func (a *act) request() (method, route, body string) {
	who := "?voter=" + booth.Voter(a.voter)
	ballot := map[string]any{"choices": []string{a.choice}}
	if a.number > 0 {
		ballot["seats"] = a.number
	}
	if a.wait {
		ballot["wait"] = true
	}
	request := map[string][3]string{
		"cast":        {"PUT", "/ballot" + who, booth.JSON(ballot)},
		"withdraw":    {"DELETE", "/ballot" + who},
		"ballot":      {"GET", "/ballot" + who},
		"confirm":     {"POST", "/confirmations" + who + "&receipt=" + a.receipt},
		"release":     {"POST", "/releases" + who + "&receipt=" + a.receipt},
		"erase":       {"POST", "/erasures" + who},
		"revoke":      {"POST", "/revocations" + who},
		"unbar":       {"DELETE", "/revocations" + who},
		"status":      {"GET"},
		"tally":       {"GET"},
		"queue":       {"GET", "/waitlist"},
		"resize":      {"PATCH", "", fmt.Sprintf(`{"capacity":%d}`, a.number)},
		"lengthen":    {"PATCH", "", fmt.Sprintf(`{"waitlist":%d}`, a.number)},
		"raise a":     {"PATCH", "", fmt.Sprintf(`{"options":[{"id":"a","capacity":%d}]}`, a.number)},
		"add c":       {"PATCH", "", fmt.Sprintf(`{"options":[{"id":"c","capacity":%d}]}`, a.number)},
		"add code":    {"POST", "/codes", fmt.Sprintf(`{"codes":["CODE-%d"]}`, a.number)},
		"remove code": {"DELETE", fmt.Sprint("/codes?code=CODE-", a.number)},
		"close":       {"POST", "/close"},
		"reopen":      {"POST", "/reopen"},
		"create":      {"PUT", "", a.rules.definition()},
		"delete":      {"DELETE"},
	}[a.kind]
	return request[0], request[1], request[2]
}

// history records who asked what of one poll, when, and what they were told.
type history struct {
	booth.Poll
	rules rules
	began time.Time

	mu    sync.Mutex
	turns int64
	acts  []*act
	// seen is what each voter has been shown so far, and codesTold the code that each receipt was shown with.
	seen      [crowd][]member
	codesTold map[string]string
}

func newHistory(s *testbed.Stack, id string, r rules) *history {
	return &history{Poll: booth.Poll{Stack: s, Path: "/v1/polls/" + id}, rules: r, began: s.Now(),
		codesTold: map[string]string{}}
}

func (h *history) seconds(at time.Time) int { return int(at.Sub(h.began) / time.Second) }

// send runs an act on an instance, in this process, and records it.
func (h *history) send(ctx context.Context, instance *app.App, a *act) {
	h.mu.Lock()
	h.turns++
	a.rules, a.sent, a.clock.from = h.rules, h.turns, h.seconds(h.Now())
	h.mu.Unlock()

	reply := httptest.NewRecorder()
	if method, route, body := a.request(); method != "" {
		sent := httptest.NewRequestWithContext(ctx, method, h.Path+route, strings.NewReader(body))
		sent.Header.Set("Authorization", "Bearer "+testbed.APIKey)
		if a.tag != "" {
			sent.Header.Set("If-Match", a.tag)
		}
		instance.Server.ServeHTTP(reply, sent)
	} else if a.kind == "tasks" {
		if err := instance.Upkeep.Tasks.Run(ctx); err != nil && ctx.Err() == nil {
			h.T.Errorf("the tasks failed: %v", err)
		}
	}

	h.mu.Lock()
	defer h.mu.Unlock()
	h.turns++
	a.answered, a.clock.until, a.answer = h.turns, h.seconds(h.Now()), unknown
	if ctx.Err() == nil {
		a.answer = h.interpret(a, reply)
	}
	h.acts = append(h.acts, a)
}

func parse[T any](reply *httptest.ResponseRecorder) (body T) {
	_ = json.Unmarshal(reply.Body.Bytes(), &body) // What is not JSON leaves an answer that the model never gives.
	return body
}

func (h *history) interpret(a *act, reply *httptest.ResponseRecorder) string {
	tag := reply.Header().Get("ETag")
	switch refusal := parse[booth.Problem](reply); {
	case a.kind == "ballot" && refusal.Code == "ballot_not_found":
		a.shown = member{state: refusal.State, tag: tag}
		h.seen[a.voter] = append(h.seen[a.voter], a.shown)
	case reply.Code >= http.StatusBadRequest:
		return refusal.Code
	case a.is("ballot,cast,confirm"):
		h.note(a, parse[booth.Receipt](reply), tag)
		if (a.shown.state == waiting) != (reply.Code == http.StatusAccepted) {
			return fmt.Sprint("the status ", reply.Code)
		}
		if a.kind == "cast" {
			return map[int]string{http.StatusOK: done, http.StatusCreated: created, http.StatusAccepted: accepted}[reply.Code]
		}
	case a.kind == "status":
		return parse[booth.View](reply).Status
	case a.kind == "tally":
		view := parse[booth.View](reply)
		taken := usage{}
		for _, option := range view.Options {
			taken = taken.plus(option.ID, option.Votes)
		}
		taken.all = view.Taken
		return tally(view.Capacity, taken, view.Held, view.Waiting)
	case a.kind == "queue":
		return strings.ReplaceAll(fmt.Sprint(booth.VotersOf(parse[booth.BallotPage](reply).Ballots)), "voter-", "")
	}
	return done
}

func (h *history) note(a *act, ballot booth.Receipt, tag string) {
	a.shown = member{
		state: ballot.State, choice: strings.Join(ballot.Choices, ""), seats: ballot.Size(), receipt: ballot.ID, tag: tag,
	}
	if ballot.State == held {
		a.shown.expires = span{h.seconds(ballot.ExpiresAt), h.seconds(ballot.ExpiresAt)}
	}
	h.seen[a.voter] = append(h.seen[a.voter], a.shown)
	if ballot.Code == nil {
		return
	}
	if told := cmp.Or(h.codesTold[ballot.ID], *ballot.Code); told != *ballot.Code || ballot.State != seated {
		h.T.Errorf("a ballot that is %s was shown with %s, and before with %s", ballot.State, *ballot.Code, told)
	}
	h.codesTold[ballot.ID] = *ballot.Code
}

// run sends acts one after another, with no fault.
func (h *history) run(instance *app.App, acts ...act) {
	for _, a := range acts {
		h.send(context.Background(), instance, &a)
	}
}

// start makes the poll, with fewer codes than it will need.
func (h *history) start(instance *app.App) {
	h.run(instance, act{kind: "create"})
	if h.rules.codes {
		h.run(instance, act{kind: "add code", number: 0}, act{kind: "add code", number: 1})
	}
}

// rest lets the service finish what requests that died have left. No request may be under way.
func (h *history) rest(instance *app.App) {
	h.run(instance, act{kind: "status"})
	h.Advance(35 * time.Second)
	h.run(instance, act{kind: "tasks"}, act{kind: "tally"}, act{kind: "rested"}, act{kind: "queue"})
}

// end reads every voter, and then has newcomers take all that is left. That shows a seat which the store has lost or
// gained, though no tally does.
func (h *history) end(instance *app.App) {
	h.run(instance, act{kind: "create"})
	h.rest(instance)
	for v := range actors {
		h.run(instance, act{kind: "ballot", voter: v})
	}
	h.run(instance, act{kind: "reopen"})
	for v, choice := actors, "a"; v < crowd; v++ {
		h.run(instance, act{kind: "cast", voter: v, choice: choice})
		if answer := h.acts[len(h.acts)-1].answer; answer == "option_full" {
			choice = "b"
		} else if answer != created {
			break
		}
	}
	h.run(instance, act{kind: "tally"}, act{kind: "settled"})
}
