package counter

import (
	"cmp"
	"context"

	"headcount/shared/platform/fault"
)

// SetBase replaces a counter's base and returns the live count. It leaves the
// counted visits alone, so it is safe while traffic runs.
//
// An edit that is stored already is posted again. Its reply may have been lost, and so nobody knows whether its row was
// written promptly enough for the change feed.
func (s *Service) SetBase(ctx context.Context, id ID, base Base) (Count, error) {
	began := s.Now()
	stored, err := fault.Retry(ctx, s.Timing, func() (Record, error) {
		read, err := load(ctx, s.Table, id)
		if err != nil {
			return read, err
		}
		if read.BaseVersion > 0 && read.Base == base {
			return read, s.Ledger.Post(ctx, read)
		}
		next := read
		next.Base, next.BaseVersion, next.CreatedAt = base, read.BaseVersion+1, cmp.Or(read.CreatedAt, s.Now())
		return next, s.replace(ctx, read, next)
	})
	if err != nil {
		return Count{}, err
	}
	live, err := s.Cache.Merge(ctx, began, stored)
	if err != nil {
		return Count{}, err
	}
	return live[0].Count(id.Key, s.Today()), nil
}

// Delete takes a counter back to zero by starting its next epoch. Flushes and
// seedings that are still carrying the old counts then have no effect.
func (s *Service) Delete(ctx context.Context, id ID) error {
	var tombstone *Record
	began := s.Now()
	stored, err := fault.Retry(ctx, s.Timing, func() (Record, error) {
		read, err := load(ctx, s.Table, id)
		if err != nil {
			return read, err
		}
		tombstone = cmp.Or(tombstone, &Record{ID: id, State: State{Epoch: read.Epoch + 1}})
		switch {
		case read.Epoch >= tombstone.Epoch:
			// A delete took place during this call, perhaps this very one. Deleting again would lose the visits
			// counted since.
			return read, s.Ledger.Post(ctx, read)
		case read.Epoch == 0 && !read.Exists():
			// It was never stored, so the ledger has nothing to take back.
			return *tombstone, s.Table.Save(ctx, read, *tombstone)
		}
		return *tombstone, s.replace(ctx, read, *tombstone)
	})
	if err != nil {
		return err
	}
	if _, err := s.Cache.Merge(ctx, began, stored); err != nil {
		return err
	}
	return s.Table.DropDays(ctx, id, stored.Epoch)
}

// replace stores an edit and its row in one transaction, since no flush will come to write the row.
func (s *Service) replace(ctx context.Context, read, next Record) error {
	baseline, err := s.Ledger.Prepare(ctx, read, State{}, s.Today())
	if err != nil {
		return err
	}
	next.Baseline, next.UpdatedAt = baseline, s.Now()
	return s.Ledger.SaveAndPost(ctx, read, next)
}
