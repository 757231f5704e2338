package counter

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"headcount/shared/platform/fault"
)

const (
	// keeperWriters is how many counters a keeper mends at once.
	keeperWriters = 32
	// summers is how many days are summed at once.
	summers = 3
	// clockSkew is how far apart the clocks of two instances may be.
	clockSkew = 5 * time.Second
)

// Keeper looks after the ledgers: it mends what a flush left undone, seals days, and migrates what version 1
// stored. It needs only the table. Any number of keepers may run at once, and each may be killed at any step.
type Keeper struct {
	table  Table
	now    func() time.Time
	timing fault.Timing
	zone   *time.Location
	// migrating lets one goroutine at a time work on the migration.
	migrating *semaphore.Weighted
}

// NewKeeper makes a keeper for a deployment whose days end in zone.
func NewKeeper(table Table, now func() time.Time, timing fault.Timing, zone *time.Location) *Keeper {
	return &Keeper{table: table, now: now, timing: timing, zone: zone, migrating: semaphore.NewWeighted(1)}
}

// Recover writes the rows that abandoned flushes may have left out, and removes their intents. It reads every
// counter of their groups, and goes on where it stopped if it runs out of time.
//
// With running set it also checks the groups of flushes that may still be at work. The ledger then matches every
// counter that was stored before the call.
func (k *Keeper) Recover(ctx context.Context, running bool) error {
	intents, err := k.table.Intents(ctx)
	if err != nil {
		return err
	}
	abandoned, unfinished := map[string][]Intent{}, map[string]time.Time{}
	for _, intent := range intents {
		if k.now().Sub(intent.Renewed) > abandonedAfter {
			abandoned[intent.Group] = append(abandoned[intent.Group], intent)
		} else if since, seen := unfinished[intent.Group]; running && (!seen || intent.Since.Before(since)) {
			unfinished[intent.Group] = intent.Since
		}
	}
	for _, intents := range abandoned {
		err = errors.Join(err, k.recoverGroup(ctx, intents))
	}
	for group, since := range unfinished {
		ledger := &poster{ledger: k.table, now: k.now}
		catchUp := func(record Record) error {
			_, err := ledger.catchUp(ctx, record.rows()...)
			return err
		}
		err = errors.Join(err, k.walk(ctx, Intent{Group: group, Since: since}, catchUp, func(string) error { return nil }))
	}
	return err
}

// recoverGroup folds the abandoned intents of a group into one, and works that off. It writes even the rows that look
// right, since one may have landed long after its stamp.
func (k *Keeper) recoverGroup(ctx context.Context, intents []Intent) error {
	kept := intents[0]
	for _, other := range intents[1:] {
		kept.After = min(kept.After, other.After)
		if other.Since.Before(kept.Since) {
			kept.Since = other.Since
		}
		if err := k.table.SaveIntent(ctx, kept); err != nil {
			return err
		}
		if err := k.table.DropIntent(ctx, other); err != nil {
			return err
		}
	}
	ledger := &poster{ledger: k.table, now: k.now}
	err := k.walk(ctx, kept, func(record Record) error { return ledger.post(ctx, record) }, func(after string) error {
		kept.After = after
		return k.table.SaveIntent(ctx, kept)
	})
	if err != nil {
		return err
	}
	return k.table.DropIntent(ctx, kept)
}

// walk mends each counter that an intent may have stored, and now and then reports the key that it has reached.
func (k *Keeper) walk(ctx context.Context, intent Intent, mend func(Record) error, reached func(string) error) error {
	const stride = 5000
	var writers errgroup.Group
	writers.SetLimit(keeperWriters)
	seen := 0
	for counter, err := range k.table.List(ctx, intent.Group, ByKey, intent.After, stride) {
		if err != nil {
			return errors.Join(err, writers.Wait())
		}
		if counter.Account.Day != "" && !counter.UpdatedAt.Before(intent.Since.Add(-clockSkew)) {
			writers.Go(func() error {
				return fault.RetryDo(ctx, k.timing, func() error { return mend(counter.Record) })
			})
		}
		seen++
		if seen%stride == 0 {
			if err := writers.Wait(); err != nil {
				return err
			}
			if err := reached(counter.Position); err != nil {
				return err
			}
		}
	}
	return writers.Wait()
}

// SealDays sums each day that nobody has opened for a while. It only spares readers that work: a day that is not
// sealed reads the same.
func (k *Keeper) SealDays(ctx context.Context) error {
	for group, err := range k.table.Groups(ctx, "") {
		if err == nil {
			err = k.sealGroup(ctx, group)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (k *Keeper) sealGroup(ctx context.Context, group string) error {
	days, err := k.table.GroupDays(ctx, group, "", "")
	if err != nil {
		return err
	}
	sealers, ctx := errgroup.WithContext(ctx)
	sealers.SetLimit(summers)
	for _, day := range days {
		if day.Sealed || k.now().Sub(day.OpenedAt) <= abandonedAfter {
			continue
		}
		sealers.Go(func() error {
			day, err := sumRows(ctx, k.table, day)
			if err == nil {
				err = k.table.SealDay(ctx, day)
			}
			if errors.Is(err, fault.ErrStale) {
				return nil // It was opened again meanwhile.
			}
			return err
		})
	}
	return sealers.Wait()
}
