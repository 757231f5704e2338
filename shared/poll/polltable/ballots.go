package polltable

import (
	"context"
	"iter"
	"time"

	"headcount/shared/platform/dynamo"
	"headcount/shared/poll"
)

// instant leaves the zero time out of an item.
func instant(t time.Time) *dynamo.Instant {
	if t.IsZero() {
		return nil
	}
	return new(dynamo.Instant(t))
}

func (t *Table) decodeBallot(item dynamo.Item) (poll.Ballot, error) {
	item, err := t.migration.Ballot(item)
	if err != nil {
		return poll.Ballot{}, err
	}
	return DecodeBallot(item)
}

// Ballot implements booking.BallotStore.
func (t *Table) Ballot(ctx context.Context, p poll.Poll, voter string) (poll.Ballot, error) {
	ballot, err := t.BallotAt(ctx, p, hashed(p, voter))
	ballot.Voter = voter // An item that has ended does not store it.
	return ballot, err
}

// BallotAt implements booking.HoldStore.
func (t *Table) BallotAt(ctx context.Context, p poll.Poll, ref string) (poll.Ballot, error) {
	item, err := t.db.GetSettled(ctx, ballotKey(p, ref))
	if err != nil {
		return poll.Ballot{}, err
	}
	return t.decodeBallot(item)
}

// BallotsAt implements booking.BallotStore.
func (t *Table) BallotsAt(ctx context.Context, p poll.Poll, refs []string) ([]poll.Ballot, error) {
	keys := make([]dynamo.Key, len(refs))
	for i, ref := range refs {
		keys[i] = ballotKey(p, ref)
	}
	return readEach(ctx, t, keys, func(_ int, item dynamo.Item) (poll.Ballot, error) { return t.decodeBallot(item) })
}

// Ballots implements booking.ListingStore. It reads the anonymous ballots only once it is through the others, so it
// cannot miss one that is erased meanwhile.
func (t *Table) Ballots(
	ctx context.Context, p poll.Poll, after string, pageSize int,
) iter.Seq2[poll.Listed[poll.Ballot], error] {
	return func(yield func(poll.Listed[poll.Ballot], error) bool) {
		for _, keys := range [][]string{ballots(p).Partitions(), {anonymousPartition(p)}} {
			r := dynamo.Range{Partitions: keys, After: after, Expect: pageSize, Sparse: true}
			for listed, err := range each(ctx, t, r, func(item dynamo.Item) (poll.Listed[poll.Ballot], error) {
				ballot, err := t.decodeBallot(item)
				return poll.Listed[poll.Ballot]{Entry: ballot, Position: r.Position(item)}, err
			}) {
				if !yield(listed, err) || err != nil {
					return
				}
			}
		}
	}
}

// Lapse implements booking.BallotStore. The revision stays, so that readers do not upset an expiry that is under way.
func (t *Table) Lapse(ctx context.Context, p poll.Poll, b poll.Ballot) error {
	e := new(dynamo.Edit).RequireEqual("revision", dynamo.S(b.Revision)).Set("lapsed", dynamo.Bool(true))
	return t.db.Update(ctx, e.On(ballotKey(p, refOf(p, b))))
}

// storedExpiry has only its key. That owes nothing to the voter, so an erasure need not find it.
type storedExpiry struct{}

var expiryKind = dynamo.NewKind[storedExpiry]("expired receipt", 1)

func expiryKey(p poll.Poll, receipt string) dynamo.Key { return expiries(p).key(hashed(p, receipt)) }

// HasExpired implements booking.HoldStore.
func (t *Table) HasExpired(ctx context.Context, p poll.Poll, receipt string) (bool, error) {
	item, err := t.db.GetSettled(ctx, expiryKey(p, receipt))
	return len(item) > 0, err
}
