package polltable

import (
	"math/big"
	"strings"

	"headcount/shared/platform/dynamo"
	"headcount/shared/poll"
	"headcount/shared/poll/seats"
)

var ballotKind = dynamo.NewKind[storedBallot]("ballot", 3)

// storedBallot stays under 1 KB, which is one write unit, even with 3,000 slots.
type storedBallot struct {
	State     string          `dynamodbav:"state"`
	Revision  string          `dynamodbav:"revision"`
	Receipt   string          `dynamodbav:"receipt,omitempty"`
	Sequence  int             `dynamodbav:"sequence,omitempty"`
	CastAt    *dynamo.Instant `dynamodbav:"cast_at,omitempty"`
	UpdatedAt *dynamo.Instant `dynamodbav:"updated_at,omitempty"`

	// The rest is gone from a ballot that has ended, whose key alone says whose it was.
	Voter string `dynamodbav:"voter,omitempty"`
	Name  string `dynamodbav:"name,omitempty"`
	// Choices is the bits of a big-endian number.
	Choices []byte `dynamodbav:"choices,omitempty"`
	// MoreSeats is the seats beyond the first.
	MoreSeats int             `dynamodbav:"more_seats,omitempty"`
	Shares    []byte          `dynamodbav:"shares,omitempty"`
	Number    int             `dynamodbav:"place,omitempty"`
	Code      string          `dynamodbav:"code,omitempty"`
	ExpiresAt *dynamo.Instant `dynamodbav:"expires_at,omitempty"`
	Lapsed    bool            `dynamodbav:"lapsed,omitempty"`
}

// EncodeBallot makes a voter's item, without its key.
func EncodeBallot(b poll.Ballot) dynamo.Item {
	stored := storedBallot{
		State: string(b.State), Revision: string(b.Revision), Receipt: b.ID, Sequence: b.Sequence,
		CastAt: instant(b.CastAt), UpdatedAt: instant(b.UpdatedAt),
	}
	if !b.State.Live() {
		return ballotKind.Encode(stored)
	}
	stored.Voter, stored.Name, stored.Code = b.Voter, b.Name, b.Code
	stored.MoreSeats, stored.Number = b.Seats-1, b.QueueNumber
	stored.ExpiresAt, stored.Lapsed = instant(b.ExpiresAt), b.Lapsed
	var bits big.Int
	for _, choice := range b.Choices {
		bits.SetBit(&bits, choice, 1)
	}
	if len(b.Choices) > 0 {
		stored.Choices = bits.Bytes()
	}
	// Each share has three bytes: its pool, signed, its block's index, and its seats.
	for _, share := range b.Shares {
		stored.Shares = append(stored.Shares, byte(share.Pool), byte(share.Index), byte(share.Seats))
	}
	return ballotKind.Encode(stored)
}

// DecodeBallot reads a voter's item. One that is absent has the state poll.Unknown.
func DecodeBallot(item dynamo.Item) (poll.Ballot, error) {
	s, err := ballotKind.Decode(item)
	b := poll.Ballot{
		ID: s.Receipt, State: poll.State(s.State), Voter: s.Voter, Name: s.Name, Seats: 1 + s.MoreSeats,
		CastAt: s.CastAt.Time(), UpdatedAt: s.UpdatedAt.Time(), ExpiresAt: s.ExpiresAt.Time(), Lapsed: s.Lapsed,
		Revision: poll.Revision(s.Revision), Sequence: s.Sequence, QueueNumber: s.Number, Code: s.Code,
		Ref: strings.TrimPrefix(item.Key().SK, "voter#"),
	}
	for packed := s.Shares; len(packed) >= 3; packed = packed[3:] {
		id := seats.BlockID{Pool: seats.PoolID(int8(packed[0])), Index: int(packed[1])}
		b.Shares = append(b.Shares, seats.Share{BlockID: id, Seats: int(packed[2])})
	}
	bits := new(big.Int).SetBytes(s.Choices)
	for choice := range bits.BitLen() {
		if bits.Bit(choice) == 1 {
			b.Choices = append(b.Choices, choice)
		}
	}
	return b, err
}
