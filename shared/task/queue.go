package task

import (
	"context"
	"iter"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"headcount/shared/platform/dynamo"
)

// pageSize is how many tasks one call reads from a partition.
const pageSize = 1000

// Queue is the tasks of one deployment.
type Queue struct{ DB *dynamo.Table }

// Openings lists the OpenPoll tasks that are due from one time through another, earliest first.
func (q Queue) Openings(ctx context.Context, from, to time.Time) ([]Task, error) {
	var tasks []Task
	for task, err := range q.read(ctx, []string{openings}, from, to) {
		if err != nil {
			return nil, err
		}
		tasks = append(tasks, task)
	}
	return tasks, nil
}

// Through yields every task that is due by a time, earliest first. Later ones are neither read nor billed. An item that
// cannot be decoded yields an error, and those after it still follow.
func (q Queue) Through(ctx context.Context, to time.Time) iter.Seq2[Task, error] {
	partitions := []string{openings}
	for shard := range shards {
		partitions = append(partitions, partition(shard))
	}
	return q.read(ctx, partitions, time.Time{}, to)
}

func (q Queue) read(ctx context.Context, partitions []string, from, to time.Time) iter.Seq2[Task, error] {
	// A position alone sorts before every key that starts with it.
	r := dynamo.Range{
		Partitions: partitions, From: position(from.UnixMilli()), Through: position(to.UnixMilli() + 1), Limit: pageSize,
	}
	return func(yield func(Task, error) bool) {
		for item, err := range q.DB.Query(ctx, r) {
			var task Task
			if err == nil {
				task, err = decode(item)
			}
			if !yield(task, err) {
				return
			}
		}
	}
}

func (q Queue) remove(ctx context.Context, tasks []Task) error {
	var deleters errgroup.Group
	for part := range slices.Chunk(tasks, max(25, len(tasks)/shards)) {
		writes := make([]dynamo.Write, len(part))
		for i, task := range part {
			writes[i] = Delete(task)
		}
		deleters.Go(func() error { return q.DB.WriteAll(ctx, writes...) })
	}
	return deleters.Wait()
}
