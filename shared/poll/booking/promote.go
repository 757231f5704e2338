package booking

import (
	"context"
	"log/slog"
	"slices"

	"headcount/shared/platform/fault"
	"headcount/shared/poll"
	"headcount/shared/poll/seats"
)

// promotionsPerMove is about as many as fit in one transaction.
const promotionsPerMove = 30

// scan says when to go through the list.
type scan bool

const (
	// ifFreed trusts that nobody fits unless seats have been freed since the list was last gone through.
	ifFreed scan = false
	// rescan is for when the list itself may have changed.
	rescan scan = true
)

// isOffered is true if all room that has been freed has been offered to the list, and nobody there fitted.
func isOffered(p poll.Poll, room seats.Room) bool {
	return room.SoldOut.Offered == room.SoldOut.Frees(p.SeatPools())
}

// promoteAll seats those who wait until nobody fits, in any status.
//
// A voter who joins looks at the seats after committing, and one who frees a seat looks at the list after committing,
// so at least one of the two sees the other.
func (w *Waitlist) promoteAll(ctx context.Context, p poll.Poll, when scan) error {
	return w.untilDone(ctx, p, func(p poll.Poll) (bool, error) { return w.promoteSome(ctx, p, when) })
}

// afterJoining promotes a voter who has joined the list, or changed their ballot there, just as there was room for it.
func (w *Waitlist) afterJoining(ctx context.Context, p poll.Poll, b poll.Ballot) (poll.Ballot, error) {
	room, err := w.polls.Seats.Look(ctx, p.Layout, p.Pools(poll.Wish{Choices: b.Choices}), nil)
	if err != nil && !fault.Retryable(err) {
		return b, err
	}
	if err == nil && slices.ContainsFunc(p.NeedsOf(b.Choices, b.Seats), room.Lacks) {
		return b, nil
	}
	if err := w.promoteAll(ctx, p, rescan); err != nil {
		return b, err
	}
	latest, err := w.store.Ballot(ctx, p, b.Voter)
	if latest.ID == b.ID && latest.State.HasSeat() && slices.Equal(latest.Choices, b.Choices) {
		return latest, err
	}
	return b, err
}

// promoteSome moves the first few who wait and fit into free seats, and reports whether there were any.
func (w *Waitlist) promoteSome(ctx context.Context, p poll.Poll, when scan) (bool, error) {
	if p.Waitlist == 0 {
		return false, nil
	}
	room, err := w.polls.Seats.Look(ctx, p.Layout, nil, nil)
	if err != nil || room.SoldOut.Full(poll.SeatPool) || when == ifFreed && isOffered(p, room) {
		return false, err
	}
	offers, err := w.findOffers(ctx, p, room)
	if err != nil {
		return false, err
	}
	if len(offers) == 0 {
		w.noteOffered(ctx, p, room)
		return false, nil
	}
	move, err := w.promotions(ctx, p, offers)
	if err != nil {
		return false, err
	}
	if err := w.codes.attach(ctx, p, &move); err != nil {
		return false, err
	}
	if err := w.store.Commit(ctx, p, move); err != nil {
		return false, err
	}
	w.polls.Seats.AfterTaking(ctx, p.Layout, move.Picks)
	return true, nil
}

// noteOffered spares newcomers the list. Without the note they only read more.
func (w *Waitlist) noteOffered(ctx context.Context, p poll.Poll, room seats.Room) {
	if isOffered(p, room) || room.Full(poll.SeatPool) {
		return
	}
	if err := w.queue.NoteOffered(ctx, p.Layout, room.SoldOut.Frees(p.SeatPools())); err != nil {
		slog.DebugContext(ctx, "could not note that nobody on the list fits", "poll", p.ID, "error", err)
	}
}

// offer is the seats that were picked for one who waits.
type offer struct {
	poll.QueueEntry
	picks []seats.Pick
}

// findOffers goes through the list from its front. It passes over a voter only if there is proof that they do not fit,
// and stops at one who would have fitted but for those before them.
func (w *Waitlist) findOffers(ctx context.Context, p poll.Poll, room seats.Room) (offers []offer, _ error) {
	left := map[seats.PoolID]seats.Blocks{}
	for entry, err := range w.queue.Queue(ctx, p, 0, promotionsPerMove) {
		if err != nil {
			return nil, err
		}
		needs := p.NeedsOf(entry.Capped, entry.Seats)
		for _, need := range needs {
			if _, read := left[need.Pool]; !read && !slices.ContainsFunc(needs, room.Lacks) {
				if left[need.Pool], err = w.polls.Seats.Survey(ctx, p.Layout, room, need.Pool); err != nil {
					return nil, err
				}
			}
		}
		switch {
		case room.Full(poll.SeatPool):
			return nil, nil
		case slices.ContainsFunc(needs, room.Lacks):
			continue
		case slices.ContainsFunc(needs, func(need seats.Need) bool { return left[need.Pool].Room() < need.Seats }):
			return offers, nil
		}
		o := offer{QueueEntry: entry}
		for _, need := range needs {
			o.picks = append(o.picks, left[need.Pool].Pick(need.Seats)...)
		}
		if offers = append(offers, o); len(offers) == promotionsPerMove || left[poll.SeatPool].Room() == 0 {
			break
		}
	}
	return offers, nil
}

// promotions is the move that takes up as many of the offers as fit in it.
func (w *Waitlist) promotions(ctx context.Context, p poll.Poll, offers []offer) (poll.Move, error) {
	entries := make([]poll.QueueEntry, len(offers))
	for i, o := range offers {
		entries[i] = o.QueueEntry
	}
	waiting, err := w.ballotsOf(ctx, p, entries)
	move := poll.Move{Stamp: w.polls.Stamp()}
	for i, ballot := range waiting {
		larger := move
		larger.Steps = append(larger.Steps, poll.Step{From: ballot, To: p.Admitted(ballot, offers[i].picks, move.Stamp)})
		larger.Picks = append(larger.Picks, offers[i].picks...)
		if i > 0 && !larger.Fits(p) {
			break
		}
		move = larger
	}
	return move, err
}
