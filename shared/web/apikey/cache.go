package apikey

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"headcount/shared/platform/fault"
	"headcount/shared/web/auth"
)

const (
	// readEvery is the least time between reads, whatever keys strangers send.
	readEvery = time.Second
	// renewAge is when one request reads the keys again, while the others go on with the copy.
	renewAge = 30 * time.Second
	// maxAge is when every request waits for that read, and so how long a revoked key can go on working.
	maxAge = time.Minute
	// outageAge is how long a copy serves while the table does not answer. Nobody can revoke a key meanwhile, and the
	// counters that Redis holds go on counting for as long.
	outageAge = time.Hour
)

type grants map[Hash]*auth.Grant

// snapshot is what an instance knows of the keys. It is never changed in place.
type snapshot struct {
	// grants is what the last read that succeeded found, and readAt is when that read began.
	grants grants
	readAt time.Time
	// triedAt is readAt, or the time at which a later read failed with err.
	triedAt time.Time
	err     error
}

// serves is true if the snapshot has a key, and the table was asked less than age ago.
func (s *snapshot) serves(hash Hash, now time.Time, age time.Duration) bool {
	outage := errors.Is(s.err, fault.ErrUnavailable) || errors.Is(s.err, fault.ErrContended)
	return s.grants[hash] != nil && within(s.triedAt, now, age) &&
		(within(s.readAt, now, maxAge) || outage && within(s.readAt, now, outageAge+maxAge))
}

// cache is an instance's copy of the keys. It is renewed within a request, because Lambda freezes whatever runs in the
// background.
type cache struct {
	current atomic.Pointer[snapshot]
	// renewing is held for each read, and for each change that this instance makes.
	renewing sync.Mutex
}

func (c *cache) known() *snapshot {
	if known := c.current.Load(); known != nil {
		return known
	}
	return &snapshot{}
}

// Find implements auth.ScopedKeys. A key that the copy lacks may be new, so it is refused only on the word of a read
// that began at most a second before the request.
func (s *Service) Find(ctx context.Context, secret string) (auth.Caller, bool, error) {
	hash, asked, known := hashOf(secret), s.wallClock(), s.cache.known()
	switch {
	case known.serves(hash, asked, renewAge):
		return known.grants[hash].Caller(), true, nil
	case !known.serves(hash, asked, maxAge):
		s.cache.renewing.Lock()
	case !s.cache.renewing.TryLock():
		return known.grants[hash].Caller(), true, nil
	}
	defer s.cache.renewing.Unlock()
	known = s.renew(ctx, asked)
	switch {
	case known.err != nil && !known.serves(hash, s.wallClock(), maxAge):
		return auth.Caller{}, false, fmt.Errorf("%w: the keys cannot be read: %w", fault.ErrUnavailable, known.err)
	case known.grants[hash] == nil:
		return auth.Caller{}, false, nil
	}
	return known.grants[hash].Caller(), true, nil
}

// renew reads the keys, unless another request has tried since shortly before this one came.
func (s *Service) renew(ctx context.Context, asked time.Time) *snapshot {
	known, began := s.cache.known(), s.wallClock()
	if asked.Sub(known.triedAt) < readEvery && known.triedAt.Sub(began) < readEvery {
		return known
	}
	// A caller who hangs up must not fail the others who wait. The table's own timeouts end the read.
	keys, _, err := s.Store.All(context.WithoutCancel(ctx))
	renewed := &snapshot{grants: make(grants, len(keys)), readAt: began, triedAt: began}
	for _, key := range keys {
		renewed.grants[key.Hash] = &key.Grant
	}
	if err != nil {
		slog.WarnContext(ctx, "could not read the scoped keys", "error", err)
		renewed = &snapshot{grants: known.grants, readAt: known.readAt, triedAt: s.wallClock(), err: err}
	}
	s.cache.current.Store(renewed)
	return renewed
}

// wallClock drops the monotonic reading, which need not advance while an instance is frozen.
func (s *Service) wallClock() time.Time { return s.Now().Round(0) }

// within allows a second's lead, since another request may have begun a read after this one looked at the clock. A
// larger lead means that the clock was set back, and the age is unknown.
func within(then, now time.Time, age time.Duration) bool {
	return now.Sub(then) < age && then.Sub(now) < readEvery
}

// amend applies a change that this instance has just stored. It waits for a read under way, which may have missed it.
func (c *cache) amend(change func(grants)) {
	c.renewing.Lock()
	defer c.renewing.Unlock()
	if amended := *c.known(); amended.grants != nil {
		amended.grants = maps.Clone(amended.grants)
		change(amended.grants)
		c.current.Store(&amended)
	}
}
