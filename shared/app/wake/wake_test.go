package wake_test

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"headcount/shared/app/wake"
	"headcount/shared/task"
)

// account is a queue of openings and a Lambda in one. Every call gets a new instance.
type account struct {
	start time.Time
	// openings gives the seconds from the start at which each poll opens.
	openings            map[string]int
	quota               int
	quotaErr, invokeErr error

	mu    sync.Mutex
	calls []call
}

// call says for which poll an instance was busy, and from and to which second.
type call struct {
	poll     string
	from, to int
}

func (a *account) Openings(_ context.Context, from, to time.Time) (tasks []task.Task, _ error) {
	for poll, second := range a.openings {
		if due := a.start.Add(time.Duration(second) * time.Second); !due.Before(from) && !due.After(to) {
			tasks = append(tasks, task.Task{Kind: task.OpenPoll, Due: due, Subject: poll})
		}
	}
	slices.SortFunc(tasks, func(a, b task.Task) int { return a.Due.Compare(b.Due) })
	return tasks, nil
}

func (a *account) Concurrency(context.Context) (int, error) { return a.quota, a.quotaErr }

func (a *account) Invoke(ctx context.Context, event wake.Event) (wake.Reply, error) {
	c := call{from: int(time.Since(a.start).Seconds())}
	reply := wake.NewInstance(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		c.poll = strings.TrimPrefix(r.URL.Path, "/v1/polls/")
	})).Answer(ctx, *event.Wake)
	c.to = int(time.Since(a.start).Seconds())
	a.mu.Lock()
	defer a.mu.Unlock()
	a.calls = append(a.calls, c)
	return reply, a.invokeErr
}

func (a *account) run(t *testing.T, instances int) (err error) {
	synctest.Test(t, func(t *testing.T) {
		a.start = time.Now()
		err = wake.Job{Queue: a, Lambda: a, Instances: instances, Now: time.Now}.Run(t.Context())
	})
	return err
}

func TestInstancesAreWokenOnceForAllOpeningsAndNeverKeptBusyAsAPollOpens(t *testing.T) {
	for name, c := range map[string]struct {
		openings map[string]int
		want     []call
	}{
		"none":                     {nil, nil},
		"beyond two minutes":       {map[string]int{"a": 121}, nil},
		"two that are ahead":       {map[string]int{"a": 120, "b": 30}, []call{{"b", 0, 3}}},
		"too near to help":         {map[string]int{"a": 4}, nil},
		"one near and one ahead":   {map[string]int{"a": 4, "b": 70}, []call{{"b", 14, 17}}},
		"one just past, one ahead": {map[string]int{"a": -2, "b": 70}, []call{{"b", 8, 11}}},
		"one long past, one ahead": {map[string]int{"a": -11, "b": 70}, []call{{"b", 0, 3}}},
		"no quiet moment in a run": {map[string]int{"a": 0, "b": 12, "c": 24, "d": 36, "e": 110}, nil},
	} {
		a := &account{openings: c.openings, quota: 1000}
		if err := a.run(t, 2); err != nil || !slices.Equal(a.calls, slices.Repeat(c.want, 2)) {
			t.Errorf("%s: the calls are %v, want %v twice; error %v", name, a.calls, c.want, err)
		}
	}
}

func TestWakingUsesHalfOfTheQuotaAtMostAndReportsWhatFailed(t *testing.T) {
	refused := errors.New("refused")
	for name, c := range map[string]struct {
		account *account
		calls   int
		want    error
	}{
		"room to spare":       {&account{quota: 1000}, 200, nil},
		"a small quota":       {&account{quota: 11}, 5, nil},
		"an unknown quota":    {&account{quotaErr: refused}, 5, refused},
		"no instance answers": {&account{quota: 10, invokeErr: refused}, 5, refused},
	} {
		c.account.openings = map[string]int{"a": 60}
		if err := c.account.run(t, 200); !errors.Is(err, c.want) || len(c.account.calls) != c.calls {
			t.Errorf("%s: %d calls and error %v, want %d and %v", name, len(c.account.calls), err, c.calls, c.want)
		}
	}
}

func TestACallCannotKeepAnInstanceBusyForLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		wake.NewInstance(http.NotFoundHandler()).Answer(t.Context(), wake.Call{Poll: "a", Until: start.Add(time.Hour)})
		if busy := time.Since(start); busy != 3*time.Second {
			t.Errorf("it was busy for %v", busy)
		}
	})
}
