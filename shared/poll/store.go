package poll

import (
	"context"
	"iter"
	"time"
)

// Store keeps polls. A write whose conditions fail reports fault.ErrStale and changes nothing.
type Store interface {
	DefinitionStore
	ChoreStore
	SeatStore
	LineStore
	BallotStore
	WaitlistStore
	CodeStore
	TallyStore
}

// DefinitionStore keeps the polls themselves.
type DefinitionStore interface {
	// Poll reports ErrNotFound if there is none.
	Poll(ctx context.Context, id string) (Poll, error)
	// Polls lists polls by id, expecting to be asked for about pageSize of them.
	Polls(ctx context.Context, after string, pageSize int) iter.Seq2[Poll, error]
	// Create stores the blocks, lanes and marks and then, unless its id is taken, the poll.
	Create(ctx context.Context, p Poll, blocks []Block) error
	// Amend applies a change of text, capacity or times as one transaction.
	Amend(ctx context.Context, amendment Amendment) error
	// MarkFilled sets Filled, if the poll's terms are the same.
	MarkFilled(ctx context.Context, p Poll) error
	// BeginClose sets Closing, after which the poll's terms cannot change.
	BeginClose(ctx context.Context, p Poll) error
	// Choose is BeginClose, and also stores the poll's ChosenStart and ChosenAt.
	Choose(ctx context.Context, p Poll) error
	// EndClose sets ClosedAt, unless it is set.
	EndClose(ctx context.Context, p Poll, at time.Time) error
	// BeginDelete sets Deleting if the terms are the same, after which they cannot change.
	BeginDelete(ctx context.Context, p Poll) error
	// Discard removes the poll, and leaves all that belongs to it to be swept.
	Discard(ctx context.Context, p Poll, at time.Time) error
}

// ChoreStore keeps the list of what the schedule has to do.
type ChoreStore interface {
	// Chores lists the chores that are due.
	Chores(ctx context.Context, now time.Time) ([]Chore, error)
	// Sweep removes all that belonged to a poll that is no more.
	Sweep(ctx context.Context, incarnation string) error
	// Tend has the schedule look after a live poll, at least until the given time.
	Tend(ctx context.Context, p Poll, until time.Time) error
	// StopTending ends that, unless Tend has been called since the chore was listed.
	StopTending(ctx context.Context, chore Chore) error
}

// SeatStore keeps the blocks and their marks.
type SeatStore interface {
	// Blocks reads blocks in the order asked. One that is gone is fault.ErrStale.
	Blocks(ctx context.Context, p Poll, ids []BlockID) ([]Block, error)
	// CloseBlock closes a block that is open.
	CloseBlock(ctx context.Context, p Poll, id BlockID) error
	// FenceBlock gives a block the terms 0, which no poll has.
	FenceBlock(ctx context.Context, p Poll, id BlockID) error
	// Commit applies a move as one transaction.
	Commit(ctx context.Context, p Poll, move Move) error
	// Marks reads one copy of the marks. Those of a deleted poll are not usable.
	Marks(ctx context.Context, p Poll) (Marks, error)
	// MarkFull stores a mark in every copy.
	MarkFull(ctx context.Context, p Poll, pool Pool, mark Mark) error
}

// LineStore keeps the counters that no transaction touches.
type LineStore interface {
	// Lanes reads lanes in the order asked. One that is missing is fault.ErrStale.
	Lanes(ctx context.Context, p Poll, ids []LaneID) ([]Lane, error)
	// DrawTicket adds one to a lane, and returns the lane as that left it. A re-sent call skips a ticket.
	DrawTicket(ctx context.Context, p Poll, id LaneID, at time.Time) (Lane, error)
	// ResetLanes starts the lanes of the Seats pool again.
	ResetLanes(ctx context.Context, p Poll) error
	// CountGuest counts a guest from an address, and reports ErrGuestLimit if the poll takes no more from there.
	CountGuest(ctx context.Context, p Poll, address string) error
}

// BallotStore keeps what a poll knows of each voter.
type BallotStore interface {
	// Ballot is nil if the voter has none. It never sees half of a move.
	Ballot(ctx context.Context, p Poll, voter string) (*Ballot, error)
	// Ballots lists the seated ballots in a fixed order, with the erased ones last. One that is erased during the
	// listing may come up twice.
	Ballots(ctx context.Context, p Poll, after string, pageSize int) iter.Seq2[ListedBallot, error]
	// Erase parts a seated ballot from its voter and name, if it is still at that revision.
	Erase(ctx context.Context, p Poll, ballot Ballot) error
	// Refusal is nil if none is recorded for the voter.
	Refusal(ctx context.Context, p Poll, voter string) (*Attempt, error)
	// RecordRefusal stores a refusal, unless the voter has one.
	RecordRefusal(ctx context.Context, p Poll, voter string, refusal Attempt) error
	ForgetRefusal(ctx context.Context, p Poll, voter string) error
}

// ListedBallot is a ballot in a listing, which can resume after its Position.
type ListedBallot struct {
	Ballot
	Position string
}

// WaitlistStore reads the waiting list, which is kept as the queues that Poll.Queues names.
type WaitlistStore interface {
	// Waiting lists the first ballots of some queues beyond a place, in order of place. It reports fault.ErrStale if
	// one of them moves meanwhile.
	Waiting(ctx context.Context, p Poll, queues []Pool, after, limit int) ([]Ballot, error)
	// FrontPlaces lists the places of the first who wait, up to and including a given place if it is not 0.
	FrontPlaces(ctx context.Context, p Poll, through, limit int) ([]int, error)
	// Requeues counts the moves that took a ballot from one queue to another. It never sees half of one.
	Requeues(ctx context.Context, p Poll) (int, error)
}

// CodeStore keeps a poll's codes.
type CodeStore interface {
	// AddCodes stores those of the codes that the poll does not have, and reports ErrTooManyCodes past MaxCodes.
	AddCodes(ctx context.Context, p Poll, codes []string) error
	// Codes lists every code in a fixed order.
	Codes(ctx context.Context, p Poll, after string, pageSize int) iter.Seq2[ListedCode, error]
	// CodesOnShelf lists up to limit free codes of one shelf.
	CodesOnShelf(ctx context.Context, p Poll, shelf, limit int) ([]FreeCode, error)
	// FreeCodes lists up to limit free codes from any shelves.
	FreeCodes(ctx context.Context, p Poll, limit int) ([]FreeCode, error)
	// AwaitingCodes lists up to limit ballots that are due a code.
	AwaitingCodes(ctx context.Context, p Poll, limit int) ([]Ballot, error)
	// ClaimCode applies a move that only gives a ballot its code. It touches no block, so it disturbs no rush.
	ClaimCode(ctx context.Context, p Poll, move Move) error
}

// TallyStore keeps the tally that a poll's watchers share.
type TallyStore interface {
	// SharedTally is the zero value if there is none.
	SharedTally(ctx context.Context, p Poll) (SharedTally, error)
	// ClaimTally takes on the next refresh, if the shared tally is still as it was read. It returns a new revision.
	ClaimTally(ctx context.Context, p Poll, read SharedTally, at time.Time) (revision string, err error)
	// SaveTally stores a tally, if the claim with this revision still stands.
	SaveTally(ctx context.Context, p Poll, revision string, tally Tally) error
	DropTally(ctx context.Context, p Poll) error
}
