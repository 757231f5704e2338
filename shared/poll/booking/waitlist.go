package poll

import (
	"context"
	"errors"
	"slices"

	"headcount/shared/platform/fault"
)

const (
	// promotionsPerMove fits in one transaction, with each promotion's blocks, code and event.
	promotionsPerMove = 10
	// exactPositions is how far down the list a position is counted, and not estimated.
	exactPositions = 100
)

// refillsSeats is true of a poll in which a free seat and a waiting voter can exist together. Under CloseWhenFull
// nobody waits before the poll is full, and no seat comes free after that: a revocation hands it over or retires it.
func (p Poll) refillsSeats() bool { return p.Waitlist > 0 && !p.endsWhenFull() }

// Queues lists the parts of the waiting list: one for each capped option, and Seats for every other choice. A
// promotion can then pass over all who wait for a full option without reading them.
func (p Poll) Queues() []Pool { return append(p.cappedPools(), Seats) }

// QueueOf is the queue in which a ballot with these choices waits.
func (p Poll) QueueOf(choices Choices) Pool { return append(p.poolsOf(choices), Seats)[0] }

// handOver gives the seat that a move frees to the first who waits and whose choice has room, in the same transaction.
func (s *Service) handOver(ctx context.Context, p Poll, marks Marks, move *Move) (err error) {
	if p.Waitlist > 0 {
		move.Promotions, err = s.nextInLine(ctx, p, marks, []BlockID{move.From.Seat}, move.From.OptionSeats)
	}
	return err
}

// promoteAll seats those who wait until nobody fits, and reports whether it seated anyone.
//
// It closes the gap that a hand-over leaves. A voter who joins reads the seats after committing, and one who frees a
// seat reads the list after committing, so at least one of the two sees the other.
func (s *Service) promoteAll(ctx context.Context, p Poll) (anyone bool, err error) {
	for p.refillsSeats() {
		promoted, err := fault.Retry(ctx, s.Timing, func() (bool, error) {
			promoted, err := s.promote(ctx, p)
			if errors.Is(err, fault.ErrStale) {
				p, err = s.reload(ctx, p)
			}
			return promoted, err
		})
		if errors.Is(err, ErrNotFound) {
			break
		}
		if err != nil || !promoted {
			return anyone, err
		}
		anyone = true
	}
	return anyone, nil
}

// reload reads a poll again for the next attempt, and so reports fault.ErrStale if all is well.
func (s *Service) reload(ctx context.Context, old Poll) (Poll, error) {
	switch p, err := s.load(ctx, old.ID); {
	case err != nil:
		return old, err
	case p.Incarnation != old.Incarnation:
		return old, ErrNotFound
	default:
		return p, fault.ErrStale
	}
}

// promote moves the first few who wait into free seats, and reports whether there were any.
func (s *Service) promote(ctx context.Context, p Poll) (bool, error) {
	if p.shut(s.Now()) != nil {
		return false, nil
	}
	marks, err := s.readMarks(ctx, p)
	if err != nil || marks.full(p, Seats) {
		return false, err
	}
	if len(p.Queues()) == 1 {
		if front, err := s.Store.FrontPlaces(ctx, p, 0, 1); err != nil || len(front) == 0 {
			return false, err
		}
	}
	seats, err := s.provenRoom(ctx, p, marks, Seats)
	if err != nil || len(seats) == 0 {
		return false, err
	}
	move := Move{At: s.stamp()}
	move.Promotions, err = s.nextInLine(ctx, p, marks, seats[:min(len(seats), promotionsPerMove)].ids(), nil)
	if err != nil || len(move.Promotions) == 0 {
		return false, err
	}
	if err := s.addCodes(ctx, p, &move); err != nil {
		return false, err
	}
	err = s.Store.Commit(ctx, p, move)
	return err == nil, err
}

