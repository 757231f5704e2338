package polls_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// The sequential model: a poll as it would be if requests came one at a time. This file has its state, and what the
// service may do of its own accord. moves_test.go has what each request does.

const (
	// actors is how many voters act in a history. The rest of the crowd take what is left at its end.
	actors, crowd = 6, 13
	// anonymous is how many erased ballots a state has room for.
	anonymous = 8
)

// The states of a voter, as the API names them. One who never came has none.
const (
	waiting, held, seated                         = "waiting", "held", "seated"
	withdrawn, released, expired, revoked, erased = "withdrawn", "released", "expired", "revoked", "erased"
	// lapsed is a hold that reads as expired, and whose seats have not been given back yet.
	lapsed = "lapsed"
)

// rules is what a poll was created with. It has the options a, with a cap, and b. The capped option c may be added.
type rules struct {
	capacity, capOfA, waitlist, holdSeconds, maxSeats int
	stayOpen, codes, quiet                            bool
}

// span is a reading of the service's clock, in seconds, that is known to lie between two others.
type span struct{ from, until int }

// member is what the model knows of one voter.
type member struct {
	state, choice string
	seats         int
	// receipt and tag are empty until an answer has shown them.
	receipt, tag string
	expires      span
	// joined is when one who waits was told so, and since is when they were last told what they wait for. Until then
	// they may be passed.
	joined, since int64
}

func (m member) hasSeats() bool { return m.state == held || m.state == seated || m.state == lapsed }

func (m member) hasBallot() bool { return m.state == held || m.state == seated || m.state == waiting }

func (m member) isBarred() bool { return m.state == revoked || m.state == erased }

// usage counts seats in all, and those of the two capped options.
type usage struct{ all, a, c int }

func (u usage) plus(choice string, seats int) usage {
	u.all += seats
	switch choice {
	case "a":
		u.a += seats
	case "c":
		u.c += seats
	}
	return u
}

// state is comparable, so the queue is a string of voters.
type state struct {
	rules
	capOfC          int
	deleted, closed bool
	closedAt        span
	// unused is the seats that came free after the poll's end, and are not on offer.
	unused usage
	// voters ends with the ballots that were erased.
	voters [crowd + anonymous]member
	queue  string
}

func (s *state) taken() (u usage) {
	for i := range s.voters {
		if m := &s.voters[i]; m.hasSeats() {
			u = u.plus(m.choice, m.seats)
		}
	}
	return u
}

// room is how many seats are on offer in all, and how many of an option's own.
func (s *state) room(choice string) (all, own int) {
	taken := s.taken()
	all = s.capacity - taken.all - s.unused.all
	switch choice {
	case "a":
		return all, s.capOfA - taken.a - s.unused.a
	case "c":
		return all, s.capOfC - taken.c - s.unused.c
	}
	return all, math.MaxInt
}

func (s *state) fits(m member) bool {
	all, own := s.room(m.choice)
	return m.seats <= min(all, own)
}

func (s *state) full() bool { return !s.fits(member{seats: 1}) }

func (s *state) endsByFilling() bool { return !s.stayOpen && s.waitlist == 0 && s.holdSeconds == 0 }

func (s *state) ended() bool { return s.endsByFilling() && s.full() }

// with is the state after a voter has moved, which gives them a new tag.
func (s state) with(voter int, m member) state {
	if m.state != waiting {
		m.joined, m.since, s.queue = 0, 0, strings.ReplaceAll(s.queue, string(rune(voter)), "")
	}
	m.tag = ""
	s.voters[voter] = m
	return s
}

func (s state) admitted(voter int, m member, now span) state {
	m.state = seated
	if s.holdSeconds > 0 {
		m.state, m.expires = held, span{now.from + s.holdSeconds, now.until + s.holdSeconds}
	}
	return s.with(voter, m)
}

// removed ends a voter's ballot. With retire, its seats go out of use.
func (s state) removed(voter int, end string, retire bool) state {
	m := s.voters[voter]
	if retire && m.hasSeats() {
		s.unused = s.unused.plus(m.choice, m.seats)
	}
	return s.with(voter, member{state: end, receipt: m.receipt})
}

// settled makes every promotion that is owed to those who were told to wait before a moment, and says whose they are.
func (s state) settled(before int64) (after state, promoted uint) {
	for _, v := range s.queue {
		if m := s.voters[v]; m.since < before && s.fits(m) {
			s, promoted = s.admitted(int(v), m, span{}), promoted|1<<v
		}
	}
	return s, promoted
}

func (s *state) owesAPromotion() bool {
	return slices.ContainsFunc([]rune(s.queue), func(v rune) bool { return s.fits(s.voters[v]) })
}

// takesFromTheList is true if a move leaves too little for someone who was due a seat when its request was sent.
func (s *state) takesFromTheList(after *state, a *act) bool {
	_, due := s.settled(a.sent)
	_, stillDue := after.settled(a.sent)
	was, is := s.taken(), after.taken()
	return due&^stillDue != 0 && (is.all > was.all || is.a > was.a || is.c > was.c)
}

// unprompted lists the single steps that the service may take within some request, the oldest of which was sent
// when given: to promote the first who waits and fits, and to give back the seats of a hold that has run out.
func (s *state) unprompted(oldest int64, now span) (next []state) {
	for _, v := range s.queue {
		if m := s.voters[v]; s.fits(m) {
			next = append(next, s.admitted(int(v), m, now))
			if m.since < oldest {
				break
			}
		}
	}
	for v := range s.voters {
		m := &s.voters[v]
		if m.state != lapsed && (m.state != held || m.expires.from > now.until) {
			continue
		}
		for _, retire := range []bool{false, true} {
			if retire && s.closed && m.expires.until >= s.closedAt.from ||
				!retire && (!s.closed || m.expires.from < s.closedAt.until) {
				after := s.removed(v, expired, retire)
				if v >= crowd {
					after.voters[v] = member{}
				} else if m.state == lapsed {
					after.voters[v].tag = m.tag
				}
				next = append(next, after)
			}
		}
	}
	return next
}

// asSeenBy lists the ways in which a request may see its own voter's hold, by the clock.
func (s state) asSeenBy(a *act) (views []state) {
	m := s.voters[a.voter]
	if m.state != held || m.expires.until > a.clock.from {
		views = append(views, s)
	}
	if m.state == held && m.expires.from <= a.clock.until {
		m.state = lapsed
		views = append(views, s.with(a.voter, m))
	}
	return views
}

// after lists the states in which an act can leave the poll, given the answer that it got.
func (s *state) after(a *act) (next []state) {
	if a.answer == "rate_limited" && a.crowded {
		return []state{*s}
	}
	for _, seen := range s.asSeenBy(a) {
		for _, o := range seen.apply(a) {
			succeeded := o.answer == done || o.answer == created
			if o.answer == a.answer || a.answer == unknown && o.after != *s || a.answer == accepted && succeeded {
				next = append(next, o.after)
			}
		}
	}
	return next
}

func (s *state) String() string {
	text := fmt.Sprintf("%+v, closed %t, unused %+v, list %v", s.rules, s.closed, s.unused, []rune(s.queue))
	for v, m := range s.voters {
		if m.state != "" {
			text += fmt.Sprintf("\n%d: %v", v, m)
		}
	}
	return text
}
