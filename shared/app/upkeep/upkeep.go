// Package upkeep is the scheduled work: the flush of the counters, the tasks that are due, and the migration.
package upkeep

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"headcount/shared/app/counting"
	"headcount/shared/app/host"
	"headcount/shared/app/polling"
	"headcount/shared/counter"
	"headcount/shared/migrate/steps"
	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/telemetry"
	"headcount/shared/task"
)

// Job is the scheduled work of one deployment.
type Job struct {
	// Flusher and CounterMigration are nil in a deployment of polls only.
	Flusher          *counter.Flusher
	CounterMigration *steps.Sequence
	Tasks            *task.Runner
	Table            string
	// TwiceWhenIdle makes a scheduled run wait for its second flush even if its first had nothing to do.
	TwiceWhenIdle bool

	queue      task.Queue
	now        func() time.Time
	watching   atomic.Bool
	migrations []*steps.Sequence
}

// New makes the job for a table and its cache, which may be nil.
func New(h host.Host, db *dynamo.Table, stores *counting.Stores) *Job {
	job := &Job{Table: db.Name(), queue: task.Queue{DB: db}, now: h.Now}
	handlers := polling.Handlers(h, db)
	// These need only the table. A deployment that has turned counters off does them too, or they would be late for good.
	maps.Copy(handlers, counting.Handlers(h, db))
	job.migrations = []*steps.Sequence{steps.OfPolls(db, h.Now, h.Timing)}
	if stores != nil {
		job.Flusher, job.CounterMigration = stores.Flusher(h), steps.OfCounters(db, h.Now, h.Timing)
		job.migrations = append(job.migrations, job.CounterMigration)
	}
	job.Tasks = task.NewRunner(job.queue, handlers, h.Now, h.Random)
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

// Pass flushes and, unless Background is running, does the tasks that are due. It returns the flush's result: what the
// rest leaves can wait.
func (j *Job) Pass(ctx context.Context) (counter.Report, error) {
	var tasks sync.WaitGroup
	defer tasks.Wait()
	if !j.watching.Load() {
		tasks.Go(func() { warnUnfinished(ctx, "a task", j.Tasks.Run(ctx)) })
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

// MeasureTasks emits how long the earliest task has been due.
func (j *Job) MeasureTasks(ctx context.Context, lag time.Duration) {
	telemetry.Emit(ctx, "tasks", j.Table, telemetry.Metric{Name: "TaskLag", Unit: "Seconds", Value: lag.Seconds()})
}
