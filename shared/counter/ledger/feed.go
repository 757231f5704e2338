package counter

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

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
	Count
	Deleted   bool      `json:"deleted"`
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
	date Date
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
		return feedCursor{}, fault.Invalidf("cursor is not one that this feed gave out; leave it out to start again")
	}
	if now.Sub(time.UnixMilli(max(previous, began))) > CursorLife {
		return feedCursor{}, &fault.Refusal{
			Kind: fault.Gone, Code: "cursor_expired",
			Detail: "the cursor is over a week old; leave it out to read every counter again",
		}
	}
	return feedCursor{previous: previous, began: cmp.Or(began, now.UnixMilli()), date: Date(parts[2]), key: parts[3]}, nil
}

// Changes returns a page of the counters that were stored or deleted since a position, or of every counter if that
// is empty. Each is as the table has it now, so applying the pages in order leaves a copy equal to the table.
func (s *Service) Changes(ctx context.Context, group, position string, limit int) (Changes, error) {
	cursor, err := parseFeedCursor(position, s.Now())
	if err != nil {
		return Changes{}, err
	}
	if err := s.checkReady(ctx); err != nil {
		return Changes{}, err
	}
	read := s.changedOnly
	if cursor.previous == 0 {
		read = s.everyCounter
	}
	records, more, err := read(ctx, group, &cursor, limit)
	if err != nil {
		return Changes{}, err
	}
	if !more {
		cursor = feedCursor{previous: cursor.began}
	}
	changes, today := Changes{Counters: make([]Change, len(records)), Position: cursor.String(), More: more}, s.today()
	for i, record := range records {
		changes.Counters[i] = Change{
			Count: record.Count(record.Key, today), Deleted: !record.Exists(),
			CreatedAt: record.CreatedAt, UpdatedAt: record.UpdatedAt,
		}
	}
	return changes, nil
}

func (s *Service) everyCounter(ctx context.Context, group string, at *feedCursor, limit int) ([]Record, bool, error) {
	records, next, err := s.listStored(ctx, group, ByKey, at.key, limit)
	at.key = next
	return records, next != "", err
}

func (s *Service) changedOnly(ctx context.Context, group string, at *feedCursor, limit int) ([]Record, bool, error) {
	ids, more, err := s.changedIDs(ctx, group, at, limit)
	if err != nil {
		return nil, false, err
	}
	stored, err := s.Table.Load(ctx, ids...)
	var records []Record
	for _, id := range ids {
		// A flush may have written a finished day's row, and not yet the counter.
		if record, found := stored[id]; found {
			records = append(records, record)
		}
	}
	return records, more, err
}

// changedIDs looks through the rows of the days that have been opened since the last round, and moves the cursor on.
func (s *Service) changedIDs(ctx context.Context, group string, at *feedCursor, limit int) ([]ID, bool, error) {
	days, err := s.Table.GroupDays(ctx, group, at.date, "")
	if err != nil {
		return nil, false, err
	}
	since := time.UnixMilli(at.previous).Add(-FeedOverlap)
	var ids []ID
	listed, looked := map[ID]bool{}, 0
	for _, day := range days {
		if day.OpenedAt.Before(since.Add(-renewEvery)) {
			continue
		}
		var after string
		if day.Date == at.date {
			after = at.key
		}
		for row, err := range s.Table.DayRows(ctx, group, day.Date, after, limit) {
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
