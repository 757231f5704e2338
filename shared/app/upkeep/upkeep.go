// Package upkeep is the scheduled work: flushing counters, looking after their groups' ledgers, and sweeping polls.
package upkeep

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"headcount/shared/app/counting"
	"headcount/shared/app/host"
	"headcount/shared/app/polling"
	"headcount/shared/counter"
	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/telemetry"
	"headcount/shared/poll"
)

// sweepBudget keeps a large sweep from delaying the next flush, or the report
// of one that failed.
const sweepBudget = 8 * time.Second

// Job is the scheduled work of one deployment.
type Job struct {
	// Flusher and Keeper are nil in a deployment of polls only.
	Flusher *counter.Flusher
	Keeper  *counter.Keeper
	Polls   *poll.Service
	Table   string
	// TwiceWhenIdle makes a scheduled run wait for its second pass even if its first had nothing to do.
	TwiceWhenIdle bool

	now        func() time.Time
	migrated   atomic.Bool
	lastSealed atomic.Pointer[time.Time]
}

// New makes the job for a table and its cache, which may be nil.
func New(h host.Host, db *dynamo.Table, stores *counting.Stores) *Job {
	job := &Job{Polls: polling.Service(h, db), Table: db.Name(), now: h.Now}
	if stores != nil {
		job.Flusher, job.Keeper = stores.Flusher(h), stores.Keeper
	}
	return job
}

// Open makes the job for the stores that the environment names. It needs no keys.
func Open(ctx context.Context, h host.Host) (*Job, error) {
	db, err := h.Table()
	if err != nil {
		return nil, err
	}
	stores, storesErr := counting.OpenUnlessPollsOnly(ctx, h, db)
	twice, err := h.Env.FlushesTwiceWhenIdle()
	if err := errors.Join(storesErr, err); err != nil {
		return nil, err
	}
	job := New(h, db, stores)
	job.TwiceWhenIdle = twice
	return job, nil
}

// Pass flushes, sweeps and looks after the ledgers, side by side so that none holds up another. It returns the
// flush's result: what the others leave can wait.
func (j *Job) Pass(ctx context.Context) (counter.Report, error) {
	var beside sync.WaitGroup
	defer beside.Wait()
	beside.Go(func() {
		ctx, cancel := context.WithTimeout(ctx, sweepBudget)
		defer cancel()
		warnUnfinished(ctx, "the sweep of polls", j.Polls.Sweep(ctx))
	})
	if j.Keeper != nil {
		beside.Go(func() { j.keepLedgers(ctx) })
	}
	if j.Flusher == nil {
		return counter.Report{}, nil
	}
	return j.Flusher.Flush(ctx)
}

// Measure emits the metrics of one pass, which the alarms watch.
func (j *Job) Measure(ctx context.Context, report counter.Report, err error) {
	completed := 1.0
	if err != nil {
		completed = 0
		slog.ErrorContext(ctx, "flush failed", "error", err)
	}
	telemetry.Emit(ctx, "flush", j.Table,
		telemetry.Metric{Name: "FlushesCompleted", Unit: "Count", Value: completed},
		telemetry.Metric{Name: "FlushLag", Unit: "Seconds", Value: report.Lag.Seconds()},
		telemetry.Metric{Name: "CountersStored", Unit: "Count", Value: float64(report.Stored)},
		telemetry.Metric{Name: "Repairs", Unit: "Count", Value: float64(report.Repaired)},
	)
}
