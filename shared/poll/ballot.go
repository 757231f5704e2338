package poll

import (
	"slices"
	"time"

	"headcount/shared/platform/fault"
)

// Choices is a sorted set of indexes into a poll's options or slots.
type Choices []int

// Ballot is one voter's seat and choices.
type Ballot struct {
	// ID is the receipt. It and CastAt never change.
	ID string
	// Voter is empty once erased.
	Voter             string
	Choices           Choices
	CastAt, UpdatedAt time.Time
	// Revision is random, so it never recurs: a change that was planned against
	// an older ballot cannot apply to a newer one.
	Revision string
	// Seat is the block that holds the ballot's seat and tallies its votes.
	Seat BlockID
	// OptionSeats holds a block for each capped option that the ballot chose.
	OptionSeats []BlockID
}

// parseChoices turns option ids or slot starts into choices. Naming one twice
// chooses it once.
func (p Poll) parseChoices(names []string) (Choices, error) {
	if len(p.Options) == 0 && p.Schedule == nil {
		if len(names) > 0 {
			return nil, fault.Invalidf("this poll is a plain sign-up; send no choices")
		}
		return nil, nil
	}
	choices := make(Choices, len(names))
	for i, name := range names {
		var err error
		if choices[i], err = p.parseChoice(name); err != nil {
			return nil, err
		}
	}
	slices.Sort(choices)
	switch choices = slices.Compact(choices); {
	case len(choices) == 0:
		return nil, fault.Invalidf("choices is missing or empty; choose at least one, or withdraw with DELETE")
	case p.MaxChoices > 0 && len(choices) > p.MaxChoices:
		return nil, fault.Invalidf("the ballot has %d choices and the poll's max_choices is %d; choose fewer", len(choices), p.MaxChoices)
	}
	return choices, nil
}

func (p Poll) parseChoice(name string) (int, error) {
	if p.Schedule == nil {
		if option := p.optionIndex(name); option >= 0 {
			return option, nil
		}
		return 0, fault.Invalidf("choice %.80q is not the id of one of the poll's options", name)
	}
	start, err := time.Parse(time.RFC3339, name)
	if err != nil {
		return 0, fault.Invalidf("choice %.80q is not an RFC 3339 instant such as 2027-03-02T09:00:00+09:00", name)
	}
	slot, found := slices.BinarySearchFunc(p.Slots, start, time.Time.Compare)
	if !found {
		return 0, fault.Invalidf("choice %q is not the start of one of the poll's slots", name)
	}
	return slot, nil
}

// Receipt is a ballot as callers see it.
type Receipt struct {
	ID        string    `json:"id" doc:"The receipt. It never changes."`
	Voter     *string   `json:"voter" doc:"Null once erased."`
	Choices   []string  `json:"choices" nullable:"false" doc:"Option ids in the poll's order, or slot starts in time order."`
	CastAt    time.Time `json:"cast_at" doc:"Not a rank: among voters in flight together, luck decides."`
	UpdatedAt time.Time `json:"updated_at"`
}

func (p Poll) receipt(b Ballot) Receipt {
	receipt := Receipt{ID: b.ID, Choices: make([]string, len(b.Choices)), CastAt: b.CastAt, UpdatedAt: b.UpdatedAt}
	if b.Voter != "" {
		receipt.Voter = &b.Voter
	}
	for i, choice := range b.Choices {
		if p.Schedule != nil {
			receipt.Choices[i] = p.Slots[choice].Format(time.RFC3339)
		} else {
			receipt.Choices[i] = p.Options[choice].ID
		}
	}
	return receipt
}
