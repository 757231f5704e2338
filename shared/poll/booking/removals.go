package booking

import (
	"context"

	"headcount/shared/platform/fault"
	"headcount/shared/poll"
	"headcount/shared/poll/seats"
)

// Removals is what the backend can do to a voter, in any status. Each is harmless to repeat.
type Removals struct {
	ballots
	waitlist *Waitlist
}

// Revoke removes a voter's ballot or place on the list, and bars the voter from the poll.
func (r *Removals) Revoke(ctx context.Context, pollID, voter string) error {
	return r.move(ctx, pollID, voter, func(b poll.Ballot, write poll.Stamp) []poll.Step {
		if b.State == poll.Revoked {
			return nil
		}
		return []poll.Step{{From: b, To: b.Moved(poll.Revoked, write)}}
	})
}

// Release removes the ballot with one receipt, and no other. The voter may come again.
func (r *Removals) Release(ctx context.Context, pollID, voter, receipt string) error {
	return r.move(ctx, pollID, voter, func(b poll.Ballot, write poll.Stamp) []poll.Step {
		if b.ID != receipt || !b.State.Live() {
			return nil
		}
		return []poll.Step{{From: b, To: b.Moved(poll.Released, write)}}
	})
}

// Unbar lets a barred or erased voter come again.
func (r *Removals) Unbar(ctx context.Context, pollID, voter string) error {
	return r.move(ctx, pollID, voter, func(b poll.Ballot, write poll.Stamp) []poll.Step {
		switch {
		case b.State.Bar() == nil:
			return nil
		case b.ID == "":
			return []poll.Step{{From: b}}
		}
		return []poll.Step{{From: b, To: b.Moved(poll.Released, write)}}
	})
}

// plan lists the steps to take with a voter's item, the voter's own first, or none if it is as it should be.
type plan func(poll.Ballot, poll.Stamp) []poll.Step

// move carries out a plan, and offers any seats that it frees to the list.
func (r *Removals) move(ctx context.Context, pollID, voter string, steps plan) error {
	var writes sent
	return r.polls.With(ctx, pollID, func(p poll.Poll) error { return r.attempt(ctx, p, voter, steps, &writes) })
}

func (r *Removals) attempt(ctx context.Context, p poll.Poll, voter string, steps plan, writes *sent) error {
	ballot, err := r.store.Ballot(ctx, p, voter)
	if err == nil && ballot.Overdue(r.polls.Now()) {
		ballot, err = r.expireNow(ctx, p, ballot)
	}
	if err != nil {
		return err
	}
	if _, committed := writes.committed(ballot); !committed {
		move := poll.Move{Stamp: r.polls.Stamp()}
		if move.Steps = steps(ballot, move.Stamp); len(move.Steps) > 0 {
			*writes = append(*writes, move.Steps[0].To)
			if err := r.commit(ctx, p, move); err != nil {
				return err
			}
		}
	}
	return r.waitlist.promoteAll(ctx, p, ifFreed)
}

func (r *Removals) commit(ctx context.Context, p poll.Poll, move poll.Move) (err error) {
	if step := &move.Steps[0]; p.EndsWhenFull() && step.From.State.HasSeat() && len(move.Steps) == 1 {
		// A free seat would undo the end of a poll that has filled.
		if move.MustHaveRoom, err = r.provenRoom(ctx, p); err != nil {
			return err
		}
		step.Retire = move.MustHaveRoom == nil
	}
	if err := r.findRoomy(ctx, p, &move); err != nil {
		return err
	}
	return r.store.Commit(ctx, p, move)
}

// provenRoom names a block with a free seat. If it names none, there was a moment at which the poll was full.
func (r *Removals) provenRoom(ctx context.Context, p poll.Poll) (*seats.BlockID, error) {
	allocator := r.polls.Seats
	room, err := allocator.Look(ctx, p.Layout, []seats.PoolID{poll.SeatPool}, nil)
	if err != nil || room.Full(poll.SeatPool) {
		return nil, err
	}
	block, err := allocator.FindRoom(ctx, p.Layout, room, seats.Need{Pool: poll.SeatPool, Seats: 1})
	if err != nil || block != nil {
		return block, err
	}
	if _, err := allocator.Survey(ctx, p.Layout, room, poll.SeatPool); err != nil || room.Full(poll.SeatPool) {
		return nil, err
	}
	return nil, fault.ErrStale
}
