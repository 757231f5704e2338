package polltable

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"headcount/shared/platform/dynamo"
	"headcount/shared/poll"
	"headcount/shared/poll/seats"
)

// storedState is a poll's blocks, lanes and notes as they were found.
type storedState struct {
	items map[dynamo.Key]dynamo.Item
	// blocks holds those of the layout that are there, of any generation.
	blocks seats.Blocks
}

func (r *rebuild) readLayout() storedState {
	stored := storedState{items: map[dynamo.Key]dynamo.Item{}}
	r.each(LayoutItems, func(item dynamo.Item) error {
		stored.items[item.Key()] = item
		return nil
	})
	for _, id := range r.Poll.Layout.BlockIDs() {
		if item := stored.items[BlockKey(r.Poll.Incarnation, id)]; item != nil {
			generation, err := generationOf(item)
			block, damaged := decodeBlock(id, item, generation)
			r.fail(err)
			r.fail(damaged)
			stored.blocks = append(stored.blocks, block)
		}
	}
	return stored
}

// repairLayout leaves a layout that agrees with the ballots as it is. Any other is replaced by the next generation, as
// a change of the rules would do, which also finishes such a change.
func (r *rebuild) repairLayout(stored storedState) {
	p := r.Poll
	r.blocks[seats.BlockID{Pool: poll.SeatPool}].Counts[poll.CodesGiven] = r.given
	counted := r.counted()
	for i, block := range counted {
		if block.Index == 0 {
			counted[i].Room = r.freeIn(block.Pool, stored.blocks, counted)
		}
	}
	if p.Codes {
		r.repairUploads(stored.items[UploadsKey(p.Incarnation)])
	}
	delete(stored.items, UploadsKey(p.Incarnation))

	someoneFits := slices.ContainsFunc(r.wishes, func(needs []seats.Need) bool {
		return !slices.ContainsFunc(needs, func(need seats.Need) bool { return counted.In(need.Pool).Room() < need.Seats })
	})
	codeIsDue := counted.Count(poll.CodesOwed) > 0 && r.codes > r.given
	forgotten := !r.hasCatchUp && (someoneFits || codeIsDue || !p.Settled() && len(r.wishes) > 0)
	if forgotten || !p.Settled() || !blocksAgree(p, stored.blocks, counted) || !r.hintsAgree(stored) {
		r.replaceLayout(stored, counted)
	}
	if forgotten {
		r.write(CatchUp(p, r.Stamp.At, r.Stamp.ID))
	}
	for _, pool := range p.Layout.Pools {
		if taken, capacity := counted.In(pool.ID).Taken(), p.CapacityOf(pool.ID); taken > capacity {
			r.fail(fmt.Errorf("%w: they take %d of %s, which has %d", ErrConflict, taken, describe(p, pool.ID), capacity))
		}
	}
}

func describe(p poll.Poll, pool seats.PoolID) string {
	switch pool {
	case poll.SeatPool:
		return "the poll's capacity"
	case poll.WaitlistPool:
		return "the waiting list"
	default:
		return "the option " + p.Options[pool].ID
	}
}

// freeIn is a pool's capacity, less what the ballots take and what was retired from a poll that is over. Only the
// blocks know the latter: no other move changes the sum of their room and their taken seats.
func (r *rebuild) freeIn(pool seats.PoolID, stored, counted seats.Blocks) int {
	p, taken := r.Poll, counted.In(pool).Taken()
	room := func(pool seats.PoolID) int {
		if p.Dealing {
			return p.Layout.Pool(pool).Free
		}
		return stored.In(pool).Room()
	}
	size := p.CapacityOf(pool)
	filled := p.EndsWhenFull() && room(poll.SeatPool) == 0
	allFound := p.Dealing || len(stored) == len(counted)
	if allFound && (filled || p.ClosedBy(r.Stamp.At)) {
		size = min(size, room(pool)+stored.In(pool).Taken())
	}
	// A ballot that ended once the poll was over left no room, whether or not its blocks heard of it.
	last := r.lastEnded
	tookLater := func(b seats.Block) bool { return !b.TakenAt.Before(last.UpdatedAt) }
	wasOver := filled || last.State == poll.Expired && p.ClosedBy(last.UpdatedAt)
	if allFound && wasOver && !slices.ContainsFunc(stored.In(poll.SeatPool), tookLater) {
		size = min(size, room(pool)+taken)
	}
	return max(0, size-taken)
}

