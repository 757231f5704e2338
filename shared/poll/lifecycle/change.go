package lifecycle

import (
	"context"
	"reflect"
	"slices"
	"time"

	"headcount/shared/platform/fault"
	"headcount/shared/poll"
	"headcount/shared/poll/seats"
)

// Amend corrects a poll. If createdAt is set, it refuses any other poll with the same id.
func (s *Polls) Amend(ctx context.Context, id string, createdAt time.Time, patch poll.Patch) (poll.Poll, error) {
	return s.change(ctx, id, func(p poll.Poll) (poll.Settings, error) {
		if !createdAt.IsZero() && !createdAt.Equal(p.CreatedAt) {
			return p.Settings, poll.ErrReplaced
		}
		next, err := p.Patched(patch)
		if err == nil && patch.SetsLimits() {
			err = s.judgeLimits(ctx, p, next)
		}
		return next, err
	})
}

// judgeLimits refuses without freezing the poll. One read of the blocks can count a seat twice as it changes hands, so
// a refusal stands only if a second shows that no seat was given back meanwhile.
func (s *Polls) judgeLimits(ctx context.Context, p poll.Poll, next poll.Settings) error {
	ids := p.Layout.Pool(poll.SeatPool).BlockIDs()
	first, err := s.Seats.Store.Blocks(ctx, p.Layout, ids)
	refusal := p.JudgeLimits(next, first)
	if err != nil || refusal == nil {
		return err
	}
	second, err := s.Seats.Store.Blocks(ctx, p.Layout, ids)
	if err != nil {
		return err
	}
	if !slices.EqualFunc(first, second, func(a, b seats.Block) bool { return a.Version == b.Version }) {
		return fault.ErrStale
	}
	return refusal
}

// Close ends a poll by hand. Once it has returned, no voter can take a seat, or change or withdraw a seated ballot.
func (s *Polls) Close(ctx context.Context, id string) (poll.Poll, error) {
	return s.change(ctx, id, func(p poll.Poll) (poll.Settings, error) {
		p.Closed = true
		return p.Settings, nil
	})
}

// Choose settles an appointment on one of its possible times, and closes it. It can be called again.
func (s *Polls) Choose(ctx context.Context, id string, start time.Time) (poll.Poll, error) {
	return s.change(ctx, id, func(p poll.Poll) (poll.Settings, error) {
		switch {
		case p.Schedule == nil:
			return p.Settings, fault.Invalidf("only an appointment has a time to choose, and this poll has no schedule")
		case !slices.ContainsFunc(p.Schedule.Windows(p.Slots), func(slot int) bool { return p.Slots[slot].Equal(start) }):
			return p.Settings, fault.InvalidField("start", "start must be that of a slot from which the whole meeting fits")
		case !p.ChosenStart.Equal(start):
			p.Closed, p.ChosenStart, p.ChosenAt = true, start, s.Stamp().At
		}
		return p.Settings, nil
	})
}

// Reopen undoes a close by hand, and clears a chosen time.
func (s *Polls) Reopen(ctx context.Context, id string) (poll.Poll, error) {
	return s.change(ctx, id, func(p poll.Poll) (poll.Settings, error) {
		p.Closed, p.ClosedAt, p.ChosenStart, p.ChosenAt = false, time.Time{}, time.Time{}, time.Time{}
		return p.Settings, nil
	})
}

// change gives a poll the settings that edit returns, and says which poll that was. Texts change in one write. New
// rules go through finish.
func (s *Polls) change(
	ctx context.Context, id string, edit func(poll.Poll) (poll.Settings, error),
) (changed poll.Poll, err error) {
	defer s.Forget(id)
	write := s.Stamp()
	applied := func(p poll.Poll) bool { return p.Revision.Follows(poll.Revision(write.ID)) }
	err = s.With(ctx, id, func(p poll.Poll) error {
		if changed = p; applied(p) {
			return nil
		}
		next, err := edit(p)
		if err != nil || reflect.DeepEqual(next, p.Settings) {
			return err
		}
		next.Revision = p.Revision.After(write)
		to := p
		if p.SameRules(next) {
			to.Settings = next
		} else {
			to.Next = &next
		}
		if to, err = s.Store.Save(ctx, p, to, s.Now()); err == nil {
			to, err = s.finish(ctx, to)
		}
		if err == nil && !applied(to) {
			return fault.ErrStale // Seats were taken before the freeze. The next attempt says what is wrong.
		}
		return err
	})
	return changed, err
}

// finish takes a change or a delete that has begun to its end. No transaction over all blocks would get through a rush,
// so they are written one by one, and every caller who meets the work half done helps.
func (s *Polls) finish(ctx context.Context, p poll.Poll) (_ poll.Poll, err error) {
	if p.Deleting {
		if _, err := s.discard(ctx, p); err != nil {
			return p, err
		}
		return p, poll.ErrNotFound
	}
	if p.Next != nil {
		frozen, err := s.Store.Freeze(ctx, p.Layout)
		if err != nil {
			return p, err
		}
		if p, err = s.Store.Save(ctx, p, p.Decided(frozen, s.Stamp().At), s.Now()); err != nil {
			return p, err
		}
	}
	if !p.Dealing {
		return p, nil
	}
	if err := s.Store.Deal(ctx, p); err != nil {
		return p, err
	}
	dealt := p
	dealt.Dealing = false
	return s.Store.Save(ctx, p, dealt, s.Now())
}
