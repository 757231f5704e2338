package poll

import (
	"context"
	"errors"
	"time"

	"headcount/shared/platform/fault"
)

// Attempt is what became of a voter, for support to look up.
type Attempt struct {
	Outcome   string     `json:"outcome" doc:"seated, waiting, revoked, or the code of the recorded refusal."`
	ArrivedAt *time.Time `json:"arrived_at" doc:"Null for a voter who was barred without ever having come."`
}

// Attempt says what became of a voter.
func (s *Service) Attempt(ctx context.Context, pollID, voter string) (Attempt, error) {
	return withPoll(ctx, s, pollID, func(p Poll) (Attempt, error) {
		ballot, err := s.Store.Ballot(ctx, p, voter)
		if err != nil {
			return Attempt{}, err
		}
		if ballot != nil && !ballot.CastAt.IsZero() {
			return Attempt{Outcome: string(ballot.State), ArrivedAt: &ballot.CastAt}, nil
		}
		refusal, err := s.recordedRefusal(ctx, p, voter)
		switch {
		case err != nil:
			return Attempt{}, err
		case ballot == nil && refusal == nil:
			return Attempt{}, ErrNoAttempt
		case ballot == nil:
			return *refusal, nil
		case refusal == nil:
			return Attempt{Outcome: string(Revoked)}, nil
		}
		return Attempt{Outcome: string(Revoked), ArrivedAt: refusal.ArrivedAt}, nil
	})
}

func (s *Service) recordedRefusal(ctx context.Context, p Poll, voter string) (*Attempt, error) {
	if !p.RecordRefusals {
		return nil, nil
	}
	return s.Store.Refusal(ctx, p, voter)
}

// recordRefusal keeps a newcomer's first refusal, and passes the outcome on. If the record cannot be stored, the voter
// gets that error instead and sends again: nobody is told "no" without support being able to see it.
func (c *cast) recordRefusal(ctx context.Context, outcome error) error {
	refusal, _ := errors.AsType[*fault.Refusal](outcome)
	tooLate := refusal == ErrFull || refusal == ErrOptionFull || refusal == ErrClosed
	if !c.poll.RecordRefusals || c.held != nil || !tooLate || c.Now().Before(c.poll.OpensAt) {
		return outcome
	}
	// The read keeps a voter who tries again and again from costing a write each time.
	recorded, err := c.Store.Refusal(ctx, c.poll, c.Voter)
	if err == nil && recorded == nil {
		err = fault.RetryDo(ctx, c.Timing, func() error {
			return ignoreStale(c.Store.RecordRefusal(ctx, c.poll, c.Voter, Attempt{refusal.Code, &c.arrived}))
		})
	}
	if err != nil {
		return err
	}
	return outcome
}
