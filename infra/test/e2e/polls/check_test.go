package polls_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/anishathalye/porcupine"

	"headcount/infra/test/testbed"
)

// check fails unless some order of the requests, each within its own time, explains every answer.
func (h *history) check() {
	acts := h.steps()
	operations := make([]porcupine.Operation, len(acts))
	for i, a := range acts {
		operations[i] = porcupine.Operation{Input: a, Call: a.sent, Return: a.answered}
	}
	// The search gets no further than the first answer that nothing explains.
	var explained int64
	model := porcupine.Model{
		Init: func() any { return []state{{deleted: true}} },
		Step: func(before, input, _ any) (bool, any) {
			explained = max(explained, input.(*act).sent)
			after := advance(before.([]state), input.(*act))
			return len(after) > 0, after
		},
		Equal: func(a, b any) bool {
			these, those := a.([]state), b.([]state)
			return len(these) == len(those) && !slices.ContainsFunc(these, func(s state) bool {
				return !slices.Contains(those, s)
			})
		},
	}
	if result := porcupine.CheckOperationsTimeout(model, operations, time.Minute); result != porcupine.Ok {
		var story strings.Builder
		for _, a := range h.acts {
			if a.sent <= explained {
				fmt.Fprintln(&story, a)
			}
		}
		h.T.Errorf("this history is %s:\n%s", result, &story)
		return
	}
	h.auditDrop()
	h.auditAnswers()
}

// steps is the acts as the model takes them. A request is one step, but for these cases.
func (h *history) steps() (steps []*act) {
	for _, sent := range h.acts {
		a := *sent
		beside := func(kinds string, sameVoter bool) bool {
			return slices.ContainsFunc(h.acts, func(other *act) bool {
				return other != sent && other.is(kinds) && a.overlaps(other) && (!sameVoter || other.voter == a.voter)
			})
		}
		switch {
		case a.is("add code,remove code"):
			// They give codes to ballots, which the model does not follow.
			a.kind, a.answer = "tasks", unknown
		case a.answer == unknown && a.is("close,reopen,delete,resize,lengthen,raise a,add c"):
			// Whoever meets such work half done finishes it.
			rest := h.acts[slices.IndexFunc(h.acts, func(r *act) bool { return r.kind == "rested" && r.sent > a.sent })]
			a.answered, a.clock.until = rest.sent-1, rest.clock.until
		case a.answer == "poll_not_found" && beside("delete", false):
			// A request can take effect and then find its poll gone.
			a.answer = unknown
		case a.is("cast,confirm") && a.shown.state != "":
			// The answer may show a promotion that followed the request's own move.
			look := a
			look.kind, look.answer = "ballot", done
			steps = append(steps, &look)
			if a.kind == "cast" && (a.shown.choice != a.choice || a.number > 0 && a.shown.seats != a.number) &&
				!beside("cast", true) {
				a.answer = "another ballot than was sent"
			}
		}
		// What the backend sends twice may take effect twice, if a rival undoes it in between. A voter's own request
		// does so only where all trace of the first time has been erased.
		if a.resent && (!a.is("cast,withdraw,confirm,release") || beside("erase,unbar", true) || beside("delete", false)) {
			first := a
			first.answer = unknown
			steps = append(steps, &first)
		}
		steps = append(steps, &a)
	}
	for _, a := range steps {
		a.oldest.sent, a.oldest.clock = a.sent, a.clock.from
		for _, other := range steps {
			if other.sent != a.sent && a.overlaps(other) {
				a.crowded, a.oldest.sent, a.oldest.clock = true, min(a.oldest.sent, other.sent), min(a.oldest.clock, other.clock.from)
			}
		}
	}
	return steps
}

func (h *history) remade() bool {
	return slices.ContainsFunc(h.acts, func(a *act) bool { return a.kind == "delete" })
}

// auditAnswers compares what callers were told of receipts and codes with how those ended.
func (h *history) auditAnswers() {
	if h.remade() {
		return
	}
	var codes map[string]string
	if h.rules.codes {
		codes = h.codes()
	}
	for id, code := range h.codesTold {
		testbed.Equal(h.T, "the holder of "+code, codes[code], id)
	}
	events := h.events()
	for _, a := range h.acts {
		holder, onOffer := codes[fmt.Sprint("CODE-", a.number)]
		story := events[a.receipt]
		hasExpired := len(story) > 0 && story[len(story)-1].Type == "ballot.expired"
		switch {
		case a.kind == "remove code" && (a.answer == done && onOffer || a.answer == "code_given" && holder == ""):
			h.T.Errorf("%v, and the code's holder is %q", a, holder)
		case a.is("add code,remove code") && !slices.Contains([]string{done, unknown, "code_given"}, a.answer):
			h.T.Errorf("%v", a)
		case a.kind == "confirm" && !h.rules.quiet && a.answer == "hold_expired" && !hasExpired:
			h.T.Errorf("%v, but the receipt's events are %v", a, typesIn(story))
		}
	}
	if !h.rules.quiet {
		h.auditEndings()
	}
}
