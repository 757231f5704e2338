package polltable

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"

	"headcount/shared/platform/dynamo"
	"headcount/shared/poll"
	"headcount/shared/poll/seats"
)

var blockKind = dynamo.NewKind[storedBlock]("block", 2)

// storedBlock also has a number for each of its counts. Flat attributes can be raised with ADD without existing first.
type storedBlock struct {
	Generation int             `dynamodbav:"generation"`
	Room       int             `dynamodbav:"room"`
	Taken      int             `dynamodbav:"taken"`
	Version    int             `dynamodbav:"version,omitempty"`
	Turn       int             `dynamodbav:"turn,omitempty"`
	SeatedAt   *dynamo.Instant `dynamodbav:"seated_at,omitempty"`
}

// decodeBlock reports seats.ErrOutdated unless the block is there and has the given generation.
func decodeBlock(id seats.BlockID, item dynamo.Item, generation int) (seats.Block, error) {
	s, err := blockKind.Decode(item)
	if err == nil && s.Generation != generation {
		err = seats.ErrOutdated
	}
	if err != nil {
		return seats.Block{}, err
	}
	counts, err := attributes[int](item, func(name string) bool {
		return strings.HasPrefix(name, "votes_") || name == poll.HeldSeats || name == poll.CodesOwed ||
			name == poll.CodesGiven
	})
	return seats.Block{
		BlockID: id, Room: s.Room, Taken: s.Taken, Version: s.Version, Turn: s.Turn, TakenAt: s.SeatedAt.Time(),
		Counts: counts,
	}, err
}

// attributes reads those of an item's attributes whose names are wanted.
func attributes[T int | string](item dynamo.Item, wanted func(name string) bool) (map[string]T, error) {
	values := map[string]T{}
	for name, stored := range item {
		if !wanted(name) {
			continue
		}
		var value T
		if err := attributevalue.Unmarshal(stored, &value); err != nil {
			return nil, fmt.Errorf("the stored attribute %s is damaged: %w", name, err)
		}
		values[name] = value
	}
	return values, nil
}

func blockKeys(l seats.Layout, ids []seats.BlockID) []dynamo.Key {
	keys := make([]dynamo.Key, len(ids))
	for i, id := range ids {
		keys[i] = BlockKey(l.Owner, id)
	}
	return keys
}

// Blocks implements seats.Store.
func (t *Table) Blocks(ctx context.Context, l seats.Layout, ids []seats.BlockID) (seats.Blocks, error) {
	return readEach(ctx, t, blockKeys(l, ids), func(i int, item dynamo.Item) (seats.Block, error) {
		return decodeBlock(ids[i], item, l.Generation)
	})
}

// onGeneration starts a change of an item of a layout. It fails on a missing item too: otherwise an update would bring
// a deleted poll's item back.
func onGeneration(generation int) *dynamo.Edit {
	return new(dynamo.Edit).RequireEqual("generation", dynamo.N(generation))
}

// changeBlock is one block's part of a move.
func changeBlock(l seats.Layout, c seats.Change, at time.Time) dynamo.Write {
	e := onGeneration(l.Generation)
	if c.MinRoom > 0 {
		e.Require("room >= " + e.Value("least", dynamo.N(c.MinRoom)))
	}
	if c.Version != nil {
		e.RequireCount("version", *c.Version)
	}
	if c.Taken > 0 && c.Pool == poll.SeatPool {
		e.Set("seated_at", dynamo.Time(at))
	}
	if c.Turn > 0 {
		e.Set("turn", dynamo.N(c.Turn))
	}
	if c.Taken < 0 {
		e.Add("version", 1)
	}
	e.Add("taken", c.Taken).Add("room", c.Room)
	for name, delta := range c.Counts {
		e.Add(name, delta)
	}
	return e.On(BlockKey(l.Owner, c.BlockID))
}
