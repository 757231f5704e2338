package poll

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"

	"headcount/shared/platform/fault"
)

// sampleSize is how many blocks of a pool are usually enough to find room.
const sampleSize = 8

// blockList is one read of some blocks. It is no snapshot: each was read at a moment of its own.
type blockList []Block

// readBlocks reports fault.ErrStale if the blocks show that the poll has been resized, closed or deleted since it was
// read. This is what makes it safe for an instance to keep a poll.
func (s *Service) readBlocks(ctx context.Context, p Poll, ids ...BlockID) (blockList, error) {
	blocks, err := s.Store.Blocks(ctx, p, ids)
	if errors.Is(err, fault.ErrStale) || slices.ContainsFunc(blocks, p.outdatedBy) {
		s.polls.drop(p.ID)
		return nil, fault.ErrStale
	}
	return blocks, err
}

func (p Poll) outdatedBy(b Block) bool {
	return b.Pool.Gated() && (b.Terms != p.Terms || b.Closed && !p.Closing)
}

func (s *Service) readAllBlocks(ctx context.Context, p Poll, pools ...Pool) (blockList, error) {
	return s.readBlocks(ctx, p, p.BlockIDs(pools...)...)
}

// checkCurrent makes sure that a kept poll still holds, for an answer that commits nothing.
func (s *Service) checkCurrent(ctx context.Context, p Poll) error {
	_, err := s.readBlocks(ctx, p, p.anyBlock(Seats))
	return err
}

// confirm reads some blocks again, and reports fault.ErrStale if any may have gained room. Otherwise, at every moment
// between the two reads, each seat that the first saw taken was taken, and each that the second sees free was free.
func (s *Service) confirm(ctx context.Context, p Poll, first blockList) (blockList, error) {
	second, err := s.readBlocks(ctx, p, first.ids()...)
	if err == nil && !slices.EqualFunc(first, second, func(a, b Block) bool { return a.Version == b.Version }) {
		return nil, fault.ErrStale
	}
	return second, err
}

// searchForRoom reads more and more of a pool until it has seen room: first the given blocks, then a sample, then all.
// So if what it returns is full, it is the whole pool, which it has then marked as full.
func (s *Service) searchForRoom(
	ctx context.Context, p Poll, marks Marks, pool Pool, first ...BlockID,
) (blockList, error) {
	all := p.BlockIDs(pool)
	for _, ids := range [][]BlockID{first, shuffled(all)[:min(sampleSize, len(all))]} {
		if len(ids) == 0 || len(ids) == len(all) {
			continue
		}
		if seen, err := s.readBlocks(ctx, p, ids...); err != nil || !seen.full(pool) {
			return seen, err
		}
	}
	seen, err := s.readBlocks(ctx, p, all...)
	if err == nil && seen.full(pool) {
		s.markFull(ctx, p, marks, pool, seen)
	}
	return seen, err
}

// provenRoom lists blocks of a pool that had room. If it lists none, there was a moment at which the pool was full.
func (s *Service) provenRoom(ctx context.Context, p Poll, marks Marks, pool Pool) (blockList, error) {
	if marks.full(p, pool) {
		return nil, nil
	}
	seen, err := s.searchForRoom(ctx, p, marks, pool)
	if err == nil && seen.full(pool) {
		_, err = s.confirm(ctx, p, seen)
	}
	return shuffled(seen.withRoom()), err
}

func shuffled[S ~[]T, T any](list S) S {
	list = slices.Clone(list)
	rand.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
	return list
}

func (l blockList) ids() []BlockID {
	ids := make([]BlockID, len(l))
	for i, b := range l {
		ids[i] = b.BlockID
	}
	return ids
}

func (l blockList) in(pool Pool) blockList {
	return slices.DeleteFunc(slices.Clone(l), func(b Block) bool { return b.Pool != pool })
}

func (l blockList) withRoom() blockList {
	return slices.DeleteFunc(slices.Clone(l), func(b Block) bool { return b.room() == 0 })
}

func (l blockList) full(pool Pool) bool {
	return !slices.ContainsFunc(l, func(b Block) bool { return b.Pool == pool && b.room() > 0 })
}

func (l blockList) taken(pool Pool) (taken int) {
	for _, b := range l.in(pool) {
		taken += b.Taken
	}
	return taken
}
