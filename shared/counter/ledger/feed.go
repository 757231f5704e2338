package ledger

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"headcount/shared/counter"
	"headcount/shared/platform/fault"
)

const (
	// FeedOverlap is how far a cursor trails the clock. Every row is written within stampLife of its stamp, so the
	// rows with an earlier stamp have all been seen.
	FeedOverlap = stampLife + clockSkew
	// CursorLife is how long a cursor of the change feed is good for.
	CursorLife = 7 * 24 * time.Hour
	// maxRowsPerPage bounds the rows that one page of the feed looks at, changed or not.
	maxRowsPerPage = 20_000
)

// Change is a stored counter in the change feed. A deleted one reads zero.
type Change struct {
	counter.Count
	Deleted   bool      `json:"deleted" doc:"If true, every count is zero."`
	CreatedAt time.Time `json:"created_at,omitzero" required:"false" doc:"Absent from a deleted counter."`
	UpdatedAt time.Time `json:"updated_at,omitzero" required:"false" doc:"When the stored count last changed."`
}

// Changes is a page of the change feed.
type Changes struct {
	Counters []Change
	// Position is where the feed goes on. If More is true, it has more to give at once.
	Position string
	More     bool
}

// feedCursor is a place in the feed. The feed goes in rounds, each of which gives what changed since the one before
// began. The first gives every counter.
type feedCursor struct {
	// previous is when the round before began, and began is when this one did. Both are Unix milliseconds, or zero.
	previous, began int64
	// date and key are the last row that this round has looked at.
	date counter.Date
	key  string
}

func (c feedCursor) String() string {
	return fmt.Sprintf("%d#%d#%s#%s", c.previous, c.began, c.date, c.key)
}

func parseFeedCursor(position string, now time.Time) (feedCursor, error) {
	if position == "" {
		return feedCursor{began: now.UnixMilli()}, nil
	}
	parts := append(strings.SplitN(position, "#", 4), "", "", "")
	previous, previousErr := strconv.ParseInt(parts[0], 10, 64)
	began, beganErr := strconv.ParseInt(parts[1], 10, 64)
	if previousErr != nil || beganErr != nil || max(previous, began) <= 0 {
		return feedCursor{}, fault.InvalidField("cursor",
			"cursor is not one that this feed gave out; leave it out to start again")
	}
	if now.Sub(time.UnixMilli(max(previous, began))) > CursorLife {
		return feedCursor{}, &fault.Refusal{
			Kind: fault.Gone, Code: "cursor_expired",
			Detail: "the cursor is over a week old; leave it out to read every counter again",
		}
	}
	began = cmp.Or(began, now.UnixMilli())
	return feedCursor{previous: previous, began: began, date: counter.Date(parts[2]), key: parts[3]}, nil
}

// Changes returns a page of the counters that were stored or deleted since a position, or of every counter if that
// is empty. Each is as the table has it now, so applying the pages in order leaves a copy equal to the table.
func (r *Reader) Changes(ctx context.Context, group, position string, limit int) (Changes, error) {
	cursor, err := parseFeedCursor(position, r.Counters.Now())
	if err != nil {
		return Changes{}, err
	}
	if err := r.checkComplete(ctx); err != nil {
		return Changes{}, err
	}
	read := r.changedOnly
	if cursor.previous == 0 {
		read = r.everyCounter
	}
	records, more, err := read(ctx, group, &cursor, limit)
	if err != nil {
		return Changes{}, err
	}
	if !more {
		cursor = feedCursor{previous: cursor.began}
	}
	changes := Changes{Counters: make([]Change, len(records)), Position: cursor.String(), More: more}
	today := r.Counters.Today()
	for i, record := range records {
		changes.Counters[i] = Change{
			Count: record.Count(record.Key, today), Deleted: !record.Exists(),
			CreatedAt: record.CreatedAt, UpdatedAt: record.UpdatedAt,
		}
	}
	return changes, nil
}

func (r *Reader) everyCounter(
	ctx context.Context, group string, at *feedCursor, limit int,
) ([]counter.Record, bool, error) {
	records, next, err := r.Counters.ListStored(ctx, group, counter.ByKey, at.key, limit)
	at.key = next
	return records, next != "", err
}

func (r *Reader) changedOnly(
	ctx context.Context, group string, at *feedCursor, limit int,
) ([]counter.Record, bool, error) {
	ids, more, err := r.changedIDs(ctx, group, at, limit)
	if err != nil {
		return nil, false, err
	}
	stored, err := r.Table.Load(ctx, ids...)
	var records []counter.Record
	for _, id := range ids {
		// A flush may have written a finished day's row, and not yet the counter.
		if record, found := stored[id]; found {
			records = append(records, record)
		}
	}
	return records, more, err
}

// changedIDs looks through the rows of the days that have been opened since the last round, and moves the cursor on.
func (r *Reader) changedIDs(
	ctx context.Context, group string, at *feedCursor, limit int,
) ([]counter.ID, bool, error) {
	since := time.UnixMilli(at.previous).Add(-FeedOverlap)
	days, err := r.daysOpenedSince(ctx, group, at.date, since.Add(-openingLife))
	if err != nil {
		return nil, false, err
	}
	var ids []counter.ID
	listed, looked := map[counter.ID]bool{}, 0
	for _, day := range days {
		var after string
		if day.Date == at.date {
			after = at.key
		}
		for row, err := range r.Table.DayRows(ctx, group, day.Date, after, limit) {
			changed := !row.Stamp.Before(since) && !listed[row.ID]
			if err != nil || changed && len(ids) == limit || looked == maxRowsPerPage {
				return ids, true, err
			}
			if changed {
				ids, listed[row.ID] = append(ids, row.ID), true
			}
			at.date, at.key, looked = day.Date, row.Key, looked+1
		}
	}
	return ids, false, nil
}

// daysOpenedSince gives those of a group's days from a date on that were opened at some time or later.
func (r *Reader) daysOpenedSince(ctx context.Context, id string, from counter.Date, since time.Time) ([]Day, error) {
	group, err := r.Table.Group(ctx, id)
	if err != nil {
		return nil, err
	}
	if group.OpenedAt.Before(since) {
		from = max(from, group.rest())
	}
	days, err := r.Table.GroupDays(ctx, id, from, "")
	return slices.DeleteFunc(days, func(day Day) bool { return day.OpenedAt.Before(since) }), err
}
