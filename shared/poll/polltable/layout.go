package polltable

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/random"
	"headcount/shared/poll"
	"headcount/shared/poll/seats"
)

// writersAtOnce is how many items one caller freezes or deals at a time.
const writersAtOnce = 16

// layoutItem is a block, a lane or a copy of the sold-out notes, as its generation begins.
type layoutItem struct {
	// create makes it, and renew brings it from an earlier generation.
	create dynamo.Write
	renew  func(*dynamo.Edit) dynamo.Write
}

func layoutItems(p poll.Poll) (items []layoutItem) {
	l, generation := p.Layout, dynamo.N(p.Layout.Generation)
	for _, pool := range l.Pools {
		for _, id := range pool.BlockIDs() {
			key, room := BlockKey(l.Owner, id), pool.StartingRoom(id.Index)
			items = append(items, layoutItem{
				dynamo.Write{Key: key, Put: blockKind.Encode(storedBlock{Generation: l.Generation, Room: room})},
				func(e *dynamo.Edit) dynamo.Write {
					return e.Set("generation", generation).Set("room", dynamo.N(room)).Remove("version", "turn").On(key)
				},
			})
		}
		for _, id := range pool.LaneIDs() {
			items = append(items, layoutItem{PutLane(l, id, 0), func(e *dynamo.Edit) dynamo.Write {
				return e.Set("generation", generation).Set("issued", dynamo.N(0)).On(laneKey(l.Owner, id))
			}})
		}
	}
	for _, key := range soldOutKeys(l) {
		items = append(items, layoutItem{dynamo.Write{Key: key, Put: newSoldOut(p)}, func(e *dynamo.Edit) dynamo.Write {
			replace := e.On(key)
			replace.Put = newSoldOut(p)
			return replace
		}})
	}
	return items
}

func generationOf(item dynamo.Item) (int, error) {
	numbers, err := attributes[int](item, func(name string) bool { return name == "generation" })
	return numbers["generation"], err
}

// Freeze implements lifecycle.Store. A plain write waits out any transaction on its item, so a frozen block is final.
func (t *Table) Freeze(ctx context.Context, l seats.Layout) (seats.Blocks, error) {
	keys := append(blockKeys(l, l.BlockIDs()), soldOutKeys(l)...)
	generations, err := readEach(ctx, t, keys, func(_ int, item dynamo.Item) (int, error) { return generationOf(item) })
	var writes []dynamo.Write
	for i, generation := range generations {
		if generation == l.Generation {
			writes = append(writes, onGeneration(generation).Set("generation", dynamo.N(l.Frozen())).On(keys[i]))
		}
	}
	if err == nil {
		err = t.writeEach(ctx, writes)
	}
	if err != nil {
		return nil, err
	}
	frozen := l
	frozen.Generation = l.Frozen()
	return t.Blocks(ctx, frozen, l.BlockIDs())
}

// Deal implements lifecycle.Store.
func (t *Table) Deal(ctx context.Context, p poll.Poll) error {
	items := layoutItems(p)
	keys := make([]dynamo.Key, len(items))
	for i, item := range items {
		keys[i] = item.create.Key
	}
	generations, err := readEach(ctx, t, keys, func(_ int, item dynamo.Item) (int, error) { return generationOf(item) })
	if err != nil {
		return err
	}
	var creates, renewals []dynamo.Write
	for i, generation := range generations {
		if generation == 0 {
			creates = append(creates, items[i].create)
		} else if generation < p.Layout.Generation {
			renewals = append(renewals, items[i].renew(onGeneration(generation)))
		}
	}
	// A new item is tied to the poll, or a slow caller could leave an orphan after the poll is deleted.
	if err := t.createAll(ctx, creates, unchanged(p).On(Polls.key(p.ID))); err != nil {
		return err
	}
	return t.writeEach(ctx, renewals)
}

// createAll puts items that must not exist, each transaction together with one more write.
func (t *Table) createAll(ctx context.Context, puts []dynamo.Write, with dynamo.Write) error {
	for i := range puts {
		puts[i].If = dynamo.Absent
	}
	for part := range slices.Chunk(puts, dynamo.TransactLimit-1) {
		if err := t.db.Transact(ctx, append(part, with)...); err != nil {
			return err
		}
	}
	return nil
}

// writeEach makes conditional writes one by one. Each caller takes them in an order of its own and stops at the first
// failure, so a crowd of helpers does little twice.
func (t *Table) writeEach(ctx context.Context, writes []dynamo.Write) error {
	writers, going := errgroup.WithContext(ctx)
	writers.SetLimit(writersAtOnce)
	for _, w := range random.Shuffled(t.random, writes) {
		if going.Err() != nil {
			break
		}
		writers.Go(func() error {
			if w.Put != nil {
				return t.db.Put(ctx, w)
			}
			return t.db.Update(ctx, w)
		})
	}
	if err := writers.Wait(); err != nil {
		return err
	}
	return ctx.Err() // If the caller has gone, writes may have been skipped.
}
