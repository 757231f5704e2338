package counter

import (
	"context"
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
	// By is the visits that it stands for.
	By Split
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
	// These never leave the service. Cold means that the cache must be seeded first, and Stale that it must be
	// checked first. Unremembered means that the visit was counted, but its visitor was one too many.
	Cold         Outcome = "cold"
	Stale        Outcome = "stale"
	Unremembered Outcome = "unremembered"
)

// Result is the outcome of a visit, with the live count.
type Result struct {
	Outcome Outcome
	Count   Count
}

// Moment is when visits are counted.
type Moment struct {
	Now   time.Time
	Today Date
	// Trusting takes a cached counter as it is, however long ago it was checked.
	Trusting bool
}

var errEvicted = fmt.Errorf("%w: the cache keeps evicting the counter", fault.ErrUnavailable)

func (s *Service) moment() Moment {
	now := s.Now()
	return Moment{Now: now, Today: DateOf(now.In(s.Zone)), Trusting: s.checksPaused(now)}
}

// Visit counts a visit and returns the live count. A counter that is in the cache takes one round trip, and can do
// without the table.
func (s *Service) Visit(ctx context.Context, visit Visit) (Result, error) {
	if visit.Anonymous && visit.Visitor.Value != "" {
		visit.VisitorLimit = s.VisitorsPerDay
		if visit.VisitorLimit == 0 {
			visit.Visitor = Token{}
			s.reportLimit(ctx, visit.Group, Visitors)
		}
	}
	at := s.moment()
	for range seedAttempts {
		results, err := s.Cache.Count(ctx, at, visit)
		if err != nil {
			return Result{}, err
		}
		switch result := results[0]; result.Outcome {
		case Unremembered:
			s.reportLimit(ctx, visit.Group, Visitors)
			return Result{Outcome: Counted, Count: result.Count}, nil
		case Cold, Stale:
			if seeded, err := s.seedTogether(ctx, visit, at, result.Outcome); err != nil || !seeded {
				return Result{Outcome: KeyLimit, Count: Count{Key: visit.Key}}, err
			}
			at.Trusting = true
		default:
			return result, nil
		}
	}
	return Result{}, errEvicted
}

// seedTogether lets the visits of this process that find one counter cold or stale share its seeding, so that a
// stampede costs one read of the table.
func (s *Service) seedTogether(ctx context.Context, visit Visit, at Moment, found Outcome) (bool, error) {
	key := fmt.Sprint(found, " ", visit.Anonymous, " ", visit.Group, " ", visit.Key)
	seeded, err, _ := s.seedings.Do(key, func() (any, error) {
		// The others must not fail because this caller hangs up. Each call to a store has a deadline of its own.
		ctx, ids := context.WithoutCancel(ctx), []ID{visit.ID}
		switch {
		case found == Stale:
			return true, s.seed(ctx, at, nil, ids)
		case visit.Anonymous:
			return s.seedWithinLimits(ctx, at, visit.ID)
		}
		return true, s.seed(ctx, at, ids, nil)
	})
	return seeded == true, err
}

// seed copies counters from the table into the cache. Any number of visits may seed at once: a merge cannot undo the
// visits that were counted meanwhile.
func (s *Service) seed(ctx context.Context, at Moment, cold, stale []ID) error {
	records, err := s.fetch(ctx, cold, stale)
	if err == nil {
		_, err = s.Cache.Merge(ctx, at.Now, records...)
	}
	return err
}

// seedWithinLimits seeds a counter for an anonymous caller, unless it would be one new counter too many.
func (s *Service) seedWithinLimits(ctx context.Context, at Moment, id ID) (bool, error) {
	if err := s.SpendReads(ctx, id.Group, ForVisits, 1); err != nil {
		return false, err
	}
	stored, err := load(ctx, s.Table, id)
	if err != nil {
		return false, err
	}
	if !stored.Exists() {
		admitted, err := s.Cache.Admit(ctx, id, at.Today, s.NewKeysPerDay)
		if err != nil {
			return false, err
		}
		if !admitted {
			s.reportLimit(ctx, id.Group, NewKeys)
			return false, nil
		}
	}
	_, err = s.Cache.Merge(ctx, at.Now, stored)
	return err == nil, err
}
