// Package wake starts instances of the vote function shortly before a poll opens. A voter who meets a cold start is
// overtaken by all who come during it, and a drop opens on a function that has been idle.
//
// Lambda starts an instance only for a call that finds all others busy. So the job sends all of its calls at once, and
// each keeps its instance busy until the rest have theirs.
package wake

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"headcount/shared/task"
)

const (
	// lookAhead spans two runs, so an opening is still prepared if one of them fails.
	lookAhead = 2 * time.Minute
	// busyFor is ample for a thousand calls to reach Lambda.
	busyFor = 3 * time.Second
	// An instance that is being woken cannot take a cast. So no waking starts from quietBefore an opening until
	// quietAfter it.
	quietBefore = busyFor + 2*time.Second
	quietAfter  = 10 * time.Second
	// longestWait keeps a run that waits for a quiet moment within its minute.
	longestWait = 45 * time.Second
	// smallestQuota is the concurrency of a new account.
	smallestQuota = 10
)

// Lambda is what the job asks of Lambda's API.
type Lambda interface {
	// Concurrency is how many executions the account allows its functions at once.
	Concurrency(ctx context.Context) (int, error)
	// Invoke calls the vote function once, and waits for its reply.
	Invoke(ctx context.Context, event Event) (Reply, error)
}

// Queue lists the polls that open within a span of time, earliest first.
type Queue interface {
	Openings(ctx context.Context, from, to time.Time) ([]task.Task, error)
}

// Job is the work of the wake function, which runs once a minute.
type Job struct {
	Queue  Queue
	Lambda Lambda
	// Instances is how many to start, if the account has the room.
	Instances int
	Now       func() time.Time
}

// Run wakes the fleet if a poll opens soon. All polls share the one fleet, so it does so once at most.
func (j Job) Run(ctx context.Context) error {
	now := j.Now()
	openings, err := j.Queue.Openings(ctx, now.Add(-quietAfter), now.Add(lookAhead))
	if err != nil {
		return fmt.Errorf("cannot read which polls open soon: %w", err)
	}
	start, poll := plan(now, openings)
	if poll == "" {
		return nil
	}
	quota, quotaErr := j.Lambda.Concurrency(ctx)
	if quotaErr != nil {
		quota, quotaErr = smallestQuota, fmt.Errorf("cannot read the account's concurrency: %w", quotaErr)
	}
	select {
	case <-time.After(start.Sub(j.Now())):
	case <-ctx.Done():
		return ctx.Err()
	}
	// The other half stays free for the account's other work, and for the voters of polls that are open.
	return errors.Join(quotaErr, j.wake(ctx, poll, min(j.Instances, quota/2)))
}

// plan returns the first quiet moment, and the poll that opens next after it. The poll is empty if there is nothing
// for this run to do.
func plan(now time.Time, openings []task.Task) (start time.Time, poll string) {
	start = now
	for _, opening := range openings {
		if opening.Due.Sub(start) > quietBefore {
			return start, opening.Subject
		}
		if start = opening.Due.Add(quietAfter); start.Sub(now) > longestWait {
			break
		}
	}
	return time.Time{}, ""
}

// wake fails only if no instance answered. Fewer than were called is usual on an account that is busy.
func (j Job) wake(ctx context.Context, poll string, calls int) error {
	event := Event{Wake: &Call{Poll: poll, Until: j.Now().Add(busyFor)}}
	var (
		callers sync.WaitGroup
		mu      sync.Mutex
		awake   = map[string]bool{}
		lastErr error
	)
	for range calls {
		callers.Go(func() {
			reply, err := j.Lambda.Invoke(ctx, event)
			mu.Lock()
			defer mu.Unlock()
			if err != nil {
				lastErr = err
			} else {
				awake[reply.Instance] = true
			}
		})
	}
	callers.Wait()
	switch {
	case len(awake) == 0 && lastErr != nil:
		return fmt.Errorf("cannot invoke the vote function: %w", lastErr)
	case len(awake) < j.Instances:
		slog.WarnContext(ctx, "woke fewer instances than WakeInstances",
			"poll", poll, "awake", len(awake), "called", calls, "error", lastErr)
	default:
		slog.InfoContext(ctx, "woke instances", "poll", poll, "awake", len(awake))
	}
	return nil
}
