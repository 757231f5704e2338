package poll

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"headcount/shared/poll/seats"
)

// What a block tallies of the ballots whose home it is, besides their votes.
const (
	HeldSeats  = "held"
	CodesOwed  = "codes_owed"
	CodesGiven = "codes_given"
)

// Votes names the tally of the seats that chose an option.
func Votes(option int) string { return "votes_" + strconv.Itoa(option) }

// Move is one transaction. It takes some voters from one state to another, with the seats, votes, codes, events and
// tasks that go with that.
//
// It commits only if every ballot is still as it was read, every block that it touches is on the poll's generation,
// and every block from which it takes seats has them.
type Move struct {
	Stamp
	Steps []Step
	// Picks holds the blocks from which the steps take seats.
	Picks []seats.Pick
	// Roomy lists blocks to which the steps give seats back, and which had room for the largest party when read.
	Roomy []seats.BlockID
	// MustHaveRoom, if set, is a block whose free seat proves that the poll is not full.
	MustHaveRoom *seats.BlockID
	Claims       []Claim
}

// Step is the part of a move that concerns one ballot.
type Step struct {
	From, To Ballot
	// Retire takes the seats that the step gives up out of use, so that a poll which has ended stays as it was.
	Retire bool
}

// FreeCode is a code that nobody has. Free codes are dealt out over shelves, one for each seat block. The voters of one
// block take turns, so they do not reach for the same code.
type FreeCode struct {
	Text  string
	Shelf int
}

// Claim gives a free code to a receipt, for good.
type Claim struct {
	FreeCode
	Receipt string
}

// Check refuses a move that the table of states does not have.
func (m Move) Check() error {
	for _, step := range m.Steps {
		if _, allowed := transitions[step.From.State][step.To.State]; !allowed {
			return fmt.Errorf("a ballot cannot move from %q to %q", step.From.State, step.To.State)
		}
	}
	return nil
}

// Counts is what a ballot adds to the tallies of its home.
func (p Poll) Counts(b Ballot) map[string]int {
	counts := map[string]int{}
	// An appointment is tallied from its ballots: thousands of slots would not fit in an update of a block.
	if b.State.HasSeat() && p.Schedule == nil {
		for _, option := range b.Choices {
			counts[Votes(option)] = b.Seats
		}
	}
	if b.State == Held {
		counts[HeldSeats] = b.Seats
	}
	if p.OwesCode(b) {
		counts[CodesOwed] = 1
	}
	return counts
}

// Changes adds up a move block by block. It has at least one, or the move could commit on an outdated poll, and leave
// an orphan after the poll is deleted.
func (m Move) Changes(p Poll) []seats.Change {
	var changes []seats.Change
	at := func(id seats.BlockID) *seats.Change {
		i := slices.IndexFunc(changes, func(c seats.Change) bool { return c.BlockID == id })
		if i < 0 {
			i, changes = len(changes), append(changes, seats.Change{BlockID: id, Counts: map[string]int{}})
		}
		return &changes[i]
	}
	count := func(b Ballot, sign int, retire bool) {
		for _, share := range b.Shares {
			c := at(share.BlockID)
			c.Taken += sign * share.Seats
			if !retire {
				c.Room -= sign * share.Seats
			}
		}
		for name, n := range p.Counts(b) {
			at(b.Shares[0].BlockID).Counts[name] += sign * n
		}
	}
	for _, step := range m.Steps {
		count(step.From, -1, step.Retire)
		count(step.To, 1, false)
		if slices.ContainsFunc(m.Claims, func(c Claim) bool { return c.Receipt == step.To.ID }) {
			at(step.To.Shares[0].BlockID).Counts[CodesGiven]++
		}
	}
	if len(changes) == 0 {
		at(seats.BlockID{Pool: SeatPool})
	}
	// A party's other blocks are left alone by a move that changes nothing there.
	changes = append(changes[:1], slices.DeleteFunc(changes[1:], func(c seats.Change) bool {
		return c.Taken == 0 && len(c.Counts) == 0
	})...)
	for i, c := range changes {
		changes[i].MinRoom = max(0, -c.Room)
		if c.Room > 0 && slices.Contains(m.Roomy, c.BlockID) {
			changes[i].MinRoom = p.Layout.Pool(c.Pool).MaxTake
		}
	}
	if m.MustHaveRoom != nil {
		c := at(*m.MustHaveRoom)
		c.MinRoom = max(c.MinRoom, 1)
	}
	for _, pick := range m.Picks {
		c := at(pick.BlockID)
		c.Turn = max(c.Turn, pick.Turn)
		// Room that has come back since the block was read may be due to someone who waits.
		if p.Waitlist > 0 && pick.Pool != WaitlistPool {
			c.Version = &pick.Seen.Version
		}
	}
	return changes
}

// transactionItems is the most items that DynamoDB takes in one transaction.
const transactionItems = 100

// Fits is true if the move is small enough for one transaction, even if each of its steps gains a code.
func (m Move) Fits(p Poll) bool {
	perStep := 1 // The ballot, and then its place on the list, its expiry and its event.
	for _, hasItem := range []bool{p.Waitlist > 0, p.HoldSeconds > 0, p.Notify} {
		if hasItem {
			perStep++
		}
	}
	if p.Codes {
		perStep += 3
	}
	return len(m.Changes(p))+perStep*len(m.Steps)+p.Layout.Copies+1 <= transactionItems
}

// LeavesWork is true if a promotion or a code may be outstanding after the move, should its request die.
func (m Move) LeavesWork(p Poll, freed []seats.PoolID) bool {
	makesRoom := slices.ContainsFunc(freed, func(pool seats.PoolID) bool { return pool != WaitlistPool })
	return p.Waitlist > 0 && makesRoom || slices.ContainsFunc(m.Steps, func(s Step) bool {
		return s.From.State == Waiting && s.To.State == Waiting || p.OwesCode(s.To) && !p.OwesCode(s.From)
	})
}

// Event tells the backend of one step that committed.
type Event struct {
	Type EventType
	At   time.Time
	// Ballot is as the step left it.
	Ballot   Receipt
	Sequence int
}

// Events is what the move's own transaction must put into the outbox.
func (m Move) Events(p Poll) (events []Event) {
	for _, step := range m.Steps {
		kind, ballot := transitions[step.From.State][step.To.State], step.To
		anonymousCopy := step.From.State == Unknown && ballot.Voter == ""
		if !p.Notify || kind == noEvent || anonymousCopy {
			continue
		}
		if ballot.State == Unknown { // One who waited has been erased.
			ballot = step.From.Moved(Withdrawn, m.Stamp)
			ballot.Voter, ballot.Name = "", ""
		}
		events = append(events, Event{Type: kind, At: m.At, Ballot: p.Receipt(ballot), Sequence: ballot.Sequence})
	}
	return events
}
