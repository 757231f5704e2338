package upkeep

import (
	"context"
	"errors"
	"time"

	"github.com/aws/aws-lambda-go/lambdacontext"

	"headcount/shared/platform/telemetry"
)

const (
	// passGap halves the minute that is the least between two scheduled runs.
	passGap = 30 * time.Second
	// margin is kept from the function's time, to report and return in.
	margin = 2 * time.Second
)

// Scheduled is one run of the flush function: a pass now and, if the function
// has the time, another half a minute later. The event says nothing of use.
func (j *Job) Scheduled(ctx context.Context) error {
	if invocation, ok := lambdacontext.FromContext(ctx); ok {
		ctx = telemetry.WithRequestID(ctx, invocation.AwsRequestID)
	}
	second := time.Now().Add(passGap)
	deadline, _ := ctx.Deadline()
	deadline = deadline.Add(-margin)
	if j.Flusher == nil || !deadline.After(second) {
		return j.passUntil(ctx, deadline)
	}
	firstErr := j.passUntil(ctx, second)
	time.Sleep(time.Until(second))
	return errors.Join(firstErr, j.passUntil(ctx, deadline))
}

func (j *Job) passUntil(ctx context.Context, deadline time.Time) error {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	report, err := j.Pass(ctx)
	if j.Flusher != nil {
		j.Measure(ctx, report, err)
	}
	return err
}
