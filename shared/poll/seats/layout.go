package poll

import (
	"math/rand/v2"
	"slices"
	"time"
)

// These bounds decide which blocks exist, so they are part of the stored format.
const (
	// maxPoolBlocks and maxPlaceBlocks together let a resize cover both pools in one transaction.
	maxPoolBlocks  = 64
	maxPlaceBlocks = 32
	// maxOptionBlocks is shared among a poll's capped options.
	maxOptionBlocks = 256
)

// Pool is a limited supply: the poll's seats, the places on its waiting list, or the seats of the capped option with
// this index.
type Pool int

// The pools that belong to no option.
const (
	Seats  Pool = -1
	Places Pool = -2
)

// Gated is true of the pools whose blocks carry the poll's terms, and are closed and fenced with it. Every ballot is
// in exactly one such block.
func (pool Pool) Gated() bool { return pool < 0 }

// BlockID names a block within a poll.
type BlockID struct {
	Pool  Pool
	Index int
}

// Block is a share of a pool. Taken never exceeds Seats.
type Block struct {
	BlockID
	Seats, Taken int
	// Tracked is Taken, counting only the moves of releases that keep the Marks.
	Tracked int
	// Version rises whenever the block may have gained room. So a block that is full at two reads with one version
	// was full all the time between.
	Version int
	// Turn is that of the last ticket holder who was seated here.
	Turn int

	// Terms and Closed are kept on the blocks of gated pools.
	Terms  int
	Closed bool
	// Votes tallies, by option index, the ballots seated here.
	Votes map[int]int
	// SeatedAt is when a seat was last taken here, or the block resized.
	SeatedAt time.Time
}

func (b Block) room() int { return b.Seats - b.Taken }

// BlockIDs lists the blocks of the given pools.
func (p Poll) BlockIDs(pools ...Pool) []BlockID {
	var ids []BlockID
	for _, pool := range pools {
		for index := range p.blockCount(pool) {
			ids = append(ids, BlockID{Pool: pool, Index: index})
		}
	}
	return ids
}

func (p Poll) anyBlock(pool Pool) BlockID {
	return BlockID{Pool: pool, Index: rand.N(p.blockCount(pool))}
}

// Pools lists all of a poll's pools.
func (p Poll) Pools() []Pool { return append(p.gatedPools(), p.cappedPools()...) }

func (d Definition) gatedPools() []Pool {
	if d.Waitlist > 0 {
		return []Pool{Seats, Places}
	}
	return []Pool{Seats}
}

func (d Definition) cappedPools() []Pool {
	var pools []Pool
	for i, option := range d.Options {
		if option.Capacity > 0 {
			pools = append(pools, Pool(i))
		}
	}
	return pools
}

// poolsOf lists the capped options among some choices.
func (d Definition) poolsOf(choices Choices) []Pool {
	return slices.DeleteFunc(d.cappedPools(), func(pool Pool) bool { return !slices.Contains(choices, int(pool)) })
}

func (p Poll) capacityOf(pool Pool) int {
	switch pool {
	case Seats:
		return p.Capacity
	case Places:
		return p.Waitlist
	default:
		return p.Options[pool].Capacity
	}
}

func (p Poll) blockCount(pool Pool) int {
	switch pool {
	case Seats:
		return p.SeatBlocks
	case Places:
		return min(p.Waitlist, maxPlaceBlocks)
	default:
		return min(p.capacityOf(pool), maxPoolBlocks, maxOptionBlocks/len(p.cappedPools()))
	}
}

// share is the part that goes to number i, counting from 0, when seats are dealt out over n.
func share(seats, n, i int) int { return (seats + n - 1 - i) / n }

// emptyBlocks lays out the blocks of a new poll.
func (p Poll) emptyBlocks() []Block {
	var blocks []Block
	for _, id := range p.BlockIDs(p.Pools()...) {
		seats := share(p.capacityOf(id.Pool), p.blockCount(id.Pool), id.Index)
		blocks = append(blocks, Block{BlockID: id, Seats: seats, Terms: p.Terms})
	}
	return blocks
}
