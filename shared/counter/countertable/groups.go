package countertable

import (
	"context"
	"iter"
	"time"

	"headcount/shared/counter"
	"headcount/shared/counter/ledger"
	"headcount/shared/platform/dynamo"
)

// smallItemsPerCall is the page size of the lists here, which are read whole.
const smallItemsPerCall = 1000

var (
	groupKind    = dynamo.NewKind[groupItem]("group", 1)
	groupDayKind = dynamo.NewKind[groupDayItem]("ledger day", 1)
	completeKind = dynamo.NewKind[completeItem]("state of the ledgers", 1)
)

type groupItem struct {
	Saves        int64        `dynamodbav:"saves"`
	Through      counter.Date `dynamodbav:"through_date,omitempty"`
	OpenedAt     millis       `dynamodbav:"opened_at,omitempty"`
	ChangePC     int64        `dynamodbav:"change_pc,omitempty"`
	ChangeMobile int64        `dynamodbav:"change_mobile,omitempty"`
	ChangeOther  int64        `dynamodbav:"change_other,omitempty"`
}

func decodeGroup(id string, stored dynamo.Item) (ledger.Group, error) {
	item, err := groupKind.Decode(stored)
	return ledger.Group{
		ID: id, Version: item.Saves, Through: item.Through, OpenedAt: item.OpenedAt.time(),
		Change: counter.Sums{PC: item.ChangePC, Mobile: item.ChangeMobile, Other: item.ChangeOther},
	}, err
}

// nextGroup writes the version of a group that follows the one that was read.
func nextGroup(group ledger.Group) dynamo.Write {
	write := new(dynamo.Edit).RequireCount("saves", int(group.Version)).On(groupKey(group.ID))
	write.Put = groupKind.Encode(groupItem{
		Saves: group.Version + 1, Through: group.Through, OpenedAt: millisOf(group.OpenedAt),
		ChangePC: group.Change.PC, ChangeMobile: group.Change.Mobile, ChangeOther: group.Change.Other,
	})
	return write
}

// Group implements ledger.DayTable.
func (t *Table) Group(ctx context.Context, id string) (ledger.Group, error) {
	item, err := t.db.Get(ctx, groupKey(id))
	if err != nil {
		return ledger.Group{}, err
	}
	return decodeGroup(id, item)
}

// SaveGroup implements ledger.KeeperTable.
func (t *Table) SaveGroup(ctx context.Context, group ledger.Group) error {
	return t.db.Put(ctx, nextGroup(group))
}

// Groups implements ledger.ReaderTable.
func (t *Table) Groups(ctx context.Context, after string) iter.Seq2[string, error] {
	span := dynamo.Range{Partitions: []string{groupsPartition}, After: after, Limit: smallItemsPerCall}
	return query(ctx, t.db, span, func(item dynamo.Item) (string, error) {
		group, err := decodeGroup(item.Key().SK, item)
		return group.ID, err
	})
}

type groupDayItem struct {
	Openings     int64  `dynamodbav:"openings"`
	OpenedAt     millis `dynamodbav:"opened_at"`
	Sealed       bool   `dynamodbav:"is_sealed"`
	PC           int64  `dynamodbav:"pc"`
	Mobile       int64  `dynamodbav:"mobile"`
	ChangePC     int64  `dynamodbav:"change_pc"`
	ChangeMobile int64  `dynamodbav:"change_mobile"`
	ChangeOther  int64  `dynamodbav:"change_other"`
}

func decodeGroupDay(group string, date counter.Date, stored dynamo.Item) (ledger.Day, error) {
	item, err := groupDayKind.Decode(stored)
	return ledger.Day{
		Group: group, Date: date, Version: item.Openings, OpenedAt: item.OpenedAt.time(), Sealed: item.Sealed,
		Visits: counter.Split{PC: item.PC, Mobile: item.Mobile},
		Change: counter.Sums{PC: item.ChangePC, Mobile: item.ChangeMobile, Other: item.ChangeOther},
	}, err
}

// dayWrite stores a day in place of the one with the given version.
func dayWrite(day ledger.Day, read int64) dynamo.Write {
	write := new(dynamo.Edit).RequireCount("openings", int(read)).On(groupDayKey(day.Group, day.Date))
	write.Put = groupDayKind.Encode(groupDayItem{
		Openings: day.Version, OpenedAt: millisOf(day.OpenedAt), Sealed: day.Sealed,
		PC: day.Visits.PC, Mobile: day.Visits.Mobile,
		ChangePC: day.Change.PC, ChangeMobile: day.Change.Mobile, ChangeOther: day.Change.Other,
	})
	return write
}

// GroupDay implements ledger.WriterTable.
func (t *Table) GroupDay(ctx context.Context, group string, date counter.Date) (ledger.Day, error) {
	item, err := t.db.Get(ctx, groupDayKey(group, date))
	if err != nil {
		return ledger.Day{}, err
	}
	return decodeGroupDay(group, date, item)
}

// GroupDays implements ledger.DayTable.
func (t *Table) GroupDays(ctx context.Context, group string, from, to counter.Date) ([]ledger.Day, error) {
	span := dynamo.Range{
		Partitions: []string{groupDayKey(group, "").PK}, From: string(from), Through: string(to), Limit: smallItemsPerCall,
	}
	return collect(query(ctx, t.db, span, func(item dynamo.Item) (ledger.Day, error) {
		return decodeGroupDay(group, counter.Date(item.Key().SK), item)
	}))
}

// OpenDay implements ledger.WriterTable.
func (t *Table) OpenDay(ctx context.Context, group ledger.Group, day ledger.Day, sealAt time.Time) error {
	day.Version++
	return t.db.Transact(ctx, dayWrite(day, day.Version-1), nextGroup(group), sealTask(group.ID, sealAt))
}

// RenewDay implements ledger.WriterTable. A re-send raises the version twice, which is harmless.
func (t *Table) RenewDay(ctx context.Context, day ledger.Day) error {
	at := int64(millisOf(day.OpenedAt))
	edit := atMost(notLater(groupDayKind.Format), "opened_at", at).RequireEqual("is_sealed", dynamo.Bool(false))
	return t.db.Update(ctx, edit.Set("opened_at", dynamo.N(at)).Add("openings", 1).On(groupDayKey(day.Group, day.Date)))
}

// SealDay implements ledger.KeeperTable.
func (t *Table) SealDay(ctx context.Context, day ledger.Day) error {
	return t.db.Put(ctx, dayWrite(day, day.Version))
}

// OverwriteGroup implements ledger.RebuildTable.
func (t *Table) OverwriteGroup(ctx context.Context, group ledger.Group, days []ledger.Day) error {
	writes := []dynamo.Write{nextGroup(group)}
	for _, day := range days {
		writes = append(writes, dayWrite(day, 0))
	}
	return t.db.WriteAll(ctx, writes...)
}

type completeItem struct {
	Stage string `dynamodbav:"stage"`
}

var complete = completeItem{Stage: "migrated"}

// Complete implements ledger.ReaderTable.
func (t *Table) Complete(ctx context.Context) (bool, error) {
	stored, err := t.db.Get(ctx, completeKey)
	if err != nil {
		return false, err
	}
	item, err := completeKind.Decode(stored)
	return item == complete, err
}

// MarkComplete records that the ledgers hold every stored counter, unless that is known.
func (t *Table) MarkComplete(ctx context.Context) error {
	if known, err := t.Complete(ctx); known || err != nil {
		return err
	}
	return t.db.Put(ctx, dynamo.Write{Key: completeKey, Put: completeKind.Encode(complete)})
}
