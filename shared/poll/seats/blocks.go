package seats

import (
	"slices"
	"time"
)

// BlockID names a block within a layout.
type BlockID struct {
	Pool  PoolID
	Index int
}

// Block is a share of a pool.
type Block struct {
	BlockID
	Room, Taken int
	// Version counts the times that seats were given back to the block in this generation.
	Version int
	// Turn is that of the last ticket holder who was seated here.
	Turn int
	// TakenAt is when a seat was last taken here.
	TakenAt time.Time
	// Counts is what the caller tallies beside the seats.
	Counts map[string]int
}

// Blocks is one read of some blocks. It is no snapshot: each was read at a moment of its own.
type Blocks []Block

// IDs names the blocks.
func (bs Blocks) IDs() []BlockID {
	ids := make([]BlockID, len(bs))
	for i, b := range bs {
		ids[i] = b.BlockID
	}
	return ids
}

// In keeps the blocks of one pool.
func (bs Blocks) In(pool PoolID) Blocks {
	return slices.DeleteFunc(slices.Clone(bs), func(b Block) bool { return b.Pool != pool })
}

// WithRoom keeps the blocks that have room.
func (bs Blocks) WithRoom() Blocks {
	return slices.DeleteFunc(slices.Clone(bs), func(b Block) bool { return b.Room == 0 })
}

// Room adds up the free seats.
func (bs Blocks) Room() int { return bs.sum(func(b Block) int { return b.Room }) }

// Taken adds up the taken seats.
func (bs Blocks) Taken() int { return bs.sum(func(b Block) int { return b.Taken }) }

// Count adds up one of the caller's tallies.
func (bs Blocks) Count(name string) int { return bs.sum(func(b Block) int { return b.Counts[name] }) }

func (bs Blocks) sum(of func(Block) int) (total int) {
	for _, b := range bs {
		total += of(b)
	}
	return total
}

// Pick takes up to n seats from the blocks in turn, and lowers their room by as much.
func (bs Blocks) Pick(n int) (picks []Pick) {
	for i := range bs {
		if take := min(n, bs[i].Room); take > 0 {
			picks = append(picks, Pick{Share: Share{BlockID: bs[i].BlockID, Seats: take}, Seen: bs[i]})
			bs[i].Room, n = bs[i].Room-take, n-take
		}
	}
	return picks
}

// Share is some seats of one block.
type Share struct {
	BlockID
	Seats int
}

// Pick is a share that a caller should try to take.
type Pick struct {
	Share
	// Seen is the block as it was read.
	Seen Block
	// Turn is set if the caller holds a ticket for it.
	Turn int
}

// Need is a number of seats of one pool.
type Need struct {
	Pool  PoolID
	Seats int
}

// Change is what one transaction does to a block, and what it requires of it.
type Change struct {
	BlockID
	// Room, Taken and Counts are added.
	Room, Taken int
	Counts      map[string]int
	// Turn is stored, unless it is zero.
	Turn int
	// MinRoom is the room that the block must have beforehand.
	MinRoom int
	// Version, if set, is the version that the block must still have.
	Version *int
}

// Freed lists the pools whose sold-out notes a transaction must end. A block that has room for the largest take already
// is in no pool with a note, so giving seats back to it need not touch the notes, and does not collide on them.
func (l Layout) Freed(changes []Change) (pools []PoolID) {
	for _, c := range changes {
		if c.Room > 0 && c.MinRoom < l.Pool(c.Pool).MaxTake && !slices.Contains(pools, c.Pool) {
			pools = append(pools, c.Pool)
		}
	}
	return pools
}
