package lifecycle

import (
	"context"
	"log/slog"
	"time"

	"headcount/shared/platform/fault"
	"headcount/shared/poll"
)

// sweepBudget is how long a delete goes on removing ballots before it answers.
const sweepBudget = 15 * time.Second

// Delete removes a poll at once, and as many of its ballots as there is time for. A task removes the rest. A poll that
// is not there is already deleted.
func (s *Polls) Delete(ctx context.Context, id string) error {
	var deleted poll.Poll
	var discardedAt time.Time
	err := s.With(ctx, id, func(p poll.Poll) (err error) {
		deleted = p
		deleted.Deleting = true
		if deleted, err = s.Store.Save(ctx, p, deleted, s.Now()); err == nil {
			discardedAt, err = s.discard(ctx, deleted)
		}
		return err
	})
	if err != nil {
		return IgnoreNotFound(err)
	}
	ctx, cancel := context.WithTimeout(ctx, sweepBudget)
	defer cancel()
	sweep := func() error { return s.Store.SweepPoll(ctx, deleted, discardedAt) }
	if err := fault.RetryDo(ctx, s.Timing, sweep); err != nil {
		slog.InfoContext(ctx, "a task will remove the remaining ballots", "poll", id, "reason", err)
	}
	return nil
}

// discard freezes the blocks and only then removes the poll. Otherwise an instance that keeps the poll could seat a
// voter in it after another had said that it is gone.
func (s *Polls) discard(ctx context.Context, p poll.Poll) (at time.Time, err error) {
	s.Forget(p.ID)
	if _, err := s.Store.Freeze(ctx, p.Layout); err != nil {
		return at, err
	}
	at = s.Stamp().At
	return at, s.Store.Discard(ctx, p, at)
}
