//go:build !real

package task_test

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"headcount/infra/test/testbed"
	"headcount/shared/task"
)

func TestMoreTasksThanOneReadHoldsAreAllWorkedOffInOneRun(t *testing.T) {
	b := open(t)
	tasks := []task.Task{hold("last", b.Now(), 0)}
	for i := range 10_100 {
		tasks = append(tasks, hold("sale", b.Now().Add(-time.Minute), i))
	}
	b.put(tasks...)
	var done atomic.Int64
	testbed.Must(t, b.runner(task.Handlers{task.ExpireHold: func(_ context.Context, tasks []task.Task) error {
		done.Add(int64(len(tasks)))
		return nil
	}}).Run(t.Context()))
	testbed.Equal(t, "done and left", []int{int(done.Load()), len(b.left())}, []int{len(tasks), 0})
}
