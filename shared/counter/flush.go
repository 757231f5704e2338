package counter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"headcount/shared/platform/fault"
)

const (
	// DefaultWriters is how many counters a flush stores at once.
	DefaultWriters = 48
	// saveAttempts can be used up only by other writers getting there first.
	saveAttempts = 3
	// stallLimit is how long failures may go on without one success before a
	// flush takes a store to be down.
	stallLimit = 3 * time.Second
)

// Mark says that a counter has visits that the table may lack.
type Mark struct {
	ID
	// Since is no later than the oldest such visit, and Seen is when the flush
	// came to it. Only their difference has a meaning outside the cache.
	Since, Seen time.Time
}

// Backlog is the work that awaits a flush.
type Backlog struct {
	Counters int
	Lag      time.Duration
}

// Marks is the cache's list of changed counters.
type Marks interface {
	// Pending yields, once each and oldest first, the marks made before the call.
	Pending(ctx context.Context) iter.Seq2[Mark, error]
	// Settle clears a mark if the cached counter still equals the one written.
	// Otherwise it leaves the mark for the next flush.
	Settle(ctx context.Context, mark Mark, written State) error
	Backlog(ctx context.Context) (Backlog, error)
}

// Flusher copies changed counters to the table. Any number of flushes may run
// at once, and each may be killed at any step.
type Flusher struct {
	Cache   Cache
	Marks   Marks
	Table   Table
	Now     func() time.Time
	Writers int
}

// Report is what one flush did.
type Report struct {
	Stored   int `json:"stored" doc:"Counters brought up to date in the table."`
	Repaired int `json:"repaired" doc:"Counters for which Redis had forgotten stored visits."`
	Failed   int `json:"failed" doc:"Counters left for the next flush."`
	// Lag is how long the oldest visit had waited.
	Lag time.Duration `json:"-"`
}

// Flush stores what was pending when it began. It returns an error unless it
// got through all of that, and one failing counter holds up no other.
func (f *Flusher) Flush(ctx context.Context) (Report, error) {
	writers, running := errgroup.WithContext(ctx)
	writers.SetLimit(f.Writers)
	run := progress{lastSuccess: time.Now()}
	var listErr error
	for mark, err := range f.Marks.Pending(running) {
		if listErr = cmp.Or(err, running.Err()); listErr != nil {
			break
		}
		writers.Go(func() error {
			repaired, err := f.flushOne(running, mark)
			return run.record(mark, repaired, err)
		})
	}
	if err := cmp.Or(writers.Wait(), run.firstErr, listErr); err != nil {
		return run.Report, fmt.Errorf("flush stored %d counters and left others pending: %w", run.Stored, err)
	}
	return run.Report, nil
}

// flushOne writes one counter unless the table is ahead of it, in which case
// it raises the cache to the table and writes the result.
func (f *Flusher) flushOne(ctx context.Context, mark Mark) (repaired bool, err error) {
	states, err := f.Cache.Read(ctx, mark.ID)
	if err != nil {
		return false, err
	}
	live := states[mark.ID]
	var storedDay Date
	for range saveAttempts {
		switch err := f.save(ctx, mark, live, storedDay); {
		case err == nil:
			return repaired, f.Marks.Settle(ctx, mark, live)
		case !errors.Is(err, fault.ErrStale):
			return repaired, err
		}
		stored, err := load(ctx, f.Table, mark.ID)
		if err != nil {
			return repaired, err
		}
		merged, err := f.Cache.Merge(ctx, mark.ID, stored.State)
		if err != nil {
			return repaired, err
		}
		live, storedDay, repaired = merged.State, stored.CurrentDay().Date, repaired || merged.Repaired
	}
	return repaired, f.Marks.Settle(ctx, mark, State{})
}

// save gives each finished day its own item, and only then moves the counter's
// record on to the current day. The move overwrites the record's day, so it
// names the cached day that must cover it: storedDay if that is known, or else
// the oldest, which is the one that the last flush left there.
func (f *Flusher) save(ctx context.Context, mark Mark, live State, storedDay Date) error {
	if len(live.Days) == 0 {
		return nil // Deleted or lost since it was marked.
	}
	covered := live.Days[0]
	for _, day := range live.Days {
		if day.Date == storedDay {
			covered = day
		}
	}
	for _, day := range live.FinishedDays() {
		if err := f.Table.RaiseDay(ctx, mark.ID, live.Epoch, day); err != nil {
			return err
		}
	}
	now := f.Now()
	firstVisit := now.Add(mark.Since.Sub(mark.Seen))
	return f.Table.Save(ctx, Record{ID: mark.ID, State: live, CreatedAt: firstVisit, UpdatedAt: now}, covered)
}

// progress adds up a flush, and tells a failing counter from a failing store.
type progress struct {
	mu sync.Mutex
	Report
	firstErr    error
	lastSuccess time.Time
}

// record returns an error only when the flush should give up.
func (p *progress) record(mark Mark, repaired bool, err error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.Lag = max(p.Lag, mark.Seen.Sub(mark.Since))
	if repaired {
		p.Repaired++
	}
	if err == nil {
		p.Stored++
		p.lastSuccess = time.Now()
		return nil
	}
	p.Failed++
	p.firstErr = cmp.Or(p.firstErr, fmt.Errorf("counter %q in group %s: %w", mark.Key, mark.Group, err))
	if time.Since(p.lastSuccess) > stallLimit {
		return p.firstErr
	}
	return nil
}
