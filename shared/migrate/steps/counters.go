package steps

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"headcount/shared/counter"
	"headcount/shared/counter/countertable"
	"headcount/shared/counter/ledger"
	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/fault"
	"headcount/shared/platform/recent"
)

// Release 1 stored counters and their finished days, and no ledger. Release 2 stored the ledger as it is now, but with
// no tasks to seal its days and no sums in its groups, and with intents that name a group and no counters. Both wrote
// counters as format 1, which has the same attributes as format 2. The higher number only makes them refuse a counter
// that has been stored since.

const (
	// scanPage is few enough items for a function with little memory to migrate in a few seconds.
	scanPage = 500
	// groupsPerPage bounds the work that is done again after an interruption.
	groupsPerPage = 20
	writers       = 32
	// oldIntents is the partition of release 2's intents.
	oldIntents = "counter-flushes"
)

// oldProgress is how far release 2's own migration had come. From "watching" on, its ledgers were being read.
var oldProgress = dynamo.Key{PK: "counter-migration", SK: "ledger"}

var oldProgressKind = dynamo.NewKind[struct {
	Stage string `dynamodbav:"stage"`
}]("migration", 1)

type counters struct {
	db     *dynamo.Table
	table  *countertable.Table
	keeper *ledger.Keeper
}

// addRows brings the counters and finished days of one page of the table into the ledgers. A table that release 2 had
// migrated needs that only if one of its flushes died.
func (c counters) addRows(ctx context.Context, r request) (string, Report, error) {
	item, err := c.db.Get(ctx, oldProgress)
	if err != nil {
		return "", Report{}, err
	}
	old, err := oldProgressKind.Decode(item)
	if err != nil {
		return "", Report{}, err
	}
	if old.Stage == "migrated" && r.position == "" && !r.thorough {
		if died, err := c.hasOldIntents(ctx); err != nil || !died {
			return "", Report{}, err
		}
	}
	page, err := c.table.Scan(ctx, r.position, scanPage)
	if err != nil {
		return "", Report{}, err
	}
	work := &pageWork{table: c.table, days: map[ledger.Place]bool{}, rows: &ledger.Writer{
		Table: c.table, Now: c.keeper.Writer.Now, Timing: c.keeper.Writer.Timing,
		Backfill: old.Stage != "migrated" && old.Stage != "watching",
	}}
	if err = work.run(ctx, page); err == nil && page.Next == "" {
		err = c.db.Purge(ctx, oldIntents, "")
	}
	return page.Next, work.report, err
}

func (c counters) hasOldIntents(ctx context.Context) (bool, error) {
	for _, err := range c.db.Query(ctx, dynamo.Range{Partitions: []string{oldIntents}, Limit: 1}) {
		return true, err
	}
	return false, nil
}

// sealGroups seals the days of some groups, or leaves them the task that will. After the last, the ledgers can be read.
func (c counters) sealGroups(ctx context.Context, r request) (string, Report, error) {
	sealed := 0
	for group, err := range c.table.Groups(ctx, r.position) {
		if err != nil {
			return "", Report{}, err
		}
		if err := c.keeper.Seal(ctx, group); err != nil {
			// The figures are right without it, so one group must not hold up the others. Its task tries again.
			if err := errors.Join(ctx.Err(), c.table.SealLater(ctx, group, c.keeper.Writer.Now())); err != nil {
				return "", Report{}, err
			}
		}
		if sealed++; sealed == groupsPerPage {
			return group, Report{}, nil
		}
	}
	return "", Report{}, c.table.MarkComplete(ctx)
}

// pageWork is the migration of one page of the table.
type pageWork struct {
	table      *countertable.Table
	rows       *ledger.Writer
	openedDays recent.Cache[[]ledger.Day]

	mu     sync.Mutex
	report Report
	// days is the groups and dates of the page's rows.
	days map[ledger.Place]bool
}

