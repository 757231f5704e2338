package counter

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"iter"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"headcount/shared/platform/fault"
)

const (
	// DefaultWriters is how many counters a flush stores at once.
	DefaultWriters = 48
	// loadBatch is how many counters a flush reads from the table in one call.
	loadBatch = 100
	// saveAttempts can be used up only by other writers getting there first.
	saveAttempts = 6
	// contentionPause outlasts the transaction of a base or a delete.
	contentionPause = 20 * time.Millisecond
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
	Settle(ctx context.Context, mark Mark, written Cached) error
	Backlog(ctx context.Context) (Backlog, error)
}

// Flusher copies changed counters to the table. Any number of flushes may run
// at once, and each may be killed at any step.
type Flusher struct {
	Cache   Cache
	Marks   Marks
	Table   Table
	Now     func() time.Time
	Timing  fault.Timing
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
	id      string
	began   time.Time
	ledger  poster
	intents memo[string, Intent]

	mu          sync.Mutex
	report      Report
	failedIn    map[string]bool
	firstErr    error
	lastSuccess time.Time
}

// Flush stores what was pending when it began. It returns an error unless it
// got through all of that, and one failing counter holds up no other.
func (f *Flusher) Flush(ctx context.Context) (Report, error) {
	run := &flush{
		Flusher: f, id: rand.Text(), began: f.Now(), ledger: poster{ledger: f.Table, now: f.Now},
		failedIn: map[string]bool{}, lastSuccess: time.Now(),
	}
	writers, running := errgroup.WithContext(ctx)
	writers.SetLimit(f.Writers)
	var batch []Mark
	var listErr error
	for mark, err := range f.Marks.Pending(running) {
		if listErr = cmp.Or(err, running.Err()); listErr != nil {
			break
		}
		batch = append(batch, mark)
		if len(batch) == loadBatch {
			listErr, batch = run.start(running, writers, batch), nil
		}
	}
	listErr = cmp.Or(listErr, run.start(running, writers, batch))
	err := cmp.Or(writers.Wait(), run.firstErr, listErr)
	run.dropIntents(ctx)
	if err != nil {
		return run.report, fmt.Errorf("flush stored %d counters and left others pending: %w", run.report.Stored, err)
	}
	return run.report, nil
}

// start reads a batch of counters from the table, and hands each to a writer.
func (f *flush) start(ctx context.Context, writers *errgroup.Group, marks []Mark) error {
	ids := make([]ID, len(marks))
	for i, mark := range marks {
		ids[i] = mark.ID
	}
	var records map[ID]Record
	if len(ids) > 1 {
		// If this fails, each writer reads for itself, and so only the counter that is the cause fails.
		records, _ = f.Table.Load(ctx, ids...)
	}
	for _, mark := range marks {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		var stored *Record
		if records != nil {
			stored = new(records[mark.ID])
			stored.ID = mark.ID
		}
		writers.Go(func() error {
			repaired, err := f.flushOne(ctx, mark, stored)
			return f.record(mark, repaired, err)
		})
	}
	return nil
}

// flushOne stores one counter, which may have been read from the table already. If the table is ahead of the cache
// in anything, it first raises the cache to the table.
func (f *flush) flushOne(ctx context.Context, mark Mark, stored *Record) (repaired bool, err error) {
	states, err := f.Cache.Read(ctx, mark.ID)
	if err != nil {
		return false, err
	}
	live := states[mark.ID].State
	for attempt := 1; ; attempt, stored = attempt+1, nil {
		if stored == nil {
			stored = &Record{}
			if *stored, err = load(ctx, f.Table, mark.ID); err != nil {
				return repaired, err
			}
		}
		if !live.covers(stored.State) {
			merged, err := f.Cache.Merge(ctx, f.began, *stored)
			if err != nil {
				return repaired, err
			}
			live, repaired = merged[0].State, repaired || merged[0].Repaired
		}
		if err = f.save(ctx, mark, *stored, live); err == nil {
			return repaired, f.Marks.Settle(ctx, mark, Cached{State: live, CheckedAt: f.began})
		}
		if !fault.Retryable(err) || attempt == saveAttempts || f.Timing.Pause(ctx, contentionPause) != nil {
			return repaired, err
		}
	}
}

// save replaces the stored counter with the live one. The counter's item holds only one day and one account, so what
// it is about to lose is written first. Its own row comes last, as a row may only copy what has been stored.
func (f *flush) save(ctx context.Context, mark Mark, stored Record, live State) error {
	if len(live.Days) == 0 {
		return nil // Deleted or lost since it was marked.
	}
	if err := f.declareIntent(ctx, mark.Group); err != nil {
		return err
	}
	account, due, err := f.ledger.account(ctx, stored, live.CurrentDay().Date)
	if err != nil {
		return err
	}
	for _, day := range live.FinishedDays() {
		if err := f.Table.RaiseDay(ctx, mark.ID, live.Epoch, day); err != nil {
			return err
		}
		due = append(due, Row{ID: mark.ID, Date: day.Date, Epoch: live.Epoch, Visits: day.Split})
	}
	if _, err := f.ledger.catchUp(ctx, due...); err != nil {
		return err
	}
	now := f.Now()
	firstVisit := now.Add(mark.Since.Sub(mark.Seen))
	next := Record{
		ID: mark.ID, State: live, Account: account, CreatedAt: cmp.Or(stored.CreatedAt, firstVisit), UpdatedAt: now,
	}
	next.Days = []Day{live.CurrentDay()}
	if account != stored.Account || !stored.covers(next.State) {
		if err := f.Table.Save(ctx, stored, next); err != nil {
			return err
		}
	}
	return f.ledger.post(ctx, next)
}

// declareIntent covers a flush that dies between a counter and its row. The counter's mark would bring the next flush
// back to it, but Redis may lose the mark.
func (f *flush) declareIntent(ctx context.Context, group string) error {
	now := f.Now()
	recent := func(intent Intent) bool { return now.Sub(intent.Renewed) < renewEvery }
	_, err := f.intents.get(group, recent, func() (Intent, error) {
		intent := Intent{Group: group, ID: f.id, Since: f.began, Renewed: now}
		return intent, f.Table.SaveIntent(ctx, intent)
	})
	return err
}

// dropIntents runs after the writers have ended. An intent that stays costs only a needless check of its group.
func (f *flush) dropIntents(ctx context.Context) {
	var drops errgroup.Group
	drops.SetLimit(f.Writers)
	for group, intent := range f.intents.cells {
		if !f.failedIn[group] {
			drops.Go(func() error { return f.Table.DropIntent(ctx, intent.value) })
		}
	}
	if err := drops.Wait(); err != nil {
		slog.WarnContext(ctx, "the flush could not record its end", "error", err)
	}
}

// record adds one counter to the report. It returns an error only when the flush should give up, which is when
// failures have gone on for so long without one success that a store must be down.
func (f *flush) record(mark Mark, repaired bool, err error) error {
	const stallLimit = 3 * time.Second
	f.mu.Lock()
	defer f.mu.Unlock()
	f.report.Lag = max(f.report.Lag, mark.Seen.Sub(mark.Since))
	if repaired {
		f.report.Repaired++
	}
	if err == nil {
		f.report.Stored++
		f.lastSuccess = time.Now()
		return nil
	}
	f.report.Failed++
	f.failedIn[mark.Group] = true
	f.firstErr = cmp.Or(f.firstErr, fmt.Errorf("counter %q in group %s: %w", mark.Key, mark.Group, err))
	if time.Since(f.lastSuccess) > stallLimit {
		return f.firstErr
	}
	return nil
}
