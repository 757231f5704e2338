package counter

import (
	"context"
	"time"
)

// MaxSkipped bounds the deleted counters that one page of a list passes over. The page then ends early.
const MaxSkipped = 4000

// Order is an order in which the table can list a group.
type Order int

// The orders of a listing.
const (
	ByKey Order = iota
	ByTotal
)

// Listed is a counter in a listing, which can resume after its Position.
type Listed struct {
	Record
	Position string
}

// Entry is a count in a listing.
type Entry struct {
	Count
	CreatedAt time.Time `json:"created_at" doc:"Its first visit or base, since any delete."`
	UpdatedAt time.Time `json:"updated_at" doc:"When the stored count last changed."`
	Visits    int64     `json:"visits,omitempty" doc:"In the ranking of a period, the visits within it."`
}

// Entry presents the record on the given day.
func (r Record) Entry(today Date) Entry {
	return Entry{Count: r.Count(r.Key, today), CreatedAt: r.CreatedAt, UpdatedAt: r.UpdatedAt}
}

// List returns a page of a group's stored counters, and the position after
// which the next page starts, if there is one. In key order the counts are
// live. In order of total they are the stored ones that the order rests on.
func (s *Service) List(ctx context.Context, group string, order Order, after string, limit int) (
	page []Entry, next string, err error,
) {
	records, next, err := s.ListStored(ctx, group, order, after, limit)
	if err != nil {
		return nil, "", err
	}
	if order == ByKey {
		s.overlayLiveCounts(ctx, records)
	}
	today := s.Today()
	page = make([]Entry, len(records))
	for i, record := range records {
		page[i] = record.Entry(today)
	}
	return page, next, nil
}

// ListStored gives a page of the counters that exist.
func (s *Service) ListStored(ctx context.Context, group string, order Order, after string, limit int) (
	records []Record, next string, err error,
) {
	skipped := 0
	for counter, err := range s.Table.List(ctx, group, order, after, limit+1) {
		switch {
		case err != nil:
			return nil, "", err
		case skipped == MaxSkipped, counter.Exists() && len(records) == limit:
			return records, after, nil
		case counter.Exists():
			records = append(records, counter.Record)
		default:
			skipped++
		}
		after = counter.Position
	}
	return records, "", nil
}

// overlayLiveCounts adds the visits that have not been flushed yet.
func (s *Service) overlayLiveCounts(ctx context.Context, records []Record) {
	ids := make([]ID, len(records))
	for i, record := range records {
		ids[i] = record.ID
	}
	states, _ := s.cached(ctx, ids...)
	for i, stored := range records {
		if live := states[stored.ID]; live.Epoch == stored.Epoch && live.Counted.Sum() > stored.Counted.Sum() {
			records[i].Counted, records[i].Days = live.Counted, live.Days
		}
	}
}
