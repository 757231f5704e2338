package webhook

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/random"
	"headcount/shared/poll/outboxtable"
)

const (
	// A healthy endpoint gets maxPromptTries at once. A try that is still open after promptFor gives its place to the
	// next event, so that tries that hang do not stop the others.
	maxPromptTries = 32
	promptFor      = 250 * time.Millisecond
	// maxOpenTries counts those that hang too. Two senders stay within Lambda's 1,024 file descriptors.
	maxOpenTries = 384
	// perShard is how many events a round takes from one shard before it turns to the next.
	perShard = 16
)

// sender works through one queue. One goroutine calls its methods, and each try runs in a goroutine of its own.
type sender struct {
	*Deliverer
	queue   outboxtable.Queue
	timeout time.Duration
	// lastStart is when to stop starting tries, or zero for never.
	lastStart time.Time
	// shards is in an order of this sender's own, so that two deliverers seldom read the same events.
	shards       []int
	prompt, open *semaphore.Weighted
	tries        sync.WaitGroup

	mu sync.Mutex
	// started holds the events that this sender has taken, and whether each one's try has ended.
	started map[dynamo.Key]bool
	// failed counts the failures that are not logged yet, of which lastFailure is the latest.
	failed      int
	lastFailure error
}

func newSender(ctx context.Context, d *Deliverer, queue outboxtable.Queue) *sender {
	s := &sender{
		Deliverer: d, queue: queue, timeout: d.Timeouts.Retry,
		prompt: semaphore.NewWeighted(maxPromptTries), open: semaphore.NewWeighted(maxOpenTries),
		started: map[dynamo.Key]bool{},
	}
	for shard := range queue.Shards {
		s.shards = append(s.shards, shard)
	}
	s.shards = random.Shuffled(d.Random, s.shards)
	if queue == outboxtable.New {
		s.timeout = d.Timeouts.FirstTry
	}
	// The last try gets its timeout, and a second for its write, unless that is most of the time that there is.
	if deadline, ok := ctx.Deadline(); ok {
		s.lastStart = deadline.Add(-min(s.timeout+time.Second, time.Until(deadline)/2))
	}
	return s
}

// round starts the latest few events of each shard, and says whether there are more to start now. However large the
// backlog is, a new event is thus reached within one round.
func (s *sender) round(ctx context.Context) (more bool, err error) {
	if s.quiet() {
		return false, nil
	}
	// An event is forgotten only between reads. A page that was read before its try ended still lists it.
	s.mu.Lock()
	maps.DeleteFunc(s.started, func(_ dynamo.Key, ended bool) bool { return ended })
	s.mu.Unlock()

	for _, shard := range s.shards {
		taken := 0
		for event, readErr := range s.Outbox.Due(ctx, s.queue, shard, s.Now(), perShard) {
			if readErr != nil {
				err = readErr
				continue
			}
			if s.hasStarted(event) {
				continue
			}
			if !s.start(ctx, event) {
				return false, err
			}
			taken++
			if taken == perShard {
				more = true
				break
			}
		}
	}
	return more, err
}

func (s *sender) hasStarted(event outboxtable.Event) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, started := s.started[event.Key]
	return started
}

// start waits for room and begins an event's try. It says false if the round should end.
func (s *sender) start(ctx context.Context, event outboxtable.Event) bool {
	waiting := ctx
	if !s.lastStart.IsZero() {
		var cancel context.CancelFunc
		waiting, cancel = context.WithDeadline(ctx, s.lastStart)
		defer cancel()
	}
	if s.open.Acquire(waiting, 1) != nil {
		return false
	}
	places := int64(1)
	if s.overloaded.Load() {
		places = maxPromptTries
	}
	if s.prompt.Acquire(waiting, places) != nil {
		s.open.Release(1)
		return false
	}
	if s.quiet() {
		s.prompt.Release(places)
		s.open.Release(1)
		return false
	}
	s.mu.Lock()
	s.started[event.Key] = false
	s.mu.Unlock()

	s.tries.Go(func() {
		defer s.open.Release(1)
		makeRoom := sync.OnceFunc(func() { s.prompt.Release(places) })
		defer makeRoom()
		defer time.AfterFunc(promptFor, makeRoom).Stop()
		s.finish(event, s.try(ctx, event))
	})
	return true
}

// try sends an event, and then settles it.
func (s *sender) try(ctx context.Context, event outboxtable.Event) error {
	began := s.Now()
	sending, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	sendErr := s.Endpoint.send(sending, event, began)
	tableErr := s.settle(ctx, event, began, sendErr)
	if tableErr != nil {
		// The event is still due. Without a pause, a table that takes no writes would have it sent without end.
		_ = s.Timing.Pause(ctx, firstPause)
	}
	return errors.Join(sendErr, tableErr)
}

func (s *sender) finish(event outboxtable.Event, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.started[event.Key] = true
	if err != nil {
		s.failed, s.lastFailure = s.failed+1, fmt.Errorf("event %s of poll %s: %w", event.ID, event.About().Poll, err)
	}
}

// logFailures writes one line for all failures since the last, so that an outage in a rush does not flood the log.
func (s *sender) logFailures(ctx context.Context) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failed > 0 && ctx.Err() == nil {
		slog.WarnContext(ctx, "webhook tries failed", "events", s.failed, "error", s.lastFailure)
	}
	s.failed = 0
}

// wait returns once every try has ended.
func (s *sender) wait(ctx context.Context) {
	s.tries.Wait()
	s.logFailures(ctx)
}
