package booking

import (
	"cmp"
	"context"
	"slices"

	"headcount/shared/poll"
	"headcount/shared/poll/lifecycle"
)

// HoldStore remembers expiries.
type HoldStore interface {
	// HasExpired is true of an expired receipt that its voter's item has since moved on from.
	HasExpired(ctx context.Context, p poll.Poll, receipt string) (bool, error)
	// BallotAt is BallotStore.Ballot for a ref.
	BallotAt(ctx context.Context, p poll.Poll, ref string) (poll.Ballot, error)
}

// Holds confirms holds, and expires them. Both are conditional on the ballot being as it was read, so only one commits.
type Holds struct {
	ballots
	expiries HoldStore
	waitlist *Waitlist
	codes    *Codes
}

// Confirm turns a hold into a seat, in any status. It is harmless to repeat. With ifMatch, it refuses a hold that the
// voter has changed since it was priced.
func (h *Holds) Confirm(ctx context.Context, pollID, voter, receipt, ifMatch string) (seated poll.Receipt, err error) {
	var writes sent
	err = h.polls.WithKept(ctx, pollID, func(p poll.Poll) error {
		ballot, err := h.read(ctx, p, voter)
		if err != nil {
			return err
		}
		ballot, _ = writes.committed(ballot)
		if ballot.ID != receipt || !ballot.State.HasSeat() {
			return h.refusal(ctx, p, ballot, receipt)
		}
		if ballot.State == poll.Held {
			if !ballot.Matches(ifMatch) {
				return poll.ErrChanged
			}
			move := poll.Move{Stamp: h.polls.Stamp()}
			move.Steps = []poll.Step{{From: ballot, To: ballot.Moved(poll.Seated, move.Stamp)}}
			if err := h.codes.attach(ctx, p, &move); err != nil {
				return err
			}
			ballot, writes = move.Steps[0].To, append(writes, move.Steps[0].To)
			if err := h.store.Commit(ctx, p, move); err != nil {
				return err
			}
		}
		ballot, err = h.codes.claimFor(ctx, p, ballot)
		seated = p.Receipt(ballot)
		return err
	})
	return seated, err
}

// refusal says why a receipt holds no seat.
func (h *Holds) refusal(ctx context.Context, p poll.Poll, current poll.Ballot, receipt string) (err error) {
	expired := current.ID == receipt && current.State == poll.Expired
	if !expired && p.HoldSeconds > 0 {
		if expired, err = h.expiries.HasExpired(ctx, p, receipt); err != nil {
			return err
		}
	}
	if expired {
		return poll.ErrExpired
	}
	return poll.ErrNoSeat
}

// Expire gives back those of some ballots that are overdue, and offers their seats to the list.
func (h *Holds) Expire(ctx context.Context, pollID string, refs []string) error {
	p, err := h.polls.Find(ctx, pollID)
	if err != nil {
		return lifecycle.IgnoreNotFound(err)
	}
	overdue, err := h.overdue(ctx, p, slices.Compact(slices.Sorted(slices.Values(refs))))
	if err != nil {
		return err
	}
	// A move that touches few blocks holds more ballots, and meets fewer of the voters who are taking the seats.
	slices.SortFunc(overdue, func(a, b poll.Ballot) int { return cmp.Compare(a.Shares[0].Index, b.Shares[0].Index) })
	for len(overdue) > 0 {
		n := len(h.expiryOf(p, overdue).Steps)
		if err := h.expireAll(ctx, p, overdue[:n]); err != nil {
			return err
		}
		overdue = overdue[n:]
	}
	return h.waitlist.promoteAll(ctx, p, ifFreed)
}

func (h *Holds) overdue(ctx context.Context, p poll.Poll, refs []string) ([]poll.Ballot, error) {
	holds, err := h.store.BallotsAt(ctx, p, refs)
	for i := 0; i < len(holds) && err == nil; i++ {
		// A short hold can land after its own expiry, and its task can show before it does.
		if !holds[i].State.HasSeat() {
			holds[i], err = h.expiries.BallotAt(ctx, p, refs[i])
		}
	}
	return slices.DeleteFunc(holds, func(b poll.Ballot) bool { return !b.Overdue(h.polls.Now()) }), err
}

// expiryOf is the move that gives back as many of the first holds as fit in it.
func (h *Holds) expiryOf(p poll.Poll, holds []poll.Ballot) poll.Move {
	move := poll.Move{Stamp: h.polls.Stamp()}
	for i, hold := range holds {
		if move.Steps = append(move.Steps, expiry(p, hold, move.Stamp)); i > 0 && !move.Fits(p) {
			move.Steps = move.Steps[:i]
			break
		}
	}
	return move
}

// expireAll gives back a few holds. It reads them again only if one has moved.
func (h *Holds) expireAll(ctx context.Context, p poll.Poll, holds []poll.Ballot) error {
	refs := make([]string, len(holds))
	for i, hold := range holds {
		refs[i] = hold.Ref
	}
	stale := false
	return h.untilDone(ctx, p, func(p poll.Poll) (more bool, err error) {
		if stale {
			if holds, err = h.overdue(ctx, p, refs); err != nil || len(holds) == 0 {
				return false, err
			}
		}
		stale = true
		move := h.expiryOf(p, holds)
		return len(move.Steps) < len(holds), h.store.Commit(ctx, p, move)
	})
}
