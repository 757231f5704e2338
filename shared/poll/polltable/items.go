package polltable

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"headcount/shared/platform/dynamo"
	"headcount/shared/poll"
)

// votesPrefix starts the name of a block's tally for an option index. Flat
// attributes can be raised with ADD without existing first.
const votesPrefix = "votes_"

func encodePoll(p poll.Poll) (dynamo.Item, error) {
	original, err := json.Marshal(p.Original)
	item := dynamo.Item{
		"incarnation": dynamo.S(p.Incarnation),
		"original":    dynamo.S(string(original)),
		"title":       dynamo.S(p.Title),
		"seats":       dynamo.N(p.Capacity),
		"opens_at":    dynamo.Time(p.OpensAt),
		"closes_at":   dynamo.Time(p.ClosesAt),
		"created_at":  dynamo.Time(p.CreatedAt),
		"terms":       dynamo.N(p.Terms),
		"seat_blocks": dynamo.N(p.SeatBlocks),
	}
	if p.Schedule != nil {
		item["slots"] = dynamo.B(encodeSlots(p.Slots, p.Schedule.SlotLength()))
	}
	return item, err
}

func decodePoll(item dynamo.Item) (poll.Poll, error) {
	p := poll.Poll{
		ID:          item.Key().SK,
		Incarnation: item.Text("incarnation"),
		CreatedAt:   item.Time("created_at"),
		Terms:       item.Int("terms"),
		SeatBlocks:  item.Int("seat_blocks"),
		Filled:      item.Bool("filled"),
		Closing:     item.Bool("closing"),
		ClosedAt:    item.Time("closed_at"),
	}
	if err := json.Unmarshal([]byte(item.Text("original")), &p.Original); err != nil {
		return p, fmt.Errorf("stored definition of poll %s: %w", p.ID, err)
	}
	p.Definition = p.Original
	p.Title, p.Capacity, p.OpensAt, p.ClosesAt = item.Text("title"), item.Int("seats"), item.Time("opens_at"), item.Time("closes_at")
	if p.Schedule == nil {
		return p, nil
	}
	zone, err := p.Schedule.Zone()
	if err == nil {
		p.Slots = decodeSlots(item.Bytes("slots"), p.Schedule.SlotLength(), zone)
	}
	return p, err
}

// slotRunBytes is the size of one run of adjoining slots: its start in Unix
// seconds (8 bytes) and its length in slots (2), both big-endian. Every cast
// reads the poll, and is billed by its size.
const slotRunBytes = 10

func encodeSlots(slots []time.Time, length time.Duration) []byte {
	var runs []byte
	for len(slots) > 0 {
		n := 1
		for n < len(slots) && slots[n].Sub(slots[n-1]) == length {
			n++
		}
		runs = binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint64(runs, uint64(slots[0].Unix())), uint16(n))
		slots = slots[n:]
	}
	return runs
}

func decodeSlots(runs []byte, length time.Duration, zone *time.Location) []time.Time {
	var slots []time.Time
	for run := range slices.Chunk(runs, slotRunBytes) {
		start := time.Unix(int64(binary.BigEndian.Uint64(run)), 0).In(zone)
		for i := range binary.BigEndian.Uint16(run[8:]) {
			slots = append(slots, start.Add(time.Duration(i)*length))
		}
	}
	return slots
}

func encodeEmptyBlock(b poll.Block) dynamo.Item {
	return dynamo.Item{"seats": dynamo.N(b.Seats), "taken": dynamo.N(0), "terms": dynamo.N(b.Terms)}
}

func decodeBlock(id poll.BlockID, item dynamo.Item) poll.Block {
	block := poll.Block{
		BlockID:  id,
		Seats:    item.Int("seats"),
		Taken:    item.Int("taken"),
		Version:  item.Int("version"),
		Terms:    item.Int("terms"),
		Closed:   item.Bool("closed"),
		SeatedAt: item.Time("seated_at"),
		Votes:    map[int]int{},
	}
	for attribute := range item {
		if index, ok := strings.CutPrefix(attribute, votesPrefix); ok {
			option, _ := strconv.Atoi(index)
			block.Votes[option] = item.Int(attribute)
		}
	}
	return block
}

// encodeBallot keeps a ballot under 1 KB, which is one write unit, even with
// 3,000 slots: its choices are the bits of a big-endian number.
func encodeBallot(b poll.Ballot) dynamo.Item {
	item := dynamo.Item{
		"receipt":    dynamo.S(b.ID),
		"revision":   dynamo.S(b.Revision),
		"seat_block": dynamo.N(b.Seat.Index),
		"cast_at":    dynamo.Time(b.CastAt),
		"updated_at": dynamo.Time(b.UpdatedAt),
	}
	if b.Voter != "" {
		item["voter"] = dynamo.S(b.Voter)
	}
	if len(b.Choices) > 0 {
		var bits big.Int
		for _, choice := range b.Choices {
			bits.SetBit(&bits, choice, 1)
		}
		item["choices"] = dynamo.B(bits.Bytes())
	}
	if len(b.OptionSeats) > 0 {
		item["option_blocks"] = dynamo.B(encodeBlockIDs(b.OptionSeats))
	}
	return item
}

func decodeBallot(item dynamo.Item) poll.Ballot {
	b := poll.Ballot{
		ID:          item.Text("receipt"),
		Voter:       item.Text("voter"),
		Revision:    item.Text("revision"),
		Seat:        poll.BlockID{Pool: poll.Seats, Index: item.Int("seat_block")},
		CastAt:      item.Time("cast_at"),
		UpdatedAt:   item.Time("updated_at"),
		OptionSeats: decodeBlockIDs(item.Bytes("option_blocks")),
	}
	bits := new(big.Int).SetBytes(item.Bytes("choices"))
	for choice := range bits.BitLen() {
		if bits.Bit(choice) == 1 {
			b.Choices = append(b.Choices, choice)
		}
	}
	return b
}

// encodeBlockIDs gives each block two bytes: its pool, signed, and its index.
func encodeBlockIDs(ids []poll.BlockID) []byte {
	var pairs []byte
	for _, id := range ids {
		pairs = append(pairs, byte(id.Pool), byte(id.Index))
	}
	return pairs
}

func decodeBlockIDs(pairs []byte) []poll.BlockID {
	var ids []poll.BlockID
	for pair := range slices.Chunk(pairs, 2) {
		ids = append(ids, poll.BlockID{Pool: poll.Pool(int8(pair[0])), Index: int(pair[1])})
	}
	return ids
}
