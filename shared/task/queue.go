package task

import (
	"context"
	"iter"
	"maps"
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
	return q.Ahead(ctx, OpenPoll, from, to)
}

// Ahead is Openings for any kind that has a partition of its own.
func (q Queue) Ahead(ctx context.Context, kind Kind, from, to time.Time) ([]Task, error) {
	var tasks []Task
	for task, err := range q.read(ctx, []string{kinds[kind].partition}, from, to, pageSize) {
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
	return q.read(ctx, allPartitions(), time.Time{}, to, pageSize)
}

// Lag is how long the earliest task has been due, or zero if none is.
func (q Queue) Lag(ctx context.Context, now time.Time) (time.Duration, error) {
	for task, err := range q.read(ctx, allPartitions(), time.Time{}, now, 1) {
		if err != nil {
			return 0, err
		}
		return now.Sub(task.Due), nil
	}
	return 0, nil
}

func allPartitions() []string {
	var partitions []string
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		if own := kinds[kind].partition; own != "" {
			partitions = append(partitions, own)
		}
	}
	for shard := range shards {
		partitions = append(partitions, partition(shard))
	}
	return partitions
}

func (q Queue) read(ctx context.Context, partitions []string, from, to time.Time, page int) iter.Seq2[Task, error] {
	// A position alone sorts before every key that starts with it.
	r := dynamo.Range{
		Partitions: partitions, From: position(from.UnixMilli()), Through: position(to.UnixMilli() + 1), Limit: page,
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
