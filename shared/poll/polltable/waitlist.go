package polltable

import (
	"context"
	"fmt"
	"strconv"

	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/fault"
	"headcount/shared/poll"
)

var pointerKind = dynamo.NewKind[storedPointer]("pointer to a ballot", 1)

// storedPointer lets a ballot be found by something other than its voter: by its place on the waiting list, or among
// those that are due a code. It is put and deleted in the ballot's own transactions.
type storedPointer struct {
	SortKey string `dynamodbav:"sk,omitempty"`
	// Voter is the hash in the ballot's key.
	Voter string `dynamodbav:"voter"`
}

// pointerKey is the zero Key for a ballot that needs no pointer.
func pointerKey(p poll.Poll, b *poll.Ballot) dynamo.Key {
	switch {
	case b != nil && b.State == poll.Waiting:
		return dynamo.Key{PK: queue(p, p.QueueOf(b.Choices)).partition(b.Place), SK: placeKey(b.Place)}
	case p.AwaitsCode(b):
		return uncoded(p).key(hashed(p, b.Voter))
	}
	return dynamo.Key{}
}

func placeKey(place int) string { return fmt.Sprintf("%010d", place) }

func queuePartitions(p poll.Poll, queues []poll.Pool) []string {
	var partitions []string
	for _, pool := range queues {
		partitions = append(partitions, queue(p, pool).partitions()...)
	}
	return partitions
}

// follow reads the ballots that the first pointers of a range lead to. It reports fault.ErrStale if one has moved on.
func (t *Table) follow(ctx context.Context, p poll.Poll, r dynamo.Range, limit int) ([]poll.Ballot, error) {
	pointers, err := readFirst(ctx, t, pointerKind, r, limit)
	if err != nil || len(pointers) == 0 {
		return nil, err
	}
	keys := make([]dynamo.Key, len(pointers))
	for i, pointer := range pointers {
		keys[i] = ballotKeyOfHash(p, pointer.Voter)
	}
	return readEach(ctx, t, keys, func(i int, item dynamo.Item) (poll.Ballot, error) {
		ballot, err := decodeBallot(item)
		if err == nil && pointerKey(p, &ballot).SK != pointers[i].SortKey {
			err = fault.ErrStale
		}
		return ballot, err
	})
}

// Waiting implements poll.Store.
func (t *Table) Waiting(ctx context.Context, p poll.Poll, queues []poll.Pool, after, limit int) ([]poll.Ballot, error) {
	return t.follow(ctx, p, dynamo.Range{Partitions: queuePartitions(p, queues), After: placeKey(after)}, limit)
}

// AwaitingCodes implements poll.Store.
func (t *Table) AwaitingCodes(ctx context.Context, p poll.Poll, limit int) ([]poll.Ballot, error) {
	return t.follow(ctx, p, dynamo.Range{Partitions: uncoded(p).partitions()}, limit)
}

// FrontPlaces implements poll.Store.
func (t *Table) FrontPlaces(ctx context.Context, p poll.Poll, through, limit int) ([]int, error) {
	front := dynamo.Range{Partitions: queuePartitions(p, p.Queues())}
	if through > 0 {
		front.Through = placeKey(through)
	}
	pointers, err := readFirst(ctx, t, pointerKind, front, limit)
	places := make([]int, len(pointers))
	for i := 0; i < len(pointers) && err == nil; i++ {
		places[i], err = strconv.Atoi(pointers[i].SortKey)
	}
	return places, err
}

// Requeues implements poll.Store.
func (t *Table) Requeues(ctx context.Context, p poll.Poll) (int, error) {
	item, err := t.db.GetSettled(ctx, requeuesKey(p.Incarnation))
	if err != nil {
		return 0, err
	}
	stored, err := counterKind.Decode(item)
	return stored.Counted, err
}
