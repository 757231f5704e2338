// Package recent keeps values by key for a short time, within one process.
package recent

import (
	"errors"
	"maps"
	"sync"
	"time"
)

const (
	// clockSkew is how far ahead another instance's clock may be.
	clockSkew = 100 * time.Millisecond
	// pruneEvery is how often Put looks for entries to drop.
	pruneEvery = time.Second
)

// Younger is true if something dated since is less than limit old. A date far in the future is not to be trusted.
func Younger(since, now time.Time, limit time.Duration) bool {
	age := now.Sub(since)
	return -clockSkew < age && age < limit
}

// Entry is a value with the time at which reading it began.
type Entry[T any] struct {
	Value T
	Since time.Time
}

// Cache is safe for concurrent use, and its zero value is ready. It drops an entry that is older than any caller has
// ever accepted.
type Cache[T any] struct {
	mu      sync.Mutex
	entries map[string]Entry[T]
	loading map[string]*sharedLoad[T]
	keepFor time.Duration
	pruned  time.Time
}

// Get returns the entry of a key, and whether there is one that is younger than maxAge.
func (c *Cache[T]) Get(key string, now time.Time, maxAge time.Duration) (Entry[T], bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.get(key, now, maxAge)
}

func (c *Cache[T]) get(key string, now time.Time, maxAge time.Duration) (Entry[T], bool) {
	c.keepFor = max(c.keepFor, maxAge)
	entry, ok := c.entries[key]
	return entry, ok && Younger(entry.Since, now, maxAge)
}

// Put replaces the entry of a key.
func (c *Cache[T]) Put(key string, entry Entry[T]) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil {
		c.entries = map[string]Entry[T]{}
	}
	if entry.Since.Sub(c.pruned) >= pruneEvery {
		c.pruned = entry.Since
		keepFor := max(c.keepFor, 10*pruneEvery)
		maps.DeleteFunc(c.entries, func(_ string, old Entry[T]) bool { return c.pruned.Sub(old.Since) >= keepFor })
	}
	c.entries[key] = entry
}

// Drop forgets a key.
func (c *Cache[T]) Drop(key string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.entries, key)
}

// sharedLoad is one call of a load. Callers wait on a channel, because a wait for a lock stops a virtual clock.
type sharedLoad[T any] struct {
	done  chan struct{}
	entry Entry[T]
	err   error
}

var errPanicked = errors.New("a shared load panicked")

// Share returns a value that is younger than maxAge, or else lets one call of load serve everyone who asks meanwhile.
// It keeps no failure.
func (c *Cache[T]) Share(key string, now time.Time, maxAge time.Duration, load func() (Entry[T], error)) (T, error) {
	c.mu.Lock()
	if entry, ok := c.get(key, now, maxAge); ok {
		c.mu.Unlock()
		return entry.Value, nil
	}
	if shared := c.loading[key]; shared != nil {
		c.mu.Unlock()
		<-shared.done
		return shared.entry.Value, shared.err
	}
	if c.loading == nil {
		c.loading = map[string]*sharedLoad[T]{}
	}
	shared := &sharedLoad[T]{done: make(chan struct{}), err: errPanicked}
	c.loading[key] = shared
	c.mu.Unlock()

	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.loading, key)
		close(shared.done)
	}()
	if shared.entry, shared.err = load(); shared.err == nil {
		c.Put(key, shared.entry)
	}
	return shared.entry.Value, shared.err
}
