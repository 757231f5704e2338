package poll

import (
	"context"
	"math/rand/v2"
	"slices"

	"headcount/shared/platform/fault"
)

// glanceBlocks is how many blocks of a pool a glance reads.
const glanceBlocks = 8

// survey is one read of some pools. It is no snapshot: each block was read at
// a moment of its own.
type survey []Block

// survey reads every block of some pools.
func (s *Service) survey(ctx context.Context, p Poll, pools ...Pool) (survey, error) {
	return s.readBlocks(ctx, p, p.BlockIDs(pools...))
}

// glance reads a few blocks of each pool, which is usually enough to find a
// seat. It says nothing of the others, so unless it finds room in each pool or
// has read them all, it reports fault.ErrStale. The pause that follows lets most
// of a crowd learn from the poll, and not from every block, that it is full.
func (s *Service) glance(ctx context.Context, p Poll, pools ...Pool) (survey, error) {
	var ids []BlockID
	for _, pool := range pools {
		all := p.BlockIDs(pool)
		for len(all) > glanceBlocks {
			i := rand.N(len(all))
			all = slices.Delete(all, i, i+1)
		}
		ids = append(ids, all...)
	}
	seen, err := s.readBlocks(ctx, p, ids)
	if err == nil && len(ids) < len(p.BlockIDs(pools...)) && slices.ContainsFunc(pools, seen.full) {
		return nil, fault.ErrStale
	}
	return seen, err
}

// readBlocks reports fault.ErrStale if the blocks show that the poll has been
// resized, closed or deleted since it was read.
func (s *Service) readBlocks(ctx context.Context, p Poll, ids []BlockID) (survey, error) {
	blocks, err := s.Store.Blocks(ctx, p, ids)
	if slices.ContainsFunc(blocks, func(b Block) bool { return b.Pool == Seats && (b.Terms != p.Terms || b.Closed && !p.Closing) }) {
		return nil, fault.ErrStale
	}
	return blocks, err
}

// confirm reads a survey's pools again, and reports fault.ErrStale if any block
// may have gained room. Otherwise, at every moment between the two reads, each
// seat that the first saw taken was taken, and each that the second sees free
// was free.
func (s *Service) confirm(ctx context.Context, p Poll, first survey, pools ...Pool) (survey, error) {
	second, err := s.survey(ctx, p, pools...)
	if err == nil && !slices.EqualFunc(first, second, func(a, b Block) bool { return a.Version == b.Version }) {
		return nil, fault.ErrStale
	}
	return second, err
}

// withRoom lists the blocks of a pool that had a free seat.
func (v survey) withRoom(pool Pool) []Block {
	return slices.DeleteFunc(slices.Clone(v), func(b Block) bool { return b.Pool != pool || b.room() == 0 })
}

func (v survey) hasRoom(id BlockID) bool {
	return slices.ContainsFunc(v, func(b Block) bool { return b.BlockID == id && b.room() > 0 })
}

func (v survey) full(pool Pool) bool {
	return !slices.ContainsFunc(v, func(b Block) bool { return b.Pool == pool && b.room() > 0 })
}

// taken adds up a survey of the Seats pool.
func (v survey) taken() (taken int) {
	for _, b := range v {
		taken += b.Taken
	}
	return taken
}
