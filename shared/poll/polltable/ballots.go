package polltable

import (
	"context"
	"iter"

	"headcount/shared/platform/dynamo"
	"headcount/shared/poll"
)

// Ballot implements poll.Store.
func (t *Table) Ballot(ctx context.Context, p poll.Poll, voter string) (*poll.Ballot, error) {
	item, err := t.db.GetSettled(ctx, ballotKey(p, voter))
	if len(item) == 0 {
		return nil, err
	}
	return new(decodeBallot(item)), nil
}

// Ballots implements poll.Store. It reads the erased ballots only once it is
// through the others, so it cannot miss one that is erased meanwhile.
func (t *Table) Ballots(ctx context.Context, p poll.Poll, after string, pageSize int) iter.Seq2[poll.ListedBallot, error] {
	return func(yield func(poll.ListedBallot, error) bool) {
		for _, keys := range [][]string{partitions(ballotsPrefix(p.Incarnation)), {erasedPartition(p.Incarnation)}} {
			span := dynamo.Range{Partitions: keys, After: after, Expect: pageSize}
			for item, err := range t.db.Query(ctx, span) {
				if !yield(poll.ListedBallot{Ballot: decodeBallot(item), Position: span.Position(item)}, err) || err != nil {
					return
				}
			}
		}
	}
}

// Erase implements poll.Store.
func (t *Table) Erase(ctx context.Context, p poll.Poll, ballot poll.Ballot) error {
	erased := ballot
	erased.Voter = ""
	return t.db.Transact(ctx,
		moveBallot(p, poll.Move{From: &ballot}),
		dynamo.Write{Key: erasedKey(p, ballot.ID), Put: encodeBallot(erased)},
		// The blocks are swept first, so this cannot put a ballot behind a sweep.
		dynamo.Write{Key: blockKey(p.Incarnation, ballot.Seat), If: "attribute_exists(pk)"},
	)
}

// moveBallot is the write to the voter's own item, of which there is at most one.
func moveBallot(p poll.Poll, move poll.Move) dynamo.Write {
	w := dynamo.Write{If: "attribute_not_exists(pk)"}
	if move.From != nil {
		w = dynamo.Write{Key: ballotKey(p, move.From.Voter), Delete: move.To == nil, If: "revision = :revision", Values: dynamo.Item{":revision": dynamo.S(move.From.Revision)}}
	}
	if move.To != nil {
		w.Key, w.Put = ballotKey(p, move.To.Voter), encodeBallot(*move.To)
	}
	return w
}
