package polls_test

import (
	"slices"
	"strings"
)

const (
	crowd = 8
	// The model's option a has one seat, and b has no limit.
	cappedOptions = `, "options": [{"id": "a", "capacity": 1}, {"id": "b"}]`
	// unknown is the answer to a request that died. It may or may not have taken effect.
	unknown = "unknown"
)

// act is a request to a poll.
type act struct {
	kind     string
	voter    int
	choice   string
	capacity int
	// sent and answered are on the history's clock.
	sent, answered int64
}

// rules is what a poll was created with.
type rules struct {
	capacity, waitlist int
	stayOpen, codes    bool
}

// member is what the model knows of one voter.
type member struct {
	choice          string
	waits, isBarred bool
	// since is when a voter who waits was told so.
	since int64
}

// state is a poll as one caller at a time would see it. It is comparable, so the queue is a string of voters.
type state struct {
	rules
	deleted, closed bool
	capacity        int
	// retired counts the seats that revocations removed after the poll had ended.
	retired int
	voters  [crowd]member
	queue   string
	erased  string
	// fullUntil is when the request that last freed a seat of the full poll was answered.
	fullUntil int64
}

func newState(r rules) state { return state{rules: r, capacity: r.capacity} }

// seated is the choices of all who hold a seat.
func (s state) seated() string {
	choices := s.erased
	for _, m := range s.voters {
		if !m.waits {
			choices += m.choice
		}
	}
	return choices
}

func (s state) full() bool { return len(s.seated())+s.retired == s.capacity }

func (s state) hasRoomFor(choice string) bool {
	return choice != "a" || !strings.Contains(s.seated(), "a")
}

// next is the first who waits and fits, or -1.
func (s state) next() int {
	for _, v := range s.queue {
		if !s.full() && s.hasRoomFor(s.voters[v].choice) {
			return int(v)
		}
	}
	return -1
}

// owes is true if a free seat is due to a voter who was told to wait before this act was sent.
func (s state) owes(a act) bool {
	return slices.ContainsFunc([]rune(s.queue), func(v rune) bool {
		return !s.full() && s.hasRoomFor(s.voters[v].choice) && s.voters[v].since < a.sent
	})
}

func (s state) without(voter int) state {
	s.voters[voter], s.queue = member{}, strings.ReplaceAll(s.queue, string(rune(voter)), "")
	return s
}

func (s state) promoted() state {
	v := s.next()
	choice := s.voters[v].choice
	s = s.without(v)
	s.voters[v].choice = choice
	return s
}

// settling is the state with none, some and all of its outstanding promotions made.
func (s state) settling() []state {
	states := []state{s}
	for !s.closed && s.next() >= 0 {
		s = s.promoted()
		states = append(states, s)
	}
	return states
}

// outcome is one thing that an act may do.
type outcome struct {
	answer string
	after  state
}

// step is the sequential model: the states that can follow an act which got this answer.
func (s state) step(a act, answer string) (after []state) {
	for _, before := range s.settling() {
		if answer == unknown {
			after = append(after, before)
		}
		for _, o := range before.apply(a) {
			if before.full() && !o.after.full() {
				o.after.fullUntil = a.answered
			}
			for _, settled := range o.after.settling() {
				// A voter who is promoted within their own request is told that they are seated.
				if o.answer == answer || answer == unknown ||
					o.answer == "waiting" && !settled.voters[a.voter].waits && (answer == "seated" || answer == "ok") {
					after = append(after, settled)
				}
			}
		}
	}
	return after
}