func (r *rebuild) repairUploads(item dynamo.Item) {
	stored, err := uploadsKind.Decode(item)
	if r.fail(err); item == nil || stored.Counted-stored.Removed != r.codes {
		stored.Counted = r.codes + stored.Removed
		r.write(dynamo.Write{Key: UploadsKey(r.Poll.Incarnation), Put: uploadsKind.Encode(stored)})
	}
}

// blocksAgree compares the seats block by block, and the room and the tallies by their sums, which is all that is read.
func blocksAgree(p poll.Poll, stored, counted seats.Blocks) bool {
	names := []string{poll.HeldSeats, poll.CodesOwed, poll.CodesGiven}
	for option := range p.Options {
		names = append(names, poll.Votes(option))
	}
	return slices.EqualFunc(stored, counted, func(a, b seats.Block) bool { return a.Taken == b.Taken && a.Room >= 0 }) &&
		!slices.ContainsFunc(names, func(name string) bool { return stored.Count(name) != counted.Count(name) }) &&
		!slices.ContainsFunc(p.Layout.Pools, func(pool seats.Pool) bool {
			return stored.In(pool.ID).Room() != counted.In(pool.ID).Room()
		})
}

// hintsAgree is true if every item is on the layout's generation, the list will give no number twice, and no note hides
// a free seat. How many tickets the other lanes have given only steers callers to a block.
func (r *rebuild) hintsAgree(stored storedState) bool {
	l := r.Poll.Layout
	for _, item := range layoutItems(r.Poll) {
		if generation, _ := generationOf(stored.items[item.create.Key]); generation != l.Generation {
			return false
		}
	}
	if r.lastNumber > r.numbersGiven(stored) {
		return false
	}
	var freed map[seats.PoolID]int
	for i, key := range soldOutKeys(l) {
		soldOut, err := decodeSoldOut(l, stored.items[key])
		hidesASeat := slices.ContainsFunc(stored.blocks.WithRoom().IDs(), soldOut.Excludes)
		if err != nil || i > 0 && !maps.Equal(freed, soldOut.Freed) || hidesASeat {
			return false
		}
		freed = soldOut.Freed
	}
	return true
}

var listLane = seats.LaneID{Pool: poll.WaitlistPool}

func (r *rebuild) numbersGiven(stored storedState) int {
	lane, err := laneKind.Decode(stored.items[laneKey(r.Poll.Incarnation, listLane)])
	r.fail(err)
	return lane.Ever
}

func (r *rebuild) replaceLayout(stored storedState, counted seats.Blocks) {
	p := r.Poll
	if p.Next == nil {
		p.Next = &r.Poll.Settings
	}
	p = p.Decided(counted, r.Stamp.At)
	p.Dealing, p.Version = false, p.Version+1
	for i, pool := range p.Layout.Pools {
		p.Layout.Pools[i].Free = max(0, pool.Free)
	}

	writes := map[dynamo.Key]dynamo.Write{}
	for key := range stored.items {
		writes[key] = dynamo.Write{Key: key, Delete: true}
	}
	for _, item := range layoutItems(p) {
		writes[item.create.Key] = item.create
	}
	if p.Waitlist > 0 {
		lane := PutLane(p.Layout, listLane, max(r.lastNumber, r.numbersGiven(stored)))
		writes[lane.Key] = lane
	}
	// A poll that has ended by filling closed when its last seat was taken.
	takenAt := map[seats.BlockID]time.Time{}
	for _, block := range slices.Concat(stored.blocks, counted) {
		if block.TakenAt.After(takenAt[block.BlockID]) {
			takenAt[block.BlockID] = block.TakenAt
		}
	}
	for _, block := range counted {
		item := writes[BlockKey(p.Incarnation, block.BlockID)].Put
		item["taken"] = dynamo.N(block.Taken)
		for name, n := range block.Counts {
			item[name] = dynamo.N(n)
		}
		if at := takenAt[block.BlockID]; !at.IsZero() {
			item["seated_at"] = dynamo.Time(at)
		}
	}
	for _, w := range writes {
		r.write(w)
	}
	r.removeAll(TallyItems)
	for _, w := range append(MoveOpening(r.Poll, p, r.Stamp.At), PutPoll(p)) {
		r.write(w)
	}
	if was, is := stored.blocks.In(poll.SeatPool).Taken(), counted.In(poll.SeatPool).Taken(); was != is {
		r.note("Seats taken: %d by its ballots, and %d by its count.", is, was)
	}
}
