package poll

import (
	"maps"
	"sync"
	"time"
)

const (
	// staleness is how old anything may be that a caller is shown without a check against the store.
	staleness = time.Second
	// keepFor is how long an instance keeps a poll for requests that do check it. In a large rush thousands of
	// instances are warm, and a read from each of them every second would throttle the poll's one item.
	keepFor = 10 * time.Second
	// clockSkew is how far ahead another instance's clock may be.
	clockSkew = 100 * time.Millisecond
)

// younger is true if something dated since is less than limit old. A date far in the future is not to be trusted.
func younger(since, now time.Time, limit time.Duration) bool {
	age := now.Sub(since)
	return -clockSkew < age && age < limit
}

// recent keeps values for a short time. The zero value is ready to use.
type recent[T any] struct {
	mu      sync.Mutex
	entries map[string]dated[T]
	loading map[string]func() (dated[T], error)
	pruned  time.Time
}

// dated is a value with the time at which reading it began.
type dated[T any] struct {
	value T
	since time.Time
}

func (r *recent[T]) get(key string, now time.Time, maxAge time.Duration) (dated[T], bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	entry, ok := r.entries[key]
	return entry, ok && younger(entry.since, now, maxAge)
}

func (r *recent[T]) put(key string, entry dated[T]) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.entries == nil {
		r.entries = map[string]dated[T]{}
	}
	if entry.since.Sub(r.pruned) >= staleness {
		r.pruned = entry.since
		maps.DeleteFunc(r.entries, func(_ string, old dated[T]) bool { return r.pruned.Sub(old.since) >= keepFor })
	}
	r.entries[key] = entry
}

func (r *recent[T]) drop(key string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.entries, key)
}

// share returns a value that is less than a second old, or else lets one call of load serve everyone who asks
// meanwhile. It keeps no failure.
func (r *recent[T]) share(key string, now time.Time, load func() (dated[T], error)) (T, error) {
	if entry, ok := r.get(key, now, staleness); ok {
		return entry.value, nil
	}
	r.mu.Lock()
	if r.loading == nil {
		r.loading = map[string]func() (dated[T], error){}
	}
	if r.loading[key] == nil {
		r.loading[key] = sync.OnceValues(func() (dated[T], error) {
			defer func() {
				r.mu.Lock()
				defer r.mu.Unlock()
				delete(r.loading, key)
			}()
			entry, err := load()
			if err == nil {
				r.put(key, entry)
			}
			return entry, err
		})
	}
	result := r.loading[key]
	r.mu.Unlock()
	entry, err := result()
	return entry.value, err
}