func (s state) apply(a act) []outcome {
	held := s.voters[a.voter]
	says := func(answer string) []outcome { return []outcome{{answer, s}} }
	switch {
	case a.kind == "delete":
		s = state{rules: s.rules, deleted: true}
	case a.kind == "create" && s.deleted:
		s = newState(s.rules)
	case a.kind == "create":
	case s.deleted:
		return says("poll_not_found")
	case a.kind == "ballot" && held.waits:
		return says("waiting for " + held.choice)
	case a.kind == "ballot":
		return says(held.choice)
	case a.kind == "status" && s.closed:
		return says("closed")
	case a.kind == "status":
		return says(map[bool]string{true: "full", false: "open"}[s.full()])
	case a.kind == "close":
		s.closed = true
	case a.kind == "erase":
		s = s.without(a.voter)
		if !held.waits {
			s.erased += held.choice
		}
	case a.kind == "revoke":
		return s.release(a, member{isBarred: true})
	case a.kind == "resize":
		return s.resize(a)
	default:
		return s.move(a)
	}
	return says("ok")
}

func (s state) resize(a act) []outcome {
	switch {
	case s.closed:
		return []outcome{{"poll_closed", s}}
	case s.full() && !s.stayOpen:
		return []outcome{{"poll_full", s}}
	case a.capacity < len(s.seated()):
		return []outcome{{"capacity_below_taken", s}}
	}
	s.capacity = a.capacity
	return []outcome{{"ok", s}}
}

// move is a cast or a withdrawal.
func (s state) move(a act) []outcome {
	held := s.voters[a.voter]
	says := func(answer string) []outcome { return []outcome{{answer, s}} }
	stays := map[bool]string{true: "waiting", false: "ok"}[held.waits]
	switch newcomer := held.choice == ""; {
	case a.kind == "withdraw" && (newcomer || held.waits):
		return s.release(a, member{isBarred: held.isBarred})
	case held.isBarred:
		return says("voter_revoked")
	case a.choice == held.choice:
		return says(stays)
	case s.codes && !newcomer && !held.waits:
		return says("ballot_final")
	case s.closed:
		return says("poll_closed")
	case held.waits:
		s.voters[a.voter].choice = a.choice
		return says(stays)
	case newcomer:
		return s.admit(a)
	case s.full() && !s.stayOpen:
		return says("poll_full")
	case a.kind == "withdraw":
		return s.release(a, member{})
	case !s.hasRoomFor(a.choice):
		return says("option_full")
	}
	s.voters[a.voter].choice = a.choice
	return says("ok")
}

func (s state) admit(a act) (outcomes []outcome) {
	// A voter can join the list just as a seat comes free, and is then due that seat like anyone who waits.
	if len(s.queue) < s.waitlist && (s.full() || a.sent < s.fullUntil) {
		joined := s
		joined.voters[a.voter] = member{choice: a.choice, waits: true, since: a.answered}
		for i := len(s.queue); i >= 0; i-- {
			joined.queue = s.queue[:i] + string(rune(a.voter)) + s.queue[i:]
			outcomes = append(outcomes, outcome{"waiting", joined})
			if i > 0 && s.voters[s.queue[i-1]].since < a.sent {
				break // Nobody gets ahead of a voter who was answered before they were sent.
			}
		}
	}
	switch {
	case s.full() && outcomes == nil:
		return []outcome{{"poll_full", s}}
	case s.full():
		return outcomes
	case !s.hasRoomFor(a.choice):
		return append(outcomes, outcome{"option_full", s})
	case s.owes(a):
		return outcomes
	}
	s.voters[a.voter].choice = a.choice
	return append(outcomes, outcome{"seated", s})
}

// release removes a voter, and hands any seat that they held to the first who waits and fits.
func (s state) release(a act, leaves member) (outcomes []outcome) {
	held, ended := s.voters[a.voter], s.closed || s.full() && !s.stayOpen
	s = s.without(a.voter)
	s.voters[a.voter] = leaves
	if held.choice == "" || held.waits {
		return []outcome{{"ok", s}}
	}
	if s.next() >= 0 {
		outcomes = []outcome{{"ok", s.promoted()}}
		if s.owes(a) {
			return outcomes
		}
	}
	if ended {
		s.retired++
	}
	return append(outcomes, outcome{"ok", s})
}
