package countertable

import (
	"context"
	"errors"

	"headcount/shared/counter"
	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/fault"
)

// RaiseDay implements counter.Table.
func (t *Table) RaiseDay(ctx context.Context, id counter.ID, epoch int64, day counter.Day) error {
	key := dayKey(id, epoch, day.Date)
	// Each round is lost only to a higher write, and a finished day gets few.
	for {
		err := t.db.Update(ctx, dynamo.Write{
			Key:    key,
			Update: "SET v = :v, pc = :pc, mobile = :mobile",
			If:     "attribute_not_exists(pk) OR pc <= :pc AND mobile <= :mobile",
			Values: dynamo.Item{":v": dynamo.N(dynamo.Format), ":pc": dynamo.N(day.PC), ":mobile": dynamo.N(day.Mobile)},
		})
		if !errors.Is(err, fault.ErrStale) {
			return err
		}
		item, err := t.db.Get(ctx, key)
		if err != nil {
			return err
		}
		day.Split = day.Max(decodeDay(item).Split)
	}
}

// Days implements counter.Table.
func (t *Table) Days(ctx context.Context, id counter.ID, epoch int64, from, to counter.Date) ([]counter.Day, error) {
	first, last := dayKey(id, epoch, from), dayKey(id, epoch, to)
	var days []counter.Day
	// The key less its last digit sorts just before it, and after all but nine earlier days.
	for item, err := range t.db.Query(ctx, dynamo.Range{Partitions: []string{first.PK}, After: first.SK[:len(first.SK)-1], Expect: 366}) {
		if err != nil {
			return nil, err
		}
		if item.Key().SK > last.SK {
			break
		}
		if item.Key().SK >= first.SK {
			days = append(days, decodeDay(item))
		}
	}
	return days, nil
}

// DropDays implements counter.Table.
func (t *Table) DropDays(ctx context.Context, id counter.ID, epoch int64) error {
	start := dayKey(id, epoch, "")
	return t.db.Purge(ctx, start.PK, start.SK)
}
