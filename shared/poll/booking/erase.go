package booking

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"headcount/shared/poll"
	"headcount/shared/poll/lifecycle"
)

const (
	erasersAtOnce = 16
	pollsPerRound = 100
	// eraseFor is how long an erasure from every poll goes on, which leaves it time for the outbox.
	eraseFor = 15 * time.Second
)

// ErasureStore removes what a poll knows of a voter outside their own item.
type ErasureStore interface {
	// ForgetRefusal reports whether the voter had a recorded refusal.
	ForgetRefusal(ctx context.Context, p poll.Poll, voter string) (bool, error)
	DropTally(ctx context.Context, p poll.Poll) error
}

// Outbox keeps the events that have not been delivered.
type Outbox interface {
	// Scrub takes a voter's id and name out of the events of each receipt that has been erased.
	Scrub(ctx context.Context, voter string, erased func(poll, receipt string) (bool, error)) error
}

// Erasures forgets voters, in any status.
type Erasures struct {
	store    ErasureStore
	outbox   Outbox
	removals *Removals
}

// Erase forgets a voter in one poll. A ballot keeps its seats, its votes and its code. Of one who had seats or a bar a
// hash stays, which keeps them from coming again. A voter of whom the poll knows nothing is already forgotten.
func (e *Erasures) Erase(ctx context.Context, pollID, voter string) error {
	p, _, err := e.erase(ctx, pollID, voter)
	if err != nil || !p.Notify {
		return err
	}
	return e.scrub(ctx, voter, func(id string) bool { return id == pollID })
}

// scrub spares the events of the receipt that the voter has now. An erasure leaves the voter none, so that one has
// not been erased, and the backend must still hear whose it is.
func (e *Erasures) scrub(ctx context.Context, voter string, inPoll func(id string) bool) error {
	return e.outbox.Scrub(ctx, voter, func(pollID, receipt string) (bool, error) {
		if !inPoll(pollID) {
			return false, nil
		}
		var current poll.Ballot
		err := e.removals.polls.With(ctx, pollID, func(p poll.Poll) (err error) {
			current, err = e.removals.store.Ballot(ctx, p, voter)
			return err
		})
		return current.ID == "" || current.ID != receipt, lifecycle.IgnoreNotFound(err)
	})
}

// erase also reports whether the poll knew the voter.
func (e *Erasures) erase(ctx context.Context, pollID, voter string) (erasedFrom poll.Poll, known bool, err error) {
	var writes sent
	plan := func(b poll.Ballot, write poll.Stamp) []poll.Step {
		known = known || b.State != poll.Unknown && b.State != poll.Erased
		return e.steps(b, write)
	}
	err = e.removals.polls.With(ctx, pollID, func(p poll.Poll) error {
		if erasedFrom = p; p.RecordRefusals {
			refused, err := e.store.ForgetRefusal(ctx, p, voter)
			if known = known || refused; err != nil {
				return err
			}
		}
		if err := e.removals.attempt(ctx, p, voter, plan, &writes); err != nil || !p.ShowNames {
			return err
		}
		// The shared tally holds names, and stays until somebody watches again. It goes even if no ballot was found,
		// since this may be the repeat of an erasure that died halfway.
		return e.store.DropTally(ctx, p)
	})
	return erasedFrom, known, err
}

func (e *Erasures) steps(b poll.Ballot, write poll.Stamp) []poll.Step {
	bare := poll.Ballot{State: b.State, Voter: b.Voter, Revision: b.Revision.After(write)}
	switch {
	case b.State.HasSeat():
		// The two items share nothing, not even the id of this write, so the hash leads to no receipt.
		anonymous := b
		anonymous.Voter, anonymous.Name, anonymous.Revision = "", "", poll.Revision(e.removals.polls.Stamp().ID)
		bare.State = poll.Erased
		return []poll.Step{{From: b, To: bare}, {To: anonymous}}
	case b.State == poll.Revoked && (b.ID != "" || !b.CastAt.IsZero()):
		return []poll.Step{{From: b, To: bare}}
	case b.State == poll.Unknown || b.State.Bar() != nil:
		return nil
	}
	return []poll.Step{{From: b}}
}

// EraseEverywhere erases a voter from the selected polls, up to limit of them if that is set, and from the events of
// any allowed poll, even a deleted one. It returns the polls that knew the voter and, if it stopped short, the last
// that it went through.
func (e *Erasures) EraseEverywhere(
	ctx context.Context, voter string, of lifecycle.Selection, limit int,
) (knew []string, next string, err error) {
	began := time.Now()
	knew = []string{}
	for left := limit; ; of.After = next {
		size := pollsPerRound
		if limit > 0 {
			size = min(size, left)
		}
		ids, more, err := e.removals.polls.Page(ctx, of, size)
		if err != nil {
			return nil, "", err
		}
		if next = ""; more {
			next = ids[len(ids)-1]
		}
		found, err := e.eraseFromEach(ctx, ids, voter)
		if err != nil {
			return nil, "", err
		}
		knew, left = append(knew, found...), left-len(ids)
		if !more || left == 0 || time.Since(began) > eraseFor {
			return knew, next, e.scrub(ctx, voter, of.Allowed)
		}
	}
}

func (e *Erasures) eraseFromEach(ctx context.Context, ids []string, voter string) ([]string, error) {
	knew := make([]string, len(ids))
	var erasures errgroup.Group
	erasures.SetLimit(erasersAtOnce)
	for i, id := range ids {
		erasures.Go(func() error {
			_, known, err := e.erase(ctx, id, voter)
			if known {
				knew[i] = id
			}
			return lifecycle.IgnoreNotFound(err)
		})
	}
	err := erasures.Wait()
	return slices.DeleteFunc(knew, func(id string) bool { return id == "" }), err
}
