package oldpolls

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/fault"
	"headcount/shared/poll"
	"headcount/shared/poll/polltable"
	"headcount/shared/poll/seats"
)

const (
	writersAtOnce = 16
	// firstMarkIndex is where the old sold-out marks were numbered among the seat blocks.
	firstMarkIndex = 200
)

// Migration implements polltable.Migration.
type Migration struct {
	DB  *dynamo.Table
	Now func() time.Time
}

// Poll implements polltable.Migration. Any number of callers may run it at once, and any may die: each write has a
// condition that fails once it has been made.
func (m Migration) Poll(ctx context.Context, item dynamo.Item) (migrated bool, err error) {
	if !IsOld(item) {
		return false, nil
	}
	p, err := ReadPoll(item)
	if err != nil {
		return true, err
	}
	if item["fenced"] == nil {
		// Every write of an older release to this item is conditional on the attribute that goes here, and the higher
		// format makes it refuse the poll. The caller reads the item again, since it is only now final.
		fence := new(dynamo.Edit).RequireEqual("incarnation", dynamo.S(p.Incarnation)).Remove("incarnation")
		fence.Set("fenced", dynamo.S(p.Incarnation)).Set("v", dynamo.N(3))
		return true, unlessDone(m.DB.Update(ctx, fence.On(item.Key())))
	}
	old, err := pollKind.Decode(item)
	// Every move of an older release touches a block of the seats or of the list, so those stop it first.
	isOption := func(id seats.BlockID) bool { return id.Pool >= 0 }
	firstOption := len(slices.DeleteFunc(p.Layout.BlockIDs(), isOption))
	for _, ids := range [][]seats.BlockID{p.Layout.BlockIDs()[:firstOption], p.Layout.BlockIDs()[firstOption:]} {
		if err == nil {
			err = m.convertBlocks(ctx, p, ids)
		}
	}
	if err == nil {
		err = errors.Join(m.joinQueues(ctx, p), m.dropLanesAndMarks(ctx, p, old.MarkCopies))
	}
	if err != nil {
		return true, err
	}
	return true, m.replace(ctx, p)
}

func unlessDone(err error) error {
	if errors.Is(err, fault.ErrStale) {
		return nil
	}
	return err
}

func inParallel[T any](list []T, do func(T) error) error {
	var all errgroup.Group
	all.SetLimit(writersAtOnce)
	for _, entry := range list {
		all.Go(func() error { return do(entry) })
	}
	return all.Wait()
}

// convertBlocks takes away the terms, which stops an older function that has kept the poll.
func (m Migration) convertBlocks(ctx context.Context, p poll.Poll, ids []seats.BlockID) error {
	keys := make([]dynamo.Key, len(ids))
	for i, id := range ids {
		keys[i] = polltable.BlockKey(p.Incarnation, id)
	}
	blocks, err := m.DB.GetAll(ctx, keys)
	if err != nil {
		return err
	}
	losesRoom := keepsResult(p, m.Now())
	return inParallel(ids, func(id seats.BlockID) error {
		w := dynamo.Write{
			Key: polltable.BlockKey(p.Incarnation, id), If: "attribute_exists(seats)",
			Update: "SET room = seats - taken, generation = :generation, v = :v REMOVE seats, terms, tracked, closed",
			Values: dynamo.Item{":generation": dynamo.N(p.Layout.Generation), ":v": dynamo.N(2)},
		}
		if blocks[w.Key]["seats"] == nil {
			return nil
		}
		if losesRoom && id.Pool == poll.SeatPool {
			w.Update = "SET room = :none, generation = :generation, v = :v REMOVE seats, terms, tracked, closed"
			w.Values[":none"] = dynamo.N(0)
		}
		return unlessDone(m.DB.Update(ctx, w))
	})
}

