// Package seats answers two questions about a limited supply: "take n seats of this pool, in order of arrival" and
// "how much room is there, for certain". It knows nothing of ballots, codes or lists.
//
// DynamoDB cancels overlapping transactions, so a pool is split into blocks and callers in a rush rarely touch the same
// one. A seat is taken only by a transaction that is conditional on its block having room. Tickets tell each caller
// which block to try and when, and sold-out notes spare latecomers the blocks. Nothing is ever locked.
package seats

import "slices"

const (
	// UsualBlocks is how many blocks a pool has, of which each seats about 60 callers a second. It doubles them up to
	// maxBlocks for as long as each would have more than seatsPerBlock.
	UsualBlocks   = 64
	maxBlocks     = 256
	seatsPerBlock = 64

	// A lane gives 1,000 tickets a second. More lanes are faster and keep order less strictly, so a pool gets another
	// only for so many seats, and for so many blocks.
	seatsPerLane  = 250
	blocksPerLane = 8
	maxLanes      = 16
)

// BlocksFor is how many blocks suit a pool of this capacity.
func BlocksFor(capacity int) int {
	blocks := min(capacity, UsualBlocks)
	for blocks < maxBlocks && capacity > blocks*seatsPerBlock {
		blocks *= 2
	}
	return blocks
}

// PoolID names a pool within a layout. The caller chooses it.
type PoolID int

// Pool is a limited supply.
type Pool struct {
	ID PoolID
	// Blocks never falls, because taken seats stay in their blocks.
	Blocks int
	// Free is how many seats were free when the layout's generation began. Its tickets stand for those.
	Free int
	// MaxTake is the most seats that one caller takes.
	MaxTake int
	// Numbered gives the pool a single lane, so that its tickets put all callers in one order.
	Numbered bool
}

// Layout is the pools of one owner. Every stored item carries its generation and every write checks that, so a caller
// with an outdated layout can neither take a seat nor be told that there is none.
type Layout struct {
	// Owner is in the key of each item.
	Owner      string
	Generation int
	// Pools starts with the main pool, of which every caller needs seats.
	Pools []Pool
	// Copies is how many copies of SoldOut there are. It never falls.
	Copies int
}

// Pool finds a pool. One that the layout lacks has no blocks.
func (l Layout) Pool(id PoolID) Pool {
	if i := slices.IndexFunc(l.Pools, func(p Pool) bool { return p.ID == id }); i >= 0 {
		return l.Pools[i]
	}
	return Pool{ID: id}
}

// Frozen is the generation that stops all moves while a layout is replaced. No layout has it.
func (l Layout) Frozen() int { return l.Generation + 1 }

// Next is the layout that follows, with the given pools.
func (l Layout) Next(pools []Pool) Layout {
	next := Layout{Owner: l.Owner, Generation: l.Frozen() + 1}
	for _, pool := range pools {
		pool.Blocks = max(pool.Blocks, l.Pool(pool.ID).Blocks)
		next.Pools = append(next.Pools, pool)
	}
	// Every caller reads one copy, so a crowd that needs more lanes needs more copies too.
	next.Copies = max(2, l.Copies, next.Pools[0].lanes())
	return next
}

// BlockIDs lists the blocks of all pools.
func (l Layout) BlockIDs() (ids []BlockID) {
	for _, pool := range l.Pools {
		ids = append(ids, pool.BlockIDs()...)
	}
	return ids
}

// BlockIDs lists the pool's blocks.
func (p Pool) BlockIDs() []BlockID {
	ids := make([]BlockID, p.Blocks)
	for i := range ids {
		ids[i] = BlockID{Pool: p.ID, Index: i}
	}
	return ids
}

// StartingRoom is the room of a block when the generation begins.
func (p Pool) StartingRoom(block int) int { return share(p.Free, p.Blocks, block) }

// share is the part that goes to number i, counting from 0, when seats are dealt out over n.
func share(seats, n, i int) int { return (seats + n - 1 - i) / n }

// LaneIDs lists the lanes that the pool uses.
func (p Pool) LaneIDs() []LaneID {
	ids := make([]LaneID, p.lanes())
	for i := range ids {
		ids[i] = LaneID{Pool: p.ID, Index: i}
	}
	return ids
}

// MostLanes bounds the lanes that the pool has used in any generation.
func (p Pool) MostLanes() int { return max(1, min(maxLanes, p.Blocks/blocksPerLane)) }

// lanes is a power of two, so that all the tickets for one block come from one lane, in order.
func (p Pool) lanes() int {
	lanes := 1
	for !p.Numbered && lanes*seatsPerLane < p.Free && 2*lanes <= p.MostLanes() {
		lanes *= 2
	}
	return lanes
}
