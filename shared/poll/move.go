package poll

import (
	"crypto/rand"
	"slices"
	"time"
)

// Move is one transaction. It takes a voter from one ballot to another, with the seats, votes, codes and events that
// go with that. From is nil for a voter who is new, To is nil for one who leaves, and both are nil for a move that
// only promotes.
//
// It commits only if every stored ballot is still as it was read, every gated block that it touches is on the poll's
// terms, and every block that gains a ballot has room.
type Move struct {
	From, To *Ballot
	At       time.Time
	// Promotions seat voters from the waiting list.
	Promotions []Step
	// Picks holds the blocks that were chosen for To.
	Picks []Pick
	// HadRoom lists blocks of From that had room when they were read.
	HadRoom []BlockID
	// Witness, if set, must have room too. It proves that the poll has not been ended by its last seat.
	Witness *BlockID
	// Retire removes From's seat together with the ballot, so that a poll which has ended stays full.
	Retire bool
	// Forget keeps the voter and the name out of the move's event.
	Forget bool
	// Claims gives out codes.
	Claims []Claim
}

// Step is the part of a move that concerns one voter.
type Step struct{ From, To *Ballot }

// Pick is a block as it was read when it was chosen, and the chooser's turn at it, if they hold a ticket.
type Pick struct {
	Block
	OwnTurn int
}

// Steps lists every ballot that the move changes.
func (m Move) Steps() []Step {
	if m.From == nil && m.To == nil {
		return m.Promotions
	}
	return append([]Step{{From: m.From, To: m.To}}, m.Promotions...)
}

// BlockChange is the net effect of a move on one block, and what the move requires of it.
type BlockChange struct {
	BlockID
	// Taken, Seats and Votes are added.
	Taken, Seats int
	Votes        map[int]int
	// Turn is stored, unless it is zero.
	Turn      int
	NeedsRoom bool
	// NeedsVersion, if set, is the version that the block must still have.
	NeedsVersion *int
}

// GainsRoom is true if the block is left with more room than it had.
func (c BlockChange) GainsRoom() bool { return c.Taken < c.Seats }

// BlockChanges adds up a move block by block. A seat that is handed over nets to nothing, so it never shows as free.
func (m Move) BlockChanges(p Poll) []*BlockChange {
	var changes []*BlockChange
	at := func(id BlockID) *BlockChange {
		i := slices.IndexFunc(changes, func(c *BlockChange) bool { return c.BlockID == id })
		if i < 0 {
			i, changes = len(changes), append(changes, &BlockChange{BlockID: id, Votes: map[int]int{}})
		}
		return changes[i]
	}
	count := func(b *Ballot, delta int) {
		for _, id := range b.blocks() {
			at(id).Taken += delta
		}
		// An appointment is tallied from its ballots: thousands of slots would not fit in an update of a block.
		if b.is(Seated) && p.Schedule == nil {
			for _, option := range b.Choices {
				at(b.Seat).Votes[option] += delta
			}
		}
	}
	for _, step := range m.Steps() {
		count(step.From, -1)
		count(step.To, 1)
	}
	if m.Retire {
		at(m.From.Seat).Seats--
	}
	for _, c := range changes {
		c.NeedsRoom = c.Taken > 0 || c.GainsRoom() && slices.Contains(m.HadRoom, c.BlockID)
	}
	if m.Witness != nil {
		at(*m.Witness).NeedsRoom = true
	}
	for _, pick := range m.Picks {
		at(pick.BlockID).Turn = pick.OwnTurn
		if p.refillsSeats() && pick.Pool != Places {
			at(pick.BlockID).NeedsVersion = &pick.Version
		}
	}
	if len(changes) == 0 {
		at(p.anyBlock(Seats)) // Every move checks a gated block, or it could write behind the sweep of a deleted poll.
	}
	return slices.DeleteFunc(changes, func(c *BlockChange) bool { return !c.Pool.Gated() && c.Taken == 0 })
}

// EventType says what happened to a ballot.
type EventType string

// The types of event.
const (
	EventSeated    EventType = "ballot.seated"
	EventWaiting   EventType = "ballot.waiting"
	EventChanged   EventType = "ballot.changed"
	EventWithdrawn EventType = "ballot.withdrawn"
	EventRevoked   EventType = "ballot.revoked"
)

// Event tells the backend of one step that committed.
type Event struct {
	ID     string
	Type   EventType
	At     time.Time
	PollID string
	// Ballot is as the step left it, or as it last was if the step removed it.
	Ballot   Receipt
	Sequence int
}

// Events is what the move's own transaction must put into the outbox. Each call makes new ids.
func (m Move) Events(p Poll) []Event {
	var events []Event
	for _, step := range m.Steps() {
		kind, ballot := step.event(m.At)
		if !p.Notify || ballot == nil {
			continue
		}
		receipt := p.receipt(*ballot)
		if m.Forget {
			receipt.Voter, receipt.Name = nil, ""
		}
		events = append(events, Event{
			ID: "msg_" + rand.Text(), Type: kind, At: m.At, PollID: p.ID, Ballot: receipt, Sequence: ballot.Sequence,
		})
	}
	return events
}

// event has no ballot for a step that only sets or lifts a bar.
func (s Step) event(now time.Time) (EventType, *Ballot) {
	hadBallot := s.From.is(Seated) || s.From.is(Waiting)
	switch {
	case s.To.is(Seated) && !s.From.is(Seated):
		return EventSeated, s.To
	case s.To.is(Waiting) && !hadBallot:
		return EventWaiting, s.To
	case !hadBallot:
		return "", nil
	case s.To == nil:
		return EventWithdrawn, s.From.revised(now)
	case s.To.is(Revoked):
		return EventRevoked, s.From.revised(now)
	default:
		return EventChanged, s.To
	}
}
