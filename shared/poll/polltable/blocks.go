package polltable

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"

	"headcount/shared/platform/dynamo"
	"headcount/shared/poll"
)

const (
	hasRoom = "taken < seats"
	// votesPrefix starts the name of a block's tally for an option index. Flat attributes can be raised with ADD
	// without existing first.
	votesPrefix = "votes_"
)

var blockKind = dynamo.NewKind[storedBlock]("block", 1)

type storedBlock struct {
	Seats    int             `dynamodbav:"seats"`
	Taken    int             `dynamodbav:"taken"`
	Terms    int             `dynamodbav:"terms"`
	Tracked  int             `dynamodbav:"tracked,omitempty"`
	Version  int             `dynamodbav:"version,omitempty"`
	Turn     int             `dynamodbav:"turn,omitempty"`
	Closed   bool            `dynamodbav:"closed,omitempty"`
	SeatedAt *dynamo.Instant `dynamodbav:"seated_at,omitempty"`
}

func encodeEmptyBlock(b poll.Block) dynamo.Item {
	return blockKind.Encode(storedBlock{Seats: b.Seats, Terms: b.Terms})
}

func decodeBlock(id poll.BlockID, item dynamo.Item) (poll.Block, error) {
	s, err := blockKind.Decode(item)
	if err != nil {
		return poll.Block{}, err
	}
	votes, err := numbered[int](item, votesPrefix)
	return poll.Block{
		BlockID: id, Seats: s.Seats, Taken: s.Taken, Tracked: s.Tracked, Version: s.Version, Turn: s.Turn,
		Terms: s.Terms, Closed: s.Closed, SeatedAt: s.SeatedAt.Time(), Votes: votes,
	}, err
}

// numbered reads the numbers whose attributes are named by a prefix and an index.
func numbered[Index ~int](item dynamo.Item, prefix string) (map[Index]int, error) {
	numbers := map[Index]int{}
	for attribute, value := range item {
		suffix, ok := strings.CutPrefix(attribute, prefix)
		if !ok {
			continue
		}
		var number int
		index, err := strconv.Atoi(suffix)
		if err == nil {
			err = attributevalue.Unmarshal(value, &number)
		}
		if err != nil {
			return nil, fmt.Errorf("the stored attribute %s is damaged: %w", attribute, err)
		}
		numbers[Index(index)] = number
	}
	return numbers, nil
}

// Blocks implements poll.Store.
func (t *Table) Blocks(ctx context.Context, p poll.Poll, ids []poll.BlockID) ([]poll.Block, error) {
	keys := make([]dynamo.Key, len(ids))
	for i, id := range ids {
		keys[i] = blockKey(p.Incarnation, id)
	}
	return readEach(ctx, t, keys, func(i int, item dynamo.Item) (poll.Block, error) { return decodeBlock(ids[i], item) })
}

// editOpenBlock starts a change of a gated block. Like every condition on a block, it fails on a missing item:
// otherwise an update would bring a deleted poll's block back.
func editOpenBlock(p poll.Poll) *edit {
	return new(edit).requireEqual("terms", dynamo.N(p.Terms)).require("attribute_not_exists(closed)")
}

// CloseBlock implements poll.Store.
func (t *Table) CloseBlock(ctx context.Context, p poll.Poll, id poll.BlockID) error {
	return t.db.Update(ctx, editOpenBlock(p).set("closed", dynamo.Bool(true)).on(blockKey(p.Incarnation, id)))
}

// FenceBlock implements poll.Store.
func (t *Table) FenceBlock(ctx context.Context, p poll.Poll, id poll.BlockID) error {
	return t.db.Update(ctx, new(edit).set("terms", dynamo.N(0)).require(exists).on(blockKey(p.Incarnation, id)))
}

// changeBlock is one block's part of a move.
func changeBlock(p poll.Poll, c poll.BlockChange, at time.Time) dynamo.Write {
	e := new(edit).require(exists)
	switch {
	case c.Pool.Gated() && p.Closing:
		// The rules have let this move through on a closed poll: it is a revocation, or a voter leaving the list.
		e = new(edit).requireEqual("terms", dynamo.N(p.Terms))
	case c.Pool.Gated():
		e = editOpenBlock(p)
	}
	if c.NeedsRoom {
		e.require(hasRoom)
	}
	if c.NeedsVersion != nil {
		e.requireCount("version", *c.NeedsVersion)
	}
	if c.Taken > 0 && c.Pool == poll.Seats {
		e.set("seated_at", dynamo.Time(at))
	}
	if c.Turn > 0 {
		e.set("turn", dynamo.N(c.Turn))
	}
	if c.GainsRoom() {
		e.add("version", 1)
	}
	e.add("taken", c.Taken).add("tracked", c.Taken).add("seats", c.Seats)
	for option, delta := range c.Votes {
		e.add(fmt.Sprint(votesPrefix, option), delta)
	}
	return e.on(blockKey(p.Incarnation, c.BlockID))
}

// resize is the write that puts one gated block on an amendment's terms.
func resize(a poll.Amendment, block poll.Block) dynamo.Write {
	key := blockKey(a.From.Incarnation, block.BlockID)
	if block.Pool == poll.Seats && block.Index >= a.From.SeatBlocks {
		return dynamo.Write{Key: key, Put: encodeEmptyBlock(block)}
	}
	e := editOpenBlock(a.From).set("seats", dynamo.N(block.Seats)).require("taken <= :seats")
	e.set("terms", dynamo.N(block.Terms)).set("seated_at", dynamo.Time(block.SeatedAt)).add("version", 1)
	if block.Pool == poll.Seats {
		e.set("turn", dynamo.N(0))
	}
	if a.Witness != nil && *a.Witness == block.BlockID {
		e.require(hasRoom)
	}
	return e.on(key)
}
