package poll

import (
	"crypto/rand"
	"encoding/json"
	"slices"
	"time"

	"headcount/shared/platform/fault"
)

// Choices is a sorted set of indexes into a poll's options or slots.
type Choices []int

// State is where a voter stands in a poll.
type State string

// The states of a ballot. Callers never see a revoked one: it only bars its voter.
const (
	Seated  State = "seated"
	Waiting State = "waiting"
	Revoked State = "revoked"
)

// Ballot is all that a poll keeps of one voter, in one item, so that nobody can both sit and wait.
type Ballot struct {
	// ID is the receipt. It and CastAt never change.
	ID    string
	State State
	// Voter and Name are empty once erased.
	Voter, Name       string
	Choices           Choices
	CastAt, UpdatedAt time.Time
	// Revision is random, so it never recurs: a change that was planned against an older ballot cannot apply to a
	// newer one. Sequence counts the ballot's moves, for the webhook.
	Revision string
	Sequence int
	// Seat is the block that holds the ballot's seat and tallies its votes, or that holds its place on the list.
	Seat BlockID
	// OptionSeats holds a block for each capped option that a seated ballot chose.
	OptionSeats []BlockID
	// Place orders the waiting list. Places rise, with gaps.
	Place int
	Code  string
}

// is can be asked of a voter who has no ballot.
func (b *Ballot) is(state State) bool { return b != nil && b.State == state }

// blocks lists the blocks in which the ballot takes up room.
func (b *Ballot) blocks() []BlockID {
	if b == nil || b.State == Revoked {
		return nil
	}
	return append([]BlockID{b.Seat}, b.OptionSeats...)
}

// revised is a copy of the ballot to store in its place.
func (b *Ballot) revised(now time.Time) *Ballot {
	next := *b
	next.UpdatedAt, next.Revision, next.Sequence = now, rand.Text(), b.Sequence+1
	return &next
}

// AwaitsCode is true of a ballot that is due a code and has none.
func (p Poll) AwaitsCode(b *Ballot) bool {
	return p.Codes && b.is(Seated) && b.Code == "" && b.Voter != ""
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
		return nil, fault.Invalidf("the ballot has %d choices and the poll's max_choices is %d; choose fewer",
			len(choices), p.MaxChoices)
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
	CastAt    time.Time `json:"cast_at" doc:"When the voter arrived, by the clock of the instance that answered."`
	UpdatedAt time.Time `json:"updated_at"`
	State     State     `json:"state" enum:"seated,waiting"`
	Position  int       `json:"position,omitempty" doc:"Of one who waits: 1 for the next in line. Beyond 100 it may be an estimate, and a second old."`
	Name      string    `json:"name,omitempty"`
	Code      *string   `json:"code,omitempty" nullable:"true" doc:"Only on a poll with codes. Null until the voter has one."`
	// NullCode puts a nil Code into the JSON as null, instead of leaving it out.
	NullCode bool `json:"-"`
}

// MarshalJSON tells a code that is still to come from a poll that has none.
func (r Receipt) MarshalJSON() ([]byte, error) {
	type fields Receipt
	if !r.NullCode {
		return json.Marshal(fields(r))
	}
	return json.Marshal(struct {
		fields
		Code *string `json:"code"`
	}{fields: fields(r), Code: r.Code})
}

// WithoutCode is the receipt for a caller who may not see codes.
func (r Receipt) WithoutCode() Receipt {
	r.Code, r.NullCode = nil, false
	return r
}

func (p Poll) receipt(b Ballot) Receipt {
	receipt := Receipt{
		ID: b.ID, Choices: make([]string, len(b.Choices)), CastAt: b.CastAt, UpdatedAt: b.UpdatedAt,
		State: b.State, Name: b.Name, NullCode: p.Codes && b.Code == "",
	}
	if b.Code != "" {
		receipt.Code = &b.Code
	}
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
