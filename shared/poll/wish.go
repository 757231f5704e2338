package poll

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode"

	"headcount/shared/platform/fault"
	"headcount/shared/poll/seats"
)

const maxNameChars = 80

// Submission is a ballot as a voter sends it.
type Submission struct {
	Withdraw bool
	Choices  []string
	// Name is nil to keep the ballot's name, and empty to remove it.
	Name *string
	// Seats is 0 to keep the ballot's seats.
	Seats int
	// Wait asks for a place on the list if a chosen option has too little room.
	Wait bool
	// PollCreatedAt, if set, refuses the ballot on any other poll with the same id.
	PollCreatedAt time.Time
	// IfMatch, if set, is the header of that name.
	IfMatch string
}

// Wish is a submission that fits its poll.
type Wish struct {
	Submission
	Choices Choices
}

// Parse checks a submission against the poll.
func (p Poll) Parse(sent Submission) (w Wish, err error) {
	w.Submission = sent
	switch {
	case sent.Withdraw:
		return w, nil
	case !sent.PollCreatedAt.IsZero() && !sent.PollCreatedAt.Equal(p.CreatedAt):
		return w, ErrReplaced
	case sent.Seats < 0 || sent.Seats > p.MaxSeats:
		return w, fault.InvalidField("seats", "the poll's max_seats is %d; ask for 1 to that many seats", p.MaxSeats)
	}
	if w.Choices, err = p.parseChoices(sent.Choices); err != nil || sent.Name == nil {
		return w, err
	}
	// A name of which nothing can be seen is none.
	w.Name = new(strings.TrimSpace(*sent.Name))
	if !strings.ContainsFunc(*w.Name, func(r rune) bool { return !unicode.In(r, unicode.Cf, unicode.White_Space) }) {
		w.Name = new("")
		return w, nil
	}
	return w, checkLine("name", *w.Name, maxNameChars)
}

// parseChoices turns option ids or slot starts into choices. Naming one twice chooses it once.
func (p Poll) parseChoices(names []string) (Choices, error) {
	if len(p.Options) == 0 && p.Schedule == nil {
		if len(names) > 0 {
			return nil, fault.InvalidField("choices", "this poll is a plain sign-up; send no choices")
		}
		return nil, nil
	}
	choices := make(Choices, len(names))
	for i, name := range names {
		var err error
		if choices[i], err = p.ParseChoice("choices", name); err != nil {
			return nil, err
		}
	}
	slices.Sort(choices)
	switch choices = slices.Compact(choices); {
	case len(choices) == 0:
		return nil, fault.InvalidField("choices", "choices is missing or empty; choose at least one, or withdraw with DELETE")
	case p.MaxChoices > 0 && len(choices) > p.MaxChoices:
		return nil, fault.InvalidField("choices", "the ballot has %d choices and the poll's max_choices is %d; choose fewer",
			len(choices), p.MaxChoices)
	}
	return choices, nil
}

// ParseChoice finds the index of an option's id, or of a slot's start. The field is for the error.
func (p Poll) ParseChoice(field, name string) (int, error) {
	if p.Schedule == nil {
		if option := p.optionIndex(name); option >= 0 {
			return option, nil
		}
		return 0, fault.InvalidField(field, "choice %.80q is not the id of one of the poll's options", name)
	}
	start, err := time.Parse(time.RFC3339, name)
	if err != nil {
		return 0, fault.InvalidField(field, "choice %.80q is not an RFC 3339 instant such as 2027-03-02T09:00:00+09:00", name)
	}
	slot, found := slices.BinarySearchFunc(p.Slots, start, time.Time.Compare)
	if !found {
		return 0, fault.InvalidField(field, "choice %.80q is not the start of one of the poll's slots", name)
	}
	return slot, nil
}

// Granted is a ballot with the wish's choices, seats and name. One that has ended passes on none of its own.
func (w Wish) Granted(b Ballot) Ballot {
	if !b.State.Live() {
		b = Ballot{Voter: b.Voter, Revision: b.Revision, Seats: 1}
	}
	b.Choices, b.Seats = w.Choices, cmp.Or(w.Seats, b.Seats)
	set(&b.Name, w.Name)
	return b
}

// Pools lists the pools on which the answer to the wish can depend.
func (p Poll) Pools(w Wish) (pools []seats.PoolID) {
	for _, need := range p.NeedsOf(w.Choices, 1) {
		pools = append(pools, need.Pool)
	}
	if p.Waitlist > 0 {
		pools = append(pools, WaitlistPool)
	}
	return pools
}

// BestChance is the wish of a newcomer who would take anything.
func (p Poll) BestChance(soldOut seats.SoldOut) Wish {
	w := Wish{Submission: Submission{Wait: true}}
	for option := range p.Options {
		w.Choices = Choices{option}
		if !soldOut.Full(seats.PoolID(option)) {
			break
		}
	}
	return w
}
