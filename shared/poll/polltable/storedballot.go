package polltable

import (
	"cmp"
	"math/big"
	"slices"
	"time"

	"headcount/shared/platform/dynamo"
	"headcount/shared/poll"
)

var ballotKind = dynamo.NewKind[storedBallot]("ballot", 2)

// storedBallot stays under 1 KB, which is one write unit, even with 3,000 slots.
type storedBallot struct {
	Receipt  string `dynamodbav:"receipt,omitempty"`
	Revision string `dynamodbav:"revision"`
	// State is absent from a seated ballot.
	State string `dynamodbav:"state,omitempty"`
	Voter string `dynamodbav:"voter,omitempty"`
	Name  string `dynamodbav:"name,omitempty"`
	// Choices is the bits of a big-endian number.
	Choices   []byte         `dynamodbav:"choices,omitempty"`
	CastAt    dynamo.Instant `dynamodbav:"cast_at"`
	UpdatedAt dynamo.Instant `dynamodbav:"updated_at"`
	SeatBlock int            `dynamodbav:"seat_block"`
	// OptionBlocks also lists the poll's marks, if version 1 can serve the poll. That release does not know them, but
	// on a change or a withdrawal it raises the version of every listed block that the ballot no longer needs. So it
	// leaves a trace in the marks, and they are not believed again.
	OptionBlocks []byte `dynamodbav:"option_blocks,omitempty"`
	Sequence     int    `dynamodbav:"sequence,omitempty"`
	Place        int    `dynamodbav:"place,omitempty"`
	Code         string `dynamodbav:"code,omitempty"`
}

func encodeBallot(p poll.Poll, b poll.Ballot) dynamo.Item {
	stored := storedBallot{
		Revision: b.Revision, CastAt: dynamo.Instant(b.CastAt), UpdatedAt: dynamo.Instant(b.UpdatedAt),
		State: string(b.State),
	}
	if b.State == poll.Revoked {
		return ballotKind.Encode(stored) // The key alone says who is barred.
	}
	var bits big.Int
	for _, choice := range b.Choices {
		bits.SetBit(&bits, choice, 1)
	}
	stored.Receipt, stored.Voter, stored.Name, stored.Code = b.ID, b.Voter, b.Name, b.Code
	stored.SeatBlock, stored.Sequence, stored.Place = b.Seat.Index, b.Sequence, b.Place
	stored.OptionBlocks = encodeIDs(b.OptionSeats)
	if len(b.Choices) > 0 {
		stored.Choices = bits.Bytes()
	}
	if b.State == poll.Seated {
		stored.State = ""
	}
	if formatOf(p) == 1 {
		stored.OptionBlocks = append(stored.OptionBlocks, encodeIDs(markIDs(p))...)
	}
	return ballotKind.EncodeAs(formatOf(p), stored)
}

func decodeBallot(item dynamo.Item) (poll.Ballot, error) {
	s, err := ballotKind.Decode(item)
	b := poll.Ballot{
		ID: s.Receipt, State: cmp.Or(poll.State(s.State), poll.Seated), Voter: s.Voter, Name: s.Name,
		CastAt: time.Time(s.CastAt), UpdatedAt: time.Time(s.UpdatedAt), Revision: s.Revision, Sequence: s.Sequence,
		Seat: poll.BlockID{Pool: poll.Seats, Index: s.SeatBlock}, Place: s.Place, Code: s.Code,
	}
	if b.State == poll.Waiting {
		b.Seat.Pool = poll.Places
	}
	b.OptionSeats = slices.DeleteFunc(decodeIDs(s.OptionBlocks), func(id poll.BlockID) bool { return id.Pool.Gated() })
	bits := new(big.Int).SetBytes(s.Choices)
	for choice := range bits.BitLen() {
		if bits.Bit(choice) == 1 {
			b.Choices = append(b.Choices, choice)
		}
	}
	return b, err
}
