package poll

import (
	"context"
	"slices"
	"time"
)

// Tally is the part of a poll's view that is costly to read.
type Tally struct {
	// Began is when the reading began, and Stage is the poll's stage at that time.
	Began time.Time
	Stage int

	Taken, Waiting int
	Full           bool
	LastSeatedAt   time.Time
	// Votes is by option index.
	Votes []int

	// The rest is for appointments. Slots is by slot index, and Best is in order of rank.
	Slots, Best []Attendance
	// Names and Voters have an entry for each attendee. Voters is nil in a tally that watchers share.
	Names, Voters []string
}

// stage rises whenever the poll changes in a way that makes an earlier tally unfit to show with it.
func (p Poll) stage() int {
	if p.Closing {
		return 2*p.Terms + 1
	}
	return 2 * p.Terms
}

func (p Poll) emptyTally() Tally {
	t := Tally{Votes: make([]int, len(p.Options))}
	if p.Schedule != nil {
		t.addAttendees(p, nil)
	}
	return t
}

func (s *Service) tally(ctx context.Context, p Poll) (Tally, error) {
	t, err := s.tallyBlocks(ctx, p)
	if err != nil || p.Schedule == nil {
		return t, err
	}
	attendees, err := s.readAttendees(ctx, p)
	t.addAttendees(p, attendees)
	return t, err
}

// tallyBlocks reads what the blocks know, which costs the same for any number of ballots.
func (s *Service) tallyBlocks(ctx context.Context, p Poll) (Tally, error) {
	t := Tally{Began: s.Now(), Stage: p.stage(), Votes: make([]int, len(p.Options))}
	marks, err := s.readMarks(ctx, p)
	if err != nil {
		return t, err
	}
	seen, err := s.readAllBlocks(ctx, p, p.gatedPools()...)
	if err != nil {
		return t, err
	}
	seats := seen.in(Seats)
	// One read can find each block full although the poll never was, unless nothing can move or a mark agrees.
	t.Full = seats.full(Seats)
	if t.Full && !p.Closing && !marks.full(p, Seats) {
		if seats, err = s.confirm(ctx, p, seats); err != nil {
			return t, err
		}
		s.markFull(ctx, p, marks, Seats, seats)
		if !marks.Usable {
			s.markFilled(ctx, p)
		}
	}
	t.Taken, t.Waiting = seats.taken(Seats), seen.taken(Places)
	t.LastSeatedAt = slices.MaxFunc(seats, func(a, b Block) int { return a.SeatedAt.Compare(b.SeatedAt) }).SeatedAt
	for i, option := range p.Options {
		for _, block := range seats {
			t.Votes[i] += block.Votes[i]
		}
		if option.Capacity > 0 {
			// A seat that changes hands during the read can be seen in two blocks.
			t.Votes[i] = min(t.Votes[i], option.Capacity)
		}
	}
	return t, nil
}
