package polltable

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"headcount/shared/platform/dynamo"
	"headcount/shared/poll"
)

const (
	// choresPerRun bounds the memory of one run.
	choresPerRun = 10_000
	// purgers is how many partitions are emptied at once. At 1,000 writes a second each, that is all that a new
	// on-demand table takes.
	purgers = 4
)

var (
	choreKind = dynamo.NewKind[storedChore]("chore", 2)
	never     = time.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC)
)

// storedChore lists an incarnation either for sweeping or for tending. Both share one partition, so that a deployment
// with nothing to tend pays for no second query.
type storedChore struct {
	Incarnation string `dynamodbav:"sk,omitempty"`
	// DueAt is when to sweep. It is never on a chore of tending, which version 1 therefore leaves alone.
	DueAt dynamo.Instant `dynamodbav:"due_at"`
	// Blocks, Lanes and Partitions say what there is to sweep, besides the ballots.
	Blocks     []byte   `dynamodbav:"blocks,omitempty"`
	Lanes      []byte   `dynamodbav:"lanes,omitempty"`
	Partitions []string `dynamodbav:"partitions,omitempty"`

	PollID    string         `dynamodbav:"poll_id,omitempty"`
	TendUntil dynamo.Instant `dynamodbav:"tend_until"`
}

// toSweep has the poll's own format, because version 1 would sweep only a part of a poll of format 2.
func toSweep(p poll.Poll, due time.Time) dynamo.Write {
	lanes := slices.DeleteFunc(p.LaneIDs(p.Pools()...), func(id poll.LaneID) bool { return id.Pool == poll.Seats })
	for index := range poll.MaxLanes { // A resize may have left more than the poll now uses.
		lanes = append(lanes, poll.LaneID{Pool: poll.Seats, Index: index})
	}
	chore := storedChore{
		DueAt: dynamo.Instant(due), Blocks: encodeIDs(append(p.BlockIDs(p.Pools()...), markIDs(p)...)),
		Lanes: encodeIDs(lanes), Partitions: featurePartitions(p),
	}
	return dynamo.Write{Key: choreKey(p.Incarnation), Put: choreKind.EncodeAs(formatOf(p), chore)}
}

// featurePartitions lists the partitions of a poll's optional features.
func featurePartitions(p poll.Poll) []string {
	var partitions []string
	if p.Waitlist > 0 {
		partitions = queuePartitions(p, p.Queues())
	}
	if p.Codes {
		partitions = slices.Concat(partitions, freeCodes(p).partitions(), codes(p).partitions(), uncoded(p).partitions())
	}
	if p.RecordRefusals {
		partitions = append(partitions, refusals(p).partitions()...)
	}
	if p.Guests {
		partitions = append(partitions, guests(p).partitions()...)
	}
	return partitions
}

func toTend(p poll.Poll, until time.Time) dynamo.Write {
	chore := storedChore{DueAt: dynamo.Instant(never), PollID: p.ID, TendUntil: dynamo.Instant(until)}
	return dynamo.Write{Key: choreKey(p.Incarnation), Put: choreKind.EncodeAs(1, chore)}
}

// Tend implements poll.Store. It never replaces the chore of sweeping a poll that has just been deleted.
func (t *Table) Tend(ctx context.Context, p poll.Poll, until time.Time) error {
	w := toTend(p, until)
	w.If = absent + " OR attribute_exists(poll_id)"
	return t.db.Put(ctx, w)
}

// StopTending implements poll.Store.
func (t *Table) StopTending(ctx context.Context, chore poll.Chore) error {
	unchanged := new(edit).require("attribute_exists(poll_id)").requireEqual("tend_until", dynamo.Time(chore.Until))
	return t.db.Delete(ctx, unchanged.on(choreKey(chore.Incarnation)))
}

// Chores implements poll.Store.
func (t *Table) Chores(ctx context.Context, now time.Time) ([]poll.Chore, error) {
	all, err := readFirst(ctx, t, choreKind, dynamo.Range{Partitions: []string{chorePartition}}, choresPerRun)
	var due []poll.Chore
	for _, c := range all {
		if c.Incarnation != "" && (c.PollID != "" || !time.Time(c.DueAt).After(now)) {
			due = append(due, poll.Chore{Incarnation: c.Incarnation, PollID: c.PollID, Until: time.Time(c.TendUntil)})
		}
	}
	return due, err
}

// Sweep implements poll.Store. The blocks and the other single items go first: once they are gone, no transaction that
// is still in flight can add an item behind the sweep.
func (t *Table) Sweep(ctx context.Context, incarnation string) error {
	item, err := t.db.GetSettled(ctx, choreKey(incarnation))
	if len(item) == 0 {
		return err
	}
	chore, err := choreKind.Decode(item)
	if err != nil || chore.PollID != "" {
		return err
	}
	var singles []dynamo.Write
	remove := func(keys ...dynamo.Key) {
		for _, key := range keys {
			singles = append(singles, dynamo.Write{Key: key, Delete: true})
		}
	}
	for _, id := range decodeIDs(chore.Blocks) {
		remove(blockKey(incarnation, id))
	}
	for _, id := range decodeIDs(chore.Lanes) {
		remove(laneKey(incarnation, poll.LaneID(id)))
	}
	remove(tallyKey(incarnation), requeuesKey(incarnation), uploadsKey(incarnation))
	if err := t.db.WriteAll(ctx, singles...); err != nil {
		return err
	}
	purges, purging := errgroup.WithContext(ctx)
	purges.SetLimit(purgers)
	for _, partition := range slices.Concat(
		ballots(incarnation).partitions(), []string{erasedPartition(incarnation)}, chore.Partitions,
	) {
		purges.Go(func() error { return t.db.Purge(purging, partition, "") })
	}
	if err := purges.Wait(); err != nil {
		return err
	}
	return t.db.WriteAll(ctx, dynamo.Write{Key: choreKey(incarnation), Delete: true})
}
