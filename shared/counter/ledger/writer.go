package ledger

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"headcount/shared/counter"
	"headcount/shared/platform/fault"
	"headcount/shared/platform/recent"
)

const (
	// stampLife is how soon after its stamp a row's write must be acknowledged. A slower one is stamped and written
	// again, because the change feed may have moved past the stamp, and the day may have been sealed.
	stampLife = 5 * time.Second
	// openingLife is how long the opening of a day is good for.
	openingLife = time.Minute
	// rowAttempts can be used up only by a very slow table, or by other writers getting there first.
	rowAttempts = 8
)

// WriterTable is what a Writer needs of the table. A conditional write reports fault.ErrStale.
type WriterTable interface {
	// Rows leaves out the rows that do not exist.
	Rows(ctx context.Context, places ...Place) (map[Place]Row, error)
	// SaveRow stores a row, unless the stored one is later in any part.
	SaveRow(ctx context.Context, row Row) error
	// SaveWithRow is SaveRow in one transaction with storing next, if the counter is still as it was read.
	SaveWithRow(ctx context.Context, read, next counter.Record, row Row) error

	Group(ctx context.Context, id string) (Group, error)
	GroupDay(ctx context.Context, group string, date counter.Date) (Day, error)
	// OpenDay stores the next versions of a day and its group, with the task that will seal the day.
	OpenDay(ctx context.Context, group Group, day Day, sealAt time.Time) error
	// RenewDay raises the version and the OpenedAt of a day, unless it is sealed or was opened later.
	RenewDay(ctx context.Context, day Day) error
}

// Writer writes rows. It implements counter.Ledger, is safe for concurrent use, and shares the opening of each day
// among its callers.
type Writer struct {
	Table  WriterTable
	Now    func() time.Time
	Timing fault.Timing
	// Backfill is for a ledger that nobody is reading yet. The caller calls OpenBackfilled after writing a day's rows.
	Backfill bool

	openings recent.Cache[time.Time]
	// oneAtATime keeps a backfill's many openings from cancelling each other on their group.
	oneAtATime sync.Mutex
}

// Prepare implements counter.Ledger.
func (w *Writer) Prepare(
	ctx context.Context, stored counter.Record, next counter.State, today counter.Date,
) (counter.DayBaseline, error) {
	baseline, date := stored.Baseline, max(today, stored.CurrentDay().Date)
	var due []Row
	if date > baseline.Day {
		due, baseline = RowsOf(stored), counter.DayBaseline{Day: date}
		// A counter's first row takes all that it has.
		if stored.Baseline.Day != "" {
			baseline.Sums = stored.Sums()
		}
	}
	for _, day := range next.FinishedDays() {
		due = append(due, Row{Place: Place{stored.ID, day.Date}, Epoch: next.Epoch, Visits: day.Split})
	}
	_, err := w.CatchUp(ctx, due...)
	return baseline, err
}

// Post implements counter.Ledger.
func (w *Writer) Post(ctx context.Context, stored counter.Record) error {
	if stored.Baseline.Day == "" {
		return nil
	}
	if _, err := w.CatchUp(ctx, visitRows(stored)...); err != nil {
		return err
	}
	return w.raise(ctx, changeRow(stored))
}

// SaveAndPost implements counter.Ledger.
func (w *Writer) SaveAndPost(ctx context.Context, read, next counter.Record) error {
	row, err := w.joinStored(ctx, changeRow(next))
	if err != nil {
		return err
	}
	prompt, err := w.stamped(ctx, row, func(ctx context.Context, row Row) error {
		return w.Table.SaveWithRow(ctx, read, next, row)
	})
	if prompt || err != nil {
		return err
	}
	return w.raise(ctx, row)
}

