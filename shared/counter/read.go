package counter

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	// warmers bounds the merges that one read has in flight.
	warmers = 8
	// maxSkipped bounds the deleted counters that one page of a list passes over. The page then ends early.
	maxSkipped = 4000
)

// Read returns live counts in the order asked.
func (s *Service) Read(ctx context.Context, ids ...ID) ([]Count, error) {
	return s.ReadFor(ctx, Backend, ids...)
}

// ReadFor is Read for counters of one group, within the limits that apply to the reader.
func (s *Service) ReadFor(ctx context.Context, reader Reader, ids ...ID) ([]Count, error) {
	states, cacheUp := s.cached(ctx, ids...)
	var cold []ID
	for _, id := range ids {
		if _, warm := states[id]; !warm && !slices.Contains(cold, id) {
			cold = append(cold, id)
		}
	}
	load := s.Table.Load
	if reader == Anonymous && cacheUp && len(cold) > 0 {
		load = s.loadWithinLimit
	}
	records, err := load(ctx, cold...)
	if err != nil {
		return nil, err
	}
	for id, record := range records {
		states[id] = record.State
	}
	if cacheUp {
		s.warm(ctx, records)
	}
	today := s.today()
	counts := make([]Count, len(ids))
	for i, id := range ids {
		counts[i] = states[id].Count(id.Key, today)
	}
	return counts, nil
}

// loadWithinLimit reads counters for an anonymous caller. The cache remembers for a short time which of them do not
// exist, so that a list page of new posts costs little. Their first visit puts them in the cache, which is asked first.
func (s *Service) loadWithinLimit(ctx context.Context, ids ...ID) (map[ID]Record, error) {
	unseen, _ := s.Cache.Unseen(ctx, ids...) // Without an answer, the table is asked about all of them.
	ids = slices.DeleteFunc(ids, func(id ID) bool { return unseen[id] })
	if len(ids) == 0 {
		return map[ID]Record{}, nil
	}
	if err := s.spendReads(ctx, ids[0].Group, len(ids)); err != nil {
		return nil, err
	}
	records, err := s.Table.Load(ctx, ids...)
	if err != nil {
		return nil, err
	}
	ids = slices.DeleteFunc(ids, func(id ID) bool { return records[id].Exists() })
	if err := s.Cache.NoteUnseen(ctx, ids...); err != nil {
		slog.WarnContext(ctx, "could not warm the cache", "error", err)
	}
	return records, nil
}

// cached reads from the cache, and finds nothing if the cache is down, so that
// reads go on from the table.
func (s *Service) cached(ctx context.Context, ids ...ID) (states map[ID]State, up bool) {
	states, err := s.Cache.Read(ctx, ids...)
	if err != nil {
		slog.WarnContext(ctx, "answering from the table alone", "error", err)
		return map[ID]State{}, false
	}
	return states, true
}

// warm spares the next read the table. It leaves out counters that do not
// exist, or anyone could fill the cache by reading.
func (s *Service) warm(ctx context.Context, records map[ID]Record) {
	merges, ctx := errgroup.WithContext(ctx)
	merges.SetLimit(warmers)
	for id, record := range records {
		if record.Exists() {
			merges.Go(func() error {
				_, err := s.Cache.Merge(ctx, id, record.State)
				return err
			})
		}
	}
	if err := merges.Wait(); err != nil {
		slog.WarnContext(ctx, "could not warm the cache", "error", err)
	}
}

// Entry is a count in a listing.
type Entry struct {
	Count
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at" doc:"When the stored count last changed."`
	Visits    int64     `json:"visits,omitempty" doc:"In the ranking of a period, the visits within it."`
}

func (r Record) entry(today Date) Entry {
	return Entry{Count: r.Count(r.Key, today), CreatedAt: r.CreatedAt, UpdatedAt: r.UpdatedAt}
}

// List returns a page of a group's stored counters, and the position after
// which the next page starts, if there is one. In key order the counts are
// live. In order of total they are the stored ones that the order rests on.
func (s *Service) List(ctx context.Context, group string, order Order, after string, limit int) (
	page []Entry, next string, err error,
) {
	records, next, err := s.listStored(ctx, group, order, after, limit)
	if err != nil {
		return nil, "", err
	}
	if order == ByKey {
		s.overlayLiveCounts(ctx, records)
	}
	today := s.today()
	page = make([]Entry, len(records))
	for i, record := range records {
		page[i] = record.entry(today)
	}
	return page, next, nil
}

// listStored gives a page of the counters that exist.
func (s *Service) listStored(ctx context.Context, group string, order Order, after string, limit int) (
	records []Record, next string, err error,
) {
	skipped := 0
	for counter, err := range s.Table.List(ctx, group, order, after, limit+1) {
		switch {
		case err != nil:
			return nil, "", err
		case skipped == maxSkipped, counter.Exists() && len(records) == limit:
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
