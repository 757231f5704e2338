package countertable

import (
	"context"
	"iter"

	"headcount/shared/counter"
	"headcount/shared/platform/dynamo"
)

// rowsPerCall keeps the pages of all of a day's partitions within a few megabytes of memory.
const rowsPerCall = 500

var rowKind = dynamo.NewKind[rowItem]("ledger row", 1)

type rowItem struct {
	Epoch        int64  `dynamodbav:"epoch"`
	PC           int64  `dynamodbav:"pc"`
	Mobile       int64  `dynamodbav:"mobile"`
	ChangeEpoch  int64  `dynamodbav:"change_epoch"`
	ChangeStep   int64  `dynamodbav:"change_step"`
	ChangePC     int64  `dynamodbav:"change_pc,omitempty"`
	ChangeMobile int64  `dynamodbav:"change_mobile,omitempty"`
	ChangeOther  int64  `dynamodbav:"change_other,omitempty"`
	Stamp        millis `dynamodbav:"stamped_at"`
}

func decodeRow(id counter.ID, date counter.Date, stored dynamo.Item) (counter.Row, error) {
	item, err := rowKind.Decode(stored)
	return counter.Row{
		ID: id, Date: date, Epoch: item.Epoch, Visits: counter.Split{PC: item.PC, Mobile: item.Mobile},
		Revision: counter.Revision{Epoch: item.ChangeEpoch, Step: item.ChangeStep},
		Change:   counter.Sums{PC: item.ChangePC, Mobile: item.ChangeMobile, Other: item.ChangeOther},
		Stamp:    item.Stamp.time(),
	}, err
}

func rowWrite(row counter.Row) dynamo.Write {
	item := rowKind.Encode(rowItem{
		Epoch: row.Epoch, PC: row.Visits.PC, Mobile: row.Visits.Mobile,
		ChangeEpoch: row.Revision.Epoch, ChangeStep: row.Revision.Step,
		ChangePC: row.Change.PC, ChangeMobile: row.Change.Mobile, ChangeOther: row.Change.Other,
		Stamp: millisOf(row.Stamp),
	})
	values := dynamo.Item{}
	for _, attribute := range []string{"v", "epoch", "pc", "mobile", "change_epoch", "change_step", "stamped_at"} {
		values[":"+attribute] = item[attribute]
	}
	return dynamo.Write{
		Key: rowKey(row.ID, row.Date), Put: item, Values: values,
		If: "attribute_not_exists(pk) OR v <= :v AND stamped_at <= :stamped_at AND " +
			"(epoch < :epoch OR epoch = :epoch AND pc <= :pc AND mobile <= :mobile) AND " +
			"(change_epoch < :change_epoch OR change_epoch = :change_epoch AND change_step <= :change_step)",
	}
}

// SaveRow implements counter.Ledger.
func (t *Table) SaveRow(ctx context.Context, row counter.Row) error {
	return t.db.Put(ctx, rowWrite(row))
}

// Rows implements counter.Ledger.
func (t *Table) Rows(ctx context.Context, id counter.ID, dates ...counter.Date) (map[counter.Date]counter.Row, error) {
	return getAll(ctx, t.db, dates,
		func(date counter.Date) dynamo.Key { return rowKey(id, date) },
		func(date counter.Date, item dynamo.Item) (counter.Row, error) { return decodeRow(id, date, item) })
}

// DayRows implements counter.Ledger.
func (t *Table) DayRows(
	ctx context.Context, group string, date counter.Date, after string, pageSize int,
) iter.Seq2[counter.Row, error] {
	return t.rows(ctx, group, date, dynamo.Range{After: after, Expect: pageSize, Sparse: true})
}

// DayVisits implements counter.Ledger. Decoding is most of what a ranking costs, so it leaves the rest out.
func (t *Table) DayVisits(ctx context.Context, group string, date counter.Date) iter.Seq2[counter.Row, error] {
	return t.rows(ctx, group, date, dynamo.Range{Limit: rowsPerCall, Only: "sk, v, epoch, pc, mobile"})
}

func (t *Table) rows(
	ctx context.Context, group string, date counter.Date, span dynamo.Range,
) iter.Seq2[counter.Row, error] {
	span.Partitions = partitions(rowPrefix(group, date), ledgerShards)
	return query(ctx, t.db, span, func(item dynamo.Item) (counter.Row, error) {
		return decodeRow(counter.ID{Group: group, Key: item.Key().SK}, date, item)
	})
}
