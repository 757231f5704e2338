// Package task is the one queue of work that is due at some time. A task is written in the transaction that makes it
// necessary, and deleted when its handler has succeeded. Nothing is leased, so a task may run twice, even at once.
package task

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/name"
)

// Kind says which handler does a task. It is stored.
type Kind string

// The kinds of task.
const (
	ExpireHold  Kind = "expire-hold"
	CatchUp     Kind = "catch-up"
	SweepPoll   Kind = "sweep-poll"
	OpenPoll    Kind = "open-poll"
	SealDay     Kind = "seal-day"
	FinishFlush Kind = "finish-flush"
)

// rules is how the tasks of one kind are run.
type rules struct {
	// budget bounds one call of the handler.
	budget time.Duration
	// workers is how many subjects one process works on at once.
	workers int64
	// punctual is set if a runner should stay awake for a task that is about to be due.
	punctual bool
	// partition is set if the kind is kept apart from the shards, so that Ahead meets no other task.
	partition string
}

var kinds = map[Kind]rules{
	ExpireHold:  {budget: 25 * time.Second, workers: 16, punctual: true},
	CatchUp:     {budget: 25 * time.Second, workers: 16},
	SweepPoll:   {budget: 20 * time.Second, workers: 2},
	OpenPoll:    {budget: 5 * time.Second, workers: 4, partition: "task#open"},
	SealDay:     {budget: 25 * time.Second, workers: 4},
	FinishFlush: {budget: 25 * time.Second, workers: 4, partition: "task#flush"},
}

// Task is one piece of work. Its key follows from all but Data, so putting it twice leaves one task. A task that is put
// again while it runs is deleted with that run: give work that must not be missed a Due or a Detail of its own.
type Task struct {
	Kind Kind
	// Due is rounded up to a millisecond.
	Due time.Time
	// Subject is the id of the poll or group. Detail tells its tasks apart, in at most 800 bytes.
	Subject, Detail string
	Data            []byte
}

// Handler does due tasks of one kind and one subject, earliest first. If it returns nil they are deleted. If it fails,
// or its context ends, they all stay due.
type Handler func(context.Context, []Task) error

// Handlers is the handler of each kind. A task of any other kind stays in the queue.
type Handlers map[Kind]Handler

// shards take 1,000 write units a second each, and a rush of 4,000 holds a second needs two units for each.
const shards = 8

func partition(shard int) string { return "task#" + strconv.Itoa(shard) }

// position is where a millisecond starts among the sort keys. Fifteen digits reach beyond the year 9999.
func position(unixMilli int64) string { return fmt.Sprintf("%015d", max(0, unixMilli)) }

func (t Task) dueMilli() int64 { return t.Due.Add(time.Millisecond - 1).UnixMilli() }

func (t Task) key() dynamo.Key {
	id := string(t.Kind) + "#" + t.Subject + "#" + t.Detail
	return dynamo.Key{
		PK: cmp.Or(kinds[t.Kind].partition, partition(name.Shard(id, shards))), SK: position(t.dueMilli()) + "#" + id,
	}
}

type storedTask struct {
	Kind    Kind   `dynamodbav:"kind"`
	Due     int64  `dynamodbav:"due"`
	Subject string `dynamodbav:"subject"`
	Detail  string `dynamodbav:"detail,omitempty"`
	Data    []byte `dynamodbav:"payload,omitempty"`
}

var taskKind = dynamo.NewKind[storedTask]("task", 1)

// Put is the write that adds a task.
func Put(t Task) dynamo.Write {
	stored := storedTask{Kind: t.Kind, Due: t.dueMilli(), Subject: t.Subject, Detail: t.Detail}
	if len(t.Data) > 0 {
		stored.Data = t.Data
	}
	return dynamo.Write{Key: t.key(), Put: taskKind.Encode(stored)}
}

// Delete is the write that removes a task, if it is there.
func Delete(t Task) dynamo.Write { return dynamo.Write{Key: t.key(), Delete: true} }

func decode(item dynamo.Item) (Task, error) {
	s, err := taskKind.Decode(item)
	return Task{Kind: s.Kind, Due: time.UnixMilli(s.Due).UTC(), Subject: s.Subject, Detail: s.Detail, Data: s.Data}, err
}
