package fault

import (
	"context"
	"time"

	"headcount/shared/platform/random"
)

// Timing is how long the service waits for its stores, and between attempts. It is passed in so that a test can
// shorten a wait instead of sitting through it.
type Timing struct {
	// TableCall and CacheCall bound one call to DynamoDB and to Redis, with all of its re-sends.
	TableCall, CacheCall time.Duration
	// RetryBudget is how long a request keeps trying a contended store.
	RetryBudget time.Duration
	// PauseScale multiplies every pause between attempts.
	PauseScale float64
	// Jitter spreads the pauses, so that callers who failed together do not try again together.
	Jitter random.Source
}

// DefaultTiming is the timing of every deployment.
var DefaultTiming = Timing{
	TableCall: 5 * time.Second, CacheCall: 3 * time.Second, RetryBudget: 20 * time.Second, PauseScale: 1,
}

// Scale applies PauseScale to a pause.
func (t Timing) Scale(pause time.Duration) time.Duration {
	return time.Duration(float64(pause) * t.PauseScale)
}

// Pause sleeps for a scaled time, or until ctx ends.
func (t Timing) Pause(ctx context.Context, pause time.Duration) error {
	return sleep(ctx, t.Scale(pause))
}

func sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-time.After(pause):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
