// Package poll holds the rules and the protocols of first-come polls.
//
// A poll's seats are split over blocks, so that voters in a rush rarely touch
// the same item. A ballot and its seats move in one conditional transaction;
// nothing is ever locked, and nothing is counted after the fact.
package poll

import (
	"time"

	"headcount/shared/platform/fault"
)

// The refusals that callers can switch on.
var (
	ErrNotFound   = &fault.Refusal{Kind: fault.NotFound, Code: "poll_not_found", Detail: "there is no such poll; check its id"}
	ErrNoBallot   = &fault.Refusal{Kind: fault.NotFound, Code: "ballot_not_found", Detail: "this voter holds no ballot in the poll; cast one with PUT"}
	ErrExists     = &fault.Refusal{Kind: fault.Conflict, Code: "poll_exists", Detail: "a poll with this id was made from another definition; choose another id, or change that poll with PATCH"}
	ErrClosed     = &fault.Refusal{Kind: fault.Conflict, Code: "poll_closed", Detail: "the poll is closed and takes no more changes; do not retry"}
	ErrNotOpen    = &fault.Refusal{Kind: fault.Conflict, Code: "poll_not_open", Detail: "the poll has not opened yet; try again from its opens_at"}
	ErrFull       = &fault.Refusal{Kind: fault.Conflict, Code: "poll_full", Detail: "every seat in the poll is taken; try again only if its when_full is stay_open"}
	ErrOptionFull = &fault.Refusal{Kind: fault.Conflict, Code: "option_full", Detail: "a chosen option has no seat left; read the poll and choose another"}
	ErrBelowTaken = &fault.Refusal{Kind: fault.Conflict, Code: "capacity_below_taken", Detail: "more seats than that are taken, and nobody is removed; set a capacity of at least the poll's taken"}
)

// Poll is a stored poll, without its seats and ballots.
type Poll struct {
	ID string
	// Incarnation is random, and in the key of every block and ballot. What a
	// deleted or half-made poll left behind cannot leak into one of the same id.
	Incarnation string
	Definition
	// Original is the definition as it was created.
	Original Definition
	// Slots is an appointment's slot starts, in its zone. They are fixed at
	// creation, so that a change of zone rules cannot move what voters chose.
	Slots     []time.Time
	CreatedAt time.Time

	// Terms rises with each change of capacity or times. Every seat block has a
	// copy, so a ballot that was judged by old terms cannot commit.
	Terms int
	// SeatBlocks is how many blocks the poll's seats are in. It never falls.
	SeatBlocks int
	// Filled records that somebody found every seat taken. Under CloseWhenFull
	// that is final; otherwise it only advises looking before writing.
	Filled bool
	// Closing is set when a close by hand begins, and ClosedAt once every seat
	// block is closed.
	Closing  bool
	ClosedAt time.Time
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

// refusal is why no ballot may move now, as far as the poll alone tells.
func (p Poll) refusal(now time.Time) error {
	switch p.status(now, p.Filled && p.endsWhenFull()) {
	case Closed:
		return ErrClosed
	case Scheduled:
		return ErrNotOpen
	case Full:
		return ErrFull
	default:
		return nil
	}
}
