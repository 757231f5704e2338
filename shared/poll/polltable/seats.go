package polltable

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/fault"
	"headcount/shared/poll"
)

// Every write to a block has a condition that fails on a missing item, or an
// update would bring a deleted poll's block back.
const (
	hasRoom = "taken < seats"
	isOpen  = "terms = :terms AND attribute_not_exists(closed)"
)

// Blocks implements poll.Store.
func (t *Table) Blocks(ctx context.Context, p poll.Poll, ids []poll.BlockID) ([]poll.Block, error) {
	keys := make([]dynamo.Key, len(ids))
	for i, id := range ids {
		keys[i] = blockKey(p.Incarnation, id)
	}
	items, err := t.db.GetAll(ctx, keys)
	if err != nil {
		return nil, err
	}
	if len(items) < len(keys) {
		return nil, fault.ErrStale
	}
	blocks := make([]poll.Block, len(ids))
	for i, id := range ids {
		blocks[i] = decodeBlock(id, items[keys[i]])
	}
	return blocks, nil
}

// CloseBlock implements poll.Store.
func (t *Table) CloseBlock(ctx context.Context, p poll.Poll, id poll.BlockID) error {
	return t.db.Update(ctx, dynamo.Write{
		Key: blockKey(p.Incarnation, id), Update: "SET closed = :yes", If: isOpen,
		Values: dynamo.Item{":yes": dynamo.Bool(true), ":terms": dynamo.N(p.Terms)},
	})
}

// Commit implements poll.Store.
func (t *Table) Commit(ctx context.Context, p poll.Poll, move poll.Move) error {
	var from, to poll.Ballot
	if move.From != nil {
		from = *move.From
	}
	if move.To != nil {
		to = *move.To
	}
	seat := moveSeat(p, move, from, to)
	writes := []dynamo.Write{moveBallot(p, move)}
	// A transaction may name an item only once.
	if move.Witness != nil && *move.Witness == from.Seat {
		seat.If += " AND " + hasRoom
	} else if move.Witness != nil {
		writes = append(writes, dynamo.Write{Key: blockKey(p.Incarnation, *move.Witness), If: hasRoom})
	}
	for _, id := range without(to.OptionSeats, from.OptionSeats) {
		writes = append(writes, dynamo.Write{
			Key: blockKey(p.Incarnation, id), Update: "ADD taken :up", If: hasRoom,
			Values: dynamo.Item{":up": dynamo.N(1)},
		})
	}
	for _, id := range without(from.OptionSeats, to.OptionSeats) {
		writes = append(writes, dynamo.Write{
			Key: blockKey(p.Incarnation, id), Update: "ADD taken :down, version :up", If: "attribute_exists(pk)",
			Values: dynamo.Item{":up": dynamo.N(1), ":down": dynamo.N(-1)},
		})
	}
	return t.db.Transact(ctx, append(writes, seat)...)
}

// moveSeat is the write to the ballot's seat block. When an appointment's
// ballot changes there is nothing to add, and it only checks that the block is open.
func moveSeat(p poll.Poll, move poll.Move, from, to poll.Ballot) dynamo.Write {
	w := dynamo.Write{Key: blockKey(p.Incarnation, from.Seat), If: isOpen, Values: dynamo.Item{":terms": dynamo.N(p.Terms)}}
	var terms []string
	add := func(attribute string, delta int) {
		value := ":up"
		if delta < 0 {
			value = ":down"
		}
		terms, w.Values[value] = append(terms, attribute+" "+value), dynamo.N(delta)
	}
	switch {
	case move.From == nil:
		w.Key, w.If = blockKey(p.Incarnation, to.Seat), isOpen+" AND "+hasRoom
		w.Update, w.Values[":seated_at"] = "SET seated_at = :seated_at ", dynamo.Time(to.CastAt)
		add("taken", 1)
	case move.To == nil:
		add("taken", -1)
		add("version", 1)
	}
	if p.Schedule == nil {
		for _, option := range without(to.Choices, from.Choices) {
			add(fmt.Sprint(votesPrefix, option), 1)
		}
		for _, option := range without(from.Choices, to.Choices) {
			add(fmt.Sprint(votesPrefix, option), -1)
		}
	}
	if len(terms) > 0 {
		w.Update += "ADD " + strings.Join(terms, ", ")
	}
	return w
}

// resize is the write that puts one seat block on an amendment's terms.
func resize(a poll.Amendment, block poll.Block) dynamo.Write {
	key := blockKey(a.From.Incarnation, block.BlockID)
	if block.Index >= a.From.SeatBlocks {
		return dynamo.Write{Key: key, Put: encodeEmptyBlock(block)}
	}
	w := dynamo.Write{
		Key:    key,
		Update: "SET seats = :seats, terms = :next_terms, seated_at = :seated_at ADD version :up",
		If:     isOpen + " AND taken <= :seats",
		Values: dynamo.Item{
			":seats": dynamo.N(block.Seats), ":next_terms": dynamo.N(block.Terms), ":seated_at": dynamo.Time(block.SeatedAt),
			":up": dynamo.N(1), ":terms": dynamo.N(a.From.Terms),
		},
	}
	if a.Witness != nil && *a.Witness == block.BlockID {
		w.If += " AND " + hasRoom
	}
	return w
}

func without[T comparable](all, others []T) []T {
	return slices.DeleteFunc(slices.Clone(all), func(v T) bool { return slices.Contains(others, v) })
}
