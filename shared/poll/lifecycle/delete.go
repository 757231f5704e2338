package poll

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"headcount/shared/platform/fault"
)

// sweepBudget is how long a delete goes on removing ballots before it answers.
const sweepBudget = 15 * time.Second

// Delete removes a poll at once, and as many of its ballots as there is time for. Sweep removes the rest. A poll that
// is not there is already deleted.
func (s *Service) Delete(ctx context.Context, id string) error {
	var incarnation string
	err := fault.RetryDo(ctx, s.Timing, func() error {
		p, err := s.Store.Poll(ctx, id)
		if err != nil || incarnation != "" && p.Incarnation != incarnation {
			return err // A namesake made since the first attempt is not ours to delete.
		}
		incarnation = p.Incarnation
		if !p.Deleting {
			if err := s.Store.BeginDelete(ctx, p); err != nil {
				return err
			}
		}
		return s.finishDelete(ctx, p)
	})
	if err != nil && !errors.Is(err, ErrNotFound) {
		return err
	}
	if incarnation == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, sweepBudget)
	defer cancel()
	if err := s.Store.Sweep(ctx, incarnation); err != nil {
		slog.InfoContext(ctx, "the scheduled sweep will remove the remaining ballots", "poll", id, "reason", err)
	}
	return nil
}

// finishDelete fences the gated blocks and only then removes the poll. Otherwise an instance that keeps the poll could
// seat a voter in it after another had said that it is gone.
func (s *Service) finishDelete(ctx context.Context, p Poll) error {
	s.polls.drop(p.ID)
	s.views.drop(p.ID)
	blocks, err := s.Store.Blocks(ctx, p, p.BlockIDs(p.gatedPools()...))
	if err != nil {
		return err
	}
	unfenced := slices.DeleteFunc(blocks, func(b Block) bool { return b.Terms == 0 })
	if err := eachBlock(ctx, unfenced, func(id BlockID) error { return s.Store.FenceBlock(ctx, p, id) }); err != nil {
		return err
	}
	return s.Store.Discard(ctx, p, s.Now())
}
