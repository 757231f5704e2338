package poll

import (
	"context"
	"maps"
	"sync"
	"time"
)

// staleness is how old a voter's view of a poll may be.
const staleness = time.Second

// Recent shares one read of a poll among the callers who ask within a second of
// its start. A crowd watching a poll would otherwise read every block each time.
type Recent struct {
	service *Service
	mu      sync.Mutex
	reads   map[string]sharedRead
	pruned  time.Time
}

type sharedRead struct {
	started time.Time
	result  func() (View, error)
}

// NewRecent reads through a service.
func NewRecent(service *Service) *Recent {
	return &Recent{service: service, reads: map[string]sharedRead{}}
}

// Read returns a view that is at most a second old. Callers must not change it.
func (r *Recent) Read(ctx context.Context, id string) (View, error) {
	now := r.service.Now()
	expired := func(_ string, read sharedRead) bool { return now.Sub(read.started) >= staleness }

	r.mu.Lock()
	if now.Sub(r.pruned) >= staleness {
		maps.DeleteFunc(r.reads, expired)
		r.pruned = now
	}
	read, ok := r.reads[id]
	if !ok || expired(id, read) {
		read = sharedRead{started: now, result: sync.OnceValues(func() (View, error) { return r.readForAll(ctx, id) })}
		r.reads[id] = read
	}
	r.mu.Unlock()
	return read.result()
}

// readForAll outlives a first caller who hangs up, and does not keep a failure:
// a poll that is not found now may be made in a moment.
func (r *Recent) readForAll(ctx context.Context, id string) (View, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), r.service.Timing.RetryBudget)
	defer cancel()
	view, err := r.service.Read(ctx, id)
	if err != nil {
		r.mu.Lock()
		delete(r.reads, id)
		r.mu.Unlock()
	}
	return view, err
}
