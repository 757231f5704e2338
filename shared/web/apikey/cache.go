package apikey

import (
	"context"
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
	// refreshAge is when a copy in use is read again in the background, so that steady traffic never waits.
	refreshAge = 30 * time.Second
	// maxAge is how long a copy is believed, and so how long a revoked key can go on working.
	maxAge = time.Minute
)

type grants map[Hash]*auth.Grant

// snapshot is the keys as a read that began at readAt found them. It is never changed in place.
type snapshot struct {
	grants grants
	readAt time.Time
}

// read is one read of the keys, which all the requests that need it share. Its err is set before done is closed.
type read struct {
	began time.Time
	done  chan struct{}
	err   error
	// amendments are this instance's own changes since the read began, which it may have missed.
	amendments []func(grants)
}

// cache is an instance's copy of the keys.
type cache struct {
	current atomic.Pointer[snapshot]

	mu      sync.Mutex
	last    *read
	reading bool
}

// Find implements auth.ScopedKeys. A key that the copy lacks may be new, so it is refused only on the word of a read
// that began at most a second before the request.
func (s *Service) Find(ctx context.Context, secret string) (auth.Caller, bool, error) {
	hash, asked := hashOf(secret), s.wallClock()
	if known := s.cache.current.Load(); known != nil && known.grants[hash] != nil && within(known.readAt, asked, maxAge) {
		if !within(known.readAt, asked, refreshAge) {
			s.latestRead()
		}
		return known.grants[hash].Caller(), true, nil
	}
	latest, err := s.awaitRead(ctx)
	// A read that was already under way may be old: Lambda freezes an instance between requests.
	if latest.began.Before(asked.Add(-readEvery)) && ctx.Err() == nil {
		_, err = s.awaitRead(ctx)
	}
	if err != nil {
		return auth.Caller{}, false, fmt.Errorf("%w: the keys cannot be read: %w", fault.ErrUnavailable, err)
	}
	if grant := s.cache.current.Load().grants[hash]; grant != nil {
		return grant.Caller(), true, nil
	}
	return auth.Caller{}, false, nil
}

// wallClock drops the monotonic reading, which need not advance while an instance is frozen.
func (s *Service) wallClock() time.Time { return s.Now().Round(0) }

// within allows a second's lead, since another request may have begun a read after this one looked at the clock. A
// larger lead means that the clock was set back, and the age is unknown.
func within(then, now time.Time, age time.Duration) bool {
	return now.Sub(then) < age && then.Sub(now) < readEvery
}

func (s *Service) awaitRead(ctx context.Context) (*read, error) {
	latest := s.latestRead()
	select {
	case <-latest.done:
		return latest, latest.err
	case <-ctx.Done():
		return latest, ctx.Err()
	}
}

// latestRead starts a read, unless one is under way or began within the last second.
func (s *Service) latestRead() *read {
	c := &s.cache
	c.mu.Lock()
	defer c.mu.Unlock()
	if now := s.wallClock(); c.last == nil || !c.reading && !within(c.last.began, now, readEvery) {
		c.last, c.reading = &read{began: now, done: make(chan struct{})}, true
		go s.load(c.last)
	}
	return c.last
}

// load belongs to no request, so a caller who hangs up does not fail the others who wait.
func (s *Service) load(r *read) {
	ctx, cancel := context.WithTimeout(context.Background(), s.Timing.TableCall)
	defer cancel()
	keys, _, err := s.Store.All(ctx)
	if err != nil {
		slog.Warn("could not read the scoped keys", "error", err)
	}
	found := make(grants, len(keys))
	for _, key := range keys {
		found[key.Hash] = &key.Grant
	}

	c := &s.cache
	c.mu.Lock()
	defer c.mu.Unlock()
	if err == nil {
		for _, amend := range r.amendments {
			amend(found)
		}
		c.current.Store(&snapshot{grants: found, readAt: r.began})
	}
	r.err, c.reading = err, false
	close(r.done)
}

// amend applies a change that this instance has just stored.
func (c *cache) amend(change func(grants)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.reading {
		c.last.amendments = append(c.last.amendments, change)
	}
	if known := c.current.Load(); known != nil {
		amended := &snapshot{grants: maps.Clone(known.grants), readAt: known.readAt}
		change(amended.grants)
		c.current.Store(amended)
	}
}
