package countertable

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"headcount/shared/counter"
	"headcount/shared/counter/ledger"
	"headcount/shared/platform/dynamo"
)

// Scan implements ledger.RebuildTable. A position is an item's two keys, with a line break between them.
func (t *Table) Scan(ctx context.Context, position string, limit int) (page ledger.Page, _ error) {
	var after dynamo.Key
	after.PK, after.SK, _ = strings.Cut(position, "\n")
	items, next, err := t.db.Scan(ctx, after, limit)
	if err != nil {
		return page, err
	}
	if page.Items = len(items); next != (dynamo.Key{}) {
		page.Next = next.PK + "\n" + next.SK
	}
	for _, item := range items {
		if err := addToPage(&page, item); err != nil {
			return page, fmt.Errorf("item %q, %q: %w", item.Key().PK, item.Key().SK, err)
		}
	}
	return page, nil
}

// addToPage passes over the items that are not of counters or ledgers.
func addToPage(page *ledger.Page, item dynamo.Item) error {
	key := item.Key()
	// Every partition key but one is a prefix that ends in "#", a group, and perhaps "#" and more.
	prefix, rest, _ := strings.Cut(key.PK, "#")
	group, rest, _ := strings.Cut(rest, "#")
	switch prefix + "#" {
	case counterPrefix:
		record, err := decodeRecord(counter.ID{Group: group, Key: key.SK}, item)
		page.Records = append(page.Records, record)
		return err
	case daysPrefix:
		digits, _, _ := strings.Cut(key.SK, "#")
		epoch, epochErr := strconv.ParseInt(digits, 10, 64)
		day, err := decodeDay(item)
		place := ledger.Place{ID: counter.ID{Group: group, Key: rest}, Date: day.Date}
		page.Finished = append(page.Finished, ledger.Row{Place: place, Epoch: epoch, Visits: day.Split})
		return errors.Join(epochErr, err)
	case rowsPrefix:
		date, _, _ := strings.Cut(rest, "#")
		row, err := decodeRow(ledger.Place{ID: counter.ID{Group: group, Key: key.SK}, Date: counter.Date(date)}, item)
		page.Rows = append(page.Rows, row)
		return err
	case groupDaysPrefix:
		day, err := decodeGroupDay(group, counter.Date(key.SK), item)
		page.Days = append(page.Days, day)
		return err
	case groupsPartition + "#":
		stored, err := decodeGroup(key.SK, item)
		page.Groups = append(page.Groups, stored)
		return err
	}
	return nil
}
