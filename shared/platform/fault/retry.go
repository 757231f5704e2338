package fault

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// Retry repeats attempt while it reports ErrContended or ErrStale, until the retry budget is spent.
func Retry[T any](ctx context.Context, timing Timing, attempt func() (T, error)) (T, error) {
	pace := pace{timing: timing}
	return backoff.Retry(ctx, func() (T, error) {
		began := time.Now()
		result, err := attempt()
		pace.lastAttempt = time.Since(began)
		if err != nil && !Retryable(err) {
			err = backoff.Permanent(err)
		}
		return result, err
	}, backoff.WithBackOff(&pace), backoff.WithMaxElapsedTime(timing.RetryBudget))
}

// RetryDo is Retry for an attempt that has no result.
func RetryDo(ctx context.Context, timing Timing, attempt func() error) error {
	_, err := Retry(ctx, timing, func() (struct{}, error) { return struct{}{}, attempt() })
	return err
}

// Backoff paces a loop that cannot use Retry, because some of its attempts wait on purpose or need no pause after.
type Backoff struct {
	pace            pace
	deadline, began time.Time
}

// NewBackoff starts the retry budget.
func NewBackoff(timing Timing) *Backoff {
	b := &Backoff{pace: pace{timing: timing}, deadline: time.Now().Add(timing.RetryBudget)}
	b.pace.Reset()
	return b
}

// Begin marks the start of the work whose slowness should lengthen the next pause.
func (b *Backoff) Begin() { b.began = time.Now() }

// Check reports ErrContended once the budget is spent.
func (b *Backoff) Check() error {
	if time.Now().After(b.deadline) {
		return ErrContended
	}
	return nil
}

// Pause sleeps before the next attempt, or returns the cause of the last failure if the budget is spent.
func (b *Backoff) Pause(ctx context.Context, cause error) error {
	if b.Check() != nil {
		return cause
	}
	b.pace.lastAttempt = time.Since(b.began)
	return sleep(ctx, b.pace.NextBackOff())
}

// Retryable is true of an error after which another attempt may succeed.
func Retryable(err error) bool { return errors.Is(err, ErrContended) || errors.Is(err, ErrStale) }

// pace chooses the pauses between attempts. They start near the time for which a transaction holds its items, and
// stay short, because later voters can take the last seats while one sleeps. A slow attempt shows that the store or
// this process is swamped, and earns a longer pause.
type pace struct {
	timing             Timing
	usual, lastAttempt time.Duration
}

func (p *pace) Reset() { p.usual = 20 * time.Millisecond }

func (p *pace) NextBackOff() time.Duration {
	const promptAttempt = 25 * time.Millisecond
	mean := min(max(p.usual, 8*(p.lastAttempt-promptAttempt)), 700*time.Millisecond)
	p.usual = min(3*p.usual, 200*time.Millisecond)
	return p.timing.Scale(mean/2 + p.timing.Jitter.Duration(mean))
}
