// Package booking moves voters through a poll: casts, the waiting list, holds, codes, removals and erasures.
//
// Each request reads, lets package poll decide, and commits one conditional transaction. If a condition fails, it
// starts again. What a transaction leaves to do, such as a promotion, is done before the answer, and by a task if the
// request dies first.
package booking

import (
	"context"
	"log/slog"
	"slices"

	"headcount/shared/poll"
	"headcount/shared/poll/lifecycle"
)

// Store is all that the parts of a Desk need. A write whose conditions fail reports fault.ErrStale and changes nothing.
type Store interface {
	BallotStore
	WaitlistStore
	CodeStore
	HoldStore
	RefusalStore
	GuestStore
	ErasureStore
	ListingStore
}

// Desk is the parts of booking, wired to each other.
type Desk struct {
	Voting   *Voting
	Holds    *Holds
	Removals *Removals
	Erasures *Erasures
	Waitlist *Waitlist
	Codes    *Codes
	Attempts *Attempts
	Guests   *Guests
	Listing  *Listing
}

// New makes a desk for the polls that polls loads.
func New(store Store, outbox Outbox, polls *lifecycle.Polls) *Desk {
	base := ballots{store: store, polls: polls}
	codes := &Codes{ballots: base, codes: store}
	waitlist := &Waitlist{ballots: base, queue: store, codes: codes}
	attempts := &Attempts{ballots: base, refusals: store}
	removals := &Removals{ballots: base, waitlist: waitlist}
	return &Desk{
		Voting:   &Voting{ballots: base, waitlist: waitlist, codes: codes, attempts: attempts},
		Holds:    &Holds{ballots: base, expiries: store, waitlist: waitlist, codes: codes},
		Erasures: &Erasures{store: store, outbox: outbox, removals: removals},
		Guests:   &Guests{store: store, polls: polls},
		Listing:  &Listing{store: store, polls: polls},
		Removals: removals, Waitlist: waitlist, Codes: codes, Attempts: attempts,
	}
}

// CatchUp makes a poll's outstanding promotions, and hands out its outstanding codes.
func (d *Desk) CatchUp(ctx context.Context, pollID string) error {
	p, err := d.Waitlist.polls.Find(ctx, pollID)
	if err != nil {
		return lifecycle.IgnoreNotFound(err)
	}
	if err := d.Waitlist.promoteAll(ctx, p, rescan); err != nil {
		return err
	}
	return d.Codes.handOut(ctx, p)
}

// CatchUpBriefly is CatchUp for a request whose own work is done. What it has no time for is left to a task.
func (d *Desk) CatchUpBriefly(ctx context.Context, pollID string) {
	ctx, cancel := context.WithTimeout(ctx, d.Waitlist.polls.Timing.RetryBudget*3/4)
	defer cancel()
	if err := d.CatchUp(ctx, pollID); err != nil {
		slog.InfoContext(ctx, "a task will finish the promotions and codes", "poll", pollID, "reason", err)
	}
}

// sent is the ballots that one request has tried to store. A write whose reply is lost is sent again and then fails its
// condition, so a failure does not say that it did not commit.
type sent []poll.Ballot

// committed finds the write that the voter's item shows to have committed. It returns the item itself if that is still
// the same ballot, and otherwise the ballot as that write left it.
func (s sent) committed(current poll.Ballot) (poll.Ballot, bool) {
	i := slices.IndexFunc(s, func(b poll.Ballot) bool { return b.Revision != "" && current.Revision.Follows(b.Revision) })
	switch {
	case i < 0:
		return current, false
	case current.State.Live() && s[i].State.Live() && current.ID == s[i].ID:
		return current, true
	}
	return s[i], true
}
