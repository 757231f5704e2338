package counter

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"headcount/shared/platform/fault"
)

const (
	// stampLife is how soon after its stamp a row's write must be acknowledged. A slower one is stamped and written
	// again, because the change feed may have moved past the stamp, and the day may have been sealed.
	stampLife = 5 * time.Second
	// renewEvery is how long the opening of a day, and a flush's intent, are good for.
	renewEvery = time.Minute
	// abandonedAfter is when the writer behind an opening or an intent is taken to have stopped.
	abandonedAfter = 5 * time.Minute
	// rowAttempts can be used up only by a very slow table, or by other writers getting there first.
	rowAttempts = 8
)

// poster writes rows for one piece of work: a flush, an edit, or a page of the migration. It is safe for concurrent
// use, and shares the opening of each day among its rows.
type poster struct {
	ledger Ledger
	now    func() time.Time
	// backfill leaves it to the caller to open the days afterwards. It is for rows that nobody is reading yet.
	backfill bool

	openings memo[groupDate, time.Time]
	days     memo[string, []GroupDay]
}

type groupDate struct {
	group string
	date  Date
}

// account chooses the account for a change to a stored counter on the given day. The rows that it returns must be
// in the ledger before the change is stored, since the counter will then no longer hold their numbers.
func (p *poster) account(ctx context.Context, stored Record, date Date) (Account, []Row, error) {
	date = max(date, stored.CurrentDay().Date)
	switch {
	case stored.Account.Day == "":
		account, _, err := p.firstAccount(ctx, stored, date)
		return account, stored.rows(), err
	case date > stored.Account.Day:
		return Account{Day: date, Opening: stored.Sums()}, stored.rows(), nil
	}
	return stored.Account, nil, nil
}

// firstAccount starts an account at zero, so that its first row takes all that the counter has. A delete by version 1
// wipes a counter's account, though, so a deleted counter may have rows already. Its account goes on from those.
func (p *poster) firstAccount(ctx context.Context, stored Record, date Date) (_ Account, hasRows bool, _ error) {
	account := Account{Day: date}
	if stored.Epoch == 0 {
		return account, false, nil
	}
	days, err := p.days.get(stored.Group, nil, func() ([]GroupDay, error) {
		return p.ledger.GroupDays(ctx, stored.Group, "", "")
	})
	if err != nil {
		return account, false, err
	}
	dates := []Date{carriedOver}
	for _, day := range days {
		// A day that has only been backfilled has visits, and no changes.
		if !day.OpenedAt.IsZero() {
			dates = append(dates, day.Date)
		}
	}
	rows, err := p.ledger.Rows(ctx, stored.ID, dates...)
	maps.DeleteFunc(rows, func(_ Date, row Row) bool { return row.Revision == Revision{} })
	for day := range rows {
		account.Day = max(account.Day, day)
	}
	for day, row := range rows {
		if day < account.Day {
			account.Opening = account.Opening.plus(row.Change)
		}
	}
	return account, len(rows) > 0, err
}

// post writes the row of a record's account with a fresh stamp, and any other of its rows that is behind.
func (p *poster) post(ctx context.Context, record Record) error {
	if _, err := p.catchUp(ctx, record.otherRows()...); err != nil {
		return err
	}
	return p.raise(ctx, record.row())
}

// catchUp reads rows of one counter, and writes those that are behind. It reports whether there were any.
func (p *poster) catchUp(ctx context.Context, rows ...Row) (wrote bool, err error) {
	if len(rows) == 0 {
		return false, nil
	}
	due := map[Date]Row{}
	for _, row := range rows {
		due[row.Date] = row.join(due[row.Date])
	}
	dates := slices.Sorted(maps.Keys(due))
	stored, err := p.ledger.Rows(ctx, rows[0].ID, dates...)
	for _, date := range dates {
		if err == nil && !stored[date].covers(due[date]) {
			wrote, err = true, p.raise(ctx, due[date].join(stored[date]))
		}
	}
	return wrote, err
}

// raise makes the stored row at least as late as this one.
func (p *poster) raise(ctx context.Context, row Row) error {
	for range rowAttempts {
		prompt, err := p.stamped(ctx, row, p.ledger.SaveRow)
		if errors.Is(err, fault.ErrStale) {
			row, err = p.joinStored(ctx, row)
		}
		if prompt || err != nil {
			return err
		}
	}
	return fmt.Errorf("%w: the ledger's row for %s could not be written in time", fault.ErrContended, row.Date)
}

func (p *poster) joinStored(ctx context.Context, row Row) (Row, error) {
	stored, err := p.ledger.Rows(ctx, row.ID, row.Date)
	return row.join(stored[row.Date]), err
}

// stamped opens a row's day, and writes the row with the present time. It is prompt if the write succeeded within
// stampLife.
func (p *poster) stamped(ctx context.Context, row Row, write func(context.Context, Row) error) (prompt bool, _ error) {
	now := p.now()
	if err := p.open(ctx, groupDate{row.Group, row.Date}, now); err != nil {
		return false, err
	}
	err := write(ctx, row.join(Row{Stamp: now}))
	return err == nil && p.now().Sub(now) <= stampLife, err
}

func (p *poster) open(ctx context.Context, at groupDate, now time.Time) error {
	if p.backfill {
		return nil
	}
	recent := func(opened time.Time) bool { return now.Sub(opened) < renewEvery }
	_, err := p.openings.get(at, recent, func() (time.Time, error) {
		day, err := p.ledger.GroupDay(ctx, at.group, at.date)
		if err != nil || !day.Sealed && recent(day.OpenedAt) {
			return day.OpenedAt, err
		}
		if day.Version == 0 {
			if err := p.ledger.AddGroup(ctx, at.group); err != nil {
				return now, err
			}
		}
		return now, p.ledger.OpenDay(ctx, at.group, at.date, now)
	})
	return err
}