// CatchUp reads rows, and writes those that are behind. It reports whether there were any.
func (w *Writer) CatchUp(ctx context.Context, rows ...Row) (wrote bool, err error) {
	var places []Place
	due := map[Place]Row{}
	for _, row := range rows {
		earlier, seen := due[row.Place]
		if due[row.Place] = row.join(earlier); !seen {
			places = append(places, row.Place)
		}
	}
	stored, err := w.Table.Rows(ctx, places...)
	for _, place := range places {
		if err == nil && !stored[place].covers(due[place]) {
			wrote, err = true, w.raise(ctx, due[place].join(stored[place]))
		}
	}
	return wrote, err
}

// raise makes the stored row at least as late as this one.
func (w *Writer) raise(ctx context.Context, row Row) error {
	for range rowAttempts {
		prompt, err := w.stamped(ctx, row, w.Table.SaveRow)
		if errors.Is(err, fault.ErrStale) {
			row, err = w.joinStored(ctx, row)
		}
		if prompt || err != nil {
			return err
		}
	}
	return fmt.Errorf("%w: the ledger's row for %s could not be written in time", fault.ErrContended, row.Date)
}

func (w *Writer) joinStored(ctx context.Context, row Row) (Row, error) {
	stored, err := w.Table.Rows(ctx, row.Place)
	return row.join(stored[row.Place]), err
}

// stamped opens a row's day, and writes the row with the present time. It is prompt if the write succeeded within
// stampLife.
func (w *Writer) stamped(ctx context.Context, row Row, write func(context.Context, Row) error) (prompt bool, _ error) {
	now := w.Now()
	if !w.Backfill {
		if err := w.ensureOpen(ctx, row.Group, row.Date, now); err != nil {
			return false, err
		}
	}
	err := write(ctx, row.join(Row{Stamp: now}))
	return err == nil && w.Now().Sub(now) <= stampLife, err
}

// ensureOpen returns once the day has an opening that is good at the given time.
func (w *Writer) ensureOpen(ctx context.Context, group string, date counter.Date, now time.Time) error {
	good := func(opened time.Time) bool { return now.Sub(opened) < openingLife }
	open := func() (recent.Entry[time.Time], error) {
		day, err := w.Table.GroupDay(ctx, group, date)
		if err == nil && (day.Sealed || !good(day.OpenedAt)) {
			day.OpenedAt = latest(day.OpenedAt, now)
			err = w.open(ctx, day)
		}
		return recent.Entry[time.Time]{Value: day.OpenedAt, Since: day.OpenedAt}, err
	}
	return fault.RetryDo(ctx, w.Timing, func() error {
		opened, err := w.openings.Share(group+" "+string(date), now, openingLife, open)
		// The call that was shared may be that of a caller who began long before, or who has hung up.
		if err == nil && !good(opened) || errors.Is(err, context.Canceled) && ctx.Err() == nil {
			return fault.ErrStale
		}
		return err
	})
}

// OpenBackfilled opens a day without a time, so that it can be sealed at once and no change feed reads it.
func (w *Writer) OpenBackfilled(ctx context.Context, group string, date counter.Date) error {
	return fault.RetryDo(ctx, w.Timing, func() error {
		day, err := w.Table.GroupDay(ctx, group, date)
		if err != nil {
			return err
		}
		if day.Version == 0 || day.Sealed {
			w.oneAtATime.Lock()
			defer w.oneAtATime.Unlock()
		}
		return w.open(ctx, day)
	})
}

// open raises the version of a day as it was read, which stops any sealing that is under way.
func (w *Writer) open(ctx context.Context, day Day) error {
	if day.Version > 0 && !day.Sealed {
		return w.Table.RenewDay(ctx, day)
	}
	group, err := w.Table.Group(ctx, day.Group)
	if err != nil {
		return err
	}
	if day.Date <= group.Through {
		group = Group{ID: group.ID, Version: group.Version}
	}
	day.Sealed = false
	return w.Table.OpenDay(ctx, group, day, nextSealing(w.Now().Add(quietFor)))
}
