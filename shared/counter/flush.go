package counter

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"headcount/shared/platform/fault"
	"headcount/shared/platform/random"
)

const (
	// DefaultWriters is how many counters a flush stores at once.
	DefaultWriters = 48
	// flushBatch is how many counters share one read of the table, and one intent.
	flushBatch = 100
	// saveAttempts can be used up only by other writers getting there first.
	saveAttempts = 6
	// contentionPause outlasts the transaction of a base or a delete.
	contentionPause = 20 * time.Millisecond
	// stallLimit is how long failures go on without one success before a store is taken to be down.
	stallLimit = 3 * time.Second
)

// DirtyEntry says that a counter has visits that the table may lack.
type DirtyEntry struct {
	ID
	// Since is no later than the oldest such visit, and Seen is when the flush came to it. Only their difference has a
	// meaning outside the cache.
	Since, Seen time.Time
}

// Backlog is the work that awaits a flush.
type Backlog struct {
	Counters int
	Lag      time.Duration
}

// FlushCache is what a flush needs of the cache.
type FlushCache interface {
	// Dirty yields, once each and oldest first, the entries made before the call.
	Dirty(ctx context.Context) iter.Seq2[DirtyEntry, error]
	Read(ctx context.Context, ids ...ID) (map[ID]Cached, error)
	Merge(ctx context.Context, loadedAt time.Time, stored ...Record) ([]Merged, error)
	// Settle clears an entry if the cached counter still equals the one written, and otherwise leaves it for the next
	// flush.
	Settle(ctx context.Context, entry DirtyEntry, written Cached) error
}

// FlushTable is what a flush needs of the table.
type FlushTable interface {
	Loader
	// Save stores next, or reports fault.ErrStale if the counter is no longer as it was read.
	Save(ctx context.Context, read, next Record) error
	// RaiseDay raises a finished day to at least the given visits.
	RaiseDay(ctx context.Context, id ID, epoch int64, day Day) error
	SaveIntent(ctx context.Context, intent Intent) error
	DropIntent(ctx context.Context, intent Intent) error
}

// Flusher copies changed counters to the table. Any number of flushes may run at once, and each may be killed at any
// step.
type Flusher struct {
	Cache   FlushCache
	Table   FlushTable
	Ledger  Ledger
	Now     func() time.Time
	Timing  fault.Timing
	Random  random.Source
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

// flush is one run of a Flusher.
type flush struct {
	*Flusher
	writers *errgroup.Group

	mu          sync.Mutex
	report      Report
	firstErr    error
	lastSuccess time.Time
}

// Flush stores what was dirty when it began. It returns an error unless it got through all of that, and one failing
// counter holds up no other.
func (f *Flusher) Flush(ctx context.Context) (Report, error) {
	writers, ctx := errgroup.WithContext(ctx)
	writers.SetLimit(f.Writers)
	run := &flush{Flusher: f, writers: writers, lastSuccess: time.Now()}
	var entries []DirtyEntry
	var listErr error
	for entry, err := range f.Cache.Dirty(ctx) {
		if listErr = cmp.Or(err, ctx.Err()); listErr != nil {
			break
		}
		if entries = append(entries, entry); len(entries) == flushBatch {
			listErr, entries = run.start(ctx, entries), nil
		}
	}
	listErr = cmp.Or(listErr, run.start(ctx, entries))
	if err := cmp.Or(writers.Wait(), run.firstErr, listErr); err != nil {
		return run.report, fmt.Errorf("flush stored %d counters and left others pending: %w", run.report.Stored, err)
	}
	return run.report, nil
}

// start reads a batch of counters from the table, and hands each to a writer.
func (f *flush) start(ctx context.Context, entries []DirtyEntry) error {
	b := newBatch(f.Flusher, entries)
	var records []Record
	if len(entries) > 1 {
		// If this fails, each writer reads for itself, and so only the counter that is the cause fails.
		records, _ = loadAll(ctx, f.Table, b.ids)
	}
	for i, entry := range entries {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		var stored *Record
		if records != nil {
			stored = &records[i]
		}
		f.writers.Go(func() error {
			repaired, err := f.flushOne(ctx, b, entry, stored)
			b.finish(ctx)
			return f.record(entry, repaired, err)
		})
	}
	return nil
}

// flushOne stores one counter, which may have been read from the table already. If the table is ahead of the cache
// in anything, it first raises the cache to the table.
func (f *flush) flushOne(ctx context.Context, b *batch, entry DirtyEntry, stored *Record) (repaired bool, err error) {
	cached, err := f.Cache.Read(ctx, entry.ID)
	if err != nil {
		return false, err
	}
	live := cached[entry.ID].State
	for attempt := 1; ; attempt, stored = attempt+1, nil {
		if stored == nil {
			stored = &Record{}
			if *stored, err = load(ctx, f.Table, entry.ID); err != nil {
				return repaired, err
			}
		}
		if !live.covers(stored.State) {
			merged, err := f.Cache.Merge(ctx, b.began, *stored)
			if err != nil {
				return repaired, err
			}
			live, repaired = merged[0].State, repaired || merged[0].Repaired
		}
		if err = f.save(ctx, b, entry, *stored, live); err == nil {
			return repaired, f.Cache.Settle(ctx, entry, Cached{State: live, CheckedAt: b.began})
		}
		if !fault.Retryable(err) || attempt == saveAttempts || f.Timing.Pause(ctx, contentionPause) != nil {
			return repaired, err
		}
	}
}

// save replaces the stored counter with the live one. The counter's item holds only one day and one baseline, so what
// it is about to lose is written first. Its own row comes last, as a row may only copy what has been stored.
func (f *flush) save(ctx context.Context, b *batch, entry DirtyEntry, stored Record, live State) error {
	if len(live.Days) == 0 {
		return nil // Deleted or lost since it became dirty.
	}
	if err := b.begin(ctx, entry.ID); err != nil {
		return err
	}
	for _, day := range live.FinishedDays() {
		if err := f.Table.RaiseDay(ctx, entry.ID, live.Epoch, day); err != nil {
			return err
		}
	}
	baseline, err := f.Ledger.Prepare(ctx, stored, live, live.CurrentDay().Date)
	if err != nil {
		return err
	}
	now := f.Now()
	firstVisit := now.Add(entry.Since.Sub(entry.Seen))
	next := Record{
		ID: entry.ID, State: live, Baseline: baseline, CreatedAt: cmp.Or(stored.CreatedAt, firstVisit), UpdatedAt: now,
	}
	next.Days = []Day{live.CurrentDay()}
	if baseline != stored.Baseline || !stored.covers(next.State) {
		if err := f.Table.Save(ctx, stored, next); err != nil {
			return err
		}
	}
	if err := f.Ledger.Post(ctx, next); err != nil {
		return err
	}
	b.posted(entry.ID)
	return nil
}

// record adds one counter to the report. It returns an error only when the flush should give up.
func (f *flush) record(entry DirtyEntry, repaired bool, err error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.report.Lag = max(f.report.Lag, entry.Seen.Sub(entry.Since))
	if repaired {
		f.report.Repaired++
	}
	if err == nil {
		f.report.Stored++
		f.lastSuccess = time.Now()
		return nil
	}
	f.report.Failed++
	f.firstErr = cmp.Or(f.firstErr, fmt.Errorf("counter %q in group %s: %w", entry.Key, entry.Group, err))
	if time.Since(f.lastSuccess) > stallLimit {
		return f.firstErr
	}
	return nil
}
