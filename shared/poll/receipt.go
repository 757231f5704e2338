package poll

import (
	"encoding/json"
	"time"
)

// Receipt is a ballot as callers see it.
type Receipt struct {
	ID        string    `json:"id" doc:"The receipt. It never changes."`
	Voter     *string   `json:"voter" doc:"Null once erased."`
	Choices   []string  `json:"choices" nullable:"false" doc:"Option ids in the poll's order, or slot starts in time order."`
	CastAt    time.Time `json:"cast_at" doc:"When the voter arrived, by the clock of the instance that answered."`
	UpdatedAt time.Time `json:"updated_at" doc:"When the ballot last changed."`
	State     State     `json:"state" enum:"seated,waiting,held" doc:"A held ballot has its seats until expires_at. One that waits has none yet."`
	Seats     int       `json:"seats,omitempty" doc:"Only on a poll whose max_seats is over 1."`
	ExpiresAt time.Time `json:"expires_at,omitzero" required:"false" doc:"Of a held ballot: when it is given back unless confirmed."`
	Position  int       `json:"position,omitempty" doc:"Of one who waits: 1 for the next in line. Beyond 100 it may be an estimate, and a second old."`
	Name      string    `json:"name,omitempty" doc:"The name that the voter gave, if any."`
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

// Receipt shows a ballot, without its position.
func (p Poll) Receipt(b Ballot) Receipt {
	receipt := Receipt{
		ID: b.ID, Choices: make([]string, len(b.Choices)), CastAt: b.CastAt, UpdatedAt: b.UpdatedAt,
		State: b.State, ExpiresAt: b.ExpiresAt, Name: b.Name, NullCode: p.Codes && b.Code == "",
	}
	if p.MaxSeats > 1 {
		receipt.Seats = b.Seats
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

// Attempt is what became of a voter, for support to look up.
type Attempt struct {
	Outcome   string     `json:"outcome" doc:"seated, held, waiting, withdrawn, released, expired, revoked, erased, or the code of the recorded refusal."`
	ArrivedAt *time.Time `json:"arrived_at" doc:"Null for a voter who was erased, or barred without ever having come."`
}

// Code is an uploaded code as the backend sees it.
type Code struct {
	Code    string  `json:"code" doc:"As it was uploaded."`
	Receipt *string `json:"receipt" doc:"The ballot that was given the code. Null while it is free."`
}

// Listed is an entry of a listing, which can resume after its Position.
type Listed[T any] struct {
	Entry    T
	Position string
}