func (w *pageWork) run(ctx context.Context, page ledger.Page) error {
	var workers errgroup.Group
	workers.SetLimit(writers)
	start := func(id counter.ID, attempt func() error) {
		workers.Go(func() error {
			if err := fault.RetryDo(ctx, w.rows.Timing, attempt); err != nil {
				return fmt.Errorf("counter %q in group %s: %w", id.Key, id.Group, err)
			}
			return nil
		})
	}
	for _, record := range page.Records {
		if record.Exists() {
			w.report.Counters++
		}
		start(record.ID, func() error {
			adopted, err := w.adopt(ctx, record)
			if err != nil {
				return err
			}
			return w.catchUp(ctx, ledger.RowsOf(adopted)...)
		})
	}
	for _, day := range page.Finished {
		start(day.ID, func() error { return w.catchUp(ctx, day) })
	}
	if err := workers.Wait(); err != nil || !w.rows.Backfill {
		return err
	}
	for day := range w.days {
		workers.Go(func() error { return w.rows.OpenBackfilled(ctx, day.Group, day.Date) })
	}
	return workers.Wait()
}

func (w *pageWork) catchUp(ctx context.Context, rows ...ledger.Row) error {
	wrote, err := w.rows.CatchUp(ctx, rows...)
	w.mu.Lock()
	defer w.mu.Unlock()
	// Rows that are right count too: an earlier try may have written them, and died before it opened their days.
	for _, row := range rows {
		w.days[ledger.Place{ID: counter.ID{Group: row.Group}, Date: row.Date}] = true
	}
	if wrote {
		w.report.Updated++
	}
	return err
}

// adopt gives a counter a baseline if it lacks one, and returns it as it is then stored.
func (w *pageWork) adopt(ctx context.Context, record counter.Record) (counter.Record, error) {
	for record.Baseline.Day == "" {
		baseline, hasRows, err := w.firstBaseline(ctx, record)
		if err != nil || !record.Exists() && !hasRows {
			return record, err
		}
		next := record
		next.Baseline = baseline
		if err := w.table.Save(ctx, record, next); !errors.Is(err, fault.ErrStale) {
			return next, err
		}
		stored, err := w.table.Load(ctx, record.ID)
		if err != nil {
			return record, err
		}
		record = stored[record.ID]
	}
	return record, nil
}

// firstBaseline starts at zero, so that a counter's first row takes all that it has. But a delete by release 1 wiped
// the baseline that release 2 may have given a counter. Such a one has rows already, and goes on from those.
func (w *pageWork) firstBaseline(
	ctx context.Context, record counter.Record,
) (_ counter.DayBaseline, hasRows bool, _ error) {
	baseline := counter.DayBaseline{Day: ledger.CarriedOver}
	if record.Epoch == 0 {
		return baseline, false, nil
	}
	now := w.rows.Now()
	days, err := w.openedDays.Share(record.Group, now, time.Minute, func() (recent.Entry[[]ledger.Day], error) {
		days, err := w.table.GroupDays(ctx, record.Group, "", "")
		return recent.Entry[[]ledger.Day]{Value: days, Since: now}, err
	})
	if err != nil {
		return baseline, false, err
	}
	places := []ledger.Place{{ID: record.ID, Date: ledger.CarriedOver}}
	for _, day := range days {
		// A day that has only been backfilled has visits, and no changes.
		if !day.OpenedAt.IsZero() && day.Date != ledger.CarriedOver {
			places = append(places, ledger.Place{ID: record.ID, Date: day.Date})
		}
	}
	rows, err := w.table.Rows(ctx, places...)
	var last counter.Sums
	for _, place := range places {
		if row := rows[place]; row.Revision != (ledger.Revision{}) {
			baseline, last, hasRows = counter.DayBaseline{Day: place.Date, Sums: baseline.Sums.Plus(last)}, row.Change, true
		}
	}
	return baseline, hasRows, err
}
