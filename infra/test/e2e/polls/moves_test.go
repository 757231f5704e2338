package polls_test

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

// What each request does to the sequential model.

// Answers other than these are the code of a refusal, or what a read showed.
const (
	done = "done"
	// created is the answer to a ballot that got a new receipt.
	created = "created"
	// accepted is a 202, which is the same for a new receipt and an old one.
	accepted = "accepted"
	// unknown is the answer to a request that died. It may or may not have taken effect.
	unknown = "unknown"
)

// outcome is one thing that an act may do.
type outcome struct {
	answer string
	after  state
}

// says lists answers that change nothing.
func (s state) says(answers ...string) (outcomes []outcome) {
	for _, answer := range answers {
		outcomes = append(outcomes, outcome{answer, s})
	}
	return outcomes
}

func (s state) apply(a *act) []outcome {
	m := s.voters[a.voter]
	switch {
	case a.kind == "delete":
		return state{deleted: true}.says(done)
	case a.kind == "create" && s.deleted:
		return state{rules: a.rules}.says(done)
	case a.kind == "settled" || a.kind == "rested":
		return s.checkAtRest(a)
	case a.kind == "create" || a.kind == "tasks":
		return s.says(done)
	case s.deleted:
		return s.says("poll_not_found")
	}
	switch a.kind {
	case "cast", "withdraw":
		return s.ifMatch(a)
	case "ballot":
		return s.show(a)
	case "status", "tally", "queue":
		return s.says(s.read(a.kind))
	case "confirm":
		return s.confirm(a)
	case "release":
		if m.hasBallot() && m.receipt == a.receipt {
			s = s.removed(a.voter, released, s.ended())
		}
	case "revoke":
		if m.state == erased {
			return append(s.says(done), s.removed(a.voter, revoked, false).says(done)...)
		}
		s = s.removed(a.voter, revoked, s.ended())
	case "unbar":
		if m.isBarred() {
			return append(s.with(a.voter, member{}).says(done), s.removed(a.voter, released, false).says(done)...)
		}
	case "erase":
		s = s.erase(a.voter)
	case "close":
		if !s.closed {
			s.closed, s.closedAt = true, a.clock
		}
	case "reopen":
		if s.closed, s.closedAt = false, (span{}); !s.endsByFilling() {
			s.unused = usage{}
		}
	default:
		return s.amend(a)
	}
	return s.says(done)
}

// checkAtRest holds when no request is under way. Unless one has died, no seat is free for anyone who waits. After the
// tasks have run that is so in any case, and no hold has outstayed its time.
func (s state) checkAtRest(a *act) []outcome {
	overdue := func(m member) bool { return m.state == lapsed || m.state == held && m.expires.until <= a.clock.from }
	if s.owesAPromotion() || a.kind == "rested" && slices.ContainsFunc(s.voters[:], overdue) {
		return nil
	}
	return s.says(done)
}

func (s state) read(what string) string {
	switch {
	case what == "queue":
		return fmt.Sprint([]rune(s.queue))
	case what == "tally":
		onHold := 0
		for _, m := range s.voters {
			if m.state == held || m.state == lapsed {
				onHold += m.seats
			}
		}
		return tally(s.capacity, s.taken(), onHold, len(s.queue))
	case s.closed:
		return "closed"
	case s.full():
		return "full"
	}
	return "open"
}

func tally(capacity int, taken usage, onHold, inLine int) string {
	return fmt.Sprintf("%+v of %d, %d held, %d waiting", taken, capacity, onHold, inLine)
}

// tagIsOpaque is true where the model does not follow a voter's tag: a code may come at any time, and a bar has one
// answer for every ballot.
func (s *state) tagIsOpaque(m member) bool { return m.isBarred() || s.codes && m.state == seated }

// show compares a voter with what an answer showed of them, and learns what the model did not know.
func (s state) show(a *act) []outcome {
	m, shown := &s.voters[a.voter], a.shown
	agree := func(known *string, told string) bool {
		*known = cmp.Or(*known, told)
		return told == "" || *known == told
	}
	if strings.Replace(m.state, lapsed, expired, 1) != shown.state || !s.tagIsOpaque(*m) && !agree(&m.tag, shown.tag) {
		return nil
	}
	if m.hasBallot() && (m.choice != shown.choice || m.seats != shown.seats || !agree(&m.receipt, shown.receipt)) {
		return nil
	}
	if m.state == held {
		if shown.expires.from < m.expires.from || shown.expires.from > m.expires.until {
			return nil
		}
		m.expires = shown.expires
	}
	return s.says(done)
}

func (s state) confirm(a *act) []outcome {
	switch m := s.voters[a.voter]; {
	case m.receipt != a.receipt || m.isBarred():
		// The model forgets how a voter's earlier receipts ended. The audit compares these answers with the events.
		return s.says("hold_expired", "ballot_not_found")
	case m.state == lapsed || m.state == expired:
		return s.says("hold_expired")
	case m.state == held:
		m.state, m.expires = seated, span{}
		return s.with(a.voter, m).says(done)
	case m.state == seated:
		return s.says(done)
	}
	return s.says("ballot_not_found")
}

func (s state) erase(voter int) state {
	m, leaves := s.voters[voter], member{}
	if m.isBarred() || m.state == "" {
		return s
	}
	if m.hasSeats() {
		free := crowd + slices.Index(s.voters[crowd:], member{})
		s.voters[free] = member{state: m.state, choice: m.choice, seats: m.seats, expires: m.expires}
	}
	if m.state == held || m.state == seated {
		leaves.state = erased
	}
	return s.with(voter, leaves)
}

