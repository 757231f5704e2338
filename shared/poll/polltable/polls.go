package polltable

import (
	"context"
	"iter"
	"slices"
	"time"

	"headcount/shared/platform/dynamo"
	"headcount/shared/poll"
)

// abandonedAfter is when a create that never finished is swept: far beyond the life of any request.
const abandonedAfter = time.Hour

// Poll implements poll.Store.
func (t *Table) Poll(ctx context.Context, id string) (poll.Poll, error) {
	switch item, err := t.db.Get(ctx, polls.key(id)); {
	case err != nil:
		return poll.Poll{}, err
	case len(item) == 0:
		return poll.Poll{}, poll.ErrNotFound
	default:
		return decodePoll(item)
	}
}

// Polls implements poll.Store.
func (t *Table) Polls(ctx context.Context, after string, pageSize int) iter.Seq2[poll.Poll, error] {
	return func(yield func(poll.Poll, error) bool) {
		for item, err := range t.db.Query(ctx, dynamo.Range{Partitions: polls.partitions(), After: after, Expect: pageSize}) {
			var p poll.Poll
			if err == nil {
				p, err = decodePoll(item)
			}
			if !yield(p, err) {
				return
			}
		}
	}
}

// Create implements poll.Store. The poll's parts are listed for sweeping as they are written, and come off that list
// as the poll appears, so a create that dies halfway leaves nothing for good.
//
// Every write has a condition, because a send that timed out can still arrive, and must then neither empty the blocks
// of a live poll nor have it swept.
func (t *Table) Create(ctx context.Context, p poll.Poll, blocks []poll.Block) error {
	item, err := encodeNewPoll(p)
	if err != nil {
		return err
	}
	writes := []dynamo.Write{toSweep(p, p.CreatedAt.Add(abandonedAfter))}
	put := func(key dynamo.Key, item dynamo.Item) {
		writes = append(writes, dynamo.Write{Key: key, Put: item, If: absent})
	}
	for _, block := range blocks {
		put(blockKey(p.Incarnation, block.BlockID), encodeEmptyBlock(block))
	}
	for _, id := range markIDs(p) {
		put(blockKey(p.Incarnation, id), marksKind.Encode(storedMarks{}))
	}
	for _, id := range p.LaneIDs(p.Pools()...) {
		put(laneKey(p.Incarnation, id), laneKind.Encode(storedLane{}))
	}
	if p.Codes {
		put(uploadsKey(p.Incarnation), counterKind.Encode(storedCounter{}))
	}
	for part := range slices.Chunk(writes, dynamo.TransactLimit) {
		if err := t.db.Transact(ctx, part...); err != nil {
			return err
		}
	}
	chore := dynamo.Write{Key: choreKey(p.Incarnation), Delete: true}
	if p.NeedsTending() {
		chore = toTend(p, p.CreatedAt)
	}
	chore.If = exists
	return t.db.Transact(ctx, dynamo.Write{Key: polls.key(p.ID), Put: item, If: absent}, chore)
}

// editPoll starts a change of this incarnation of a poll, and never of a namesake.
func editPoll(p poll.Poll) *edit {
	return new(edit).requireEqual("incarnation", dynamo.S(p.Incarnation))
}

func (t *Table) updatePoll(ctx context.Context, p poll.Poll, e *edit) error {
	return t.db.Update(ctx, e.on(polls.key(p.ID)))
}

// Amend implements poll.Store.
func (t *Table) Amend(ctx context.Context, a poll.Amendment) error {
	e := editPoll(a.From)
	// A text that was only read must not undo another caller's change of it.
	if a.To.Title != a.From.Title {
		e.set("title", dynamo.S(a.To.Title))
	}
	if a.To.Description != a.From.Description {
		e.set("description", dynamo.S(a.To.Description))
	}
	if a.Blocks == nil {
		return t.updatePoll(ctx, a.From, e)
	}
	e.set("seats", dynamo.N(a.To.Capacity)).set("line_seats", dynamo.N(a.To.LineSeats))
	e.set("opens_at", dynamo.Time(a.To.OpensAt)).set("closes_at", dynamo.Time(a.To.ClosesAt))
	e.set("terms", dynamo.N(a.To.Terms)).set("seat_blocks", dynamo.N(a.To.SeatBlocks))
	e.requireEqual("terms", dynamo.N(a.From.Terms))
	e.require("attribute_not_exists(closing)").require("attribute_not_exists(deleting)")
	writes := []dynamo.Write{e.on(polls.key(a.From.ID))}
	writes[0].Update += " REMOVE filled"
	for _, block := range a.Blocks {
		writes = append(writes, resize(a, block))
	}
	return t.db.Transact(ctx, writes...)
}

// MarkFilled implements poll.Store.
func (t *Table) MarkFilled(ctx context.Context, p poll.Poll) error {
	return t.updatePoll(ctx, p, editPoll(p).set("filled", dynamo.Bool(true)).requireEqual("terms", dynamo.N(p.Terms)))
}

// BeginClose implements poll.Store.
func (t *Table) BeginClose(ctx context.Context, p poll.Poll) error {
	return t.updatePoll(ctx, p, editPoll(p).set("closing", dynamo.Bool(true)))
}

// Choose implements poll.Store.
func (t *Table) Choose(ctx context.Context, p poll.Poll) error {
	e := editPoll(p).set("closing", dynamo.Bool(true))
	return t.updatePoll(ctx, p,
		e.set("chosen_start", dynamo.Time(p.ChosenStart)).set("chosen_at", dynamo.Time(p.ChosenAt)))
}

// EndClose implements poll.Store.
func (t *Table) EndClose(ctx context.Context, p poll.Poll, at time.Time) error {
	return t.updatePoll(ctx, p, editPoll(p).set("closed_at", dynamo.Time(at)).require("attribute_not_exists(closed_at)"))
}

// BeginDelete implements poll.Store.
func (t *Table) BeginDelete(ctx context.Context, p poll.Poll) error {
	return t.updatePoll(ctx, p, editPoll(p).set("deleting", dynamo.Bool(true)).requireEqual("terms", dynamo.N(p.Terms)))
}

// Discard implements poll.Store. The terms say which blocks exist.
func (t *Table) Discard(ctx context.Context, p poll.Poll, at time.Time) error {
	remove := editPoll(p).requireEqual("terms", dynamo.N(p.Terms)).on(polls.key(p.ID))
	remove.Delete = true
	return t.db.Transact(ctx, remove, toSweep(p, at))
}
