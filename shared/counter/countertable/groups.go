package countertable

import (
	"context"
	"errors"
	"iter"
	"strings"
	"time"

	"headcount/shared/counter"
	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/fault"
)

// smallItemsPerCall is the page size of the lists here, which are read whole.
const smallItemsPerCall = 1000

var (
	groupKind    = dynamo.NewKind[struct{}]("group", 1)
	groupDayKind = dynamo.NewKind[groupDayItem]("ledger day", 1)
	intentKind   = dynamo.NewKind[intentItem]("flush intent", 1)
)

// AddGroup implements counter.Ledger.
func (t *Table) AddGroup(ctx context.Context, group string) error {
	return t.db.Put(ctx, dynamo.Write{Key: dynamo.Key{PK: groupsPartition, SK: group}, Put: groupKind.Encode(struct{}{})})
}

// Groups implements counter.Ledger.
func (t *Table) Groups(ctx context.Context, after string) iter.Seq2[string, error] {
	span := dynamo.Range{Partitions: []string{groupsPartition}, After: after, Limit: smallItemsPerCall}
	return query(ctx, t.db, span, func(item dynamo.Item) (string, error) {
		_, err := groupKind.Decode(item)
		return item.Key().SK, err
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

func decodeGroupDay(group string, date counter.Date, stored dynamo.Item) (counter.GroupDay, error) {
	item, err := groupDayKind.Decode(stored)
	return counter.GroupDay{
		Group: group, Date: date, Version: item.Openings, OpenedAt: item.OpenedAt.time(), Sealed: item.Sealed,
		Visits: counter.Split{PC: item.PC, Mobile: item.Mobile},
		Change: counter.Sums{PC: item.ChangePC, Mobile: item.ChangeMobile, Other: item.ChangeOther},
	}, err
}

// GroupDay implements counter.Ledger.
func (t *Table) GroupDay(ctx context.Context, group string, date counter.Date) (counter.GroupDay, error) {
	item, err := t.db.Get(ctx, groupDayKey(group, date))
	if err != nil {
		return counter.GroupDay{}, err
	}
	return decodeGroupDay(group, date, item)
}

// GroupDays implements counter.Ledger.
func (t *Table) GroupDays(ctx context.Context, group string, from, to counter.Date) ([]counter.GroupDay, error) {
	span := dynamo.Range{
		Partitions: []string{groupDayKey(group, "").PK}, From: string(from), Through: string(to), Limit: smallItemsPerCall,
	}
	return collect(query(ctx, t.db, span, func(item dynamo.Item) (counter.GroupDay, error) {
		return decodeGroupDay(group, counter.Date(item.Key().SK), item)
	}))
}

// OpenDay implements counter.Ledger. A re-send raises the version twice, which is harmless.
func (t *Table) OpenDay(ctx context.Context, group string, date counter.Date, at time.Time) error {
	write := dynamo.Write{
		Key:    groupDayKey(group, date),
		Update: "SET v = :v, is_sealed = :no, opened_at = :at ADD openings :one",
		If:     "attribute_not_exists(pk) OR v <= :v AND opened_at <= :at",
		Values: dynamo.Item{
			":v": dynamo.N(groupDayKind.Format), ":no": dynamo.Bool(false), ":one": dynamo.N(1),
			":at": dynamo.N(int64(millisOf(at))),
		},
	}
	if err := t.db.Update(ctx, write); !errors.Is(err, fault.ErrStale) {
		return err
	}
	// Somebody has opened it later than this, and that time stays.
	write.Update, write.If = "SET is_sealed = :no ADD openings :one", "v <= :v"
	delete(write.Values, ":at")
	return t.db.Update(ctx, write)
}

// SealDay implements counter.Ledger.
func (t *Table) SealDay(ctx context.Context, day counter.GroupDay) error {
	return t.db.Put(ctx, dynamo.Write{
		Key: groupDayKey(day.Group, day.Date),
		Put: groupDayKind.Encode(groupDayItem{
			Openings: day.Version, OpenedAt: millisOf(day.OpenedAt), Sealed: true, PC: day.Visits.PC, Mobile: day.Visits.Mobile,
			ChangePC: day.Change.PC, ChangeMobile: day.Change.Mobile, ChangeOther: day.Change.Other,
		}),
		If: "openings = :openings", Values: dynamo.Item{":openings": dynamo.N(day.Version)},
	})
}

type intentItem struct {
	Since   millis `dynamodbav:"since"`
	Renewed millis `dynamodbav:"renewed_at"`
	After   string `dynamodbav:"after_key,omitempty"`
}

// SaveIntent implements counter.Ledger.
func (t *Table) SaveIntent(ctx context.Context, intent counter.Intent) error {
	item := intentItem{Since: millisOf(intent.Since), Renewed: millisOf(intent.Renewed), After: intent.After}
	return t.db.Put(ctx, dynamo.Write{Key: intentKey(intent), Put: intentKind.Encode(item)})
}

// DropIntent implements counter.Ledger.
func (t *Table) DropIntent(ctx context.Context, intent counter.Intent) error {
	return t.db.Delete(ctx, dynamo.Write{Key: intentKey(intent)})
}

// Intents implements counter.Ledger.
func (t *Table) Intents(ctx context.Context) ([]counter.Intent, error) {
	span := dynamo.Range{Partitions: []string{intentsPartition}, Limit: smallItemsPerCall}
	return collect(query(ctx, t.db, span, func(stored dynamo.Item) (counter.Intent, error) {
		item, err := intentKind.Decode(stored)
		group, id, _ := strings.Cut(stored.Key().SK, "#")
		return counter.Intent{
			Group: group, ID: id, Since: item.Since.time(), Renewed: item.Renewed.time(), After: item.After,
		}, err
	}))
}
