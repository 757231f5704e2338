// Package poll holds the rules of first-come polls: what a poll and a ballot are, what a request does to them, and what
// one transaction must change. It does no I/O. The packages beneath it run those rules against a store.
package poll

import (
	"crypto/sha256"
	"encoding/hex"
	"reflect"
	"time"

	"headcount/shared/poll/seats"
)

// Poll is a stored poll, without its seats and ballots.
type Poll struct {
	ID string
	// Incarnation is random, and is in the key of everything that belongs to the poll. So what a deleted or half-made
	// poll left behind cannot leak into a later poll with the same id.
	Incarnation string
	CreatedAt   time.Time
	// Original is the definition as it was created. ImpliedWhenFull is set if leaving out when_full meant something
	// else then.
	Original        Definition
	ImpliedWhenFull WhenFull

	Settings
	// Layout is the poll's pools. Its generation rises with each change of the rules, so a ballot that was judged by
	// old rules cannot commit.
	Layout seats.Layout

	// A change of the rules takes two steps. While Next is set, the blocks are being frozen so that it can be judged.
	// While Dealing is set, they are being given their new room. Deleting freezes them for good.
	Next              *Settings
	Dealing, Deleting bool
	// Version counts the writes of the poll's item, for optimistic concurrency.
	Version int
}

// Settings is all of a poll that its owner can change.
type Settings struct {
	Definition
	// Slots is an appointment's slot starts, in its zone. They are stored, so that a change of zone rules cannot move
	// what voters chose.
	Slots []time.Time
	// Closed is set by a close by hand, which took effect at ClosedAt.
	Closed              bool
	ClosedAt, ResizedAt time.Time
	// ChosenStart is the time on which an appointment was settled, and ChosenAt is when that was last done.
	ChosenStart, ChosenAt time.Time
	Revision              Revision
}

// New checks a definition, and lays out a poll that has no seat taken.
func New(id, incarnation string, definition Definition, now time.Time) (p Poll, err error) {
	definition = definition.Normalized()
	if err := definition.check(); err != nil {
		return p, err
	}
	p = Poll{ID: id, Incarnation: incarnation, CreatedAt: now, Original: definition}
	p.Definition = definition
	p.Layout = seats.Layout{Owner: incarnation}.Next(definition.pools())
	if definition.Schedule != nil {
		p.Slots, err = definition.Schedule.Slots()
	}
	return p, err
}

// MadeFrom is true if this is the definition that the poll was created with.
func (p Poll) MadeFrom(definition Definition) bool {
	implied := definition
	if implied.WhenFull == "" {
		implied.WhenFull = p.ImpliedWhenFull
	}
	return reflect.DeepEqual(p.Original, definition.Normalized()) || reflect.DeepEqual(p.Original, implied.Normalized())
}

// Settled is false while a change or a delete is under way. Nothing may be answered from such a poll.
func (p Poll) Settled() bool { return p.Next == nil && !p.Dealing && !p.Deleting }

// TokenScope goes into the tokens that we sign, and ties them to this poll and no later one with its id.
func (p Poll) TokenScope() string {
	sum := sha256.Sum256([]byte("token " + p.Incarnation))
	return hex.EncodeToString(sum[:8])
}

// Voter is whom a request is about.
type Voter struct {
	ID string
	// TokenScope is set if the request came with a token that we signed.
	TokenScope string
}

// CheckToken refuses a token that was signed for a poll with another scope.
func (v Voter) CheckToken(scope string) error {
	if v.TokenScope != "" && v.TokenScope != scope {
		return ErrOldToken
	}
	return nil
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

// StatusAt is the status at some time, given whether every seat is taken.
func (s Settings) StatusAt(now time.Time, full bool) Status {
	switch {
	case s.Closed || s.pastClosesAt(now):
		return Closed
	case now.Before(s.OpensAt):
		return Scheduled
	case full:
		return Full
	}
	return Open
}

func (s Settings) pastClosesAt(t time.Time) bool {
	return !s.ClosesAt.IsZero() && !t.Before(s.ClosesAt)
}

// EndsWhenFull is true if the last seat ends the poll. One with a list or holds expects seats to come back.
func (d Definition) EndsWhenFull() bool {
	return d.WhenFull == CloseWhenFull && d.Waitlist == 0 && d.HoldSeconds == 0
}

// Shut is the refusal for any move, if the poll is closed or has not opened.
func (s Settings) Shut(now time.Time) error {
	switch s.StatusAt(now, false) {
	case Closed:
		return ErrClosed
	case Scheduled:
		return ErrNotOpen
	default:
		return nil
	}
}

// ClosedBy is true if the poll had closed at a time that may be past.
func (s Settings) ClosedBy(t time.Time) bool {
	return s.Closed && !t.Before(s.ClosedAt) || s.pastClosesAt(t)
}
