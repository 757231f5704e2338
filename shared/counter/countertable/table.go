// Package countertable keeps counters in DynamoDB.
package countertable

import (
	"context"
	"iter"
	"time"

	"headcount/shared/counter"
	"headcount/shared/platform/dynamo"
)

// Table implements counter.Table.
type Table struct{ db *dynamo.Table }

// New keeps counters in db.
func New(db *dynamo.Table) *Table { return &Table{db: db} }

// Load implements counter.Table.
func (t *Table) Load(ctx context.Context, ids ...counter.ID) (map[counter.ID]counter.Record, error) {
	keys := make([]dynamo.Key, len(ids))
	for i, id := range ids {
		keys[i] = counterKey(id)
	}
	items, err := t.db.GetAll(ctx, keys)
	records := make(map[counter.ID]counter.Record, len(items))
	for i, id := range ids {
		if item, ok := items[keys[i]]; ok {
			records[id] = decodeRecord(id, item)
		}
	}
	return records, err
}

// setCommon is the part of an update that the flush and a new base share.
const setCommon = "SET v = :v, epoch = :epoch, pc = :pc, mobile = :mobile, ranking = :ranking, " +
	"created_at = if_not_exists(created_at, :created_at), updated_at = :updated_at, "

func commonValues(record counter.Record) dynamo.Item {
	return dynamo.Item{
		":v":            dynamo.N(dynamo.Format),
		":epoch":        dynamo.N(record.Epoch),
		":pc":           dynamo.N(record.Counted.PC),
		":mobile":       dynamo.N(record.Counted.Mobile),
		":base_version": dynamo.N(record.BaseVersion),
		":ranking":      dynamo.S(ranking(record)),
		":created_at":   dynamo.Time(record.CreatedAt.Truncate(time.Millisecond)),
		":updated_at":   dynamo.Time(record.UpdatedAt.Truncate(time.Millisecond)),
	}
}

// Save implements counter.Table. It never writes the base, but fails on a newer
// one: that keeps the ranking right, and repairs a cache that has lost a base.
func (t *Table) Save(ctx context.Context, record counter.Record, covered counter.Day) error {
	values, day := commonValues(record), record.CurrentDay()
	values[":date"], values[":day_pc"], values[":day_mobile"] = dynamo.S(day.Date), dynamo.N(day.PC), dynamo.N(day.Mobile)
	values[":covered"], values[":covered_pc"], values[":covered_mobile"] = dynamo.S(covered.Date), dynamo.N(covered.PC), dynamo.N(covered.Mobile)
	return t.db.Update(ctx, dynamo.Write{
		Key:    counterKey(record.ID),
		Update: setCommon + "base_version = if_not_exists(base_version, :base_version), day_date = :date, day_pc = :day_pc, day_mobile = :day_mobile",
		If: "attribute_not_exists(pk) OR epoch < :epoch OR epoch = :epoch AND pc <= :pc AND mobile <= :mobile AND base_version <= :base_version AND " +
			"(attribute_not_exists(day_date) OR day_date = :covered AND day_pc <= :covered_pc AND day_mobile <= :covered_mobile)",
		Values: values,
	})
}

// SaveBase implements counter.Table.
func (t *Table) SaveBase(ctx context.Context, read counter.State, next counter.Record) error {
	values := commonValues(next)
	values[":base_pc"], values[":base_mobile"], values[":base_other"] = dynamo.N(next.Base.PC), dynamo.N(next.Base.Mobile), dynamo.N(next.Base.Other)
	values[":read_version"] = dynamo.N(read.BaseVersion)
	return t.db.Update(ctx, dynamo.Write{
		Key:    counterKey(next.ID),
		Update: setCommon + "base_version = :base_version, base_pc = :base_pc, base_mobile = :base_mobile, base_other = :base_other",
		If:     "attribute_not_exists(pk) OR epoch = :epoch AND pc = :pc AND mobile = :mobile AND base_version = :read_version",
		Values: values,
	})
}

// Tombstone implements counter.Table.
func (t *Table) Tombstone(ctx context.Context, id counter.ID, epoch int64) error {
	return t.db.Put(ctx, dynamo.Write{
		Key:    counterKey(id),
		Put:    dynamo.Item{"epoch": dynamo.N(epoch + 1), "pc": dynamo.N(0), "mobile": dynamo.N(0), "base_version": dynamo.N(0)},
		If:     "attribute_not_exists(pk) OR epoch = :epoch",
		Values: dynamo.Item{":epoch": dynamo.N(epoch)},
	})
}

// List implements counter.Table.
func (t *Table) List(ctx context.Context, group string, order counter.Order, after string, pageSize int) iter.Seq2[counter.Listed, error] {
	span := dynamo.Range{Ranked: order == counter.ByTotal, After: after, Expect: pageSize}
	for shard := range groupShards {
		span.Partitions = append(span.Partitions, groupPartition(group, shard))
	}
	return func(yield func(counter.Listed, error) bool) {
		for item, err := range t.db.Query(ctx, span) {
			record := decodeRecord(counter.ID{Group: group, Key: item.Key().SK}, item)
			if (err != nil || record.Exists()) && !yield(counter.Listed{Record: record, Position: span.Position(item)}, err) {
				return
			}
		}
	}
}
