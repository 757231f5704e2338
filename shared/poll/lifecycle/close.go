package poll

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"headcount/shared/platform/fault"
)

// blockWriters is how many blocks one caller closes or fences at a time.
const blockWriters = 8

// Close ends a poll by hand. Once it has returned, no voter can add, change or withdraw a seated ballot.
func (s *Service) Close(ctx context.Context, id string) (View, error) {
	return withPoll(ctx, s, id, func(p Poll) (View, error) {
		if p.Closing {
			return s.view(ctx, p)
		}
		if err := s.Store.BeginClose(ctx, p); err != nil {
			return View{}, err
		}
		return s.viewAfterChange(ctx, p)
	})
}

// Choose settles an appointment on one of its possible times, and closes it. It can be called again.
func (s *Service) Choose(ctx context.Context, id string, start time.Time) (View, error) {
	return withPoll(ctx, s, id, func(p Poll) (View, error) {
		if p.Schedule == nil {
			return View{}, fault.Invalidf("only an appointment has a time to choose, and this poll has no schedule")
		}
		if !slices.ContainsFunc(p.Schedule.windows(p.Slots), func(slot int) bool { return p.Slots[slot].Equal(start) }) {
			return View{}, fault.Invalidf("start must be the start of a slot from which the whole meeting fits")
		}
		if p.ChosenStart.Equal(start) {
			return s.view(ctx, p)
		}
		p.ChosenStart, p.ChosenAt = start, s.stamp()
		if err := s.Store.Choose(ctx, p); err != nil {
			return View{}, err
		}
		return s.viewAfterChange(ctx, p)
	})
}

// viewAfterChange reads back the poll that was just changed, and never a namesake.
func (s *Service) viewAfterChange(ctx context.Context, changed Poll) (View, error) {
	s.polls.drop(changed.ID)
	s.views.drop(changed.ID)
	return withPoll(ctx, s, changed.ID, func(p Poll) (View, error) {
		if p.Incarnation != changed.Incarnation {
			return View{}, ErrNotFound
		}
		return s.view(ctx, p)
	})
}

func (p Poll) halfClosed() bool { return p.Closing && p.ClosedAt.IsZero() }

// finishClose closes the open blocks of a poll that is closing, and then the poll.
func (s *Service) finishClose(ctx context.Context, p Poll) (Poll, error) {
	if !p.halfClosed() {
		return p, nil
	}
	blocks, err := s.readAllBlocks(ctx, p, p.gatedPools()...)
	if err != nil {
		return p, err
	}
	open := slices.DeleteFunc(blocks, func(b Block) bool { return b.Closed })
	if err := eachBlock(ctx, open, func(id BlockID) error { return s.Store.CloseBlock(ctx, p, id) }); err != nil {
		return p, err
	}
	p.ClosedAt = s.stamp()
	return p, s.Store.EndClose(ctx, p, p.ClosedAt)
}

// eachBlock writes to blocks one by one, because a transaction over all of them would never get through a rush. Every
// caller who meets the work half done helps. Each takes the blocks in an order of its own and stops at the first
// failure, so little is done twice.
func eachBlock(ctx context.Context, blocks blockList, write func(BlockID) error) error {
	writes, going := errgroup.WithContext(ctx)
	writes.SetLimit(blockWriters)
	for _, block := range shuffled(blocks) {
		if going.Err() == nil {
			writes.Go(func() error { return write(block.BlockID) })
		}
	}
	if err := writes.Wait(); err != nil {
		return err
	}
	return ctx.Err() // If the caller has gone, blocks may have been skipped.
}
