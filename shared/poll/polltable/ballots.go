package polltable

import (
	"context"
	"iter"
	"time"

	"headcount/shared/platform/dynamo"
	"headcount/shared/poll"
)

var refusalKind = dynamo.NewKind[storedRefusal]("refusal", 1)

type storedRefusal struct {
	Outcome   string         `dynamodbav:"outcome"`
	ArrivedAt dynamo.Instant `dynamodbav:"arrived_at"`
}

// Ballot implements poll.Store.
func (t *Table) Ballot(ctx context.Context, p poll.Poll, voter string) (*poll.Ballot, error) {
	item, err := t.db.GetSettled(ctx, ballotKey(p, voter))
	if len(item) == 0 {
		return nil, err
	}
	ballot, err := decodeBallot(item)
	if err != nil {
		return nil, err
	}
	ballot.Voter = voter // A bar does not store it.
	return &ballot, nil
}

// Ballots implements poll.Store. It reads the erased ballots only once it is through the others, so it cannot miss
// one that is erased meanwhile.
func (t *Table) Ballots(
	ctx context.Context, p poll.Poll, after string, pageSize int,
) iter.Seq2[poll.ListedBallot, error] {
	return func(yield func(poll.ListedBallot, error) bool) {
		for _, keys := range [][]string{ballots(p.Incarnation).partitions(), {erasedPartition(p.Incarnation)}} {
			span := dynamo.Range{Partitions: keys, After: after, Expect: pageSize, Sparse: p.Waitlist > 0}
			for item, err := range t.db.Query(ctx, span) {
				listed := poll.ListedBallot{Position: span.Position(item)}
				if err == nil {
					listed.Ballot, err = decodeBallot(item)
				}
				if err == nil && listed.State != poll.Seated {
					continue
				}
				if !yield(listed, err) || err != nil {
					return
				}
			}
		}
	}
}

// Erase implements poll.Store.
func (t *Table) Erase(ctx context.Context, p poll.Poll, ballot poll.Ballot) error {
	erased := ballot
	erased.Voter, erased.Name = "", ""
	return t.db.Transact(ctx, append(moveBallot(p, poll.Step{From: &ballot}),
		dynamo.Write{Key: erasedKey(p, ballot.ID), Put: encodeBallot(p, erased)},
		// The blocks are swept first, so this cannot put a ballot behind a sweep.
		dynamo.Write{Key: blockKey(p.Incarnation, ballot.Seat), If: exists},
	)...)
}

func refusalKey(p poll.Poll, voter string) dynamo.Key { return refusals(p).key(hashed(p, voter)) }

// Refusal implements poll.Store.
func (t *Table) Refusal(ctx context.Context, p poll.Poll, voter string) (*poll.Attempt, error) {
	item, err := t.db.Get(ctx, refusalKey(p, voter))
	if len(item) == 0 {
		return nil, err
	}
	stored, err := refusalKind.Decode(item)
	if err != nil {
		return nil, err
	}
	return &poll.Attempt{Outcome: stored.Outcome, ArrivedAt: new(time.Time(stored.ArrivedAt))}, nil
}

// RecordRefusal implements poll.Store.
func (t *Table) RecordRefusal(ctx context.Context, p poll.Poll, voter string, refusal poll.Attempt) error {
	key := refusalKey(p, voter)
	item := refusalKind.Encode(storedRefusal{Outcome: refusal.Outcome, ArrivedAt: dynamo.Instant(*refusal.ArrivedAt)})
	if err := t.db.Put(ctx, dynamo.Write{Key: key, Put: item, If: absent}); err != nil {
		return err
	}
	return t.undoIfSwept(ctx, p, key)
}

// ForgetRefusal implements poll.Store.
func (t *Table) ForgetRefusal(ctx context.Context, p poll.Poll, voter string) error {
	return t.db.Delete(ctx, dynamo.Write{Key: refusalKey(p, voter)})
}
