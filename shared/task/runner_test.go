package task_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
	"headcount/shared/platform/dynamo"
	"headcount/shared/task"
)

type bench struct {
	*testbed.Stack
	queue task.Queue
}

func open(t *testing.T) bench {
	t.Parallel()
	s := testbed.NewPolls(t)
	s.SetTime("2027-03-01T12:00:00Z")
	return bench{s, task.Queue{DB: s.Apps[0].Table}}
}

func (b bench) put(tasks ...task.Task) {
	writes := make([]dynamo.Write, len(tasks))
	for i, t := range tasks {
		writes[i] = task.Put(t)
	}
	testbed.Must(b.T, b.queue.DB.WriteAll(b.T.Context(), writes...))
}

func (b bench) runner(handlers task.Handlers) *task.Runner {
	return task.NewRunner(b.queue, handlers, b.Now, b.Random)
}

// left lists the subjects of the tasks that are still stored.
func (b bench) left() (subjects []string) {
	for t, err := range b.queue.Through(b.T.Context(), time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC)) {
		testbed.Must(b.T, err)
		subjects = append(subjects, t.Subject)
	}
	slices.Sort(subjects)
	return subjects
}

func hold(poll string, due time.Time, detail any) task.Task {
	return task.Task{Kind: task.ExpireHold, Due: due, Subject: poll, Detail: fmt.Sprint(detail)}
}

func TestAHandlerGetsTheDueTasksOfOneSubjectInOrderAndNoneEarly(t *testing.T) {
	b := open(t)
	now := b.Now()
	due := []task.Task{hold("p", now.Add(-time.Hour), "글#1"), hold("p", now.Add(-time.Second), 2), hold("p", now, 3)}
	due[0].Data = []byte{0, 255}
	b.put(due...)
	b.put(due[0], hold("early", now.Add(time.Microsecond), 4), task.Task{Kind: "unknown", Due: now, Subject: "foreign"})
	var calls [][]task.Task
	runner := b.runner(task.Handlers{task.ExpireHold: func(_ context.Context, tasks []task.Task) error {
		calls = append(calls, tasks)
		return nil
	}})
	for range 2 {
		testbed.Must(t, runner.Run(t.Context()))
	}
	testbed.Equal(t, "calls", calls, [][]task.Task{due})
	testbed.Equal(t, "left", b.left(), []string{"early", "foreign"})
}

func TestATaskIsPutAndDeletedInItsCallersTransaction(t *testing.T) {
	b := open(t)
	expiry := hold("p", b.Now().Add(time.Minute+time.Nanosecond), 1)
	testbed.Must(t, b.queue.DB.Transact(t.Context(), task.Put(expiry)))
	testbed.Equal(t, "after the put", b.left(), []string{"p"})
	testbed.Must(t, b.queue.DB.Transact(t.Context(), task.Delete(expiry)))
	testbed.Equal(t, "after the delete", b.left(), nil)
}

func TestAThousandTasksThatAreNotDueAddNothingToTheCostOfARun(t *testing.T) {
	b := open(t)
	cost := func() contention.Usage {
		b.Dynamo.TakeUsage()
		b.RunTasks()
		return b.Dynamo.TakeUsage()
	}
	idle := cost()
	var later []task.Task
	for i := range 500 {
		poll, month := fmt.Sprint(i), b.Now().AddDate(0, 1, 0)
		later = append(later, hold(poll, month, 0), task.Task{Kind: task.OpenPoll, Due: month, Subject: poll})
	}
	b.put(later...)
	testbed.Equal(t, "cost", cost(), idle)
}

func TestASubjectThatFailsOrPanicsStaysDueAndHoldsUpNoOther(t *testing.T) {
	b := open(t)
	early := b.Now().Add(-time.Hour)
	later := task.Put(hold("of-a-later-release", early, 0))
	later.Put["v"] = dynamo.N(2)
	testbed.Must(t, b.queue.DB.WriteAll(t.Context(), later))
	b.put(hold("fails", early, 0), hold("panics", early, 0), hold("works", b.Now(), 0))
	err := b.runner(task.Handlers{task.ExpireHold: func(_ context.Context, tasks []task.Task) error {
		switch tasks[0].Subject {
		case "fails":
			return errors.New("broken")
		case "panics":
			panic("a bug")
		}
		return nil
	}}).Run(t.Context())
	testbed.Contains(t, fmt.Sprint(err), "expire-hold of fails: broken", "a bug", "deploy the newer release")
	testbed.Must(t, b.queue.DB.Delete(t.Context(), dynamo.Write{Key: later.Key}))
	testbed.Equal(t, "left", b.left(), []string{"fails", "panics"})
}

