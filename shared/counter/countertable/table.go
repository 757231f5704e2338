// Package countertable keeps counters, and their groups' ledgers, in DynamoDB.
package countertable

import (
	"context"
	"iter"

	"headcount/shared/counter"
	"headcount/shared/counter/ledger"
	"headcount/shared/platform/dynamo"
)

// Table implements the tables of the packages counter and ledger.
type Table struct{ db *dynamo.Table }

// New keeps counters in db.
func New(db *dynamo.Table) *Table { return &Table{db: db} }

// Load implements counter.Table.
func (t *Table) Load(ctx context.Context, ids ...counter.ID) (map[counter.ID]counter.Record, error) {
	return getAll(ctx, t.db, ids, counterKey, decodeRecord)
}

// Save implements counter.Table.
func (t *Table) Save(ctx context.Context, read, next counter.Record) error {
	return t.db.Put(ctx, replacement(read, next))
}

// SaveWithRow implements ledger.WriterTable.
func (t *Table) SaveWithRow(ctx context.Context, read, next counter.Record, row ledger.Row) error {
	return t.db.Transact(ctx, replacement(read, next), rowWrite(row))
}

// replacement compares the numbers themselves. They only rise, so equal numbers are the same state.
func replacement(read, next counter.Record) dynamo.Write {
	asRead := notLater(counterKind.Format).RequireEqual("epoch", dynamo.N(read.Epoch)).
		RequireEqual("pc", dynamo.N(read.Counted.PC)).RequireEqual("mobile", dynamo.N(read.Counted.Mobile)).
		RequireEqual("base_version", dynamo.N(read.BaseVersion))
	if day := read.CurrentDay(); day.Date == "" {
		asRead.Require("attribute_not_exists(day_date)")
	} else {
		asRead.RequireEqual("day_date", dynamo.S(day.Date)).
			RequireEqual("day_pc", dynamo.N(day.PC)).RequireEqual("day_mobile", dynamo.N(day.Mobile))
	}
	if read.Baseline.Day == "" {
		asRead.Require("attribute_not_exists(ledger_day)")
	} else {
		asRead.RequireEqual("ledger_day", dynamo.S(read.Baseline.Day))
	}
	return putIfAbsentOr(asRead, counterKey(next.ID), encodeRecord(next))
}

// notLater starts the conditions of a write, which leaves alone an item of a later format.
func notLater(format int) *dynamo.Edit { return atMost(new(dynamo.Edit), "v", int64(format)) }

func atMost(edit *dynamo.Edit, attribute string, limit int64) *dynamo.Edit {
	return edit.Require(attribute + " <= " + edit.Value(attribute, dynamo.N(limit)))
}

// putIfAbsentOr writes an item if there is none, or if the one that is there meets the conditions.
func putIfAbsentOr(conditions *dynamo.Edit, key dynamo.Key, item dynamo.Item) dynamo.Write {
	write := conditions.On(key)
	write.Put, write.If = item, dynamo.Absent+" OR "+write.If
	return write
}

// List implements counter.Table.
func (t *Table) List(
	ctx context.Context, group string, order counter.Order, after string, pageSize int,
) iter.Seq2[counter.Listed, error] {
	span := dynamo.Range{
		Partitions: partitions(counterPrefix+group, groupShards), After: after, Expect: pageSize,
		// Tombstones have no ranking, so only a list by key passes over them.
		Ranked: order == counter.ByTotal, Sparse: order == counter.ByKey,
	}
	return query(ctx, t.db, span, func(item dynamo.Item) (counter.Listed, error) {
		record, err := decodeRecord(counter.ID{Group: group, Key: item.Key().SK}, item)
		return counter.Listed{Record: record, Position: span.Position(item)}, err
	})
}

// getAll reads and decodes the items of those names that have one.
func getAll[N comparable, T any](
	ctx context.Context, db *dynamo.Table, names []N, key func(N) dynamo.Key, decode func(N, dynamo.Item) (T, error),
) (map[N]T, error) {
	keys := make([]dynamo.Key, len(names))
	for i, name := range names {
		keys[i] = key(name)
	}
	items, err := db.GetAll(ctx, keys)
	if err != nil {
		return nil, err
	}
	values := make(map[N]T, len(items))
	for i, name := range names {
		if item, found := items[keys[i]]; found {
			if values[name], err = decode(name, item); err != nil {
				return nil, err
			}
		}
	}
	return values, nil
}

// query decodes the items of a range, and ends at the first error.
func query[T any](
	ctx context.Context, db *dynamo.Table, span dynamo.Range, decode func(dynamo.Item) (T, error),
) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for item, err := range db.Query(ctx, span) {
			var value T
			if err == nil {
				value, err = decode(item)
			}
			if !yield(value, err) || err != nil {
				return
			}
		}
	}
}

func collect[T any](values iter.Seq2[T, error]) (all []T, _ error) {
	for value, err := range values {
		if err != nil {
			return nil, err
		}
		all = append(all, value)
	}
	return all, nil
}
