package countertable

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"headcount/shared/counter"
	"headcount/shared/platform/dynamo"
)

// scanPage is few enough items for a function with little memory to migrate in a few seconds.
const scanPage = 500

var migrationKind = dynamo.NewKind[migrationItem]("migration", 1)

type migrationItem struct {
	Saves     int64         `dynamodbav:"saves"`
	Stage     counter.Stage `dynamodbav:"stage,omitempty"`
	Position  string        `dynamodbav:"scan_position,omitempty"`
	NotBefore millis        `dynamodbav:"not_before"`
	Began     millis        `dynamodbav:"began_at"`
	Found     millis        `dynamodbav:"found_at"`
}

// Migration implements counter.Archive.
func (t *Table) Migration(ctx context.Context) (counter.Migration, error) {
	stored, err := t.db.Get(ctx, migrationKey)
	if err != nil {
		return counter.Migration{}, err
	}
	item, err := migrationKind.Decode(stored)
	return counter.Migration{
		Version: item.Saves, Stage: item.Stage, Position: item.Position,
		NotBefore: item.NotBefore.time(), Began: item.Began.time(), Found: item.Found.time(),
	}, err
}

// SaveMigration implements counter.Archive.
func (t *Table) SaveMigration(ctx context.Context, next counter.Migration) error {
	return t.db.Put(ctx, dynamo.Write{
		Key: migrationKey,
		Put: migrationKind.Encode(migrationItem{
			Saves: next.Version, Stage: next.Stage, Position: next.Position,
			NotBefore: millisOf(next.NotBefore), Began: millisOf(next.Began), Found: millisOf(next.Found),
		}),
		If: "attribute_not_exists(pk) OR saves = :read", Values: dynamo.Item{":read": dynamo.N(next.Version - 1)},
	})
}

// Scan implements counter.Archive. A position is an item's two keys, with a line break between them.
func (t *Table) Scan(ctx context.Context, position string) (page counter.ScanPage, _ error) {
	var after dynamo.Key
	after.PK, after.SK, _ = strings.Cut(position, "\n")
	items, next, err := t.db.Scan(ctx, after, scanPage)
	if err != nil {
		return page, err
	}
	if next != (dynamo.Key{}) {
		page.Next = next.PK + "\n" + next.SK
	}
	for _, item := range items {
		if err := addToPage(&page, item); err != nil {
			return page, fmt.Errorf("item %q, %q: %w", item.Key().PK, item.Key().SK, err)
		}
	}
	return page, nil
}

// addToPage passes over the items that are neither counters nor their days.
func addToPage(page *counter.ScanPage, item dynamo.Item) error {
	key := item.Key()
	if group, _, ok := splitPartition(key, counterPrefix); ok {
		record, err := decodeRecord(counter.ID{Group: group, Key: key.SK}, item)
		page.Records = append(page.Records, record)
		return err
	}
	group, counterKey, ok := splitPartition(key, daysPrefix)
	if !ok {
		return nil
	}
	digits, _, _ := strings.Cut(key.SK, "#")
	epoch, err := strconv.ParseInt(digits, 10, 64)
	if err != nil {
		return err
	}
	day, err := decodeDay(item)
	id := counter.ID{Group: group, Key: counterKey}
	page.Days = append(page.Days, counter.Row{ID: id, Date: day.Date, Epoch: epoch, Visits: day.Split})
	return err
}
