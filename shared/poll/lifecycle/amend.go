package poll

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"headcount/shared/platform/fault"
)

// Patch is a change to a poll. A nil field stays, and a zero time removes a limit.
type Patch struct {
	Title, Description *string
	Capacity           *int
	OpensAt, ClosesAt  *time.Time
}

// Amendment is a patch, worked out against the poll as it was read.
type Amendment struct {
	From, To Poll
	// Blocks is every gated block with its new Seats, if the terms change. Each must be open, and have no more seats
	// taken than it is left with.
	Blocks []Block
	// Witness, if set, must have room: see Move.
	Witness *BlockID
}

// Amend changes a poll's text, capacity or times. A change of capacity or times touches every seat block at once, so
// in a rush it may not get through.
func (s *Service) Amend(ctx context.Context, id string, patch Patch) (View, error) {
	// To ask for a capacity or times on a poll that has ended is a 409, even if it changes nothing. Once this call has
	// sent its change that no longer applies, since it may be that very change that ended the poll.
	asksForTerms, sent := patch.Capacity != nil || patch.OpensAt != nil || patch.ClosesAt != nil, false
	amended, err := withPoll(ctx, s, id, func(p Poll) (Poll, error) {
		a := Amendment{From: p, To: p}
		a.To.Definition = patch.apply(p.Definition)
		if err := a.To.check(); err != nil {
			return p, err
		}
		if asksForTerms && !sent || a.changesTerms() {
			if err := s.reseat(ctx, &a); err != nil {
				return p, err
			}
		}
		if !a.changesTerms() && a.To.Title == p.Title && a.To.Description == p.Description {
			return p, nil
		}
		sent = true
		return a.To, s.Store.Amend(ctx, a)
	})
	if err != nil {
		return View{}, err
	}
	if asksForTerms && sent {
		// The tickets are advice, so the resize stands even if they cannot be started again.
		if err := s.Store.ResetLanes(ctx, amended); err != nil {
			slog.InfoContext(ctx, "left the tickets as they were", "poll", id, "reason", err)
		}
		s.catchUpBriefly(ctx, amended)
	}
	return s.viewAfterChange(ctx, amended)
}

func ignoreStale(err error) error {
	if errors.Is(err, fault.ErrStale) {
		return nil
	}
	return err
}

func (patch Patch) apply(d Definition) Definition {
	set(&d.Title, patch.Title)
	set(&d.Description, patch.Description)
	set(&d.Capacity, patch.Capacity)
	set(&d.OpensAt, patch.OpensAt)
	set(&d.ClosesAt, patch.ClosesAt)
	return d.Normalized()
}

func set[T any](field, to *T) {
	if to != nil {
		*field = *to
	}
}

func (a Amendment) changesTerms() bool {
	from, to := a.From, a.To
	return to.Capacity != from.Capacity || !to.OpensAt.Equal(from.OpensAt) || !to.ClosesAt.Equal(from.ClosesAt)
}

// reseat deals the free seats of the amended poll out over its blocks, and leaves each taken seat where it is.
func (s *Service) reseat(ctx context.Context, a *Amendment) error {
	if a.From.Closing {
		return ErrClosed
	}
	seen, err := s.readAllBlocks(ctx, a.From, Seats)
	if err != nil {
		return err
	}
	free := a.To.Capacity - seen.taken(Seats)
	if ended := a.From.endsWhenFull() && seen.full(Seats); ended || free < 0 {
		if _, err := s.confirm(ctx, a.From, seen); err != nil {
			return err
		}
		if ended {
			return ErrFull
		}
		return ErrBelowTaken
	}
	if !a.changesTerms() {
		return nil
	}
	if a.From.endsWhenFull() {
		a.Witness = &shuffled(seen.withRoom())[0].BlockID
	}
	a.To.Terms, a.To.LineSeats, a.To.Filled = a.From.Terms+1, free, false
	a.To.SeatBlocks = max(a.From.SeatBlocks, min(a.To.Capacity, maxPoolBlocks))
	for _, id := range a.To.BlockIDs(a.To.gatedPools()...) {
		block := Block{BlockID: id, Terms: a.To.Terms, SeatedAt: s.stamp()}
		switch {
		case id.Pool == Places:
			block.Seats = share(a.To.Waitlist, a.To.blockCount(Places), id.Index)
		case id.Index < len(seen):
			block.Seats = seen[id.Index].Taken + share(free, a.To.SeatBlocks, id.Index)
		default:
			block.Seats = share(free, a.To.SeatBlocks, id.Index)
		}
		a.Blocks = append(a.Blocks, block)
	}
	return s.tend(ctx, a.From)
}
