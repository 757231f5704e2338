package upkeep

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/aws/aws-lambda-go/lambdacontext"
	"golang.org/x/sync/errgroup"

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

// work is one line of the schedule. Each can be cut off at any point, and goes on from there the next time.
type work struct {
	// scheduled is its part of one run of the flush function, and may take the whole run.
	scheduled func(context.Context) error
	// background does it until ctx ends, in a process that stays up.
	background func(context.Context)
}

// schedule is all the work, which runs side by side. Whatever belongs to one poll or group is a task, and package task
// lists those with their budgets.
func (j *Job) schedule() []work {
	return []work{
		{scheduled: j.flushInRun}, // A process that stays up calls Pass, at an interval of its own.
		{scheduled: j.tasksInRun, background: j.watchTasks},
		{scheduled: j.migrateInRun, background: j.Migrate},
	}
}

// Scheduled is one run of the flush function.
func (j *Job) Scheduled(ctx context.Context) error {
	if invocation, ok := lambdacontext.FromContext(ctx); ok {
		ctx = telemetry.WithRequestID(ctx, invocation.AwsRequestID)
	}
	deadline, _ := ctx.Deadline()
	ctx, cancel := context.WithDeadline(ctx, deadline.Add(-margin))
	defer cancel()
	var all errgroup.Group
	for _, w := range j.schedule() {
		all.Go(func() error { return w.scheduled(ctx) })
	}
	return all.Wait()
}

// Background does all but the flush until ctx ends.
func (j *Job) Background(ctx context.Context) {
	var all sync.WaitGroup
	for _, w := range j.schedule() {
		if w.background != nil {
			all.Go(func() { w.background(ctx) })
		}
	}
	all.Wait()
}

func (j *Job) watchTasks(ctx context.Context) {
	j.watching.Store(true)
	defer j.watching.Store(false)
	j.Tasks.Watch(ctx)
}

// tasksInRun does not fail the run. What it leaves undone shows in the metric.
func (j *Job) tasksInRun(ctx context.Context) error {
	deadline, _ := ctx.Deadline()
	j.Tasks.RunAndLinger(ctx, time.Until(deadline)-lastTasks)
	ctx, cancel := context.WithDeadline(context.WithoutCancel(ctx), deadline.Add(margin/2))
	defer cancel()
	if lag, err := j.queue.Lag(ctx, j.now()); err == nil {
		j.MeasureTasks(ctx, lag)
	}
	return nil
}

func (j *Job) migrateInRun(ctx context.Context) error {
	j.migrateOnce(ctx)
	return nil
}

func (j *Job) flushInRun(ctx context.Context) error {
	if j.Flusher == nil {
		return nil
	}
	return flushTwice(ctx, j.TwiceWhenIdle, func(ctx context.Context) (counter.Report, error) {
		report, err := j.Flusher.Flush(ctx)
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
