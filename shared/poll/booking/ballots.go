package booking

import (
	"context"
	"slices"

	"headcount/shared/platform/fault"
	"headcount/shared/poll"
	"headcount/shared/poll/lifecycle"
	"headcount/shared/poll/seats"
)

// BallotStore keeps each voter's item.
type BallotStore interface {
	// Ballot never sees half of a move.
	Ballot(ctx context.Context, p poll.Poll, voter string) (poll.Ballot, error)
	// BallotsAt reads items in the order asked. One that is gone has the state poll.Unknown.
	BallotsAt(ctx context.Context, p poll.Poll, refs []string) ([]poll.Ballot, error)
	// Lapse sets Lapsed on a hold that is still as it was read. No move but its expiry can commit after that.
	Lapse(ctx context.Context, p poll.Poll, b poll.Ballot) error
	// Commit applies a move as one transaction.
	Commit(ctx context.Context, p poll.Poll, move poll.Move) error
}

// ballots is what every part of a Desk does with a voter's item.
type ballots struct {
	store BallotStore
	polls *lifecycle.Polls
}

// read is a voter's item as it should be shown. Before it says that a hold has expired it makes that final, because a
// confirmation may be on its way from an instance whose clock has not got that far.
func (b ballots) read(ctx context.Context, p poll.Poll, voter string) (poll.Ballot, error) {
	ballot, err := b.store.Ballot(ctx, p, voter)
	now := b.polls.Now()
	if err == nil && ballot.Overdue(now) && !ballot.Lapsed {
		err = b.store.Lapse(ctx, p, ballot)
	}
	return ballot.At(now), err
}

// expiry is the step that gives back an overdue hold. Seats that were held at a close do not go to the list.
func expiry(p poll.Poll, hold poll.Ballot, write poll.Stamp) poll.Step {
	return poll.Step{From: hold, To: hold.Moved(poll.Expired, write), Retire: p.ClosedBy(hold.ExpiresAt)}
}

// expireNow does the expiry's task for a request that is about to move the voter on.
func (b ballots) expireNow(ctx context.Context, p poll.Poll, hold poll.Ballot) (poll.Ballot, error) {
	move := poll.Move{Stamp: b.polls.Stamp()}
	move.Steps = []poll.Step{expiry(p, hold, move.Stamp)}
	if err := b.findRoomy(ctx, p, &move); err != nil {
		return hold, err
	}
	return move.Steps[0].To, b.store.Commit(ctx, p, move)
}

// findRoomy notes which of the blocks that a move gives seats back to have plenty already. If all have, the move leaves
// the sold-out notes alone, and withdrawals do not all collide on them.
func (b ballots) findRoomy(ctx context.Context, p poll.Poll, move *poll.Move) error {
	var ids []seats.BlockID
	for _, change := range move.Changes(p) {
		if change.Room > 0 {
			ids = append(ids, change.BlockID)
		}
	}
	blocks, err := b.polls.Seats.Store.Blocks(ctx, p.Layout, ids)
	move.Roomy = slices.DeleteFunc(blocks, func(block seats.Block) bool {
		return block.Room < p.Layout.Pool(block.Pool).MaxTake
	}).IDs()
	return err
}

// untilDone repeats a step of upkeep for as long as it finds something to do. It follows the poll through changes, and
// is done if the poll is gone.
func (b ballots) untilDone(ctx context.Context, p poll.Poll, step func(poll.Poll) (more bool, err error)) error {
	for more := true; more; {
		var err error
		if more, err = step(p); fault.Retryable(err) {
			err = b.polls.With(ctx, p.ID, func(latest poll.Poll) (err error) {
				if latest.Incarnation != p.Incarnation {
					return poll.ErrNotFound
				}
				p = latest
				more, err = step(p)
				return err
			})
		}
		if err != nil {
			return lifecycle.IgnoreNotFound(err)
		}
	}
	return nil
}
