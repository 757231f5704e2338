// Package polltable keeps polls, their blocks and their ballots in DynamoDB.
package polltable

import (
	"context"
	"iter"
	"slices"
	"time"

	"headcount/shared/platform/dynamo"
	"headcount/shared/poll"
)

// abandonedAfter is when a create that never finished is swept: far beyond the
// life of any request.
const abandonedAfter = time.Hour

// Table implements poll.Store.
type Table struct{ db *dynamo.Table }

// New keeps polls in db.
func New(db *dynamo.Table) *Table { return &Table{db: db} }

// Poll implements poll.Store.
func (t *Table) Poll(ctx context.Context, id string) (poll.Poll, error) {
	switch item, err := t.db.Get(ctx, pollKey(id)); {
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
		for item, err := range t.db.Query(ctx, dynamo.Range{Partitions: partitions("polls"), After: after, Expect: pageSize}) {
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

// Create implements poll.Store. The blocks are listed for sweeping as they are
// written, and come off that list as the poll appears, so a create that dies
// halfway leaves nothing for good.
//
// Every write has a condition, because a send that timed out can still arrive,
// and must then neither empty the blocks of a live poll nor have it swept.
func (t *Table) Create(ctx context.Context, p poll.Poll, blocks []poll.Block) error {
	item, err := encodePoll(p)
	if err != nil {
		return err
	}
	writes := []dynamo.Write{toSweep(p, p.CreatedAt.Add(abandonedAfter))}
	for _, block := range blocks {
		writes = append(writes, dynamo.Write{Key: blockKey(p.Incarnation, block.BlockID), Put: encodeEmptyBlock(block), If: "attribute_not_exists(pk)"})
	}
	for part := range slices.Chunk(writes, dynamo.TransactLimit) {
		if err := t.db.Transact(ctx, part...); err != nil {
			return err
		}
	}
	return t.db.Transact(ctx,
		dynamo.Write{Key: pollKey(p.ID), Put: item, If: "attribute_not_exists(pk)"},
		dynamo.Write{Key: unsweptKey(p.Incarnation), Delete: true, If: "attribute_exists(pk)"},
	)
}

// Amend implements poll.Store.
func (t *Table) Amend(ctx context.Context, a poll.Amendment) error {
	if a.Blocks == nil {
		return t.updatePoll(ctx, a.From, "SET title = :title", "", dynamo.Item{":title": dynamo.S(a.To.Title)})
	}
	update := dynamo.Write{
		Key:    pollKey(a.From.ID),
		Update: "SET seats = :seats, opens_at = :opens_at, closes_at = :closes_at, terms = :next_terms, seat_blocks = :seat_blocks",
		If:     "incarnation = :incarnation AND terms = :terms AND attribute_not_exists(closing)",
		Values: dynamo.Item{
			":seats": dynamo.N(a.To.Capacity), ":opens_at": dynamo.Time(a.To.OpensAt), ":closes_at": dynamo.Time(a.To.ClosesAt),
			":next_terms": dynamo.N(a.To.Terms), ":seat_blocks": dynamo.N(a.To.SeatBlocks),
			":incarnation": dynamo.S(a.From.Incarnation), ":terms": dynamo.N(a.From.Terms),
		},
	}
	// A title that was only read must not undo another caller's change of it.
	if a.To.Title != a.From.Title {
		update.Update += ", title = :title"
		update.Values[":title"] = dynamo.S(a.To.Title)
	}
	update.Update += " REMOVE filled"
	writes := []dynamo.Write{update}
	for _, block := range a.Blocks {
		writes = append(writes, resize(a, block))
	}
	return t.db.Transact(ctx, writes...)
}

// MarkFilled implements poll.Store.
func (t *Table) MarkFilled(ctx context.Context, p poll.Poll) error {
	return t.updatePoll(ctx, p, "SET filled = :yes", " AND terms = :terms", dynamo.Item{":yes": dynamo.Bool(true), ":terms": dynamo.N(p.Terms)})
}

// BeginClose implements poll.Store.
func (t *Table) BeginClose(ctx context.Context, p poll.Poll) error {
	return t.updatePoll(ctx, p, "SET closing = :yes", "", dynamo.Item{":yes": dynamo.Bool(true)})
}

// EndClose implements poll.Store.
func (t *Table) EndClose(ctx context.Context, p poll.Poll, at time.Time) error {
	return t.updatePoll(ctx, p, "SET closed_at = :closed_at", " AND attribute_not_exists(closed_at)", dynamo.Item{":closed_at": dynamo.Time(at)})
}

// updatePoll changes this incarnation of a poll, and never a namesake.
func (t *Table) updatePoll(ctx context.Context, p poll.Poll, update, andIf string, values dynamo.Item) error {
	values[":incarnation"] = dynamo.S(p.Incarnation)
	return t.db.Update(ctx, dynamo.Write{Key: pollKey(p.ID), Update: update, If: "incarnation = :incarnation" + andIf, Values: values})
}
