package counter

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"headcount/shared/platform/fault"
)

const (
	// IdempotencyWindow is how long a caller may repeat a visit.
	IdempotencyWindow = 10 * time.Minute
	// MaxOncePer bounds how long the cache must remember a visitor.
	MaxOncePer = 7 * 24 * time.Hour
	// resendWindow outlasts the cache client's own re-sends of one command.
	resendWindow = 30 * time.Second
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
	// Anonymous visits are subject to the daily limit on new counters.
	Anonymous bool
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
	// Cold never leaves the service: the cache must be seeded first.
	Cold Outcome = "cold"
)

// Visit counts a visit and returns the live count. A counter that is in the
// cache takes one round trip, and does not need the table.
func (s *Service) Visit(ctx context.Context, visit Visit) (Outcome, Count, error) {
	if visit.Request.Value == "" {
		visit.Request = Token{Value: rand.Text(), Life: resendWindow}
	}
	today := s.today()
	for range seedAttempts {
		outcome, state, err := s.Cache.Visit(ctx, visit, today)
		if err != nil || outcome != Cold {
			return outcome, state.Count(visit.Key, today), err
		}
		if seeded, err := s.seed(ctx, visit, today); err != nil || !seeded {
			return KeyLimit, Count{Key: visit.Key}, err
		}
	}
	return Cold, Count{}, fmt.Errorf("%w: the cache keeps evicting the counter", fault.ErrUnavailable)
}

// seed copies a counter from the table into the cache, unless it would be one
// new counter too many. Any number of visits may seed at once: a merge cannot
// undo the visits that were counted meanwhile.
func (s *Service) seed(ctx context.Context, visit Visit, today Date) (bool, error) {
	stored, err := load(ctx, s.Table, visit.ID)
	if err != nil {
		return false, err
	}
	if visit.Anonymous && !stored.Exists() {
		if admitted, err := s.Cache.Admit(ctx, visit.ID, today, s.NewKeysPerDay); err != nil || !admitted {
			return false, err
		}
	}
	_, err = s.Cache.Merge(ctx, visit.ID, stored.State)
	return err == nil, err
}
