package poll

import (
	"context"
	"crypto/rand"
	"slices"
)

// prepare turns a verdict into a move: it finds the blocks, and waits for the voter's turn at them.
func (c *cast) prepare(ctx context.Context, v verdict, wished wish, known fullness) (Move, error) {
	p := c.poll
	// One read of the blocks can find each full although the poll never was. A mark needs no second read.
	if v.action == join && len(known.blocks.in(Seats)) > 0 {
		if err := c.confirmFull(ctx, p, known, v.restsOn); err != nil {
			return Move{}, err
		}
	}
	picks, full, err := c.chooser.choose(ctx, p, known.marks, v.needs)
	c.backoff.Begin()
	if err != nil {
		return Move{}, err
	}
	if full != nil {
		return Move{}, c.suspect(full...)
	}
	if err := c.giveWay(ctx, v, picks); err != nil {
		return Move{}, err
	}
	move := Move{From: c.held, Picks: picks, At: c.stamp()}
	if v.action != withdraw {
		move.To = c.nextBallot(v, wished, move)
	}
	if v.action == join {
		move.To.Place, err = c.chooser.place(ctx, p)
		return move, err
	}
	if c.held != nil {
		err = c.prepareRelease(ctx, v, known.marks, &move)
	}
	if err == nil {
		err = c.addCodes(ctx, p, &move)
	}
	return move, err
}

// giveWay keeps a voter from taking room that is due to one who waits. Nobody can be waiting while a seat block that
// has never gained room still has some, so a first rush reads nothing here. The transaction checks the versions of the
// picked blocks, and so fails if the room is not the same room that was there before the list was read.
func (c *cast) giveWay(ctx context.Context, v verdict, picks []Pick) error {
	neverFull := slices.ContainsFunc(picks, func(pick Pick) bool { return pick.Pool == Seats && pick.Version == 0 })
	if !c.poll.refillsSeats() || len(picks) == 0 || v.action == join || neverFull {
		return nil
	}
	promoted, err := c.promote(ctx, c.poll)
	if promoted {
		return errReadAgain
	}
	return err
}

// nextBallot is the ballot that a move leaves the voter with. A change moves only the difference.
func (c *cast) nextBallot(v verdict, wished wish, move Move) *Ballot {
	var next *Ballot
	if c.held == nil {
		// A request can arrive a moment before the opening, and be judged just after it.
		castAt := c.arrived
		if castAt.Before(c.poll.OpensAt) {
			castAt = move.At
		}
		next = &Ballot{
			ID: c.receiptID, State: Seated, Voter: c.Voter, CastAt: castAt, UpdatedAt: castAt,
			Revision: rand.Text(), Sequence: 1,
		}
	} else {
		next = c.held.revised(move.At)
	}
	if v.action == join {
		next.State = Waiting
	}
	if wished.name != nil {
		next.Name = *wished.name
	}
	next.Choices = wished.choices
	next.OptionSeats = slices.DeleteFunc(slices.Clone(next.OptionSeats), func(id BlockID) bool {
		return !slices.Contains(wished.choices, int(id.Pool))
	})
	for _, pick := range move.Picks {
		if pick.Pool.Gated() {
			next.Seat = pick.BlockID
		} else {
			next.OptionSeats = append(next.OptionSeats, pick.BlockID)
		}
	}
	return next
}

// prepareRelease completes the move of a voter who has a ballot: who gets the seat, and what proves that the poll has
// not been ended by its last one.
func (c *cast) prepareRelease(ctx context.Context, v verdict, marks Marks, move *Move) error {
	if err := c.readOwnBlocks(ctx, c.poll, move); err != nil {
		return err
	}
	var err error
	switch {
	case v.needsFreeSeat && slices.Contains(move.HadRoom, c.held.Seat):
		move.Witness = &c.held.Seat
	case v.needsFreeSeat:
		move.Witness, err = c.freeSeat(ctx, marks)
	case v.action == withdraw && c.held.is(Seated):
		err = c.handOver(ctx, c.poll, marks, move)
	}
	return err
}

// readOwnBlocks notes which of the blocks that a move may give room to have some already. Such a block is in no full
// pool, so the move can leave the marks alone, and withdrawals do not all collide on them.
func (s *Service) readOwnBlocks(ctx context.Context, p Poll, move *Move) error {
	kept := move.To.blocks()
	ids := slices.DeleteFunc(move.From.blocks(), func(id BlockID) bool {
		return !id.Pool.Gated() && slices.Contains(kept, id)
	})
	own, err := s.readBlocks(ctx, p, ids...)
	move.HadRoom = own.withRoom().ids()
	return err
}

// markIfFull is for a voter who has taken the last seat of a block, and so perhaps of its pool. It saves the first
// latecomer from finding that out.
func (s *Service) markIfFull(ctx context.Context, p Poll, pool Pool) {
	if marks, err := s.readMarks(ctx, p); err == nil && marks.Usable && !marks.full(p, pool) {
		_, _ = s.searchForRoom(ctx, p, marks, pool, p.lastToFill(pool)...) // The voter is seated either way.
	}
}
