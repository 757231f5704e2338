// Package upkeep is the scheduled work: flushing counters, and sweeping away
// the ballots of deleted polls.
package upkeep

import (
	"context"
	"errors"
	"log/slog"
	"sync"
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
	// Flusher is nil in a deployment of polls only.
	Flusher *counter.Flusher
	Polls   *poll.Service
	Table   string
}

// New makes the job for a table and its cache, which may be nil.
func New(h host.Host, db *dynamo.Table, stores *counting.Stores) *Job {
	job := &Job{Polls: polling.Service(h, db), Table: db.Name()}
	if stores != nil {
		job.Flusher = stores.Flusher(h)
	}
	return job
}

// Open makes the job for the stores that the environment names. It needs no keys.
func Open(ctx context.Context, h host.Host) (*Job, error) {
	db, err := h.Table()
	if err != nil {
		return nil, err
	}
	stores, err := counting.OpenUnlessPollsOnly(ctx, h, db)
	if err != nil {
		return nil, err
	}
	return New(h, db, stores), nil
}

// Pass flushes and sweeps, side by side so that neither holds up the other.
// It returns the flush's result: what a sweep leaves can wait.
func (j *Job) Pass(ctx context.Context) (counter.Report, error) {
	var sweep sync.WaitGroup
	defer sweep.Wait()
	sweep.Go(func() {
		ctx, cancel := context.WithTimeout(ctx, sweepBudget)
		defer cancel()
		if err := j.Polls.Sweep(ctx); err != nil && !errors.Is(err, context.Canceled) {
			slog.WarnContext(ctx, "the sweep of deleted polls will go on at the next flush", "error", err)
		}
	})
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