// nextInLine plans promotions into the given seat blocks, one each. The vacated option seats count as free.
func (s *Service) nextInLine(ctx context.Context, p Poll, marks Marks, seats, vacated []BlockID) ([]Step, error) {
	if len(p.Queues()) == 1 {
		return s.fitFirst(ctx, p, marks, seats, vacated)
	}
	// The queues are read one by one, so a voter who changed queues meanwhile could be missed in both.
	before, err := s.Store.Requeues(ctx, p)
	if err != nil {
		return nil, err
	}
	steps, err := s.fitFirst(ctx, p, marks, seats, vacated)
	if err != nil {
		return nil, err
	}
	after, err := s.Store.Requeues(ctx, p)
	if err == nil && after != before {
		err = fault.ErrStale
	}
	return steps, err
}

// fitFirst takes voters from the front of the list, and passes over the queue of any option that is full.
func (s *Service) fitFirst(ctx context.Context, p Poll, marks Marks, seats, vacated []BlockID) ([]Step, error) {
	room := map[Pool][]BlockID{}
	for _, id := range vacated {
		room[id.Pool] = []BlockID{id}
	}
	queues := slices.DeleteFunc(p.Queues(), func(q Pool) bool { return q != Seats && room[q] == nil && marks.full(p, q) })
	for {
		waiting, err := s.Store.Waiting(ctx, p, queues, 0, len(seats))
		if err != nil || len(waiting) == 0 {
			return nil, err
		}
		var steps []Step
		for i := range waiting {
			step := Step{From: &waiting[i], To: waiting[i].revised(s.stamp())}
			step.To.State, step.To.Seat, step.To.Place = Seated, seats[i], 0
			if option := p.QueueOf(step.To.Choices); option != Seats {
				if _, read := room[option]; !read {
					blocks, err := s.provenRoom(ctx, p, marks, option)
					if err != nil {
						return nil, err
					}
					room[option] = blocks.ids()
				}
				if len(room[option]) == 0 {
					break
				}
				step.To.OptionSeats, room[option] = room[option][:1], room[option][1:]
			}
			steps = append(steps, step)
		}
		if steps != nil {
			return steps, nil
		}
		queues = slices.DeleteFunc(queues, func(q Pool) bool { return q == p.QueueOf(waiting[0].Choices) })
	}
}

// position counts those ahead of a place, as far as exactPositions. Beyond that it estimates from the difference in
// places, and every caller shares one read of the front for a second. So its cost does not grow with the list.
func (s *Service) position(ctx context.Context, p Poll, place int) (int, error) {
	now := s.Now()
	kept, ok := s.fronts.get(p.Incarnation, now, staleness)
	front := kept.value
	if !ok || place <= front[len(front)-1] {
		var err error
		if front, err = s.Store.FrontPlaces(ctx, p, place, exactPositions); err != nil {
			return 0, err
		}
		if ahead, _ := slices.BinarySearch(front, place); ahead < exactPositions {
			return ahead + 1, nil
		}
		s.fronts.put(p.Incarnation, dated[[]int]{value: front, since: now})
	}
	return min(exactPositions+place-front[len(front)-1], p.Waitlist), nil
}

// ListCursor is where a page of the waiting list resumes.
type ListCursor struct {
	// Place is that of the last voter listed, and Position how many have been listed.
	Place, Position int
}

// Waitlist returns a page of those who wait, next in line first, and where the next page starts if there is one.
func (s *Service) Waitlist(ctx context.Context, id string, from ListCursor, limit int) ([]Receipt, *ListCursor, error) {
	page := []Receipt{}
	var next *ListCursor
	err := s.onPoll(ctx, id, func(p Poll) error {
		if p.Waitlist == 0 {
			return nil
		}
		waiting, err := s.Store.Waiting(ctx, p, p.Queues(), from.Place, limit+1)
		if err != nil {
			return err
		}
		if len(waiting) > limit {
			waiting, next = waiting[:limit], &ListCursor{Place: waiting[limit-1].Place, Position: from.Position + limit}
		}
		for i, ballot := range waiting {
			page = append(page, p.receipt(ballot))
			page[i].Position = from.Position + i + 1
		}
		return nil
	})
	return page, next, err
}
