package fault

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// Patience is how long a request keeps trying a contended store.
const Patience = 20 * time.Second

// Retry repeats attempt while it reports ErrContended or ErrStale.
func Retry[T any](ctx context.Context, attempt func() (T, error)) (T, error) {
	var pace pace
	return backoff.Retry(ctx, func() (T, error) {
		began := time.Now()
		result, err := attempt()
		pace.lastAttempt = time.Since(began)
		if err != nil && !errors.Is(err, ErrContended) && !errors.Is(err, ErrStale) {
			err = backoff.Permanent(err)
		}
		return result, err
	}, backoff.WithBackOff(&pace), backoff.WithMaxElapsedTime(Patience))
}

// pace chooses the pauses between attempts. They start near the time for which
// a transaction holds its items, and stay short: while one voter sleeps, later
// ones can take the last seats. Only a slow attempt, which shows a store or a
// process that is swamped, earns a longer one. `make bench` shows the trade.
type pace struct{ usual, lastAttempt time.Duration }

func (p *pace) Reset() { p.usual = 20 * time.Millisecond }

func (p *pace) NextBackOff() time.Duration {
	const promptAttempt = 25 * time.Millisecond
	mean := min(max(p.usual, 8*(p.lastAttempt-promptAttempt)), 700*time.Millisecond)
	p.usual = min(3*p.usual, 200*time.Millisecond)
	return mean/2 + rand.N(mean)
}

// RetryDo is Retry for an attempt that has no result.
func RetryDo(ctx context.Context, attempt func() error) error {
	_, err := Retry(ctx, func() (struct{}, error) { return struct{}{}, attempt() })
	return err
}
