package poll

import (
	"context"
	"crypto/rand"
)

// Revoke removes a voter's ballot or place on the list, in any status, and bars the voter from the poll. The seat goes
// to the first who waits. It is harmless to repeat.
func (s *Service) Revoke(ctx context.Context, pollID, voter string) error {
	return s.onPoll(ctx, pollID, func(p Poll) error {
		held, err := s.Store.Ballot(ctx, p, voter)
		if err != nil {
			return err
		}
		if !held.is(Revoked) {
			move, err := s.prepareRevocation(ctx, p, voter, held)
			if err == nil {
				err = s.Store.Commit(ctx, p, move)
			}
			if err != nil || len(move.Promotions) > 0 {
				return err
			}
		}
		_, err = s.promoteAll(ctx, p)
		return err
	})
}

func (s *Service) prepareRevocation(ctx context.Context, p Poll, voter string, held *Ballot) (Move, error) {
	move := Move{From: held, At: s.stamp()}
	move.To = &Ballot{State: Revoked, Voter: voter, UpdatedAt: move.At, Revision: rand.Text()}
	if held == nil {
		return move, nil
	}
	move.To.CastAt = held.CastAt
	if err := s.readOwnBlocks(ctx, p, &move); err != nil || held.is(Waiting) {
		return move, err
	}
	if err := s.tend(ctx, p); err != nil {
		return move, err
	}
	marks, err := s.readMarks(ctx, p)
	if err != nil {
		return move, err
	}
	ended := p.Closing || p.expired(s.Now())
	if !ended && p.endsWhenFull() {
		room, err := s.provenRoom(ctx, p, marks, Seats)
		if err != nil {
			return move, err
		}
		ended = len(room) == 0
		if !ended {
			move.Witness = &room[0].BlockID
			return move, nil
		}
	}
	if err := s.handOver(ctx, p, marks, &move); err != nil {
		return move, err
	}
	// A free seat would let in a cast that is still on its way, and would undo the end of a poll that had filled.
	move.Retire = ended && len(move.Promotions) == 0
	return move, s.addCodes(ctx, p, &move)
}