// joinQueues moves those who wait for a capped option, which each had a queue of its own, to the one list.
func (m Migration) joinQueues(ctx context.Context, p poll.Poll) error {
	options := p.SeatPools()
	if options = options[:len(options)-1]; p.Waitlist == 0 {
		return nil
	}
	return inParallel(options, func(option seats.PoolID) error {
		old := polltable.Spread{Prefix: "queue#" + p.Incarnation + "#" + polltable.PoolName(option), Shards: 2}
		var writes []dynamo.Write
		for item, err := range m.DB.Query(ctx, dynamo.Range{Partitions: old.Partitions(), Expect: 1000}) {
			var entry poll.QueueEntry
			if err == nil {
				entry, err = polltable.DecodeQueueEntry(item)
			}
			if err != nil {
				return err
			}
			entry.Capped = poll.Choices{int(option)}
			writes = append(writes,
				polltable.PutQueueEntry(p, entry), dynamo.Write{Key: item.Key(), Delete: true, If: dynamo.Exists})
		}
		for part := range slices.Chunk(writes, dynamo.TransactLimit) {
			if err := m.DB.Transact(ctx, part...); err != nil {
				return err
			}
		}
		return nil
	})
}

// dropLanesAndMarks leaves the lane of the list, whose count replace needs.
func (m Migration) dropLanesAndMarks(ctx context.Context, p poll.Poll, markCopies int) error {
	keys := []dynamo.Key{requeuesKey(p.Incarnation)}
	for i := range markCopies {
		keys = append(keys, polltable.BlockKey(p.Incarnation, seats.BlockID{Pool: poll.SeatPool, Index: firstMarkIndex + i}))
	}
	for _, pool := range p.Layout.Pools {
		for i := 0; i < pool.MostLanes() && pool.ID != poll.WaitlistPool; i++ {
			keys = append(keys, laneKey(p.Incarnation, seats.BlockID{Pool: pool.ID, Index: i}))
		}
	}
	return inParallel(keys, func(key dynamo.Key) error {
		// By the time that a slow caller gets here, a mark's key may be that of a new block.
		return unlessDone(m.DB.Delete(ctx, dynamo.Write{Key: key, If: "attribute_not_exists(generation)"}))
	})
}

var laneKind = dynamo.NewKind[oldLane]("lane", 1)

type oldLane struct {
	Issued int `dynamodbav:"issued"`
}

// replace stores the poll in its new form, in one transaction with all that must be done just once.
func (m Migration) replace(ctx context.Context, p poll.Poll) error {
	put, now := polltable.PutPoll(p), m.Now()
	put.If, put.Values = "fenced = :fenced", dynamo.Item{":fenced": dynamo.S(p.Incarnation)}
	writes := append(polltable.MoveOpening(poll.Poll{}, p, now), put, polltable.CatchUp(p, now, "migration"),
		dynamo.Write{Key: dynamo.Key{PK: chorePartition, SK: p.Incarnation}, Delete: true})
	if p.Waitlist > 0 {
		key := laneKey(p.Incarnation, seats.BlockID{Pool: poll.WaitlistPool})
		item, err := m.DB.Get(ctx, key)
		lane, damaged := laneKind.Decode(item)
		if err := errors.Join(err, damaged); err != nil {
			return err
		}
		writes = append(writes,
			polltable.PutLane(p.Layout, seats.LaneID{Pool: poll.WaitlistPool}, lane.Issued),
			dynamo.Write{Key: key, Delete: true})
	}
	if p.Codes {
		given, givenErr := m.count(ctx, polltable.Codes(p), "receipt")
		owed, owedErr := m.count(ctx, polltable.Owed(p), "voter")
		if err := errors.Join(givenErr, owedErr); err != nil {
			return err
		}
		// Only the sum over the blocks is ever used, so one block can start with all of it.
		counts := new(dynamo.Edit).Require(dynamo.Exists).Add(poll.CodesGiven, given).Add(poll.CodesOwed, owed)
		writes = append(writes, counts.On(polltable.BlockKey(p.Incarnation, seats.BlockID{Pool: poll.SeatPool})))
	}
	return m.DB.Transact(ctx, writes...)
}

// count counts the items that have an attribute.
func (m Migration) count(ctx context.Context, items polltable.Spread, attribute string) (int, error) {
	var counted atomic.Int64
	err := inParallel(items.Partitions(), func(partition string) error {
		r := dynamo.Range{Partitions: []string{partition}, Limit: 10_000, Only: "sk, " + attribute}
		for item, err := range m.DB.Query(ctx, r) {
			if err != nil {
				return err
			}
			if item[attribute] != nil {
				counted.Add(1)
			}
		}
		return nil
	})
	return int(counted.Load()), err
}
