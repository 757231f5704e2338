package counters_test

import (
	"context"
	"iter"
	"time"

	"headcount/infra/test/testbed"
	"headcount/shared/app/counting"
	"headcount/shared/counter"
	"headcount/shared/counter/countertable"
	"headcount/shared/counter/ledger"
)

// stepped is the real stores, with a stop before each call whose order or failure can matter.
type stepped struct {
	counting.Cache
	*countertable.Table
	task *testbed.Task
	// dirty is what a flush finds.
	dirty []counter.DirtyEntry
}

func (s stepped) Dirty(context.Context) iter.Seq2[counter.DirtyEntry, error] {
	return func(yield func(counter.DirtyEntry, error) bool) {
		for _, entry := range s.dirty {
			if !yield(entry, nil) {
				return
			}
		}
	}
}

// Count is one step for each counter, since a batch reaches each shard by a script of its own.
func (s stepped) Count(
	ctx context.Context, at counter.Moment, visits ...counter.Visit,
) (all []counter.Result, _ error) {
	for _, visit := range visits {
		results, err := testbed.Call(s.task, func() ([]counter.Result, error) { return s.Cache.Count(ctx, at, visit) })
		if err != nil {
			return nil, err
		}
		all = append(all, results...)
	}
	return all, nil
}

func (s stepped) Read(ctx context.Context, ids ...counter.ID) (map[counter.ID]counter.Cached, error) {
	return testbed.Call(s.task, func() (map[counter.ID]counter.Cached, error) { return s.Cache.Read(ctx, ids...) })
}

func (s stepped) Merge(ctx context.Context, loadedAt time.Time, stored ...counter.Record) ([]counter.Merged, error) {
	if len(stored) == 0 {
		return nil, nil
	}
	return testbed.Call(s.task, func() ([]counter.Merged, error) { return s.Cache.Merge(ctx, loadedAt, stored...) })
}

func (s stepped) Settle(ctx context.Context, entry counter.DirtyEntry, written counter.Cached) error {
	return s.task.Do(func() error { return s.Cache.Settle(ctx, entry, written) })
}

func (s stepped) Load(ctx context.Context, ids ...counter.ID) (map[counter.ID]counter.Record, error) {
	return testbed.Call(s.task, func() (map[counter.ID]counter.Record, error) { return s.Table.Load(ctx, ids...) })
}

func (s stepped) Save(ctx context.Context, read, next counter.Record) error {
	return s.task.Do(func() error { return s.Table.Save(ctx, read, next) })
}

func (s stepped) SaveWithRow(ctx context.Context, read, next counter.Record, row ledger.Row) error {
	return s.task.Do(func() error { return s.Table.SaveWithRow(ctx, read, next, row) })
}

func (s stepped) SaveRow(ctx context.Context, row ledger.Row) error {
	return s.task.Do(func() error { return s.Table.SaveRow(ctx, row) })
}

func (s stepped) OpenDay(ctx context.Context, group ledger.Group, day ledger.Day, sealAt time.Time) error {
	return s.task.Do(func() error { return s.Table.OpenDay(ctx, group, day, sealAt) })
}

func (s stepped) RenewDay(ctx context.Context, day ledger.Day) error {
	return s.task.Do(func() error { return s.Table.RenewDay(ctx, day) })
}

func (s stepped) RaiseDay(ctx context.Context, id counter.ID, epoch int64, day counter.Day) error {
	return s.task.Do(func() error { return s.Table.RaiseDay(ctx, id, epoch, day) })
}

func (s stepped) Days(ctx context.Context, id counter.ID, epoch int64, from, to counter.Date) ([]counter.Day, error) {
	return testbed.Call(s.task, func() ([]counter.Day, error) { return s.Table.Days(ctx, id, epoch, from, to) })
}

func (s stepped) DropDays(ctx context.Context, id counter.ID, epoch int64) error {
	return s.task.Do(func() error { return s.Table.DropDays(ctx, id, epoch) })
}
