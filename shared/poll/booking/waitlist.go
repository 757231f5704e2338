package booking

import (
	"context"
	"iter"
	"slices"

	"headcount/shared/platform/fault"
	"headcount/shared/platform/recent"
	"headcount/shared/poll"
	"headcount/shared/poll/lifecycle"
	"headcount/shared/poll/seats"
)

// exactPositions is how far down the list a position is counted, and not estimated.
const exactPositions = 100

// WaitlistStore reads the waiting list.
type WaitlistStore interface {
	// Queue lists those who wait beyond a number, in order, expecting to be asked for about pageSize of them.
	Queue(ctx context.Context, p poll.Poll, after, pageSize int) iter.Seq2[poll.QueueEntry, error]
	// QueueFront lists the numbers of the first who wait, up to and including a given one.
	QueueFront(ctx context.Context, p poll.Poll, through, limit int) ([]int, error)
	// NoteOffered raises seats.SoldOut.Offered.
	NoteOffered(ctx context.Context, l seats.Layout, frees int) error
}

// Waitlist is those who wait for seats.
type Waitlist struct {
	ballots
	queue  WaitlistStore
	codes  *Codes
	fronts recent.Cache[[]int]
}

// position counts those ahead of a number, as far as exactPositions. Beyond that it estimates from the difference in
// numbers, and every caller shares one read of the front for a second. So its cost does not grow with the list.
func (w *Waitlist) position(ctx context.Context, p poll.Poll, number int) (int, error) {
	now := w.polls.Now()
	kept, ok := w.fronts.Get(p.Incarnation, now, lifecycle.Staleness)
	front := kept.Value
	if !ok || number <= front[len(front)-1] {
		var err error
		if front, err = w.queue.QueueFront(ctx, p, number, exactPositions); err != nil {
			return 0, err
		}
		if ahead, _ := slices.BinarySearch(front, number); ahead < exactPositions {
			return ahead + 1, nil
		}
		w.fronts.Put(p.Incarnation, recent.Entry[[]int]{Value: front, Since: now})
	}
	return min(exactPositions+number-front[len(front)-1], p.Waitlist), nil
}

// ballotsOf reads the ballots of some entries. It reports fault.ErrStale if one has moved on.
func (w *Waitlist) ballotsOf(ctx context.Context, p poll.Poll, entries []poll.QueueEntry) ([]poll.Ballot, error) {
	refs := make([]string, len(entries))
	for i, entry := range entries {
		refs[i] = entry.Ref
	}
	waiting, err := w.store.BallotsAt(ctx, p, refs)
	for i, b := range waiting {
		if b.State != poll.Waiting || b.QueueNumber != entries[i].Number ||
			!slices.Equal(p.NeedsOf(b.Choices, b.Seats), p.NeedsOf(entries[i].Capped, entries[i].Seats)) {
			return nil, fault.ErrStale
		}
	}
	return waiting, err
}

// Cursor is where a page of the waiting list resumes.
type Cursor struct {
	// Number is that of the last voter listed, and Position how many have been listed.
	Number, Position int
}

// List returns a page of those who wait, next in line first, and where the next page starts if there is one.
func (w *Waitlist) List(
	ctx context.Context, pollID string, from Cursor, limit int,
) (page []poll.Receipt, next *Cursor, err error) {
	err = w.polls.With(ctx, pollID, func(p poll.Poll) error {
		if page, next = []poll.Receipt{}, nil; p.Waitlist == 0 {
			return nil
		}
		var entries []poll.QueueEntry
		for entry, err := range w.queue.Queue(ctx, p, from.Number, limit+1) {
			if err != nil {
				return err
			}
			if len(entries) == limit {
				next = &Cursor{Number: entries[limit-1].Number, Position: from.Position + limit}
				break
			}
			entries = append(entries, entry)
		}
		waiting, err := w.ballotsOf(ctx, p, entries)
		for i, ballot := range waiting {
			page = append(page, p.Receipt(ballot))
			page[i].Position = from.Position + i + 1
		}
		return err
	})
	return page, next, err
}
