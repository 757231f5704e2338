// Package poll holds the rules and the protocols of first-come polls.
//
// A poll's seats are split over blocks, so that voters in a rush rarely touch the same item. A ballot and its seats
// move in one conditional transaction, and nothing is ever locked. Tickets tell voters which block to try and when,
// but only the transaction seats anyone. docs/architecture.md defines the terms.
package poll

import (
	"time"

	"headcount/shared/platform/fault"
)

// The refusals that callers can switch on.
var (
	ErrNotFound  = missing("poll_not_found", "there is no such poll; check its id")
	ErrNoBallot  = missing("ballot_not_found", "this voter holds no ballot in the poll; cast one with PUT")
	ErrNoAttempt = missing("attempt_not_found",
		"this voter has no ballot, no bar and no recorded refusal; only a poll with record_refusals keeps refusals")
	ErrNotChosen = missing("time_not_chosen", "no time has been chosen for this appointment yet")

	ErrExists = conflict("poll_exists",
		"a poll with this id was made from another definition; choose another id, or change that poll with PATCH")
	ErrReplaced   = conflict("poll_replaced", "the poll was deleted and made again; read it, and choose again")
	ErrClosed     = conflict("poll_closed", "the poll is closed and takes no more changes; do not retry")
	ErrNotOpen    = conflict("poll_not_open", "the poll has not opened yet; try again from its opens_at")
	ErrFull       = conflict("poll_full", "every seat in the poll is taken; try again only if its when_full is stay_open")
	ErrOptionFull = conflict("option_full", "a chosen option has no seat left; read the poll and choose another")
	ErrFinal      = conflict("ballot_final", "a seat in this poll can be neither changed nor given up; do not retry")
	ErrRevoked    = conflict("voter_revoked", "this voter has been barred from the poll; do not retry")
	ErrBelowTaken = conflict("capacity_below_taken",
		"more seats than that are taken, and nobody is removed; set a capacity of at least the poll's taken")

	ErrGuestLimit = &fault.Refusal{
		Kind: fault.Limited, Code: "guest_limit",
		Detail: "too many guests have joined this poll from your address; use another network, or ask for a link",
	}
)

func missing(code, detail string) *fault.Refusal {
	return &fault.Refusal{Kind: fault.NotFound, Code: code, Detail: detail}
}

func conflict(code, detail string) *fault.Refusal {
	return &fault.Refusal{Kind: fault.Conflict, Code: code, Detail: detail}
}

// Poll is a stored poll, without its seats and ballots.
type Poll struct {
	ID string
	// Incarnation is random, and is in the key of everything that belongs to the poll. So what a deleted or half-made
	// poll left behind cannot leak into a later poll with the same id.
	Incarnation string
	Definition
	// Original is the definition as it was created.
	Original Definition
	// Slots is an appointment's slot starts, in its zone. They are fixed at creation, so that a change of zone rules
	// cannot move what voters chose.
	Slots     []time.Time
	CreatedAt time.Time

	// Terms is a generation number that rises with each change of capacity or times. Every seat block has a copy, so
	// a ballot that was judged by old terms cannot commit.
	Terms int
	// SeatBlocks is how many blocks the poll's seats are in. It never falls.
	SeatBlocks int
	// MarkCopies is how many copies of the Marks the poll has. A poll that version 1 made has none, and no lanes.
	MarkCopies int
	// LineSeats is how many seats the tickets of the Seats pool stand for: those that were free when Terms last rose.
	LineSeats int
	// Filled records that somebody found every seat taken. Under CloseWhenFull that is final. Otherwise it is a hint
	// to read the blocks before writing.
	Filled bool
	// Closing is set when a close by hand begins, and ClosedAt once every block is closed.
	Closing  bool
	ClosedAt time.Time
	// Deleting is set when a delete begins.
	Deleting bool
	// ChosenStart is the time on which an appointment was settled, and ChosenAt is when that was last done.
	ChosenStart, ChosenAt time.Time
}

// Status is where a poll is in its life.
type Status string

// The statuses of a poll.
const (
	Scheduled Status = "scheduled"
	Open      Status = "open"
	Full      Status = "full"
	Closed    Status = "closed"
)

func (p Poll) expired(now time.Time) bool { return !p.ClosesAt.IsZero() && !now.Before(p.ClosesAt) }

func (p Poll) endsWhenFull() bool { return p.WhenFull == CloseWhenFull }

func (p Poll) status(now time.Time, full bool) Status {
	switch {
	case p.Closing || p.expired(now):
		return Closed
	case now.Before(p.OpensAt):
		return Scheduled
	case full:
		return Full
	}
	return Open
}

// shut is the refusal for any move, if the poll is closed or has not opened.
func (p Poll) shut(now time.Time) error {
	switch p.status(now, false) {
	case Closed:
		return ErrClosed
	case Scheduled:
		return ErrNotOpen
	default:
		return nil
	}
}
