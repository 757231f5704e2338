package counter

import (
	"context"
	"errors"
	"fmt"
	"time"

	"headcount/shared/platform/fault"
)

const (
	// IdempotencyWindow is how long a caller may repeat a visit.
	IdempotencyWindow = 10 * time.Minute
	// MaxOncePer bounds how long the cache must remember a visitor.
	MaxOncePer = 7 * 24 * time.Hour
	// seedAttempts allows for a cache so short of memory that it evicts a
	// counter between its seeding and its visit.
	seedAttempts = 3
)

// Token is something that the cache remembers about a counter for a while.
type Token struct {
	Value string
	Life  time.Duration
}

// Visit is one request to count.
type Visit struct {
	ID
	Device Device
	// Request makes a repeat of this visit harmless. It may be left empty.
	Request Token
	// Visitor, if set, is counted once in its life.
	Visitor Token
	// Anonymous visits are subject to the Limits.
	Anonymous bool
	// VisitorLimit is set by the service. Unless it is zero, the visitor is remembered only while the group has
	// remembered fewer than that today.
	VisitorLimit int
}

// Outcome is what became of a visit. Other than Counted, it is the reason that
// callers are given.
type Outcome string

// The outcomes of a visit.
const (
	Counted  Outcome = "counted"
	Repeat   Outcome = "repeat"
	KeyLimit Outcome = "key_limit"
	Bot      Outcome = "bot"
	Prefetch Outcome = "prefetch"
	Origin   Outcome = "origin"
	// These never leave the service. Cold means that the cache must be seeded first, and Unremembered that the visit
	// was counted but its visitor was one too many.
	Cold         Outcome = "cold"
	Unremembered Outcome = "unremembered"
)

// Visit counts a visit and returns the live count. A counter that is in the
// cache takes one round trip, and does not need the table.
func (s *Service) Visit(ctx context.Context, visit Visit) (Outcome, Count, error) {
	if visit.Anonymous && visit.Visitor.Value != "" {
		visit.VisitorLimit = s.VisitorsPerDay
		if visit.VisitorLimit == 0 {
			visit.Visitor = Token{}
			s.reportLimit(ctx, visit.Group, Visitors)
		}
	}
	today := s.today()
	for range seedAttempts {
		outcome, state, err := s.Cache.Visit(ctx, visit, today)
		if outcome == Unremembered {
			outcome = Counted
			s.reportLimit(ctx, visit.Group, Visitors)
		}
		if err != nil || outcome != Cold {
			return outcome, state.Count(visit.Key, today), err
		}
		if seeded, err := s.seedTogether(ctx, visit, today); err != nil || !seeded {
			return KeyLimit, Count{Key: visit.Key}, err
		}
	}
	return Cold, Count{}, fmt.Errorf("%w: the cache keeps evicting the counter", fault.ErrUnavailable)
}

// seedTogether lets the visits of this process that find one counter cold share its seeding, so that a stampede
// costs one read of the table.
func (s *Service) seedTogether(ctx context.Context, visit Visit, today Date) (bool, error) {
	key := fmt.Sprint(visit.Anonymous, " ", visit.Group, " ", visit.Key)
	seeded, err, _ := s.seedings.Do(key, func() (any, error) { return s.seed(ctx, visit, today) })
	if errors.Is(err, context.Canceled) && ctx.Err() == nil {
		return true, nil // The caller who was seeding hung up. This visit finds the counter cold, and seeds it itself.
	}
	return seeded == true, err
}

// seed copies a counter from the table into the cache, unless it would be one
// new counter too many. Any number of visits may seed at once: a merge cannot
// undo the visits that were counted meanwhile.
func (s *Service) seed(ctx context.Context, visit Visit, today Date) (bool, error) {
	if visit.Anonymous {
		if err := s.spendReads(ctx, visit.Group, 1); err != nil {
			return false, err
		}
	}
	stored, err := load(ctx, s.Table, visit.ID)
	if err != nil {
		return false, err
	}
	if visit.Anonymous && !stored.Exists() {
		admitted, err := s.Cache.Admit(ctx, visit.ID, today, s.NewKeysPerDay)
		if err != nil {
			return false, err
		}
		if !admitted {
			s.reportLimit(ctx, visit.Group, NewKeys)
			return false, nil
		}
	}
	_, err = s.Cache.Merge(ctx, visit.ID, stored.State)
	return err == nil, err
}
