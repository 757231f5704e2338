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
	// lastTasks is the end of a run, in which it no longer waits for a task to fall due. The next run is sooner done.
	lastTasks = 5 * time.Second
)

// Scheduled is one run of the flush function. The tasks, the migration and the flushes each have the whole of it.
func (j *Job) Scheduled(ctx context.Context) error {
	if invocation, ok := lambdacontext.FromContext(ctx); ok {
		ctx = telemetry.WithRequestID(ctx, invocation.AwsRequestID)
	}
	deadline, _ := ctx.Deadline()
	deadline = deadline.Add(-margin)
	working, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()

	var beside sync.WaitGroup
	defer beside.Wait()
	beside.Go(func() {
		j.Tasks.RunAndLinger(working, time.Until(deadline)-lastTasks)
		reporting, cancel := context.WithDeadline(ctx, deadline.Add(margin/2))
		defer cancel()
		if lag, err := j.queue.Lag(reporting, j.now()); err == nil {
			j.MeasureTasks(ctx, lag)
		}
	})
	beside.Go(func() { j.migrateOnce(working) })
	if j.Flusher == nil {
		_, err := j.flush(working)
		return err
	}
	return flushTwice(working, j.TwiceWhenIdle, func(ctx context.Context) (counter.Report, error) {
		report, err := j.flush(ctx)
		j.Measure(ctx, report, err)
		return report, err
	})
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
