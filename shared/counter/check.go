package counter

import (
	"context"
	"log/slog"
	"time"

	"headcount/shared/platform/recent"
)

// Redis may come back from a snapshot of any age, and then holds counts that are too low. Visits that are added to
// those would be lost, since the table keeps the higher number. So each cached counter notes when it was last checked
// against the table, and is checked again before use once that is long ago. The flush checks the busy ones for free.

const (
	// TrustFor is how long a cached counter is used after a check. It outlasts the longest pause between two flushes.
	TrustFor = 90 * time.Second
	// checkPause is how long a process does without checks after one has failed.
	checkPause = 10 * time.Second
)

// Cached is a counter as the cache holds it.
type Cached struct {
	State
	// CheckedAt is when it last held all that the table did.
	CheckedAt time.Time
}

func (c Cached) stale(now time.Time) bool { return now.Sub(c.CheckedAt).Abs() >= TrustFor }

// checksPaused is true while cached counters serve as they are, because the table is down.
func (s *Service) checksPaused(now time.Time) bool {
	failed := s.checkFailed.Load()
	return failed != nil && recent.Younger(*failed, now, checkPause)
}

// fetch reads from the table the counters that are cold, which the cache lacks, and those that are stale. Only the cold
// ones cannot do without it. For stale ones alone it waits briefly, and returns no records and no error if that fails.
func (s *Service) fetch(ctx context.Context, cold, stale []ID) ([]Record, error) {
	if len(cold) > 0 {
		return loadAll(ctx, s.Table, append(cold, stale...))
	}
	if len(stale) == 0 {
		return nil, nil
	}
	brief, cancel := context.WithTimeout(ctx, s.Timing.TableCall/5)
	defer cancel()
	records, err := loadAll(brief, s.Table, stale)
	if err != nil && ctx.Err() == nil {
		slog.WarnContext(ctx, "answering from Redis without checking it against the table", "error", err)
		s.checkFailed.Store(new(s.Now()))
	}
	return records, nil
}
