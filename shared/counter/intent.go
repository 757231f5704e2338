package counter

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"headcount/shared/platform/fault"
)

const (
	// intentLife is how long a flush begins writes under one intent.
	intentLife = time.Minute
	// AbandonedAfter is when the flush behind an intent is taken to have died, and its last write to have landed.
	AbandonedAfter = 5 * time.Minute
)

// Intent says that a flush is storing some counters. The flush removes it once it has written their rows too, so one
// that is left behind means that rows may be missing. A counter's dirty entry would bring the next flush back to it,
// but Redis may lose that.
type Intent struct {
	ID string
	// Since is before the first write that it covers.
	Since    time.Time
	Counters []ID
}

// batch is the counters of a flush that share an intent.
type batch struct {
	*Flusher
	ids   []ID
	began time.Time

	mu sync.Mutex
	// intents has one entry, or more if the batch is slow.
	intents []Intent
	// failure is why an intent could not be saved. It spares each of the other writers the same wait.
	failure error
	// unposted is the counters that may be stored without their rows, and unfinished counts those still being flushed.
	unposted   map[ID]bool
	unfinished int
}

func newBatch(f *Flusher, entries []DirtyEntry) *batch {
	b := &batch{Flusher: f, began: f.Now(), unposted: map[ID]bool{}, unfinished: len(entries)}
	for _, entry := range entries {
		b.ids = append(b.ids, entry.ID)
	}
	return b
}

// begin returns once an intent covers the writes of a counter.
func (b *batch) begin(ctx context.Context, id ID) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.failure != nil {
		return b.failure
	}
	if now := b.Now(); len(b.intents) == 0 || now.Sub(b.intents[len(b.intents)-1].Since) >= intentLife {
		intent := Intent{ID: b.Random.Text(), Since: now, Counters: b.ids}
		if err := b.Table.SaveIntent(ctx, intent); err != nil {
			if !fault.Retryable(err) {
				b.failure = err
			}
			return err
		}
		b.intents = append(b.intents, intent)
	}
	b.unposted[id] = true
	return nil
}

func (b *batch) posted(id ID) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.unposted, id)
}

// finish ends the flush of one counter. After the last, the intents go, or keep only the counters that failed. If that
// fails too, it costs only a needless check.
func (b *batch) finish(ctx context.Context) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.unfinished--; b.unfinished > 0 {
		return
	}
	for _, intent := range b.intents {
		var err error
		if len(b.unposted) == 0 {
			err = b.Table.DropIntent(ctx, intent)
		} else if len(b.unposted) < len(b.ids) {
			intent.Counters = slices.Collect(maps.Keys(b.unposted))
			err = b.Table.SaveIntent(ctx, intent)
		}
		if err != nil && ctx.Err() == nil {
			slog.WarnContext(ctx, "the flush could not record its progress", "error", err)
		}
	}
}
