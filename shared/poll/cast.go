package poll

import (
	"context"
	"crypto/rand"
	"errors"
	random "math/rand/v2"
	"slices"
	"time"

	"headcount/shared/platform/fault"
)

// Move takes a voter from one ballot to another, with the seats and the votes
// that go with them. From is nil for a cast, and To for a withdrawal.
//
// It commits only if the stored ballot is still From, the ballot's seat block
// is open and on the poll's terms, and every block that gains a ballot has room.
type Move struct {
	From, To *Ballot
	// Witness, if set, must have room too. It proves that the poll has not been
	// ended by its last seat.
	Witness *BlockID
}

// intent is what a voter wants: a ballot with these choices, or none.
type intent struct {
	pollID, voter string
	withdraw      bool
	choices       []string
	// receipt is the id of the ballot that this request would create. Finding it
	// stored shows that a move whose reply was lost did commit.
	receipt string
}

// Cast gives a voter a seat, or changes the choices of one who has a seat.
// It reports whether this call took the seat.
func (s *Service) Cast(ctx context.Context, pollID, voter string, choices []string) (receipt Receipt, created bool, err error) {
	want := intent{pollID: pollID, voter: voter, choices: choices, receipt: rand.Text()}
	done, err := s.carryOut(ctx, want)
	if err != nil {
		return Receipt{}, false, err
	}
	return done.poll.receipt(*done.held), done.held.ID == want.receipt, nil
}

// Withdraw gives up a voter's seat, if there is one.
func (s *Service) Withdraw(ctx context.Context, pollID, voter string) error {
	_, err := s.carryOut(ctx, intent{pollID: pollID, voter: voter, withdraw: true})
	return err
}

// carryOut moves the voter's ballot until it is as wanted, or is refused.
// A conflict only calls for another block. A failed condition means that
// something has changed, and calls for a new plan.
func (s *Service) carryOut(ctx context.Context, want intent) (*plan, error) {
	var current *plan
	surprises := 0
	return fault.Retry(ctx, s.Timing, func() (_ *plan, err error) {
		if current == nil || current.poll.refusal(s.Now()) != nil {
			current, err = s.plan(ctx, want, surprises)
		}
		if err == nil && !current.done() {
			move := current.move(s.stamp())
			if err = s.Store.Commit(ctx, current.poll, move); err == nil {
				current.held = move.To
			}
		}
		if errors.Is(err, fault.ErrStale) {
			current, surprises = nil, surprises+1
		}
		return current, err
	})
}

// plan is what one look at the store found, and so what a move must do.
type plan struct {
	intent
	poll   Poll
	wanted Choices
	held   *Ballot
	// seen is empty until there is reason to doubt that every block has room.
	seen survey
}

// plan reads what a move depends on, and refuses a move that cannot be made.
// The more often the store has not been as expected, the more blocks it reads.
//
// "Full" takes three reads: the blocks, the voter's ballot, and the blocks
// again. One read of the blocks can find each full although the poll never was,
// and the last seat may have gone to this very voter.
func (s *Service) plan(ctx context.Context, want intent, surprises int) (*plan, error) {
	p, err := s.load(ctx, want.pollID)
	if err != nil {
		return nil, err
	}
	next := &plan{intent: want, poll: p}
	if !want.withdraw {
		if next.wanted, err = p.parseChoices(want.choices); err != nil {
			return nil, err
		}
	}
	pools := p.poolsOf(next.wanted)
	switch {
	case p.refusal(s.Now()) != nil:
	case p.Filled || surprises > 1:
		next.seen, err = s.survey(ctx, p, pools...)
	case surprises == 1:
		next.seen, err = s.glance(ctx, p, pools...)
	}
	if err != nil {
		return nil, err
	}
	if next.held, err = s.Store.Ballot(ctx, p, want.voter); err != nil {
		return nil, err
	}
	if next.done() {
		return next, nil
	}
	if err := p.refusal(s.Now()); err != nil {
		return nil, err
	}
	if next.seen == nil || next.shortage(next.seen) == nil {
		return next, nil
	}
	again, err := s.confirm(ctx, p, next.seen, pools...)
	if err != nil {
		return nil, err
	}
	refusal := next.shortage(next.seen)
	if !errors.Is(refusal, next.shortage(again)) {
		return nil, fault.ErrStale // The poll filled meanwhile, which outranks a full option.
	}
	if errors.Is(refusal, ErrFull) {
		s.markFilled(ctx, p)
	}
	return nil, refusal
}

// done is true if the voter already has what they want, whatever the poll's status.
func (p *plan) done() bool {
	if p.withdraw {
		return p.held == nil
	}
	return p.held != nil && slices.Equal(p.held.Choices, p.wanted)
}

// newOptionPools lists the capped options in which the voter still needs a seat.
func (p *plan) newOptionPools() []Pool {
	return slices.DeleteFunc(p.poll.poolsOf(p.wanted), func(pool Pool) bool {
		return pool == Seats || p.held != nil && slices.Contains(p.held.Choices, int(pool))
	})
}

// shortage is the refusal that a survey calls for, if any.
func (p *plan) shortage(seen survey) error {
	switch {
	case (p.held == nil || p.poll.endsWhenFull()) && seen.full(Seats):
		return ErrFull
	case slices.ContainsFunc(p.newOptionPools(), seen.full):
		return ErrOptionFull
	}
	return nil
}

// move picks blocks for one attempt. A change moves only the difference.
func (p *plan) move(now time.Time) Move {
	move := Move{From: p.held}
	if p.held != nil && p.poll.endsWhenFull() {
		move.Witness = &p.held.Seat
		if p.seen != nil && !p.seen.hasRoom(p.held.Seat) {
			move.Witness = new(p.pick(Seats))
		}
	}
	if p.withdraw {
		return move
	}
	move.To = &Ballot{ID: p.receipt, Voter: p.voter, Choices: p.wanted, CastAt: now, UpdatedAt: now, Revision: rand.Text()}
	if p.held == nil {
		move.To.Seat = p.pick(Seats)
	} else {
		move.To.ID, move.To.CastAt, move.To.Seat = p.held.ID, p.held.CastAt, p.held.Seat
		move.To.OptionSeats = slices.DeleteFunc(slices.Clone(p.held.OptionSeats), func(id BlockID) bool { return !slices.Contains(p.wanted, int(id.Pool)) })
	}
	for _, pool := range p.newOptionPools() {
		move.To.OptionSeats = append(move.To.OptionSeats, p.pick(pool))
	}
	return move
}

// pick chooses a block at random, among those with room if it has looked.
func (p *plan) pick(pool Pool) BlockID {
	if p.seen == nil {
		return BlockID{Pool: pool, Index: random.N(p.poll.blockCount(pool))}
	}
	open := p.seen.withRoom(pool)
	return open[random.N(len(open))].BlockID
}
