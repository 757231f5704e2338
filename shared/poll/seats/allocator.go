package seats

import (
	"context"
	"fmt"
	"slices"
	"time"

	"headcount/shared/platform/fault"
	"headcount/shared/platform/random"
)

// ErrOutdated means that the caller's layout has been replaced or removed, or is about to be.
var ErrOutdated = fmt.Errorf("the layout of the seats is outdated: %w", fault.ErrStale)

// Store keeps the items of a layout. Every read reports ErrOutdated if it meets another generation.
type Store interface {
	// Blocks reads blocks in the order asked.
	Blocks(ctx context.Context, l Layout, ids []BlockID) (Blocks, error)
	// SoldOut reads one copy.
	SoldOut(ctx context.Context, l Layout) (SoldOut, error)
	// NoteSoldOut stores a note in every copy in which the pool's count of frees is still that of the note.
	NoteSoldOut(ctx context.Context, l Layout, pool PoolID, note Note) error
	// Lanes reads lanes in the order asked.
	Lanes(ctx context.Context, l Layout, ids []LaneID) ([]Lane, error)
	// Draw returns the lane as the draw left it. A draw that is sent twice skips tickets.
	Draw(ctx context.Context, l Layout, draw Draw) (Lane, error)
}

// Allocator finds seats. It only reads blocks: the caller takes seats in a transaction of its own.
type Allocator struct {
	Store  Store
	Now    func() time.Time
	Timing fault.Timing
	Random random.Source
}

// sampleSize is how many blocks of a pool are usually enough to find one free seat.
const sampleSize = 8

// AnyBlock picks a block of the main pool.
func (a *Allocator) AnyBlock(l Layout) BlockID { return a.anyBlock(l.Pools[0]) }

func (a *Allocator) anyBlock(p Pool) BlockID {
	return BlockID{Pool: p.ID, Index: a.Random.IntN(p.Blocks)}
}

// Check reports ErrOutdated unless the layout still holds.
func (a *Allocator) Check(ctx context.Context, l Layout) error {
	_, err := a.Store.Blocks(ctx, l, []BlockID{a.AnyBlock(l)})
	return err
}

// search reads more and more of a pool until it has seen enough room: first the given blocks, then a sample, then the
// rest. So if what it returns has too little, it is the whole pool.
func (a *Allocator) search(ctx context.Context, l Layout, need Need, first ...BlockID) (seen Blocks, _ error) {
	all := l.Pool(need.Pool).BlockIDs()
	sample := random.Shuffled(a.Random, all)[:min(sampleSize+need.Seats-1, len(all))]
	for _, ids := range [][]BlockID{first, sample, all} {
		read := seen.IDs()
		ids = slices.DeleteFunc(slices.Clone(ids), func(id BlockID) bool { return slices.Contains(read, id) })
		if len(ids) == 0 {
			continue
		}
		more, err := a.Store.Blocks(ctx, l, ids)
		if seen = append(seen, more...); err != nil || seen.Room() >= need.Seats {
			return seen, err
		}
	}
	return seen, nil
}
