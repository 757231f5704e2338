package poll

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"headcount/shared/poll/seats"
)

// Choices is a sorted set of indexes into a poll's options or slots.
type Choices []int

// Ballot is all that a poll keeps of one voter, in one item, so that nobody can both sit and wait. For a voter who has
// no item, only Voter is set.
type Ballot struct {
	// ID is the receipt. It and CastAt stay until the voter comes again.
	ID    string
	State State
	// Voter is empty in the ballot that an erasure leaves in the voter's seats.
	Voter, Name       string
	Choices           Choices
	Seats             int
	CastAt, UpdatedAt time.Time
	// ExpiresAt is when a hold ends. Lapsed is set once somebody has been told that it has.
	ExpiresAt time.Time
	Lapsed    bool
	Revision  Revision
	// Sequence counts the moves of one receipt, for the webhook.
	Sequence int
	// Shares is the room that the ballot takes. The first is its home, whose block also tallies its votes.
	Shares []seats.Share
	// QueueNumber orders the waiting list. The numbers rise, with gaps.
	QueueNumber int
	Code        string
	// Ref lets the store find a ballot that it has read.
	Ref string
}

// QueueEntry is enough of a waiting ballot to tell whether it fits.
type QueueEntry struct {
	Ref           string
	Number, Seats int
	// Capped holds its choice, if that has a cap. With a list, a ballot has at most one such.
	Capped Choices
}

// Moved is a copy of the ballot, in a state that may be another, to store in its place.
func (b Ballot) Moved(to State, write Stamp) Ballot {
	b.State, b.UpdatedAt, b.Revision, b.Sequence = to, write.At, b.Revision.After(write), b.Sequence+1
	if !to.Live() {
		b.Shares = nil
	}
	if to != Held && to != Expired {
		b.ExpiresAt = time.Time{}
	}
	return b
}

// Admitted is a new or waiting ballot in the seats that were picked for it: held if the poll has holds.
func (p Poll) Admitted(b Ballot, picks []seats.Pick, write Stamp) Ballot {
	b = b.Moved(Seated, write)
	if p.HoldSeconds > 0 {
		b.State, b.ExpiresAt = Held, write.At.Add(time.Duration(p.HoldSeconds)*time.Second)
	}
	b.Shares = nil
	return p.Reseated(b, picks)
}

// Reseated gives a ballot just the room that its choices and seats need: what it has, and then what was picked.
func (p Poll) Reseated(b Ballot, picks []seats.Pick) Ballot {
	offered := slices.Clone(b.Shares)
	for _, pick := range picks {
		if i := slices.IndexFunc(offered, func(s seats.Share) bool { return s.BlockID == pick.BlockID }); i >= 0 {
			offered[i].Seats += pick.Seats
		} else {
			offered = append(offered, pick.Share)
		}
	}
	b.Shares = nil
	for _, need := range p.NeedsOf(b.Choices, b.Seats) {
		for _, share := range offered {
			if share.Pool == need.Pool && need.Seats > 0 {
				share.Seats = min(share.Seats, need.Seats)
				b.Shares, need.Seats = append(b.Shares, share), need.Seats-share.Seats
			}
		}
	}
	return b
}

// Overdue is true of a hold that has expired, and whose seats have not been given back yet.
func (b Ballot) Overdue(now time.Time) bool {
	return b.State == Held && (b.Lapsed || !now.Before(b.ExpiresAt))
}

// At is the ballot as it reads at some time: an overdue hold has expired.
func (b Ballot) At(now time.Time) Ballot {
	if b.Overdue(now) {
		b.State, b.Sequence = Expired, b.Sequence+1
	}
	return b
}

// OwesCode is true of a ballot that is due a code and has none.
func (p Poll) OwesCode(b Ballot) bool {
	return p.Codes && b.State == Seated && b.Code == "" && b.Voter != ""
}

// ETag stands for the voter's state, for If-Match. It does not move with the position on the list.
func (b Ballot) ETag() string {
	if b.State == Unknown {
		return `"none"`
	}
	return fmt.Sprintf(`"%.12x"`, sha256.Sum256(fmt.Append(nil, b.ID, b.Sequence, b.State)))
}

// Matches compares the ballot with an If-Match header, which may be empty. A proxy may have weakened the tag, which
// changes nothing of its meaning.
func (b Ballot) Matches(ifMatch string) bool {
	return ifMatch == "" || ifMatch == "*" && b.State.Live() || strings.Contains(ifMatch, b.ETag())
}
