package testbed

import (
	"flag"
	"fmt"
	"math/rand/v2"

	"headcount/shared/platform/fault"
)

// Step is what becomes of one call to a store.
type Step int

// The ways in which a call can go.
const (
	Succeed Step = iota
	// Refuse fails the call unapplied, and LoseReply fails it applied.
	Refuse
	LoseReply
	// SendTwice applies it twice, as a client does whose first reply was lost.
	SendTwice
)

// Task is work that stops before each of its calls to a store, so that a
// property test decides how the calls of several tasks interleave and fail.
type Task struct {
	// waiting is closed when the work ends.
	waiting chan *gate
	next    *gate
}

type gate struct {
	step    chan Step
	applied chan struct{}
}

// StartTask runs work up to its first call.
func StartTask(work func(*Task)) *Task {
	task := &Task{waiting: make(chan *gate)}
	go func() {
		defer close(task.waiting)
		work(task)
	}()
	task.next = <-task.waiting
	return task
}

// Done is true once the work has ended.
func (t *Task) Done() bool { return t.next == nil }

// Take lets one call go as step says, and runs the work up to its next.
func (t *Task) Take(step Step) {
	t.next.step <- step
	<-t.next.applied
	t.next = <-t.waiting
}

// Finish lets all the remaining calls succeed.
func (t *Task) Finish() {
	for !t.Done() {
		t.Take(Succeed)
	}
}

// Call is how a task's work calls a store.
func Call[T any](t *Task, call func() (T, error)) (result T, err error) {
	g := &gate{step: make(chan Step), applied: make(chan struct{})}
	t.waiting <- g
	defer close(g.applied)
	step := <-g.step
	if step != Succeed {
		countFaults(1)
	}
	if step == LoseReply || step == SendTwice {
		_, _ = call()
	}
	if step == Refuse || step == LoseReply {
		return result, fmt.Errorf("%w: by the test's choice", fault.ErrUnavailable)
	}
	return call()
}

// Do is Call for a call that has no result.
func (t *Task) Do(call func() error) error {
	_, err := Call(t, func() (struct{}, error) { return struct{}{}, call() })
	return err
}

// SeedProperties makes a package's property tests repeatable and quick. Call it
// from TestMain; -rapid.seed and -rapid.checks still override it.
func SeedProperties(checks int) {
	for name, value := range map[string]int{"rapid.seed": 1, "rapid.checks": checks} {
		if err := flag.Set(name, fmt.Sprint(value)); err != nil {
			panic(err)
		}
	}
}

// Dice rolls numbers below n from a seed. rapid's own draws lean towards small
// numbers, and a schedule needs even odds.
func Dice(seed uint64) func(n int) int { return rand.New(rand.NewPCG(seed, 0)).IntN }
