package task

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"headcount/shared/platform/random"
)

const (
	// perCall is the most tasks that a handler gets at once. What one call has done is deleted before the next.
	perCall = 2000
	// perRead is the most tasks of one subject that are held in memory.
	perRead = 5 * perCall
	// lookEvery is how often Watch reads the queue.
	lookEvery = 2 * time.Second
	// leastGap lets tasks that fall due one after another gather into a batch.
	leastGap = 500 * time.Millisecond
)

// Runner works off the tasks that are due. Subjects run side by side, and each kind has workers of its own, so neither
// a slow subject nor a slow kind holds up another.
type Runner struct {
	queue    Queue
	handlers Handlers
	now      func() time.Time
	random   random.Source
	workers  map[Kind]*semaphore.Weighted
	// busy holds each subject that this process has taken up.
	busy sync.Map
}

// subject is what the tasks of one call of a handler have in common.
type subject struct {
	kind Kind
	id   string
}

// NewRunner calls nothing yet.
func NewRunner(queue Queue, handlers Handlers, now func() time.Time, source random.Source) *Runner {
	r := &Runner{queue: queue, handlers: handlers, now: now, random: source, workers: map[Kind]*semaphore.Weighted{}}
	for kind := range handlers {
		r.workers[kind] = semaphore.NewWeighted(kinds[kind].workers)
	}
	return r
}

// Run tries every task that is due now, and returns the failures.
func (r *Runner) Run(ctx context.Context) error {
	var mu sync.Mutex
	var failures []error
	s := &shift{Runner: r, failed: func(err error) {
		mu.Lock()
		defer mu.Unlock()
		failures = append(failures, err)
	}}
	s.look(ctx, 0)
	s.work.Wait()
	return errors.Join(failures...)
}

// RunAndLinger is Run for a process that is started on a schedule. It stays for as long as a punctual task falls due
// within the given time, and logs the failures.
func (r *Runner) RunAndLinger(ctx context.Context, limit time.Duration) {
	s, end := r.loggedShift(ctx), time.Now().Add(limit)
	defer s.work.Wait()
	for {
		wait, coming := s.look(ctx, time.Until(end))
		if !coming || time.Now().After(end) || !sleep(ctx, max(wait, lookEvery)) {
			return
		}
	}
}

// Watch runs tasks as they fall due until ctx ends, and logs the failures.
func (r *Runner) Watch(ctx context.Context) {
	s := r.loggedShift(ctx)
	defer s.work.Wait()
	for {
		wait, _ := s.look(ctx, lookEvery)
		if !sleep(ctx, min(max(wait, leastGap), lookEvery)) {
			return
		}
	}
}

func sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-time.After(pause):
		return true
	case <-ctx.Done():
		return false
	}
}

// shift is one call of Run, RunAndLinger or Watch.
type shift struct {
	*Runner
	work   sync.WaitGroup
	failed func(error)
}

func (r *Runner) loggedShift(ctx context.Context) *shift {
	return &shift{Runner: r, failed: func(err error) {
		if !errors.Is(ctx.Err(), context.Canceled) {
			slog.WarnContext(ctx, "a task will go on later", "error", err)
		}
	}}
}

// look starts the work that is due. It says whether a punctual task is due by the given time ahead, and if so when to
// look again: as that task falls due, or after a while if it is due already and so may have failed.
func (s *shift) look(ctx context.Context, ahead time.Duration) (wait time.Duration, coming bool) {
	now, wait := s.now(), max(ahead, lookEvery)
	due, found := map[subject][]Task{}, map[Kind][]subject{}
	for task, err := range s.queue.Through(ctx, now.Add(max(0, ahead))) {
		of, punctual := subject{task.Kind, task.Subject}, kinds[task.Kind].punctual
		if err != nil {
			s.failed(fmt.Errorf("reading the tasks: %w", err))
		}
		if err != nil || s.handlers[of.kind] == nil {
			continue
		}
		if task.Due.After(now) {
			if !punctual {
				continue
			}
			wait, coming = min(wait, task.Due.Sub(now)), true
			break
		}
		if punctual {
			wait, coming = lookEvery, true
		}
		if due[of] == nil && s.claim(of) {
			due[of], found[of.kind] = []Task{task}, append(found[of.kind], of)
		} else if due[of] != nil && len(due[of]) < perRead {
			due[of] = append(due[of], task)
		}
	}
	for kind, subjects := range found {
		// In the order of their due times, subjects that use up their budget would come first in every run.
		subjects = random.Shuffled(s.random, subjects)
		s.work.Go(func() {
			for _, of := range subjects {
				s.start(ctx, s.workers[kind], of, due[of], now)
			}
		})
	}
	return wait, coming
}

func (r *Runner) claim(of subject) bool {
	_, taken := r.busy.LoadOrStore(of, nil)
	return !taken
}

// start waits for a worker, and has it do a subject that was claimed.
func (s *shift) start(ctx context.Context, workers *semaphore.Weighted, of subject, tasks []Task, now time.Time) {
	if workers.Acquire(ctx, 1) != nil {
		s.busy.Delete(of)
		return
	}
	s.work.Go(func() {
		defer s.busy.Delete(of)
		defer workers.Release(1)
		err := s.do(ctx, tasks)
		for err == nil && len(tasks) == perRead {
			if tasks, err = s.rest(ctx, of, now); err == nil {
				err = s.do(ctx, tasks)
			}
		}
		if err != nil {
			s.failed(fmt.Errorf("%s of %s: %w", of.kind, of.id, err))
		}
	})
}

// do goes on after a call that fails, so that one bad task does not hold up all the later ones of its subject.
func (r *Runner) do(ctx context.Context, tasks []Task) (failure error) {
	for batch := range slices.Chunk(tasks, perCall) {
		err := r.call(ctx, slices.Clone(batch))
		if err == nil {
			err = r.queue.remove(ctx, batch)
		}
		failure = errors.Join(failure, err)
	}
	return failure
}

func (r *Runner) call(ctx context.Context, batch []Task) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	kind := batch[0].Kind
	ctx, cancel := context.WithTimeout(ctx, kinds[kind].budget)
	defer cancel()
	return r.handlers[kind](ctx, batch)
}

// rest reads on for a subject that had more due tasks than one read holds.
func (r *Runner) rest(ctx context.Context, of subject, now time.Time) (tasks []Task, failure error) {
	for task, err := range r.queue.Through(ctx, now) {
		if err != nil {
			failure = err
		} else if (subject{task.Kind, task.Subject}) == of {
			if tasks = append(tasks, task); len(tasks) == perRead {
				break
			}
		}
	}
	if len(tasks) > 0 {
		return tasks, nil
	}
	return nil, failure
}
