package countercache

import (
	"context"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"headcount/shared/counter"
)

// ShareRoundTrips lets scripts that are sent together travel together, and like visits share one script. Call it
// before the first use, in a process that serves many requests at once.
func (c *Cache) ShareRoundTrips() error {
	batches, err := c.client.AsyncAutoPipeline()
	if err == nil {
		c.scripts = batching{Scripter: c.client, batches: batches}
		c.shared = &sharedVisits{calls: map[visitKind]*sharedCall{}}
	}
	return err
}

// batching waits for a batch no longer than its caller's deadline, which the
// pipeliner's own EvalSha would ignore.
type batching struct {
	redis.Scripter
	batches *redis.AutoPipeliner
}

func (b batching) EvalSha(ctx context.Context, sha string, keys []string, args ...any) *redis.Cmd {
	words := append(make([]any, 0, 3+len(keys)+len(args)), "evalsha", sha, len(keys))
	for _, key := range keys {
		words = append(words, key)
	}
	command := redis.NewCmd(ctx, append(words, args...)...)
	if err := b.batches.Submit(ctx, command).WaitContext(ctx); err != nil {
		// The batch may still write to the command.
		return redis.NewCmdResult(nil, err)
	}
	return command
}

// sharedVisits holds the latest call for each kind of visit that has one in flight.
type sharedVisits struct {
	mu    sync.Mutex
	calls map[visitKind]*sharedCall
}

type visitKind struct {
	counter.ID
	day      counter.Date
	trusting bool
}

// sharedCall is one call of the visit script. Visits join it until it is sent, and then wait for done.
type sharedCall struct {
	visits  counter.Split
	sent    bool
	done    chan struct{}
	results []counter.Result
	err     error
}

// countTogether counts a visit that has no idempotency key or visitor. If a call for the same kind of visit is in
// flight, all that arrive meanwhile go in the next one, which the first of them sends. A lone visit never waits.
func (c *Cache) countTogether(ctx context.Context, at counter.Moment, visit counter.Visit) (counter.Result, error) {
	kind, arrived := visitKind{ID: visit.ID, day: at.Today, trusting: at.Trusting}, time.Now()
	call, ahead, soFar := c.shared.join(kind, visit.By)
	if soFar == visit.By {
		if ahead != nil {
			<-ahead.done
		}
		visit.By = c.shared.close(call)
		// The others must not fail because this caller hangs up. The call has a deadline of its own.
		call.results, call.err = c.count(context.WithoutCancel(ctx), arrived, at, []counter.Visit{visit})
		c.shared.finish(kind, call)
	} else {
		<-call.done
	}
	if call.err != nil {
		return counter.Result{}, call.err
	}
	// Each is told the count as it was just after its own visit.
	result := call.results[0]
	later := counter.Split{PC: call.visits.PC - soFar.PC, Mobile: call.visits.Mobile - soFar.Mobile}
	count := &result.Count
	count.PC, count.Mobile = count.PC-later.PC, count.Mobile-later.Mobile
	count.Total, count.Today = count.Total-later.Sum(), count.Today-later.Sum()
	return result, nil
}

// join adds visits to the call that has not been sent yet, and returns all that it has so far. The first to join is
// also given the call in flight, if there is one.
func (s *sharedVisits) join(kind visitKind, by counter.Split) (call, ahead *sharedCall, soFar counter.Split) {
	s.mu.Lock()
	defer s.mu.Unlock()
	call = s.calls[kind]
	if call == nil || call.sent {
		call, ahead = &sharedCall{done: make(chan struct{})}, call
		s.calls[kind] = call
	}
	call.visits = call.visits.Plus(by)
	return call, ahead, call.visits
}

// close lets no more visits join a call, and returns those that have.
func (s *sharedVisits) close(call *sharedCall) counter.Split {
	s.mu.Lock()
	defer s.mu.Unlock()
	call.sent = true
	return call.visits
}

func (s *sharedVisits) finish(kind visitKind, call *sharedCall) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.calls[kind] == call {
		delete(s.calls, kind)
	}
	close(call.done)
}
