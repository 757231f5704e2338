package counter

import (
	"context"
	"log/slog"
	"slices"
)

// Read returns the live counts of counters of one group in the order asked, within the limits that apply to the reader.
func (s *Service) Read(ctx context.Context, reader Reader, ids ...ID) (counts []Count, err error) {
	now := s.Now()
	cached, cacheUp := s.cached(ctx, ids...)
	var cold, stale []ID
	for i, id := range ids {
		switch live, warm := cached[id]; {
		case slices.Contains(ids[:i], id):
		case !warm:
			cold = append(cold, id)
		case live.stale(now) && !s.checksPaused(now):
			stale = append(stale, id)
		}
	}
	limited := reader == Anonymous && cacheUp
	if limited {
		if cold, err = s.allowColdReads(ctx, cold); err != nil {
			return nil, err
		}
	}
	records, err := s.fetch(ctx, cold, stale)
	if err != nil {
		return nil, err
	}

	// A counter that does not exist is not cached, or anyone could fill the cache by reading.
	var keep []Record
	var absent []ID
	for _, record := range records {
		live, warm := cached[record.ID]
		cached[record.ID] = Cached{State: live.join(record.State)}
		if warm || record.Exists() {
			keep = append(keep, record)
		} else if limited {
			absent = append(absent, record.ID)
		}
	}
	if cacheUp {
		if _, err = s.Cache.Merge(ctx, now, keep...); err == nil {
			err = s.Cache.NoteUnseen(ctx, absent...)
		}
		if err != nil {
			slog.WarnContext(ctx, "could not warm the cache", "error", err)
		}
	}

	today := s.Today()
	counts = make([]Count, len(ids))
	for i, id := range ids {
		counts[i] = cached[id].Count(id.Key, today)
	}
	return counts, nil
}

// allowColdReads gives the counters that an anonymous caller must read from the table, and may. The cache remembers for
// a short time which do not exist, so that a list page of new posts costs little. Their first visit puts them in the
// cache, which is asked first.
func (s *Service) allowColdReads(ctx context.Context, ids []ID) ([]ID, error) {
	unseen, _ := s.Cache.Unseen(ctx, ids...) // Without an answer, the table is asked about all of them.
	ids = slices.DeleteFunc(ids, func(id ID) bool { return unseen[id] })
	if len(ids) == 0 {
		return nil, nil
	}
	return ids, s.SpendReads(ctx, ids[0].Group, ForReads, len(ids))
}

// cached reads from the cache, and finds nothing if the cache is down, so that reads go on from the table.
func (s *Service) cached(ctx context.Context, ids ...ID) (_ map[ID]Cached, up bool) {
	cached, err := s.Cache.Read(ctx, ids...)
	if err != nil {
		slog.WarnContext(ctx, "answering from the table alone", "error", err)
		return map[ID]Cached{}, false
	}
	return cached, true
}
