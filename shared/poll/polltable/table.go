// Package polltable keeps polls, and all that belongs to them, in DynamoDB. It reads and writes today's format only.
package polltable

import (
	"bytes"
	"compress/flate"
	"context"
	"encoding/json"
	"errors"
	"iter"

	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/random"
	"headcount/shared/poll"
	"headcount/shared/poll/seats"
)

// Migration knows the earlier formats.
type Migration interface {
	// Poll brings the poll of a stored item to today's format, and reports whether the item was in another.
	Poll(ctx context.Context, item dynamo.Item) (bool, error)
	// Ballot returns a voter's item in today's format.
	Ballot(item dynamo.Item) (dynamo.Item, error)
}

// Table implements the stores of the packages seats, lifecycle, booking and tally.
type Table struct {
	db        *dynamo.Table
	migration Migration
	random    random.Source
}

// New keeps polls in db.
func New(db *dynamo.Table, migration Migration, source random.Source) *Table {
	return &Table{db: db, migration: migration, random: source}
}

// readEach decodes items in the order asked. One that is missing is passed on as an empty item.
func readEach[T any](
	ctx context.Context, t *Table, keys []dynamo.Key, decode func(i int, item dynamo.Item) (T, error),
) ([]T, error) {
	items, err := t.db.GetAll(ctx, keys)
	if err != nil {
		return nil, err
	}
	values := make([]T, len(keys))
	for i, key := range keys {
		if values[i], err = decode(i, items[key]); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// each decodes the items of a range, and stops at the first failure.
func each[T any](
	ctx context.Context, t *Table, r dynamo.Range, decode func(dynamo.Item) (T, error),
) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for item, err := range t.db.Query(ctx, r) {
			var value T
			if err == nil {
				value, err = decode(item)
			}
			if !yield(value, err) || err != nil {
				return
			}
		}
	}
}

// first decodes the first items of a range. It usually reads them in one call for each partition.
func first[T any](
	ctx context.Context, t *Table, r dynamo.Range, limit int, decode func(dynamo.Item) (T, error),
) (values []T, _ error) {
	if r.Expect = limit; limit < 10 {
		r.Limit = limit
	}
	for value, err := range each(ctx, t, r, decode) {
		if err != nil {
			return nil, err
		}
		if values = append(values, value); len(values) == limit {
			break
		}
	}
	return values, nil
}

// undoIfSwept follows a plain write that has made an item, which no condition can tie to the poll. If the poll's blocks
// are gone, its sweep may have passed already, and the item would be an orphan.
func (t *Table) undoIfSwept(ctx context.Context, p poll.Poll, made dynamo.Key) error {
	id := seats.BlockID{Pool: poll.SeatPool, Index: t.random.IntN(p.Layout.Pool(poll.SeatPool).Blocks)}
	if block, err := t.db.Get(ctx, BlockKey(p.Incarnation, id)); err != nil || len(block) > 0 {
		return err
	}
	return t.db.Delete(ctx, dynamo.Write{Key: made})
}

// pack stores a value as deflated JSON, since an item is billed by its size.
func pack[T any](value T) []byte {
	var packed bytes.Buffer
	packer, err := flate.NewWriter(&packed, flate.DefaultCompression)
	if err == nil {
		err = errors.Join(json.NewEncoder(packer).Encode(value), packer.Close())
	}
	if err != nil {
		panic(err) // Only a mistake in the declaration of T can cause this.
	}
	return packed.Bytes()
}

func unpack[T any](packed []byte) (value T, err error) {
	err = json.NewDecoder(flate.NewReader(bytes.NewReader(packed))).Decode(&value)
	return value, err
}
