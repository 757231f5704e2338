package counter

import (
	"context"
	"log/slog"
	"math"
	"time"

	"headcount/shared/platform/fault"
	"headcount/shared/platform/recent"
)

// Reader says whether the limits on anonymous callers apply to a read.
type Reader bool

// The kinds of reader.
const (
	Backend   Reader = false
	Anonymous Reader = true
)

// Limits bound what anonymous callers can make one group cost.
type Limits struct {
	// NewKeysPerDay is the counters that they may add, and VisitorsPerDay the visitors that Redis remembers.
	NewKeysPerDay, VisitorsPerDay int
	// ColdReadsPerMinute is the items that they may have read from the table, for each Purpose.
	ColdReadsPerMinute int
}

// Limit names one of the Limits.
type Limit string

// The limits.
const (
	NewKeys   Limit = "new_keys"
	Visitors  Limit = "visitors"
	ColdReads Limit = "cold_reads"
)

// LimitReached says when a group last ran into a limit.
type LimitReached struct {
	Group string    `json:"group" doc:"The group's id."`
	Limit Limit     `json:"limit" enum:"new_keys,visitors,cold_reads" doc:"Which limit on callers without a key: new counters a day, remembered visitors a day, or reads of the table a minute."`
	At    time.Time `json:"at" doc:"The last time, to within a minute."`
}

// Purpose is why the table is read. Each has an allowance of its own, so that reads cannot use up what visits need.
type Purpose string

// The purposes.
const (
	ForReads  Purpose = "reads"
	ForVisits Purpose = "visits"
)

// Allowance names what a group's anonymous callers may read from the table in one minute.
type Allowance struct {
	Group   string
	Purpose Purpose
	Minute  time.Time
}

// Allowances keeps count of what anonymous callers have used, for all instances together.
type Allowances interface {
	// Admit lets a new counter into its group unless limit others came in today.
	Admit(ctx context.Context, id ID, today Date, limit int) (bool, error)
	// SpendReads adds items to what has been taken from an allowance, unless that would be over the limit.
	SpendReads(ctx context.Context, from Allowance, items, limit int) (bool, error)
	// Unseen gives those of the counters that the table was lately found not to have. NoteUnseen records that.
	Unseen(ctx context.Context, ids ...ID) (map[ID]bool, error)
	NoteUnseen(ctx context.Context, ids ...ID) error

	NoteLimit(ctx context.Context, reached LimitReached) error
	// LimitsReached gives the limits that were noted after a time, in order of group.
	LimitsReached(ctx context.Context, after time.Time) ([]LimitReached, error)
}

// SpendReads refuses an anonymous caller's read of the table once the group's allowance for this minute is gone. If
// the cache is down nobody can count, and reads go on.
func (s *Service) SpendReads(ctx context.Context, group string, purpose Purpose, items int) error {
	now := s.Now()
	minute := now.Truncate(time.Minute)
	from := Allowance{Group: group, Purpose: purpose, Minute: minute}
	if allowed, err := s.Cache.SpendReads(ctx, from, items, s.ColdReadsPerMinute); allowed || err != nil {
		return nil //nolint:nilerr // Reads must outlive the cache.
	}
	s.reportLimit(ctx, group, ColdReads)
	return &fault.Refusal{
		Kind: fault.Limited, Code: "rate_limited", RetryAfter: minute.Add(time.Minute).Sub(now),
		Detail: "callers without a key have used up this group's reads of the table for this minute; try again shortly",
	}
}

// AddReads counts items whose number was not known before they were read.
func (s *Service) AddReads(ctx context.Context, group string, items int) {
	if items > 0 {
		from := Allowance{Group: group, Purpose: ForReads, Minute: s.Now().Truncate(time.Minute)}
		_, _ = s.Cache.SpendReads(ctx, from, items, math.MaxInt32) // A failure only leaves them uncounted.
	}
}

// reportLimit reports each limit only once a minute, so that a flood of refusals is no flood of reports.
func (s *Service) reportLimit(ctx context.Context, group string, limit Limit) {
	now := s.Now()
	_, _ = s.reported.Share(group+" "+string(limit), now, time.Minute, func() (recent.Entry[struct{}], error) {
		reached := LimitReached{Group: group, Limit: limit, At: now.UTC().Truncate(time.Second)}
		slog.WarnContext(ctx, "limit reached", "group", group, "limit", limit)
		if s.OnLimit != nil {
			s.OnLimit(ctx, reached)
		}
		if err := s.Cache.NoteLimit(ctx, reached); err != nil {
			slog.WarnContext(ctx, "could not record a limit for /v1/status", "error", err)
		}
		return recent.Entry[struct{}]{Since: now}, nil
	})
}

// LimitsReached gives the limits that groups have run into in the last 24 hours.
func (s *Service) LimitsReached(ctx context.Context) ([]LimitReached, error) {
	return s.Cache.LimitsReached(ctx, s.Now().Add(-24*time.Hour))
}
