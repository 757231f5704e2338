package countertable

import (
	"context"
	"errors"

	"headcount/shared/counter"
	"headcount/shared/counter/ledger"
	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/fault"
)

const raiseAttempts = 8

// RaiseDay implements counter.FlushTable.
func (t *Table) RaiseDay(ctx context.Context, id counter.ID, epoch int64, day counter.Day) error {
	key := dayKey(id, epoch, day.Date)
	// Each round is lost only to a higher write, and a finished day gets few.
	for range raiseAttempts {
		noHigher := atMost(atMost(notLater(dayKind.Format), "pc", day.PC), "mobile", day.Mobile)
		err := t.db.Put(ctx, putIfAbsentOr(noHigher, key, dayKind.Encode(dayItem(day.Split))))
		if !errors.Is(err, fault.ErrStale) {
			return err
		}
		item, err := t.db.Get(ctx, key)
		if err != nil {
			return err
		}
		stored, err := decodeDay(item)
		if err != nil {
			return err
		}
		day.Split = day.Max(stored.Split)
	}
	return fault.ErrStale
}

// Days implements counter.Table.
func (t *Table) Days(ctx context.Context, id counter.ID, epoch int64, from, to counter.Date) ([]counter.Day, error) {
	first, last := dayKey(id, epoch, from), dayKey(id, epoch, to)
	span := dynamo.Range{Partitions: []string{first.PK}, From: first.SK, Through: last.SK, Expect: 366}
	return collect(query(ctx, t.db, span, decodeDay))
}

// DropDays implements counter.Table.
func (t *Table) DropDays(ctx context.Context, id counter.ID, epoch int64) error {
	start := dayKey(id, epoch, "")
	return t.db.Purge(ctx, start.PK, start.SK)
}

// Finished implements ledger.RebuildTable.
func (t *Table) Finished(ctx context.Context, rows ...ledger.Row) (map[ledger.Place]counter.Split, error) {
	days, err := getAll(ctx, t.db, rows,
		func(row ledger.Row) dynamo.Key { return dayKey(row.ID, row.Epoch, row.Date) },
		func(_ ledger.Row, item dynamo.Item) (counter.Day, error) { return decodeDay(item) })
	visits := make(map[ledger.Place]counter.Split, len(days))
	for row, day := range days {
		visits[row.Place] = day.Split
	}
	return visits, err
}
