package poll

import (
	"slices"
	"time"
)

// wish is what a voter wants: a ballot with these choices, or none.
type wish struct {
	withdraw bool
	choices  Choices
	// name is nil to keep the name that the ballot has.
	name *string
}

// situation is all that the rules need to answer a voter.
type situation struct {
	poll Poll
	now  time.Time
	held *Ballot
	// full lists the pools that are known to be full.
	full []Pool
}

// action is what becomes of a voter's ballot.
type action int

const (
	keep action = iota
	refuse
	seat
	join
	change
	withdraw
)

// verdict is the answer of the rules.
type verdict struct {
	action  action
	refusal error
	// needs lists the pools in which the move takes room.
	needs []Pool
	// restsOn lists the full pools without which the verdict would be another.
	restsOn []Pool
	// needsFreeSeat is set if the verdict would be another on a full poll, and takes no seat to prove that it is not.
	needsFreeSeat bool
}

// decide applies the rules of a poll to one wish. It reads nothing and writes nothing.
func decide(s situation, w wish) verdict {
	switch {
	case w.withdraw && (s.held == nil || s.held.is(Revoked)):
		return verdict{action: keep}
	case w.withdraw && s.held.is(Waiting):
		return verdict{action: withdraw}
	case s.held.is(Revoked):
		return verdict{action: refuse, refusal: ErrRevoked}
	}
	v := decideMove(s, w)
	// The same choices again succeed in every status. A new name with them is stored only where a change could be.
	sameChoices := s.held != nil && !w.withdraw && slices.Equal(s.held.Choices, w.choices)
	if sameChoices && (v.action == refuse || w.name == nil || *w.name == s.held.Name) {
		return verdict{action: keep}
	}
	return v
}

func decideMove(s situation, w wish) verdict {
	p, newcomer := s.poll, s.held == nil
	isFull := func(pool Pool) bool { return slices.Contains(s.full, pool) }
	// Under CloseWhenFull the last seat freezes the seated ballots too.
	stoppedByLastSeat := newcomer || p.endsWhenFull()
	switch {
	case p.Final && s.held.is(Seated):
		return verdict{action: refuse, refusal: ErrFinal}
	case p.shut(s.now) != nil:
		return verdict{action: refuse, refusal: p.shut(s.now)}
	case s.held.is(Waiting):
		return verdict{action: change}
	case newcomer && isFull(Seats) && p.Waitlist > 0 && !isFull(Places):
		return verdict{action: join, needs: []Pool{Places}, restsOn: []Pool{Seats}}
	case newcomer && isFull(Seats):
		return verdict{action: refuse, refusal: ErrFull, restsOn: p.gatedPools()}
	case stoppedByLastSeat && isFull(Seats):
		return verdict{action: refuse, refusal: ErrFull, restsOn: []Pool{Seats}}
	case w.withdraw:
		return verdict{action: withdraw, needsFreeSeat: stoppedByLastSeat}
	}
	needs := slices.DeleteFunc(p.poolsOf(w.choices), func(pool Pool) bool {
		return !newcomer && slices.Contains(s.held.Choices, int(pool))
	})
	switch i := slices.IndexFunc(needs, isFull); {
	case i >= 0:
		return verdict{action: refuse, refusal: ErrOptionFull, restsOn: needs[i : i+1], needsFreeSeat: stoppedByLastSeat}
	case newcomer:
		return verdict{action: seat, needs: append(needs, Seats)}
	default:
		return verdict{action: change, needs: needs, needsFreeSeat: stoppedByLastSeat}
	}
}
