package seats

import (
	"context"
	"log/slog"
	"slices"

	"headcount/shared/platform/fault"
	"headcount/shared/platform/random"
)

// SoldOut says in one read which pools have too little room for the largest take.
//
// A transaction that frees seats in such a pool also raises Freed. To write a note, a caller reads Freed, reads every
// block, and stores the count that it read. The note holds for just as long as Freed still has that value.
type SoldOut struct {
	Freed map[PoolID]int
	Notes map[PoolID]Note
	// Offered is kept for the caller: the value of Frees up to which it has offered the room to those with a claim.
	Offered int
}

// Note says that all free seats of a pool are in a few blocks, or that there are none.
type Note struct {
	Freed  int
	Blocks []int
}

// Frees adds up Freed over some pools.
func (s SoldOut) Frees(pools []PoolID) (total int) {
	for _, pool := range pools {
		total += s.Freed[pool]
	}
	return total
}

func (s SoldOut) note(pool PoolID) (Note, bool) {
	note, noted := s.Notes[pool]
	return note, noted && note.Freed == s.Freed[pool]
}

// Full is true if the pool had no room at the moment of the read. False proves nothing.
func (s SoldOut) Full(pool PoolID) bool {
	note, holds := s.note(pool)
	return holds && len(note.Blocks) == 0
}

// Excludes is true if a note says that the block has no room.
func (s SoldOut) Excludes(id BlockID) bool {
	note, holds := s.note(id.Pool)
	return holds && !slices.Contains(note.Blocks, id.Index)
}

// hasSoldOut is true once the pool's tickets no longer say where its free seats are.
func (s SoldOut) hasSoldOut(pool PoolID) bool {
	_, noted := s.Notes[pool]
	_, holds := s.note(pool)
	return s.Full(pool) || noted && !holds
}

// Room is what a caller knows for certain: of each pool with too little room for the largest take, the blocks that have
// any. Room only falls until seats are freed, so the bounds hold for as long as Confirm succeeds.
type Room struct {
	SoldOut SoldOut
	Scarce  map[PoolID]Blocks
}

// Lacks is true if the need cannot be met. False proves nothing.
func (r Room) Lacks(need Need) bool {
	blocks, scarce := r.Scarce[need.Pool]
	return scarce && blocks.Room() < need.Seats
}

// Full is true if the pool has no room at all. False proves nothing.
func (r Room) Full(pool PoolID) bool { return r.Lacks(Need{Pool: pool, Seats: 1}) }

// Look reads the notes, and the blocks that they name in the given pools. Of a suspect without a note it reads all.
func (a *Allocator) Look(ctx context.Context, l Layout, pools, suspects []PoolID) (Room, error) {
	soldOut, err := a.Store.SoldOut(ctx, l)
	r := Room{SoldOut: soldOut, Scarce: map[PoolID]Blocks{}}
	for i := 0; i < len(pools) && err == nil; i++ {
		if _, noted := soldOut.note(pools[i]); noted || slices.Contains(suspects, pools[i]) {
			_, err = a.Survey(ctx, l, r, pools[i])
		}
	}
	return r, err
}

// Survey lists all blocks of a pool that have room, in a random order, and adds to r what that proves.
func (a *Allocator) Survey(ctx context.Context, l Layout, r Room, pool PoolID) (Blocks, error) {
	if blocks, scarce := r.Scarce[pool]; scarce {
		return slices.Clone(blocks), nil
	}
	ids := slices.DeleteFunc(l.Pool(pool).BlockIDs(), r.SoldOut.Excludes)
	seen, err := a.Store.Blocks(ctx, l, ids)
	if err != nil {
		return nil, err
	}
	return random.Shuffled(a.Random, seen.WithRoom()), a.Prove(ctx, l, r, pool, seen)
}

// Prove takes a read, made after r's, of all blocks of a pool that can have room. If they have too little for the
// largest take, it adds that to r and leaves a note. Each block was read at a moment of its own, so their sum was ever
// true only if no seat was freed meanwhile; otherwise it reports fault.ErrStale.
func (a *Allocator) Prove(ctx context.Context, l Layout, r Room, pool PoolID, seen Blocks) error {
	if seen.Room() >= l.Pool(pool).MaxTake {
		return nil
	}
	seen = seen.WithRoom()
	covers := func(s SoldOut) bool {
		note, holds := s.note(pool)
		return holds && (len(seen) > 0 || len(note.Blocks) == 0)
	}
	if !covers(r.SoldOut) {
		latest, err := a.Store.SoldOut(ctx, l)
		if err != nil {
			return err
		}
		if latest.Freed[pool] != r.SoldOut.Freed[pool] {
			return fault.ErrStale
		}
		// A crowd finds a pool sold out together, and one note is enough.
		if !covers(latest) {
			a.leaveNote(ctx, l, pool, latest.Freed[pool], seen)
		}
	}
	r.Scarce[pool] = seen
	return nil
}

// leaveNote only logs a failure, because the blocks say the same.
func (a *Allocator) leaveNote(ctx context.Context, l Layout, pool PoolID, freed int, withRoom Blocks) {
	note := Note{Freed: freed}
	for _, block := range withRoom {
		note.Blocks = append(note.Blocks, block.Index)
	}
	if err := a.Store.NoteSoldOut(ctx, l, pool, note); err != nil {
		slog.DebugContext(ctx, "could not note that a pool is sold out", "error", err)
	}
}

// Confirm reports fault.ErrStale unless the layout holds, and r's bounds on the given pools have held ever since.
func (a *Allocator) Confirm(ctx context.Context, l Layout, r Room, pools []PoolID) error {
	latest, err := a.Store.SoldOut(ctx, l)
	if err == nil && latest.Frees(pools) != r.SoldOut.Frees(pools) {
		return fault.ErrStale
	}
	return err
}

// FindRoom shows that a need can be met, and returns one of the blocks with room. If the pool seems to have too little,
// it returns none.
func (a *Allocator) FindRoom(ctx context.Context, l Layout, r Room, need Need) (*BlockID, error) {
	first := l.Pool(need.Pool).lastToFill()
	if known, scarce := r.Scarce[need.Pool]; scarce {
		first = known[:min(need.Seats, len(known))].IDs()
	}
	seen, err := a.search(ctx, l, need, first...)
	if err != nil || seen.Room() < need.Seats {
		return nil, err
	}
	return &random.Shuffled(a.Random, seen.WithRoom())[0].BlockID, nil
}

// AfterTaking is for a caller whose picks were committed. If they emptied a block, they may have sold out its pool, and
// a note now spares the first latecomer from finding that out.
func (a *Allocator) AfterTaking(ctx context.Context, l Layout, picks []Pick) {
	var emptied []PoolID
	for _, pick := range picks {
		if pick.Seen.Room == pick.Seats && !slices.Contains(emptied, pick.Pool) {
			emptied = append(emptied, pick.Pool)
			_, _ = a.probe(ctx, l, pick.Pool, true) // The seats are taken either way.
		}
	}
}

// probe is Look for one pool. If thorough, it goes on to the blocks that fill last, and from there to the others.
func (a *Allocator) probe(ctx context.Context, l Layout, pool PoolID, thorough bool) (Room, error) {
	r, err := a.Look(ctx, l, []PoolID{pool}, nil)
	if _, scarce := r.Scarce[pool]; err != nil || scarce || !thorough {
		return r, err
	}
	seen, err := a.search(ctx, l, Need{Pool: pool, Seats: l.Pool(pool).MaxTake}, l.Pool(pool).lastToFill()...)
	if err != nil {
		return r, err
	}
	return r, a.Prove(ctx, l, r, pool, seen)
}
