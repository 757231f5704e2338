package polltable

import (
	"context"
	"fmt"
	"iter"
	"strconv"

	"headcount/shared/platform/dynamo"
	"headcount/shared/poll"
)

var pointerKind = dynamo.NewKind[storedPointer]("pointer to a ballot", 1)

// storedPointer lets a ballot be found by something other than its voter: by its number on the waiting list, or among
// those that are due a code. It is put and deleted in the ballot's own transactions.
type storedPointer struct {
	Ref string `dynamodbav:"voter"`
	// Capped and MoreSeats let a promotion pass over one who does not fit, without reading their ballot.
	Capped    *int `dynamodbav:"capped,omitempty"`
	MoreSeats int  `dynamodbav:"more_seats,omitempty"`
}

func numberKey(number int) string { return fmt.Sprintf("%010d", number) }

// PutQueueEntry is the write that puts a ballot on the list.
func PutQueueEntry(p poll.Poll, entry poll.QueueEntry) dynamo.Write {
	stored := storedPointer{Ref: entry.Ref, MoreSeats: entry.Seats - 1}
	if len(entry.Capped) > 0 {
		stored.Capped = &entry.Capped[0]
	}
	key := dynamo.Key{PK: queue(p).Partition(entry.Number), SK: numberKey(entry.Number)}
	return dynamo.Write{Key: key, Put: pointerKind.Encode(stored)}
}

// DecodeQueueEntry reads an item of the list.
func DecodeQueueEntry(item dynamo.Item) (entry poll.QueueEntry, err error) {
	stored, err := pointerKind.Decode(item)
	if err != nil {
		return entry, err
	}
	if entry.Ref, entry.Seats = stored.Ref, 1+stored.MoreSeats; stored.Capped != nil {
		entry.Capped = poll.Choices{*stored.Capped}
	}
	entry.Number, err = strconv.Atoi(item.Key().SK)
	return entry, err
}

// Queue implements booking.WaitlistStore.
func (t *Table) Queue(ctx context.Context, p poll.Poll, after, pageSize int) iter.Seq2[poll.QueueEntry, error] {
	r := dynamo.Range{Partitions: queue(p).Partitions(), After: numberKey(after), Expect: pageSize, Sparse: true}
	return each(ctx, t, r, DecodeQueueEntry)
}

// QueueFront implements booking.WaitlistStore.
func (t *Table) QueueFront(ctx context.Context, p poll.Poll, through, limit int) ([]int, error) {
	r := dynamo.Range{Partitions: queue(p).Partitions(), Through: numberKey(through)}
	return first(ctx, t, r, limit, func(item dynamo.Item) (int, error) { return strconv.Atoi(item.Key().SK) })
}
