package stampede

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"headcount/infra/client"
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
	client.Reply[T]
	err error
}

// release lets a crowd go together. When ctx ends no more callers start, but
// those in flight finish: a request that was cut off could land after the
// clean-up, and bring the counter back.
func release[T any](ctx context.Context, size int, plan Plan, ask func(ctx context.Context, caller int) (client.Reply[T], error)) ([]answer[T], Speed, error) {
	answers, waits := make([]answer[T], size), make([]time.Duration, size)
	gate := make(chan struct{})
	var taken atomic.Int64
	var crowd sync.WaitGroup
	for range min(size, plan.AtOnce) {
		crowd.Go(func() {
			<-gate
			for i := int(taken.Add(1)) - 1; i < size && ctx.Err() == nil; i = int(taken.Add(1)) - 1 {
				asked := time.Now()
				answers[i].Reply, answers[i].err = ask(context.WithoutCancel(ctx), i)
				waits[i] = time.Since(asked)
				if plan.Step != nil {
					plan.Step()
				}
			}
		})
	}
	start := time.Now()
	close(gate)
	crowd.Wait()
	elapsed := max(time.Since(start), time.Millisecond)

	slices.Sort(waits)
	percentile := func(p int) int64 { return waits[(size*p+99)/100-1].Milliseconds() }
	speed := Speed{Seconds: elapsed.Seconds(), PerSecond: float64(size) / elapsed.Seconds(), MedianMS: percentile(50), P99MS: percentile(99), MaxMS: percentile(100)}
	for _, a := range answers {
		speed.Repeats += a.Repeats
	}
	return answers, speed, context.Cause(ctx)
}
