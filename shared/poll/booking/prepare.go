package booking

import (
	"context"
	"slices"

	"headcount/shared/poll"
	"headcount/shared/poll/seats"
)

// prepare turns a verdict into a move: it finds the blocks, and waits for the voter's turn at them.
func (c *cast) prepare(ctx context.Context, v poll.Verdict, wish poll.Wish, room seats.Room) (poll.Move, error) {
	picks, err := c.choose(ctx, v, wish, room)
	if err != nil {
		return poll.Move{}, err
	}
	move := poll.Move{Stamp: c.polls.Stamp(), Picks: picks}
	step, err := c.step(ctx, v, wish, move)
	if err != nil {
		return move, err
	}
	move.Steps = []poll.Step{step}
	if err := c.findRoomy(ctx, c.poll, &move); err != nil {
		return move, err
	}
	if move.MustHaveRoom, err = c.proofOfRoom(ctx, v, room, move); err != nil {
		return move, err
	}
	return move, c.codes.attach(ctx, c.poll, &move)
}

func (c *cast) choose(ctx context.Context, v poll.Verdict, wish poll.Wish, room seats.Room) ([]seats.Pick, error) {
	request := seats.Request{Needs: v.Needs, Fallback: map[seats.PoolID]seats.Need{}}
	for _, need := range v.Needs {
		if v.Action == poll.Admit && c.poll.MayWaitFor(need.Pool, wish) {
			request.Fallback[need.Pool] = poll.WaitlistNeed
		}
	}
	picks, short, err := c.line.Choose(ctx, c.poll.Layout, room, request)
	c.backoff.Begin()
	switch {
	case err != nil:
		return nil, err
	case short != nil:
		return nil, c.suspect(*short)
	case v.Action == poll.Join:
		return picks, nil
	}
	return picks, c.promoteWaitersFirst(ctx, room, picks)
}

// promoteWaitersFirst keeps a voter from taking room that is due to one who waits. The transaction checks the versions
// of the picked blocks, and so fails if theirs is not the same room that was there before the list was looked at.
func (c *cast) promoteWaitersFirst(ctx context.Context, room seats.Room, picks []seats.Pick) error {
	gained := slices.ContainsFunc(picks, func(pick seats.Pick) bool { return pick.Seen.Version > 0 })
	if c.poll.Waitlist == 0 || len(picks) == 0 || !gained && isOffered(c.poll, room) {
		return nil
	}
	promoted, err := c.waitlist.promoteSome(ctx, c.poll, ifFreed)
	if promoted {
		return errReadAgain
	}
	return err
}

// step is what a verdict does to the voter's item.
func (c *cast) step(ctx context.Context, v poll.Verdict, wish poll.Wish, move poll.Move) (poll.Step, error) {
	p, step := c.poll, poll.Step{From: c.ballot}
	next := wish.Granted(c.ballot)
	if !c.ballot.State.Live() {
		// A request can arrive a moment before the opening, and be judged just after it.
		if next.ID, next.CastAt = c.polls.Random.Text(), c.arrived; c.arrived.Before(p.OpensAt) {
			next.CastAt = move.At
		}
	}
	var err error
	switch {
	case v.Action == poll.Withdraw:
		step.To, step.Retire = c.ballot.Moved(poll.Withdrawn, move.Stamp), c.ballot.State == poll.Held && p.ClosedBy(move.At)
	case v.Action == poll.Admit:
		step.To = p.Admitted(next, move.Picks, move.Stamp)
	case v.Action == poll.Join:
		step.To = next.Moved(poll.Waiting, move.Stamp)
		step.To.Shares = []seats.Share{move.Picks[0].Share}
		step.To.QueueNumber, err = c.line.Number(ctx, poll.WaitlistNeed)
	case c.ballot.State == poll.Waiting:
		step.To = next.Moved(poll.Waiting, move.Stamp)
	default:
		step.To = p.Reseated(next.Moved(next.State, move.Stamp), move.Picks)
	}
	if !c.ballot.State.Live() {
		step.To.UpdatedAt = next.CastAt
	}
	return step, err
}

// proofOfRoom names the block whose free seat shows the poll not to be full, if the verdict needs one. A block that the
// move touches anyway costs nothing.
func (c *cast) proofOfRoom(ctx context.Context, v poll.Verdict, room seats.Room, m poll.Move) (*seats.BlockID, error) {
	if len(v.MustHaveRoom) == 0 || slices.ContainsFunc(m.Changes(c.poll), func(change seats.Change) bool {
		return change.Pool == poll.SeatPool && change.MinRoom > 0
	}) {
		return nil, nil
	}
	home, err := c.polls.Seats.Store.Blocks(ctx, c.poll.Layout, []seats.BlockID{c.ballot.Shares[0].BlockID})
	if err != nil {
		return nil, err
	}
	if home.Room() > 0 {
		return &home[0].BlockID, nil
	}
	return c.findRoom(ctx, v, room)
}