func (s state) amend(a *act) []outcome {
	after := s
	field := map[string]*int{
		"resize": &after.capacity, "raise a": &after.capOfA, "add c": &after.capOfC, "lengthen": &after.waitlist,
	}[a.kind]
	was := *field
	*field = a.number
	var refusals []string
	if s.closed {
		refusals = append(refusals, "poll_closed")
	}
	if a.kind == "resize" && s.ended() && a.number <= was {
		refusals = append(refusals, "poll_full")
	}
	if a.kind == "resize" && a.number < s.taken().all {
		refusals = append(refusals, "capacity_below_taken")
	}
	if a.kind != "resize" && a.number < was {
		refusals = append(refusals, "invalid_request")
	}
	switch {
	case a.number == was:
		return s.says(append(refusals, done)...)
	case refusals != nil:
		return s.says(refusals...)
	case a.kind == "resize" || a.kind == "lengthen":
		after.unused = usage{}
	}
	return after.says(done)
}

// ifMatch answers a cast or a withdrawal. One that asks for what is already so succeeds in any status.
func (s state) ifMatch(a *act) []outcome {
	m := s.voters[a.voter]
	wish := member{choice: a.choice, seats: cmp.Or(a.number, 1)}
	if m.hasBallot() {
		wish = m
		wish.choice, wish.seats = a.choice, cmp.Or(a.number, m.seats)
	}
	switch {
	case a.choice == "c" && s.capOfC == 0:
		return s.says("invalid_request")
	case a.kind == "withdraw" && !m.hasBallot() || a.kind == "cast" && wish == m:
		return s.says(done)
	case a.tag == "" || a.tag == m.tag:
		return s.move(a, wish)
	case s.tagIsOpaque(m) || m.state == "" && m.tag == "" && a.tagOfAStranger:
		return append(s.move(a, wish), s.says("ballot_changed")...)
	}
	return s.says("ballot_changed")
}

func (s state) move(a *act, wish member) (outcomes []outcome) {
	m, leaves := s.voters[a.voter], a.kind == "withdraw"
	switch {
	case leaves && m.state != seated:
		return s.removed(a.voter, withdrawn, s.closed).says(done)
	case m.isBarred():
		return s.says("voter_" + m.state)
	case s.codes && m.state == seated:
		return s.says("ballot_final")
	case s.closed:
		return s.says("poll_closed")
	case m.state == waiting:
		wish.since = a.answered
		return s.with(a.voter, wish).says(done)
	case m.state == lapsed:
		return nil // Its seats are given back first.
	case !m.hasBallot():
		return s.admit(a, wish)
	}
	// Seats that are owed to the list count as taken, if a request chooses to see it so.
	settled, _ := s.settled(math.MaxInt64)
	if m.state == seated && !s.stayOpen && settled.full() {
		if outcomes = s.says("poll_full"); s.full() {
			return outcomes
		}
	}
	if leaves {
		return append(outcomes, s.removed(a.voter, withdrawn, false).says(done)...)
	}
	for _, view := range []state{s, settled} {
		all, own := view.room(wish.choice)
		alreadyOwn := map[bool]int{true: m.seats}[wish.choice == m.choice]
		outcomes = append(outcomes, s.says(shortages(all, wish.seats-m.seats, own, wish.seats-alreadyOwn)...)...)
	}
	after := s.with(a.voter, wish)
	if all, own := after.room(wish.choice); all >= 0 && own >= 0 && !s.takesFromTheList(&after, a) {
		outcomes = append(outcomes, outcome{done, after})
	}
	return outcomes
}

// shortages lists the refusals that are true of a wish for more seats of the poll, and of an option.
func shortages(all, moreOfAll, own, moreOfOwn int) (refusals []string) {
	if all == 0 && moreOfAll > 0 {
		refusals = append(refusals, "poll_full")
	}
	if own == 0 && moreOfOwn > 0 {
		refusals = append(refusals, "option_full")
	}
	if all > 0 && all < moreOfAll || own > 0 && own < moreOfOwn {
		refusals = append(refusals, "not_enough_seats")
	}
	return refusals
}

func (s state) admit(a *act, wish member) (outcomes []outcome) {
	if after := s.admitted(a.voter, wish, a.clock); s.fits(wish) && !s.takesFromTheList(&after, a) {
		outcomes = after.says(created)
	}
	// A voter can join the list just as a seat comes free, and is then due that seat like anyone who waits.
	joins := a.crowded
	settled, _ := s.settled(math.MaxInt64)
	for _, view := range []state{s, settled} {
		all, own := view.room(wish.choice)
		refusals := shortages(all, wish.seats, own, wish.seats)
		waits := all < wish.seats || a.wait && own < wish.seats
		if !waits || len(s.queue) >= s.waitlist {
			if all == 0 {
				refusals = refusals[:1]
			}
			outcomes = append(outcomes, s.says(refusals...)...)
		}
		joins = joins || waits
	}
	if !joins || len(s.queue) >= s.waitlist {
		return outcomes
	}
	wish.state, wish.joined, wish.since = waiting, a.answered, a.answered
	joined := s.with(a.voter, wish)
	for i := len(s.queue); i >= 0; i-- {
		joined.queue = s.queue[:i] + string(rune(a.voter)) + s.queue[i:]
		outcomes = append(outcomes, outcome{created, joined})
		if i > 0 && s.voters[s.queue[i-1]].joined < a.sent {
			break // Nobody gets ahead of a voter who was answered before they were sent.
		}
	}
	return outcomes
}
