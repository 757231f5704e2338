package counter

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"headcount/shared/platform/fault"
)

// pageWork is the migration of one page of the table.
type pageWork struct {
	ledger   *poster
	counters int
	next     string

	mu      sync.Mutex
	updated int
	// legacy is true if the page had something that version 1 wrote, and that the ledgers lacked.
	legacy bool
	// days is where the page's rows belong.
	days map[groupDate]bool
}

// migratePage puts one page of the table into the ledgers, apart from the finished days before firstDay.
func (k *Keeper) migratePage(ctx context.Context, position string, ledger *poster, firstDay Date) (*pageWork, error) {
	page, err := k.table.Scan(ctx, position)
	if err != nil {
		return nil, err
	}
	work := &pageWork{ledger: ledger, next: page.Next, days: map[groupDate]bool{}}
	writers, running := errgroup.WithContext(ctx)
	writers.SetLimit(keeperWriters)
	start := func(id ID, attempt func() error) {
		writers.Go(func() error {
			if err := fault.RetryDo(running, k.timing, attempt); err != nil {
				return fmt.Errorf("migrating counter %q in group %s: %w", id.Key, id.Group, err)
			}
			return nil
		})
	}
	for _, record := range page.Records {
		if record.Exists() {
			work.counters++
		}
		start(record.ID, func() error {
			rows, err := k.adopt(running, ledger, record)
			if err != nil {
				return err
			}
			return work.catchUp(running, record.Legacy || record.Account.Day == carriedOver, rows...)
		})
	}
	for _, day := range page.Days {
		if day.Date >= firstDay {
			start(day.ID, func() error { return work.catchUp(running, false, day) })
		}
	}
	if err := writers.Wait(); err != nil || !ledger.backfill {
		return work, err
	}
	return work, k.openBackfilled(ctx, work.days)
}

func (w *pageWork) catchUp(ctx context.Context, legacy bool, rows ...Row) error {
	wrote, err := w.ledger.catchUp(ctx, rows...)
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, row := range rows {
		w.days[groupDate{row.Group, row.Date}] = true
	}
	if wrote {
		w.updated++
	}
	// An earlier try at a backfill may have written the rows, and died before it could say so.
	w.legacy = w.legacy || legacy && (wrote || w.ledger.backfill && len(rows) > 0)
	return err
}

// adopt gives a counter an account if it lacks one, and returns the rows that the ledger must hold of it.
func (k *Keeper) adopt(ctx context.Context, ledger *poster, record Record) ([]Row, error) {
	for record.Account.Day == "" {
		date := carriedOver
		if !ledger.backfill {
			date = max(DateOf(k.now().In(k.zone)), record.CurrentDay().Date)
		}
		account, hasRows, err := ledger.firstAccount(ctx, record, date)
		if err != nil || !record.Exists() && !hasRows {
			return nil, err
		}
		next := record
		next.Account = account
		if err := k.table.Save(ctx, record, next); !errors.Is(err, fault.ErrStale) {
			return next.rows(), err
		}
		if record, err = load(ctx, k.table, record.ID); err != nil {
			return nil, err
		}
	}
	return record.rows(), nil
}

// openBackfilled opens days without a time, so that they can be sealed at once and no change feed reads them.
func (k *Keeper) openBackfilled(ctx context.Context, days map[groupDate]bool) error {
	writers, ctx := errgroup.WithContext(ctx)
	writers.SetLimit(keeperWriters)
	added := map[string]bool{}
	for day := range days {
		if !added[day.group] {
			added[day.group] = true
			if err := k.table.AddGroup(ctx, day.group); err != nil {
				return errors.Join(writers.Wait(), err)
			}
		}
		writers.Go(func() error { return k.table.OpenDay(ctx, day.group, day.date, time.Time{}) })
	}
	return writers.Wait()
}
