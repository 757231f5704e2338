package polltable

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"headcount/shared/platform/dynamo"
	"headcount/shared/poll"
)

const (
	// sweepsPerRun bounds the memory of one run; the next takes the rest.
	sweepsPerRun = 1000
	// purgers is how many partitions are emptied at once. At 1,000 writes a second
	// each, that is all that a new on-demand table takes.
	purgers = 4
)

// toSweep lists an incarnation for sweeping, with the keys of its blocks.
func toSweep(p poll.Poll, due time.Time) dynamo.Write {
	return dynamo.Write{Key: unsweptKey(p.Incarnation), Put: dynamo.Item{
		"due_at": dynamo.Time(due),
		"blocks": dynamo.B(encodeBlockIDs(p.BlockIDs(p.Pools()...))),
	}}
}

// Discard implements poll.Store. The terms say which blocks exist.
func (t *Table) Discard(ctx context.Context, p poll.Poll, at time.Time) error {
	return t.db.Transact(ctx,
		dynamo.Write{
			Key: pollKey(p.ID), Delete: true, If: "incarnation = :incarnation AND terms = :terms",
			Values: dynamo.Item{":incarnation": dynamo.S(p.Incarnation), ":terms": dynamo.N(p.Terms)},
		},
		toSweep(p, at),
	)
}

// Unswept implements poll.Store.
func (t *Table) Unswept(ctx context.Context, now time.Time) ([]string, error) {
	var due []string
	for item, err := range t.db.Query(ctx, dynamo.Range{Partitions: []string{unsweptPartition}, Expect: sweepsPerRun}) {
		if err != nil || len(due) == sweepsPerRun {
			return due, err
		}
		if !item.Time("due_at").After(now) {
			due = append(due, item.Key().SK)
		}
	}
	return due, nil
}

// Sweep implements poll.Store. The blocks go first: once they are gone, no cast
// that is still in flight can add a ballot behind the sweep.
func (t *Table) Sweep(ctx context.Context, incarnation string) error {
	entry, err := t.db.GetSettled(ctx, unsweptKey(incarnation))
	if len(entry) == 0 {
		return err
	}
	var blocks []dynamo.Write
	for _, id := range decodeBlockIDs(entry.Bytes("blocks")) {
		blocks = append(blocks, dynamo.Write{Key: blockKey(incarnation, id), Delete: true})
	}
	if err := t.db.WriteAll(ctx, blocks...); err != nil {
		return err
	}
	purges, purging := errgroup.WithContext(ctx)
	purges.SetLimit(purgers)
	for _, partition := range append(partitions(ballotsPrefix(incarnation)), erasedPartition(incarnation)) {
		purges.Go(func() error { return t.db.Purge(purging, partition, "") })
	}
	if err := purges.Wait(); err != nil {
		return err
	}
	return t.db.WriteAll(ctx, dynamo.Write{Key: unsweptKey(incarnation), Delete: true})
}
