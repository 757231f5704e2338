package polltable

import (
	"time"

	"headcount/shared/platform/dynamo"
	"headcount/shared/poll"
	"headcount/shared/task"
)

const (
	// afterMove is when a task looks at what a move may have left undone. It is longer than a request lives, so the
	// task of a move that frees a seat also finds a voter who was joining the list just then, and died.
	afterMove = 30 * time.Second
	// afterChange is the same for a change of the poll, before whose freeze every such voter has committed.
	afterChange = 5 * time.Second
)

// CatchUp is the write that has a task make the poll's outstanding promotions, and hand out its outstanding codes. The
// cause is any id that keeps this task apart from one that is running.
func CatchUp(p poll.Poll, due time.Time, cause string) dynamo.Write {
	return task.Put(task.Task{Kind: task.CatchUp, Due: due, Subject: p.ID, Detail: cause})
}

// expiryTask names its ballot by its ref. A later poll with the same id has no such ballot.
func expiryTask(p poll.Poll, hold poll.Ballot) task.Task {
	return task.Task{Kind: task.ExpireHold, Due: hold.ExpiresAt, Subject: p.ID, Detail: refOf(p, hold)}
}

// MoveOpening is the writes that keep a task at the opening of a poll, for the function that wakes instances.
func MoveOpening(from, to poll.Poll, now time.Time) (writes []dynamo.Write) {
	opening := func(p poll.Poll) task.Task {
		if p.Closed || p.Deleting || !p.OpensAt.After(now) {
			return task.Task{}
		}
		return task.Task{Kind: task.OpenPoll, Due: p.OpensAt.Truncate(time.Millisecond), Subject: p.ID}
	}
	old, next := opening(from), opening(to)
	if old.Due.Equal(next.Due) {
		return nil
	}
	if old.Kind != "" {
		writes = append(writes, task.Delete(old))
	}
	if next.Kind != "" {
		writes = append(writes, task.Put(next))
	}
	return writes
}
