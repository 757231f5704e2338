package poll

import (
	"context"
	"errors"
	"log/slog"
	"time"
)

// tendFor is how long the schedule looks after a poll that has ended, from the last request that could leave work.
const tendFor = time.Hour

// Chore is something for the schedule to do.
type Chore struct {
	Incarnation string
	// PollID is set to tend a live poll, at least until Until. It is empty to sweep up after a poll that is gone.
	PollID string
	Until  time.Time
}

// NeedsTending is true of a poll in which a request that dies can leave a promotion or a code outstanding.
func (p Poll) NeedsTending() bool { return p.Waitlist > 0 || p.Codes }

// tend comes before a change that may leave such work.
func (s *Service) tend(ctx context.Context, p Poll) error {
	if !p.NeedsTending() {
		return nil
	}
	return s.Store.Tend(ctx, p, s.stamp().Add(tendFor))
}

// Sweep is the scheduled work: it removes what deleted and half-made polls have left, and makes the promotions and
// hands out the codes that are outstanding. It can be cut off at any point. The order is random, so that one large
// chore cannot hold up the others run after run.
func (s *Service) Sweep(ctx context.Context) error {
	chores, err := s.Store.Chores(ctx, s.Now())
	for _, chore := range shuffled(chores) {
		if ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		}
		if chore.PollID == "" {
			err = errors.Join(err, s.Store.Sweep(ctx, chore.Incarnation))
		} else {
			err = errors.Join(err, s.doTending(ctx, chore))
		}
	}
	return err
}

func (s *Service) doTending(ctx context.Context, chore Chore) error {
	var done bool
	err := s.onPoll(ctx, chore.PollID, func(p Poll) error {
		if p.Incarnation != chore.Incarnation {
			return ErrNotFound
		}
		marks, err := s.readMarks(ctx, p)
		if err != nil {
			return err
		}
		// Once no voter can be seated any more, only the backend can make new work, and it asks for tending again.
		done = s.Now().After(chore.Until) && (p.Closing || p.expired(s.Now()) || p.endsWhenFull() && marks.full(p, Seats))
		return s.catchUp(ctx, p)
	})
	if errors.Is(err, ErrNotFound) || err == nil && done {
		return ignoreStale(s.Store.StopTending(ctx, chore))
	}
	return err
}

// catchUpBriefly is catchUp for a request whose own work is done. What it has no time for is left to the schedule.
func (s *Service) catchUpBriefly(ctx context.Context, p Poll) {
	ctx, cancel := context.WithTimeout(ctx, s.Timing.RetryBudget/4)
	defer cancel()
	if err := s.catchUp(ctx, p); err != nil {
		slog.InfoContext(ctx, "the schedule will finish the promotions and codes", "poll", p.ID, "reason", err)
	}
}

// catchUp makes a poll's outstanding promotions, and hands out its outstanding codes.
func (s *Service) catchUp(ctx context.Context, p Poll) error {
	if _, err := s.promoteAll(ctx, p); err != nil {
		return err
	}
	return s.handOutCodes(ctx, p)
}
