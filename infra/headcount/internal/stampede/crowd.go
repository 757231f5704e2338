package stampede

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"headcount/client"
)

// Speed is how fast a crowd was answered, as its callers saw it: connecting and
// repeating are included.
type Speed struct {
	Seconds   float64 `json:"seconds"`
	PerSecond float64 `json:"per_second"`
	MedianMS  int64   `json:"p50_ms"`
	P99MS     int64   `json:"p99_ms"`
	MaxMS     int64   `json:"max_ms"`
	// Repeats counts the requests sent again after a 429, a 5xx or no answer.
	Repeats int `json:"repeats"`
}

// answer is what one caller was told.
type answer[T any] struct {
	client.Result[T]
	err error
	// sent and answered count from the release of the crowd.
	sent, answered time.Duration
}

// failure is why a caller got no answer that was a success.
func (a answer[T]) failure() error { return cmp.Or(a.err, a.Cause) }

// sendCrowd lets a crowd go, together or evenly over plan.Over. When ctx ends no more callers start, but those in
// flight finish: a request that was cut off could land after the clean-up, and bring the counter back.
func sendCrowd[T any](
	ctx context.Context, size int, plan Plan, ask func(ctx context.Context, caller int) (client.Result[T], error),
) ([]answer[T], Speed, error) {
	answers, due := make([]answer[T], size), make(chan int)
	var start time.Time
	var crowd sync.WaitGroup
	for range min(size, plan.AtOnce) {
		crowd.Go(func() {
			for caller := range due {
				a := &answers[caller]
				a.sent = time.Since(start)
				a.Result, a.err = ask(context.WithoutCancel(ctx), caller)
				a.answered = time.Since(start)
				if plan.Step != nil {
					plan.Step()
				}
			}
		})
	}
	start = time.Now()
	for caller := 0; caller < size && ctx.Err() == nil; caller++ {
		select {
		case <-ctx.Done():
			continue
		case <-time.After(time.Until(start.Add(plan.Over / time.Duration(size) * time.Duration(caller)))):
		}
		select {
		case <-ctx.Done():
		case due <- caller:
		}
	}
	close(due)
	crowd.Wait()
	return answers, speedOf(answers, max(time.Since(start), time.Millisecond)), context.Cause(ctx)
}

func speedOf[T any](answers []answer[T], elapsed time.Duration) Speed {
	speed := Speed{Seconds: elapsed.Seconds(), PerSecond: float64(len(answers)) / elapsed.Seconds()}
	waits := make([]time.Duration, len(answers))
	for i, a := range answers {
		waits[i] = a.answered - a.sent
		speed.Repeats += a.Repeats
	}
	slices.Sort(waits)
	percentile := func(p int) int64 { return waits[(len(waits)*p+99)/100-1].Milliseconds() }
	speed.MedianMS, speed.P99MS, speed.MaxMS = percentile(50), percentile(99), percentile(100)
	return speed
}