func TestSubjectsThatHangHoldUpNoOtherKindAndStarveNoneOfTheirOwn(t *testing.T) {
	b := open(t)
	for i := range 4 {
		b.put(task.Task{Kind: task.SweepPoll, Due: b.Now().Add(-time.Hour), Subject: fmt.Sprint("hangs", i)})
	}
	b.put(task.Task{Kind: task.SweepPoll, Due: b.Now(), Subject: "behind"})
	var swept atomic.Bool
	for run := 0; !swept.Load(); run++ {
		if run == 50 {
			t.Fatal("the sweep behind those that hang never had its turn")
		}
		b.put(hold("p", b.Now(), run))
		ctx, cutOff := context.WithCancel(t.Context())
		var hanging atomic.Int64
		var expired atomic.Bool
		var running sync.WaitGroup
		runner := b.runner(task.Handlers{
			task.ExpireHold: func(context.Context, []task.Task) error { expired.Store(true); return nil },
			task.SweepPoll: func(ctx context.Context, tasks []task.Task) error {
				if tasks[0].Subject == "behind" {
					swept.Store(true)
					return nil
				}
				hanging.Add(1)
				<-ctx.Done()
				return ctx.Err()
			},
		})
		running.Go(func() { _ = runner.Run(ctx) })
		testbed.Eventually(t, "an expiry beside two sweeps", func() bool { return expired.Load() && hanging.Load() == 2 })
		cutOff()
		running.Wait()
	}
}

func TestAScheduledRunStaysForAHoldThatIsAboutToExpireAndRetriesIt(t *testing.T) {
	b := open(t)
	b.put(task.Task{Kind: task.SweepPoll, Due: time.Now().Add(time.Hour), Subject: "can-wait"})
	var calls atomic.Int64
	failOnce := func(context.Context, []task.Task) error {
		if calls.Add(1) == 1 {
			return errors.New("busy")
		}
		return nil
	}
	handlers := task.Handlers{task.ExpireHold: failOnce, task.SweepPoll: failOnce}
	runner := task.NewRunner(b.queue, handlers, time.Now, b.Random)
	b.put(hold("p", time.Now().Add(time.Second), 0))
	runner.RunAndLinger(t.Context(), 2*time.Hour)
	testbed.Equal(t, "calls and tasks left", []any{calls.Load(), b.left()}, []any{int64(2), []string{"can-wait"}})
}

func TestWatchTakesUpNewTasksWhileAnotherSubjectIsStillAtWork(t *testing.T) {
	b := open(t)
	calls := make(chan string, 10)
	ctx, stop := context.WithCancel(t.Context())
	var watching sync.WaitGroup
	b.put(hold("slow", b.Now(), 0))
	watching.Go(func() {
		b.runner(task.Handlers{task.ExpireHold: func(_ context.Context, tasks []task.Task) error {
			calls <- tasks[0].Subject
			<-ctx.Done()
			return ctx.Err()
		}}).Watch(ctx)
	})
	testbed.Equal(t, "the first call", <-calls, "slow")
	b.put(hold("new", b.Now(), 0))
	testbed.Equal(t, "the second call", <-calls, "new")
	stop()
	watching.Wait()
	testbed.Equal(t, "further calls", len(calls), 0)
}

func TestOpeningsAreReadAheadInOneCall(t *testing.T) {
	b := open(t)
	var openings []task.Task
	for minute := range 5 {
		due := b.Now().Add(time.Duration(minute) * time.Minute)
		openings = append(openings, task.Task{Kind: task.OpenPoll, Due: due, Subject: fmt.Sprint("p", minute)})
		b.put(openings[minute], hold("p", due, 0))
	}
	b.Dynamo.TakeUsage()
	got, err := b.queue.Openings(t.Context(), openings[1].Due, openings[3].Due)
	testbed.Must(t, err)
	testbed.Equal(t, "openings", got, openings[1:4])
	testbed.Equal(t, "calls", b.Dynamo.TakeUsage().Calls, map[string]int{"Query": 1})
}
