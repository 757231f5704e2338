package ledger

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"headcount/shared/counter"
	"headcount/shared/platform/fault"
)

const (
	// quietFor is how long after its last opening a day is sealed. Whoever opened it has long stopped writing.
	quietFor = 5 * time.Minute
	// sealEvery is how often a group with an open day is looked at.
	sealEvery = 10 * time.Minute
	// clockSkew is how far apart the clocks of two instances may be.
	clockSkew = 5 * time.Second
	// rowsAtOnce is how many counters' rows are checked at once.
	rowsAtOnce = 32
)

// nextSealing rounds a time up. A group's tasks so fall on the same moments, where they become one.
func nextSealing(after time.Time) time.Time { return after.Truncate(sealEvery).Add(sealEvery) }

// KeeperTable is what a Keeper needs of the table. A conditional write reports fault.ErrStale.
type KeeperTable interface {
	DayTable
	// SealDay stores a day's sums, if it is still at the same version.
	SealDay(ctx context.Context, day Day) error
	// SaveGroup stores the next version of a group, if it is still at this one.
	SaveGroup(ctx context.Context, group Group) error
	// SealLater adds the task that calls Seal.
	SealLater(ctx context.Context, group string, at time.Time) error

	Load(ctx context.Context, ids ...counter.ID) (map[counter.ID]counter.Record, error)
	// Intents gives the intents of all flushes that are running or have died.
	Intents(ctx context.Context) ([]counter.Intent, error)
}

// Keeper does the ledgers' tasks. It needs only the table. Any number of keepers may run at once, and each may be
// killed at any step.
type Keeper struct {
	Table  KeeperTable
	Writer *Writer
}

// Seal sums each of a group's days that nobody has opened for a while, and adds the old ones to the group. It only
// spares readers that work: the figures are the same without it. While a day stays open, it leaves a task to come back.
func (k *Keeper) Seal(ctx context.Context, id string) error {
	group, err := k.Table.Group(ctx, id)
	if err != nil {
		return err
	}
	days, err := k.Table.GroupDays(ctx, id, group.rest(), "")
	if err != nil {
		return err
	}
	now := k.Writer.Now()
	var sealers errgroup.Group
	sealers.SetLimit(daysAtOnce)
	for i, day := range days {
		if !day.Sealed && now.Sub(day.OpenedAt) > quietFor {
			sealers.Go(func() (err error) {
				days[i], err = k.sealDay(ctx, day)
				return err
			})
		}
	}
	if err := sealers.Wait(); err != nil {
		return err
	}
	if next := group.absorb(days, lastOldDay(now)); next != group {
		// If the group has changed, a day was opened, and has brought a task of its own.
		if err := k.Table.SaveGroup(ctx, next); err != nil && !errors.Is(err, fault.ErrStale) {
			return err
		}
	}
	for _, day := range days {
		if !day.Sealed {
			return k.Table.SealLater(ctx, id, nextSealing(now))
		}
	}
	return nil
}

// sealDay returns the day still open if it was opened again meanwhile.
func (k *Keeper) sealDay(ctx context.Context, day Day) (Day, error) {
	sealed, err := sumRows(ctx, k.Table, day)
	if err != nil {
		return day, err
	}
	sealed.Sealed = true
	if err = k.Table.SealDay(ctx, sealed); errors.Is(err, fault.ErrStale) {
		return day, nil
	}
	return sealed, err
}

// FinishFlush writes the rows that a flush which died may have left out. It writes even those that look right, since
// one may have landed long after its stamp.
func (k *Keeper) FinishFlush(ctx context.Context, intent counter.Intent) error {
	return k.eachCounter(ctx, intent, func(stored counter.Record) error {
		if stored.UpdatedAt.Before(intent.Since.Add(-clockSkew)) {
			return nil // The flush did not get to it.
		}
		return k.Writer.Post(ctx, stored)
	})
}

// CatchUp returns once the ledgers match every counter that was stored before the call, whatever became of the flushes
// that stored them. It reads only the counters that those had in hand, and leaves their intents: they may be running.
func (k *Keeper) CatchUp(ctx context.Context) error {
	intents, err := k.Table.Intents(ctx)
	checked := map[counter.ID]bool{}
	for _, intent := range intents {
		var unchecked counter.Intent
		for _, id := range intent.Counters {
			if !checked[id] {
				checked[id], unchecked.Counters = true, append(unchecked.Counters, id)
			}
		}
		err = errors.Join(err, k.eachCounter(ctx, unchecked, func(stored counter.Record) error {
			_, err := k.Writer.CatchUp(ctx, RowsOf(stored)...)
			return err
		}))
	}
	return err
}

// eachCounter works on those of an intent's counters that are stored. One that fails holds up no other.
func (k *Keeper) eachCounter(ctx context.Context, intent counter.Intent, work func(counter.Record) error) error {
	records, err := k.Table.Load(ctx, intent.Counters...)
	if err != nil {
		return err
	}
	var workers errgroup.Group
	workers.SetLimit(rowsAtOnce)
	for _, stored := range records {
		workers.Go(func() error { return fault.RetryDo(ctx, k.Writer.Timing, func() error { return work(stored) }) })
	}
	return workers.Wait()
}
