package polltable

import (
	"context"
	"iter"
	"time"

	"headcount/shared/platform/dynamo"
	"headcount/shared/poll"
	"headcount/shared/task"
)

// abandonedAfter is when a create that never finished is swept: far beyond the life of any request.
const abandonedAfter = time.Hour

// Poll implements lifecycle.Store.
func (t *Table) Poll(ctx context.Context, id string) (poll.Poll, error) {
	for {
		item, err := t.db.Get(ctx, Polls.key(id))
		if err != nil {
			return poll.Poll{}, err
		}
		if len(item) == 0 {
			return poll.Poll{}, poll.ErrNotFound
		}
		if migrated, err := t.migration.Poll(ctx, item); err != nil {
			return poll.Poll{}, err
		} else if !migrated {
			return DecodePoll(item)
		}
	}
}

// PollIDs implements lifecycle.Store.
func (t *Table) PollIDs(ctx context.Context, prefix, after string, pageSize int) iter.Seq2[string, error] {
	r := dynamo.Range{Partitions: Polls.Partitions(), After: after, Expect: pageSize, Only: "sk"}
	if prefix != "" {
		r.From, r.Through = prefix, prefix+"~" // No id has a character that sorts after this one.
	}
	return each(ctx, t, r, func(item dynamo.Item) (string, error) { return r.Position(item), nil })
}

// Create implements lifecycle.Store. The poll's parts are written with a task to sweep them, which goes as the poll
// appears, so a create that dies halfway leaves nothing for good.
//
// Every write has a condition, because a send that timed out can still arrive, and must then neither empty the blocks
// of a live poll nor have it swept.
func (t *Table) Create(ctx context.Context, p poll.Poll) error {
	var parts []dynamo.Write
	for _, item := range layoutItems(p) {
		parts = append(parts, item.create)
	}
	if p.Codes {
		parts = append(parts, dynamo.Write{Key: UploadsKey(p.Incarnation), Put: uploadsKind.Encode(storedUploads{})})
	}
	sweep := sweepTask(p, p.CreatedAt.Add(abandonedAfter))
	if err := t.createAll(ctx, parts, task.Put(sweep)); err != nil {
		return err
	}
	put, keep := PutPoll(p), task.Delete(sweep)
	put.If, keep.If = dynamo.Absent, dynamo.Exists
	return t.db.Transact(ctx, append(MoveOpening(poll.Poll{}, p, p.CreatedAt), put, keep)...)
}

// unchanged requires the poll's item to be as it was read, and so no namesake either.
func unchanged(p poll.Poll) *dynamo.Edit {
	return new(dynamo.Edit).RequireEqual("inc", dynamo.S(p.Incarnation)).RequireEqual("version", dynamo.N(p.Version))
}

// Save implements lifecycle.Store.
func (t *Table) Save(ctx context.Context, from, to poll.Poll, now time.Time) (poll.Poll, error) {
	to.Version = from.Version + 1
	put := unchanged(from).On(Polls.key(from.ID))
	put.Put = PutPoll(to).Put
	tasks := MoveOpening(from, to, now)
	if to.Next != nil && to.Next.Waitlist > 0 {
		tasks = append(tasks, CatchUp(to, now.Add(afterChange), string(to.Next.Revision)))
	}
	if len(tasks) == 0 {
		return to, t.db.Put(ctx, put)
	}
	return to, t.db.Transact(ctx, append(tasks, put)...)
}

// Discard implements lifecycle.Store.
func (t *Table) Discard(ctx context.Context, p poll.Poll, now time.Time) error {
	remove := unchanged(p).On(Polls.key(p.ID))
	remove.Delete = true
	return t.db.Transact(ctx, remove, task.Put(sweepTask(p, now)))
}
