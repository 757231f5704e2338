package countertable

import (
	"context"
	"fmt"
	"iter"

	"headcount/shared/counter"
	"headcount/shared/counter/ledger"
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

func decodeRow(place ledger.Place, stored dynamo.Item) (ledger.Row, error) {
	item, err := rowKind.Decode(stored)
	return ledger.Row{
		Place: place, Epoch: item.Epoch, Visits: counter.Split{PC: item.PC, Mobile: item.Mobile},
		Revision: ledger.Revision{Epoch: item.ChangeEpoch, Step: item.ChangeStep},
		Change:   counter.Sums{PC: item.ChangePC, Mobile: item.ChangeMobile, Other: item.ChangeOther},
		Stamp:    item.Stamp.time(),
	}, err
}

func encodeRow(row ledger.Row) dynamo.Item {
	return rowKind.Encode(rowItem{
		Epoch: row.Epoch, PC: row.Visits.PC, Mobile: row.Visits.Mobile,
		ChangeEpoch: row.Revision.Epoch, ChangeStep: row.Revision.Step,
		ChangePC: row.Change.PC, ChangeMobile: row.Change.Mobile, ChangeOther: row.Change.Other,
		Stamp: millisOf(row.Stamp),
	})
}

// rowWrite stores a row unless the stored one is later in any part.
func rowWrite(row ledger.Row) dynamo.Write {
	edit := atMost(notLater(rowKind.Format), "stamped_at", int64(millisOf(row.Stamp)))
	n := func(placeholder string, value int64) string { return edit.Value(placeholder, dynamo.N(value)) }
	edit.Require(fmt.Sprintf("(epoch < %s OR epoch = %[1]s AND pc <= %s AND mobile <= %s)",
		n("epoch", row.Epoch), n("pc", row.Visits.PC), n("mobile", row.Visits.Mobile)))
	edit.Require(fmt.Sprintf("(change_epoch < %s OR change_epoch = %[1]s AND change_step <= %s)",
		n("change_epoch", row.Revision.Epoch), n("change_step", row.Revision.Step)))
	return putIfAbsentOr(edit, rowKey(row.Place), encodeRow(row))
}

// SaveRow implements ledger.WriterTable.
func (t *Table) SaveRow(ctx context.Context, row ledger.Row) error {
	return t.db.Put(ctx, rowWrite(row))
}

// OverwriteRows implements ledger.RebuildTable.
func (t *Table) OverwriteRows(ctx context.Context, put []ledger.Row, drop []ledger.Place) error {
	var writes []dynamo.Write
	for _, row := range put {
		writes = append(writes, dynamo.Write{Key: rowKey(row.Place), Put: encodeRow(row)})
	}
	for _, place := range drop {
		writes = append(writes, dynamo.Write{Key: rowKey(place), Delete: true})
	}
	return t.db.WriteAll(ctx, writes...)
}

// Rows implements ledger.WriterTable.
func (t *Table) Rows(ctx context.Context, places ...ledger.Place) (map[ledger.Place]ledger.Row, error) {
	return getAll(ctx, t.db, places, rowKey, decodeRow)
}

// DayRows implements ledger.DayTable.
func (t *Table) DayRows(
	ctx context.Context, group string, date counter.Date, after string, pageSize int,
) iter.Seq2[ledger.Row, error] {
	return t.rows(ctx, group, date, dynamo.Range{After: after, Expect: pageSize, Sparse: true})
}

// DayVisits implements ledger.ReaderTable. Decoding is most of what a ranking costs, so it leaves the rest out.
func (t *Table) DayVisits(ctx context.Context, group string, date counter.Date) iter.Seq2[ledger.Row, error] {
	return t.rows(ctx, group, date, dynamo.Range{Limit: rowsPerCall, Only: "sk, v, epoch, pc, mobile"})
}

func (t *Table) rows(
	ctx context.Context, group string, date counter.Date, span dynamo.Range,
) iter.Seq2[ledger.Row, error] {
	span.Partitions = partitions(rowPrefix(group, date), ledgerShards)
	return query(ctx, t.db, span, func(item dynamo.Item) (ledger.Row, error) {
		return decodeRow(ledger.Place{ID: counter.ID{Group: group, Key: item.Key().SK}, Date: date}, item)
	})
}
