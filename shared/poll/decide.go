package poll

import (
	"slices"
	"time"

	"headcount/shared/platform/fault"
	"headcount/shared/poll/seats"
)

// Situation is all that the rules need to answer a voter.
type Situation struct {
	Poll Poll
	Now  time.Time
	// Ballot is not overdue.
	Ballot Ballot
	Room   seats.Room
}

// Action is what becomes of a voter's ballot.
type Action int

// The actions. Keep and Refuse change nothing.
const (
	Keep Action = iota
	Refuse
	Admit
	Join
	Change
	Withdraw
)

// Verdict is the answer of the rules.
type Verdict struct {
	Action  Action
	Refusal error
	// Needs is the room that the move takes.
	Needs []seats.Need
	// RestsOn lists the pools without whose lack of room the verdict would be another.
	RestsOn []seats.PoolID
	// MustHaveRoom lists room that the verdict assumes, and that no move of its own takes and so proves.
	MustHaveRoom []seats.Need
}

// maxShares bounds the blocks of one move, which leaves room in its transaction for the notes and all else. Each seat
// may lie in a block of its own, in the poll's pool and in that of each capped choice.
const maxShares = 78

func tooManyShares(action Action) error {
	advice := "ask for fewer seats, or choose fewer options"
	if action == Change {
		advice = "a change can also count those that the ballot has, so give up seats or options first, and then add the new"
	}
	return fault.InvalidField("seats",
		"one request can take %d seats at most, counted once for the poll and once for each chosen option that has a cap; %s",
		maxShares, advice)
}

func refuse(refusal error) Verdict { return Verdict{Action: Refuse, Refusal: refusal} }

// Decide applies the rules of a poll to one wish. It reads nothing and writes nothing.
func Decide(s Situation, w Wish) Verdict {
	has, wants := s.Ballot, w.Granted(s.Ballot)
	sameSeats := has.State.Live() && !w.Withdraw && slices.Equal(has.Choices, wants.Choices) && has.Seats == wants.Seats
	switch {
	case sameSeats && has.Name == wants.Name, w.Withdraw && !has.State.Live():
		return Verdict{Action: Keep}
	case !has.Matches(w.IfMatch):
		return refuse(ErrChanged)
	case has.State.Bar() != nil:
		return refuse(has.State.Bar())
	case w.Withdraw && has.State != Seated:
		return Verdict{Action: Withdraw}
	}
	v := s.decideMove(w, wants)
	// The same choices again succeed in every status. A new name with them is stored only where a change could be.
	if sameSeats && v.Action == Refuse {
		return Verdict{Action: Keep}
	}
	return v
}

func (s Situation) decideMove(w Wish, wants Ballot) Verdict {
	p, needs := s.Poll, s.Poll.NeedsOf(wants.Choices, wants.Seats)
	switch {
	case p.Final && s.Ballot.State == Seated:
		return refuse(ErrFinal)
	case p.Shut(s.Now) != nil:
		return refuse(p.Shut(s.Now))
	case s.Ballot.State == Waiting:
		return Verdict{Action: Change}
	case !s.Ballot.State.Live():
		return s.decideNewcomer(w, needs)
	}
	var v Verdict
	if w.Withdraw {
		v.Action = Withdraw
	} else {
		v = s.take(Change, beyond(needs, p.NeedsOf(s.Ballot.Choices, s.Ballot.Seats)))
	}
	// Under CloseWhenFull the last seat also freezes the seated ballots.
	if p.WhenFull == CloseWhenFull && s.Ballot.State == Seated {
		anySeat := seats.Need{Pool: SeatPool, Seats: 1}
		if s.Room.Lacks(anySeat) {
			return s.lacking(anySeat)
		}
		v.MustHaveRoom = append(v.MustHaveRoom, anySeat)
	}
	return v
}

func (s Situation) decideNewcomer(w Wish, needs []seats.Need) Verdict {
	v := s.take(Admit, needs)
	if len(v.RestsOn) == 0 || !s.Poll.MayWaitFor(v.RestsOn[0], w) {
		return v
	}
	if s.Room.Lacks(WaitlistNeed) {
		v.RestsOn = append(v.RestsOn, WaitlistPool)
		return v
	}
	return Verdict{Action: Join, Needs: []seats.Need{WaitlistNeed}, RestsOn: v.RestsOn}
}

// MayWaitFor is true if a newcomer who finds too little room in a pool goes to the list.
func (d Definition) MayWaitFor(pool seats.PoolID, w Wish) bool {
	return d.Waitlist > 0 && (pool == SeatPool || pool != WaitlistPool && w.Wait)
}

// take grants an action unless one of its needs cannot be met. Too few seats in the poll outrank too few in an option.
func (s Situation) take(action Action, needs []seats.Need) Verdict {
	shares := len(s.Ballot.Shares)
	for _, need := range needs {
		shares += need.Seats
	}
	if shares > maxShares {
		return refuse(tooManyShares(action))
	}
	i := slices.IndexFunc(needs, s.Room.Lacks)
	if i < 0 {
		return Verdict{Action: action, Needs: needs}
	}
	v := s.lacking(needs[i])
	if i > 0 && needs[0].Pool == SeatPool {
		v.MustHaveRoom = append(v.MustHaveRoom, needs[0])
	}
	return v
}

func (s Situation) lacking(need seats.Need) Verdict {
	v := Verdict{Action: Refuse, Refusal: ErrFull, RestsOn: []seats.PoolID{need.Pool}}
	switch {
	case !s.Room.Full(need.Pool):
		v.Refusal, v.MustHaveRoom = ErrTooFew, []seats.Need{{Pool: need.Pool, Seats: 1}}
	case need.Pool != SeatPool:
		v.Refusal = ErrOptionFull
	case s.Poll.EndsWhenFull():
		v.Refusal = ErrEnded
	}
	return v
}

// beyond is what some needs ask for over and above those that are met already.
func beyond(needs, met []seats.Need) (more []seats.Need) {
	for _, need := range needs {
		if i := slices.IndexFunc(met, func(m seats.Need) bool { return m.Pool == need.Pool }); i >= 0 {
			need.Seats -= met[i].Seats
		}
		if need.Seats > 0 {
			more = append(more, need)
		}
	}
	return more
}
