package backup

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"headcount/shared/app/counting"
	"headcount/shared/app/host"
	"headcount/shared/counter/ledger"
	"headcount/shared/migrate/oldpolls"
	"headcount/shared/platform/dynamo"
	"headcount/shared/poll"
	"headcount/shared/poll/polltable"
)

// Table is a table to dump, to restore or to repair.
type Table struct {
	Host host.Host
	DB   *dynamo.Table
	// PageSize is how many items one call of a scan asks for.
	PageSize int
	Progress Progress
}

// Progress hears how far each stage of the work has come. A total of -1 is unknown.
type Progress interface {
	Begin(what string, total int)
	Add(n int)
	End()
}

func (t Table) scan(ctx context.Context) iter.Seq2[dynamo.Item, error] {
	return func(yield func(dynamo.Item, error) bool) {
		for after := (dynamo.Key{}); ; {
			page, next, err := t.DB.Scan(ctx, after, t.PageSize)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, item := range page {
				if !yield(item, nil) {
					return
				}
			}
			if after = next; next == (dynamo.Key{}) {
				return
			}
		}
	}
}

// sortOut scans the table. The items of polls go into the spool, and all others to rest.
func (t Table) sortOut(ctx context.Context, into *spool, rest func(dynamo.Item) error) error {
	if err := t.refuseUnfinished(ctx); err != nil {
		return err
	}
	t.Progress.Begin("Items read", -1)
	for item, err := range t.scan(ctx) {
		if err != nil {
			return err
		}
		if part, ofAPoll := oldpolls.PartOf(item.Key()); ofAPoll {
			err = into.add(part, item)
		} else {
			err = rest(item)
		}
		if err != nil {
			return err
		}
		t.Progress.Add(1)
	}
	return nil
}

// polls yields each poll in the spool once, with its item. A scan of the embedded store starts again if the item at
// which it stood is deleted, and so can see one twice.
func (t Table) polls(ctx context.Context, from *spool, do func(poll.Poll, dynamo.Item) error) error {
	all := polltable.Part{Kind: polltable.PollItems}
	t.Progress.Begin("Polls checked", len(from.parts[all]))
	seen := map[dynamo.Key]bool{}
	for item, err := range from.items(all) {
		if err != nil || ctx.Err() != nil {
			return cmp.Or(err, ctx.Err())
		}
		if seen[item.Key()] {
			continue
		}
		seen[item.Key()] = true
		p, err := oldpolls.AnyPoll(item)
		if err == nil {
			err = do(p, item)
		}
		if err != nil {
			return fmt.Errorf("poll %s: %w", item.Key().SK, err)
		}
		t.Progress.Add(1)
	}
	return nil
}

// rebuildOf is the rebuild of a poll from the spool.
func (t Table) rebuildOf(
	ctx context.Context, p poll.Poll, from *spool, write func(dynamo.Write) error,
) polltable.Rebuild {
	stamp := poll.NewStamp(t.Host.Now(), t.Host.Random)
	read := func(part polltable.Part) iter.Seq2[dynamo.Item, error] {
		return func(yield func(dynamo.Item, error) bool) {
			for item, err := range from.items(part) {
				if err = cmp.Or(err, ctx.Err()); err == nil {
					item, err = oldpolls.AnyItem(p, item, stamp.At)
				}
				if !yield(item, err) {
					return
				}
			}
		}
	}
	return polltable.Rebuild{Poll: p, Read: read, Write: write, Stamp: stamp}
}

func (t Table) rebuildGroups(ctx context.Context) (ledger.RebuildReport, error) {
	t.Progress.Begin("Items read for the groups' figures", -1)
	return counting.Rebuild(ctx, t.Host, t.DB, t.Progress.Add)
}

const (
	// A batch is small enough to hold, and to write again after an interruption.
	batchWrites = 2000
	writers     = 8
)

// batch gathers puts and deletes, of which the last for each key counts.
type batch struct {
	db     *dynamo.Table
	writes map[dynamo.Key]dynamo.Write
}

func (t Table) newBatch() batch { return batch{db: t.DB, writes: map[dynamo.Key]dynamo.Write{}} }

func (b batch) add(w dynamo.Write) { b.writes[w.Key] = w }

func (b batch) full() bool { return len(b.writes) >= batchWrites }

// send writes the batch in no order, and empties it.
func (b batch) send(ctx context.Context) error {
	defer clear(b.writes)
	group, ctx := errgroup.WithContext(ctx)
	for share := range slices.Chunk(slices.Collect(maps.Values(b.writes)), batchWrites/writers) {
		group.Go(func() error { return b.db.WriteAll(ctx, share...) })
	}
	return group.Wait()
}
