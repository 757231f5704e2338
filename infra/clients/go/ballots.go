package client

import (
	"context"
	"encoding/json"
	"time"
)

// Cast is the ballot that a voter asks for. The zero Cast takes one seat in a sign-up.
type Cast struct {
	// Choices holds option ids, or the starts of an appointment's slots.
	Choices []string `json:"choices,omitempty"`
	// Seats is one for a new ballot by default. A change that leaves it out keeps it, and so with Name.
	Seats int     `json:"seats,omitempty"`
	Name  *string `json:"name,omitempty"`
	// Wait joins the waiting list if a chosen option is full, although the poll has seats.
	Wait bool `json:"wait,omitempty"`
	// PollCreatedAt refuses a poll that was deleted and made again, with [PollReplaced].
	PollCreatedAt time.Time `json:"poll_created_at,omitzero"`
	// IfMatch is the ETag of an earlier result. If the voter's state has moved on since, the outcome is [BallotChanged].
	IfMatch string `json:"-"`
}

// Ballot is a voter's seats, or their place on the waiting list.
type Ballot struct {
	// ID is the receipt.
	ID string `json:"id"`
	// Voter is nil once erased.
	Voter     *string   `json:"voter"`
	Choices   []string  `json:"choices"`
	CastAt    time.Time `json:"cast_at"`
	UpdatedAt time.Time `json:"updated_at"`
	// State is seated, held or waiting. In an event it may also be withdrawn, released, expired or revoked.
	State string `json:"state"`
	// Position is 1 for the first on the waiting list.
	Position int    `json:"position,omitempty"`
	Name     string `json:"name,omitempty"`
	Code     Code   `json:"code,omitzero"`
	// Seats is set on a poll whose ballots may have several.
	Seats int `json:"seats,omitempty"`
	// ExpiresAt is when a hold ends, unless it is confirmed.
	ExpiresAt time.Time `json:"expires_at,omitzero"`
}

// Code is a ballot's coupon code. It is the zero Code on a poll without codes.
type Code struct {
	Text string
	// Pending is true until the voter has one.
	Pending bool
}

// UnmarshalJSON reads null as a code that is pending.
func (c *Code) UnmarshalJSON(data []byte) error {
	*c = Code{Pending: string(data) == "null"}
	return json.Unmarshal(data, &c.Text)
}

// MarshalJSON writes the code as the API does.
func (c Code) MarshalJSON() ([]byte, error) {
	if c.Pending {
		return []byte("null"), nil
	}
	return json.Marshal(c.Text)
}

// Cast casts or changes a voter's ballot. The outcome is [Seated], [Held], [Waiting], a refusal such as [PollFull] or
// [NotEnoughSeats], or [Unknown].
func (p Poll) Cast(ctx context.Context, voter string, cast Cast) (Result[Ballot], error) {
	r := withBody(p.put("/ballot", query{"voter": voter}), cast)
	r.ifMatch = cast.IfMatch
	return ballotOutcome(ctx, r)
}

// Ballot reads a voter's ballot. The outcome is [Seated], [Held], [Waiting], [BallotNotFound] or [Unknown].
func (p Poll) Ballot(ctx context.Context, voter string) (Result[Ballot], error) {
	return ballotOutcome(ctx, p.get("/ballot", query{"voter": voter}))
}

// Confirm makes a hold final. ifMatch is the ETag of the hold that was paid for, or empty to confirm it as it is now.
// The outcome is [Seated], [HoldExpired], [BallotChanged] if the buyer has changed the hold since, [BallotNotFound] if
// the receipt has no seat for another reason, or [Unknown].
func (p Poll) Confirm(ctx context.Context, voter, receipt, ifMatch string) (Result[Ballot], error) {
	r := p.post("/confirmations", query{"voter": voter, "receipt": receipt})
	r.ifMatch = ifMatch
	return ballotOutcome(ctx, r)
}

// Release frees the seats of one receipt, and lets the voter come again. It leaves a later ballot of theirs alone. The
// outcome is [OK] or [Unknown].
func (p Poll) Release(ctx context.Context, voter, receipt string) (Result[struct{}], error) {
	return outcome[struct{}](ctx, p.post("/releases", query{"voter": voter, "receipt": receipt}))
}

// Withdraw gives up a voter's ballot under the poll's rules, as the voter would. ifMatch may be empty, and is as
// [Cast.IfMatch]. The outcome is [OK], a refusal such as [BallotFinal], or [Unknown].
func (p Poll) Withdraw(ctx context.Context, voter, ifMatch string) (Result[struct{}], error) {
	r := p.delete("/ballot", query{"voter": voter})
	r.ifMatch = ifMatch
	return outcome[struct{}](ctx, r)
}

func ballotOutcome(ctx context.Context, r request) (Result[Ballot], error) {
	result, err := outcome[Ballot](ctx, r)
	if result.Outcome == OK {
		result.Outcome = Outcome(result.Value.State)
	}
	return result, err
}
