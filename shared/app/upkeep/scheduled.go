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
)

// Scheduled is one run of the flush function: a pass now and, if the function has the time, another half a minute
// later. The wait is billed, so by default a run whose first pass had nothing to do ends there. The event says
// nothing of use.
func (j *Job) Scheduled(ctx context.Context) error {
	if invocation, ok := lambdacontext.FromContext(ctx); ok {
		ctx = telemetry.WithRequestID(ctx, invocation.AwsRequestID)
	}
	second := time.Now().Add(passGap)
	deadline, _ := ctx.Deadline()
	deadline = deadline.Add(-margin)
	if j.Keeper != nil && !j.migrated.Load() {
		var migration sync.WaitGroup
		defer migration.Wait()
		migration.Go(func() {
			ctx, cancel := context.WithDeadline(ctx, deadline)
			defer cancel()
			j.advanceMigration(ctx)
		})
	}
	if j.Flusher == nil || !deadline.After(second) {
		_, err := j.passUntil(ctx, deadline)
		return err
	}
	report, firstErr := j.passUntil(ctx, second)
	if firstErr == nil && report.Stored == 0 && !j.TwiceWhenIdle {
		return nil
	}
	time.Sleep(time.Until(second))
	_, err := j.passUntil(ctx, deadline)
	return errors.Join(firstErr, err)
}

func (j *Job) passUntil(ctx context.Context, deadline time.Time) (counter.Report, error) {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	report, err := j.Pass(ctx)
	if j.Flusher != nil {
		j.Measure(ctx, report, err)
	}
	return report, err
}
