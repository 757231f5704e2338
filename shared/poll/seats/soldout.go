package poll

import (
	"context"
	"log/slog"
	"slices"

	"headcount/shared/platform/fault"
)

// Marks says in one read which of a poll's pools are full.
//
// A transaction that frees a seat in a full block also raises Freed. To mark a pool, a caller reads Freed, finds each
// block full, and stores the count that it read. The mark holds for just as long as Freed still has that value.
type Marks struct {
	// Usable is false for a poll that has no marks, and for one in which version 1 has freed a seat, since that
	// release does not raise Freed.
	Usable bool
	Freed  map[Pool]int
	Full   map[Pool]Mark
}

// Mark says under what conditions a pool was found full.
type Mark struct{ Terms, Freed int }

// current is the mark that a pool would get. Only the seats can gain room by a change of terms.
func (m Marks) current(p Poll, pool Pool) Mark {
	if pool == Seats {
		return Mark{Terms: p.Terms, Freed: m.Freed[pool]}
	}
	return Mark{Freed: m.Freed[pool]}
}

// full is true if the pool was full at the moment when the marks were read. False proves nothing.
func (m Marks) full(p Poll, pool Pool) bool {
	if pool == Seats && p.Filled && p.endsWhenFull() {
		return true
	}
	mark, marked := m.Full[pool]
	return m.Usable && marked && mark == m.current(p, pool)
}

// hasFilled is true if the pool has been full, so that its tickets no longer say where the free seats are.
func (m Marks) hasFilled(p Poll, pool Pool) bool {
	mark, marked := m.Full[pool]
	return marked && mark.Terms == m.current(p, pool).Terms
}

func (s *Service) readMarks(ctx context.Context, p Poll) (Marks, error) {
	if p.MarkCopies == 0 {
		return Marks{}, nil
	}
	return s.Store.Marks(ctx, p)
}

// markFull spares latecomers the blocks. The marks must have been read before the blocks. A failure is only logged,
// because the blocks say the same.
func (s *Service) markFull(ctx context.Context, p Poll, marks Marks, pool Pool, whole blockList) {
	// A ballot that version 1 cast could be withdrawn without a trace in the marks.
	if !marks.Usable || slices.ContainsFunc(whole.in(pool), func(b Block) bool { return b.Tracked != b.Taken }) {
		return
	}
	// A crowd finds a pool full together, and one of them is enough.
	latest, err := s.Store.Marks(ctx, p)
	if err == nil && !latest.full(p, pool) && latest.current(p, pool) == marks.current(p, pool) {
		err = s.Store.MarkFull(ctx, p, pool, marks.current(p, pool))
	}
	if err != nil {
		slog.DebugContext(ctx, "left a pool unmarked", "poll", p.ID, "error", err)
	}
}

// markFilled notes on the poll itself that two reads have proved its seats full. It serves the polls whose marks
// cannot.
func (s *Service) markFilled(ctx context.Context, p Poll) {
	if p.Filled {
		return
	}
	if err := s.Store.MarkFilled(ctx, p); err != nil {
		slog.DebugContext(ctx, "left the poll unmarked", "poll", p.ID, "error", err)
	}
	s.polls.drop(p.ID)
}

// fullness is what a cast has read about which pools are full. It is read before the voter's ballot and checked again
// after it, because the last seat may have gone to this very voter.
type fullness struct {
	marks Marks
	// blocks holds every block of the pools that looked full and are not marked.
	blocks blockList
	pools  []Pool
}

// readFullness reads the marks, and the blocks of any suspected pool that the marks do not cover.
func (s *Service) readFullness(ctx context.Context, p Poll, suspects []Pool) (f fullness, err error) {
	if f.marks, err = s.readMarks(ctx, p); err != nil {
		return f, err
	}
	var unmarked []Pool
	for _, pool := range p.Pools() {
		if f.marks.full(p, pool) {
			f.pools = append(f.pools, pool)
		} else if slices.Contains(suspects, pool) || pool == Seats && p.Filled && !f.marks.Usable {
			unmarked = append(unmarked, pool)
		}
	}
	if unmarked == nil {
		return f, nil
	}
	seen, err := s.readAllBlocks(ctx, p, unmarked...)
	for _, pool := range unmarked {
		if seen.full(pool) {
			f.pools, f.blocks = append(f.pools, pool), append(f.blocks, seen.in(pool)...)
		}
	}
	return f, err
}

// confirmFull reports fault.ErrStale unless the given pools have been full all the time since f was read.
func (s *Service) confirmFull(ctx context.Context, p Poll, f fullness, pools []Pool) error {
	if len(pools) == 0 {
		return nil
	}
	marks, err := s.readMarks(ctx, p)
	if err != nil {
		return err
	}
	for _, pool := range pools {
		blocks := f.blocks.in(pool)
		if len(blocks) == 0 {
			if !marks.full(p, pool) || marks.current(p, pool) != f.marks.current(p, pool) {
				return fault.ErrStale
			}
			continue
		}
		if _, err := s.confirm(ctx, p, blocks); err != nil {
			return err
		}
		if pool == Seats && !marks.full(p, pool) {
			s.markFilled(ctx, p)
		}
	}
	return nil
}
