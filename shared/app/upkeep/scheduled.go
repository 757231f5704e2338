package upkeep

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/aws/aws-lambda-go/lambdacontext"

	"headcount/shared/counter"
	"headcount/shared/platform/telemetry"
)

const (
	// passGap halves the minute that is the least between two scheduled runs.
	passGap = 30 * time.Second
	// margin is kept from the function's time, to report and return in.
	margin = 2 * time.Second
	// lastTasks is the end of a run, in which it no longer waits for a task to fall due. The next run is about to start.
	lastTasks = 5 * time.Second
)

// Scheduled is one run of the flush function. Its parts run side by side, and each can be cut off at any point and go
// on from there the next time. Whatever belongs to one poll or group is a task, and package task lists their budgets.
func (j *Job) Scheduled(ctx context.Context) error {
	if invocation, ok := lambdacontext.FromContext(ctx); ok {
		ctx = telemetry.WithRequestID(ctx, invocation.AwsRequestID)
	}
	deadline, _ := ctx.Deadline()
	ctx, cancel := context.WithDeadline(ctx, deadline.Add(-margin))
	defer cancel()
	// These do not fail the run. What they leave undone shows in the log and in a metric.
	var others sync.WaitGroup
	defer others.Wait()
	others.Go(func() { j.tasksInRun(ctx) })
	others.Go(func() { j.migrateOnce(ctx) })
	if j.Flusher == nil {
		return nil
	}
	return flushTwice(ctx, j.TwiceWhenIdle, func(ctx context.Context) (counter.Report, error) {
		report, err := j.Flusher.Flush(ctx)
		j.Measure(ctx, report, err)
		return report, err
	})
}

// Background does all but the flush until ctx ends. A process that stays up calls Pass at an interval of its own.
func (j *Job) Background(ctx context.Context) {
	var migration sync.WaitGroup
	defer migration.Wait()
	migration.Go(func() { j.migrateUntilDone(ctx) })
	j.watching.Store(true)
	defer j.watching.Store(false)
	j.Tasks.Watch(ctx)
}

func (j *Job) tasksInRun(ctx context.Context) {
	deadline, _ := ctx.Deadline()
	j.Tasks.RunAndLinger(ctx, time.Until(deadline)-lastTasks)
	ctx, cancel := context.WithDeadline(context.WithoutCancel(ctx), deadline.Add(margin/2))
	defer cancel()
	if lag, err := j.queue.Lag(ctx, j.now()); err == nil {
		j.MeasureTasks(ctx, lag)
	}
}

// flushTwice flushes now and, if ctx has the time, again half a minute later. The wait is billed, so by default a run
// whose first flush had nothing to do ends there.
func flushTwice(ctx context.Context, evenIfIdle bool, flush func(context.Context) (counter.Report, error)) error {
	second := time.Now().Add(passGap)
	first, cancel := context.WithDeadline(ctx, second)
	defer cancel()
	report, firstErr := flush(first)
	if deadline, _ := ctx.Deadline(); !deadline.After(second) || firstErr == nil && report.Stored == 0 && !evenIfIdle {
		return firstErr
	}
	time.Sleep(time.Until(second))
	_, err := flush(ctx)
	return errors.Join(firstErr, err)
}
