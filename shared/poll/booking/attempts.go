package booking

import (
	"context"
	"errors"
	"slices"
	"time"

	"headcount/shared/platform/fault"
	"headcount/shared/poll"
)

// RefusalStore keeps each voter's first refusal.
type RefusalStore interface {
	// Refusal is nil if none is recorded for the voter.
	Refusal(ctx context.Context, p poll.Poll, voter string) (*poll.Attempt, error)
	// RecordRefusal stores a refusal, unless the voter has one.
	RecordRefusal(ctx context.Context, p poll.Poll, voter string, refusal poll.Attempt) error
}

// Attempts lets support look up what became of a voter.
type Attempts struct {
	ballots
	refusals RefusalStore
}

// Find says what became of a voter.
func (a *Attempts) Find(ctx context.Context, pollID, voter string) (attempt poll.Attempt, err error) {
	err = a.polls.With(ctx, pollID, func(p poll.Poll) error {
		ballot, err := a.read(ctx, p, voter)
		var refusal *poll.Attempt
		if err == nil && p.RecordRefusals && !ballot.State.Live() {
			refusal, err = a.refusals.Refusal(ctx, p, voter)
		}
		switch attempt = (poll.Attempt{Outcome: string(ballot.State)}); {
		case err != nil:
			return err
		case refusal != nil && ballot.State.Bar() == nil && refusal.ArrivedAt.After(ballot.UpdatedAt):
			attempt = *refusal
		case ballot.State == poll.Unknown:
			return poll.ErrNoAttempt
		case !ballot.CastAt.IsZero():
			attempt.ArrivedAt = &ballot.CastAt
		case refusal != nil:
			attempt.ArrivedAt = refusal.ArrivedAt
		}
		return nil
	})
	return attempt, err
}

// tooLate is the refusals that are recorded.
var tooLate = []*fault.Refusal{poll.ErrFull, poll.ErrEnded, poll.ErrOptionFull, poll.ErrTooFew, poll.ErrClosed}

// record keeps a newcomer's first refusal, and passes the outcome on. If the record cannot be stored, the voter gets
// that error instead and sends again: nobody is told "no" without support being able to see it.
func (a *Attempts) record(ctx context.Context, p poll.Poll, voter string, arrived time.Time, outcome error) error {
	refusal, _ := errors.AsType[*fault.Refusal](outcome)
	if !p.RecordRefusals || !slices.Contains(tooLate, refusal) || a.polls.Now().Before(p.OpensAt) {
		return outcome
	}
	err := fault.RetryDo(ctx, a.polls.Timing, func() error {
		// The read keeps a voter who tries again and again from costing a write each time.
		if recorded, err := a.refusals.Refusal(ctx, p, voter); err != nil || recorded != nil {
			return err
		}
		return a.refusals.RecordRefusal(ctx, p, voter, poll.Attempt{Outcome: refusal.Code, ArrivedAt: &arrived})
	})
	if err != nil {
		return err
	}
	return outcome
}

// recordLook records the refusal that a newcomer would have got.
func (a *Attempts) recordLook(ctx context.Context, p poll.Poll, voter string, arrived time.Time) error {
	if !p.RecordRefusals {
		return nil
	}
	err := a.record(ctx, p, voter, arrived, refusalOfNewcomer(ctx, a.polls, p))
	if _, refused := errors.AsType[*fault.Refusal](err); refused {
		return nil
	}
	return err
}
