package dynamo

import (
	"context"
	"sync"
)

// sharedReads lets callers who wait in line for the same read send it once. In a rush on one process, most reads are of
// a few items, and without this they would crowd out the writes.
//
// A caller can join a read only before it is sent, so what it returns is never older than the caller's request for it.
type sharedReads[Out any] struct {
	mu      sync.Mutex
	waiting map[string]*sharedRead[Out]
}

type sharedRead[Out any] struct {
	done   chan struct{}
	output *Out
	err    error
}

// share is callForItems for a read that id identifies. Callers must not change the output.
func share[In, Out any](
	ctx context.Context, t *Table, reads *sharedReads[Out], id func() string,
	items int, send operation[In, Out], input *In,
) (*Out, error) {
	if weight := weightOf(items); t.calls.TryAcquire(weight) {
		t.calls.Release(weight)
		return callForItems(ctx, t, items, send, input)
	}
	key := id()
	reads.mu.Lock()
	read, joined := reads.waiting[key]
	if !joined {
		if reads.waiting == nil {
			reads.waiting = map[string]*sharedRead[Out]{}
		}
		read = &sharedRead[Out]{done: make(chan struct{})}
		reads.waiting[key] = read
	}
	reads.mu.Unlock()
	if !joined {
		// The read outlives a first caller who hangs up. It leaves the line by its own deadline.
		go func() {
			defer close(read.done)
			read.output, read.err = callWhenReady(context.WithoutCancel(ctx), t, items, send, input, func() {
				reads.mu.Lock()
				defer reads.mu.Unlock()
				delete(reads.waiting, key)
			})
		}()
	}
	select {
	case <-read.done:
		return read.output, read.err
	case <-ctx.Done():
		return nil, classify(ctx.Err())
	}
}
