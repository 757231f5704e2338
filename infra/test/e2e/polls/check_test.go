package polls_test

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"headcount/infra/test/booth"
	"headcount/infra/test/testbed"
)

// check fails unless some order of the requests, each within its own time, explains every answer.
func (h *history) check() {
	wrong, before, decided := firstUnexplained(h.steps())
	if wrong != nil {
		var story strings.Builder
		for _, a := range h.acts {
			if a.sent < wrong.answered {
				fmt.Fprintln(&story, a)
			}
		}
		h.T.Errorf("nothing explains %v\nafter:\n%sOne state that it may have met: %v", wrong, &story, &before)
		return
	}
	h.AuditDrop()
	h.auditAnswers()
	if !decided {
		h.T.Errorf("the answers were not checked: more than %d states could explain them", maxWorlds)
	}
}

// maxWorlds holds the search to about a gigabyte. It doubles with each request of unknown outcome that is under way,
// and a rare fresh seed has so many of those that it would use up the machine's memory.
const maxWorlds = 200_000

// world is a state of the model, with those of the requests under way that have already taken effect in it.
type world struct {
	state
	applied uint64
}

// firstUnexplained goes through the answers in order, and keeps every world in which all so far were true. So unlike a
// search that backtracks, it stops at the very answer that is wrong, however many requests have died before.
func firstUnexplained(steps []*act) (wrong *act, before state, decided bool) {
	worlds := []world{{state: state{deleted: true}}}
	// A request keeps its slot, and so its bit of applied, for as long as it is under way.
	var slots [64]*act
	unsent := slices.SortedFunc(slices.Values(steps), func(a, b *act) int { return cmp.Compare(a.sent, b.sent) })
	slices.SortStableFunc(steps, func(a, b *act) int { return cmp.Compare(a.answered, b.answered) })
	for _, answered := range steps {
		for ; len(unsent) > 0 && unsent[0].sent < answered.answered; unsent = unsent[1:] {
			slots[slices.Index(slots[:], nil)] = unsent[0]
		}
		before, worlds = worlds[0].state, explore(worlds, slots[:], answered.clock.until)
		if len(worlds) > maxWorlds {
			return nil, before, false
		}
		slot := slices.Index(slots[:], answered)
		worlds = slices.DeleteFunc(worlds, func(w world) bool {
			return w.applied&(1<<slot) == 0 && answered.answer != unknown
		})
		if slots[slot] = nil; len(worlds) == 0 {
			return answered, before, true
		}
		for i := range worlds {
			worlds[i].applied &^= 1 << slot
		}
	}
	return nil, before, true
}

// explore lists every world that the requests under way can lead to by a given time, or stops just past maxWorlds.
func explore(from []world, underWay []*act, now int) (all []world) {
	oldest := &act{sent: math.MaxInt64}
	for _, a := range underWay {
		if a != nil && a.sent < oldest.sent {
			oldest = a
		}
	}
	known := map[world]bool{}
	add := func(w world) {
		if !known[w] {
			known[w], all = true, append(all, w)
		}
	}
	for _, w := range from {
		add(w)
	}
	for explored := 0; explored < len(known) && len(known) <= maxWorlds; {
		w := all[explored]
		explored++
		for _, next := range w.unprompted(oldest.sent, span{oldest.clock.from, now}) {
			add(world{next, w.applied})
		}
		for slot, a := range underWay {
			if a != nil && w.applied&(1<<slot) == 0 {
				for _, next := range w.after(a) {
					add(world{next, w.applied | 1<<slot})
				}
			}
		}
	}
	return all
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
			a.answered, a.clock.until = rest.sent-1, rest.clock.from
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
		a.crowded = slices.ContainsFunc(steps, func(other *act) bool { return other.sent != a.sent && a.overlaps(other) })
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
		codes = h.Codes()
	}
	for id, code := range h.codesTold {
		testbed.Equal(h.T, "the holder of "+code, codes[code], id)
	}
	events := h.Events()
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
			h.T.Errorf("%v, but the receipt's events are %v", a, booth.TypesIn(story))
		}
	}
	if !h.rules.quiet {
		h.AuditEndings()
	}
}
