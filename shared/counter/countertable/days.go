package countertable

import (
	"context"
	"errors"

	"headcount/shared/counter"
	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/fault"
)

const raiseAttempts = 8

// RaiseDay implements counter.Table.
func (t *Table) RaiseDay(ctx context.Context, id counter.ID, epoch int64, day counter.Day) error {
	key := dayKey(id, epoch, day.Date)
	// Each round is lost only to a higher write, and a finished day gets few.
	for range raiseAttempts {
		err := t.db.Update(ctx, dynamo.Write{
			Key:    key,
			Update: "SET v = :v, pc = :pc, mobile = :mobile",
			If:     "attribute_not_exists(pk) OR v <= :v AND pc <= :pc AND mobile <= :mobile",
			Values: dynamo.Item{":v": dynamo.N(dayKind.Format), ":pc": dynamo.N(day.PC), ":mobile": dynamo.N(day.Mobile)},
		})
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
