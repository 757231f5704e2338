package counter

import (
	"context"
	"errors"

	"headcount/shared/platform/fault"
)

// SetBase replaces a counter's base and returns the live count. It leaves the
// counted visits alone, so it is safe while traffic runs.
func (s *Service) SetBase(ctx context.Context, id ID, base Base) (Count, error) {
	if err := base.Check(); err != nil {
		return Count{}, err
	}
	stored, err := fault.Retry(ctx, s.Timing, func() (Record, error) {
		read, err := load(ctx, s.Table, id)
		if err != nil || read.BaseVersion > 0 && read.Base == base {
			return read, err
		}
		next := read
		next.Base, next.BaseVersion = base, read.BaseVersion+1
		next.CreatedAt, next.UpdatedAt = s.Now(), s.Now()
		return next, s.Table.SaveBase(ctx, read.State, next)
	})
	if err != nil {
		return Count{}, err
	}
	live, err := s.Cache.Merge(ctx, id, stored.State)
	return live.Count(id.Key, s.today()), err
}

// Delete takes a counter back to zero by starting its next epoch. Flushes and
// seedings that are still carrying the old counts then have no effect.
func (s *Service) Delete(ctx context.Context, id ID) error {
	read, err := load(ctx, s.Table, id)
	if err != nil {
		return err
	}
	err = fault.RetryDo(ctx, s.Timing, func() error {
		if err := s.Table.Tombstone(ctx, id, read.Epoch); !errors.Is(err, fault.ErrStale) {
			return err
		}
		// The epoch has moved, so a delete took place during this call, perhaps
		// this very one. Deleting again would lose the visits counted since.
		return nil
	})
	if err != nil {
		return err
	}
	stored, err := load(ctx, s.Table, id)
	if err != nil {
		return err
	}
	if _, err := s.Cache.Merge(ctx, id, stored.State); err != nil {
		return err
	}
	return s.Table.DropDays(ctx, id, stored.Epoch)
}
