package polltable

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"

	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/fault"
	"headcount/shared/poll"
	"headcount/shared/poll/seats"
)

const (
	maxCodes = 1_000_000
	// codesPerTransaction leaves room for the count of uploads and a task, beside the two items of each code.
	codesPerTransaction = (dynamo.TransactLimit - 2) / 2
)

// A code has one item for good, which keeps it from being uploaded twice and says who got it. While it is free it has
// a second one on a shelf, so that finding a free code never means reading past those that are taken.
var (
	codeKind     = dynamo.NewKind[storedCode]("code", 1)
	freeCodeKind = dynamo.NewKind[storedFreeCode]("free code", 1)
	uploadsKind  = dynamo.NewKind[storedUploads]("count of codes", 1)
)

type storedUploads struct {
	Counted int `dynamodbav:"counted,omitempty"`
	Removed int `dynamodbav:"removed,omitempty"`
}

type storedCode struct {
	Code    string  `dynamodbav:"code"`
	Receipt *string `dynamodbav:"receipt,omitempty"`
}

type storedFreeCode struct {
	Code  string `dynamodbav:"code"`
	Shelf int    `dynamodbav:"shelf"`
}

func codeKey(p poll.Poll, code string) dynamo.Key { return Codes(p).key(hashed(p, code)) }

func shelfPrefix(shelf int) string { return fmt.Sprintf("%02d#", shelf) }

func freeCodeKey(p poll.Poll, code poll.FreeCode) dynamo.Key {
	return dynamo.Key{PK: freeCodes(p).Partition(code.Shelf), SK: shelfPrefix(code.Shelf) + hashed(p, code.Text)}
}

// shelve is the write that puts a poll's nth code on offer. Codes are dealt in the order in which tickets are, so each
// block's shelf matches its seats.
func shelve(p poll.Poll, text string, n int) dynamo.Write {
	code := poll.FreeCode{Text: text, Shelf: n % p.Layout.Pool(poll.SeatPool).Blocks}
	return dynamo.Write{Key: freeCodeKey(p, code), Put: freeCodeKind.Encode(storedFreeCode{text, code.Shelf})}
}

// uploads reads the count of codes.
func uploads(item dynamo.Item, err error) (storedUploads, error) {
	if err == nil && len(item) == 0 {
		err = seats.ErrOutdated
	}
	if err != nil {
		return storedUploads{}, err
	}
	return uploadsKind.Decode(item)
}

// CodeCount implements tally.Store.
func (t *Table) CodeCount(ctx context.Context, p poll.Poll) (int, error) {
	count, err := uploads(t.db.Get(ctx, UploadsKey(p.Incarnation)))
	return count.Counted - count.Removed, err
}

// AddCodes implements booking.CodeStore. A call that fails may have stored some codes, and a repeat stores the rest.
func (t *Table) AddCodes(ctx context.Context, p poll.Poll, given []string, write poll.Stamp) (int, error) {
	// The count is read first. Each transaction is conditional on it, and so on no code having come in since.
	before, err := uploads(t.db.GetSettled(ctx, UploadsKey(p.Incarnation)))
	if err != nil {
		return 0, err
	}
	fresh, err := t.withoutKnownCodes(ctx, p, given)
	if err != nil {
		return 0, err
	}
	if before.Counted-before.Removed+len(fresh) > maxCodes {
		return 0, poll.ErrTooManyCodes
	}
	count := before.Counted
	for batch := range slices.Chunk(fresh, codesPerTransaction) {
		counted := new(dynamo.Edit).Require(dynamo.Exists).RequireCount("counted", count).Add("counted", len(batch))
		writes := []dynamo.Write{counted.On(UploadsKey(p.Incarnation)), CatchUp(p, write.At.Add(afterMove), write.ID)}
		for _, text := range batch {
			writes = append(writes,
				dynamo.Write{Key: codeKey(p, text), Put: codeKind.Encode(storedCode{Code: text}), If: dynamo.Absent},
				shelve(p, text, count),
			)
			count++
		}
		if err := t.db.Transact(ctx, writes...); err != nil {
			return len(fresh), err
		}
	}
	return len(fresh), nil
}

func (t *Table) withoutKnownCodes(ctx context.Context, p poll.Poll, given []string) ([]string, error) {
	given = slices.Compact(slices.Sorted(slices.Values(given)))
	keys := make([]dynamo.Key, len(given))
	for i, code := range given {
		keys[i] = codeKey(p, code)
	}
	known, err := t.db.GetAll(ctx, keys)
	return slices.DeleteFunc(given, func(code string) bool { return known[codeKey(p, code)] != nil }), err
}

// RemoveCode implements booking.CodeStore. A code's own item does not say which shelf it is on, so it looks on each.
func (t *Table) RemoveCode(ctx context.Context, p poll.Poll, text string) error {
	item, err := t.db.GetSettled(ctx, codeKey(p, text))
	if len(item) == 0 {
		return err
	}
	if code, err := codeKind.Decode(item); err != nil {
		return err
	} else if code.Receipt != nil {
		return poll.ErrCodeGiven
	}
	shelves := make([]dynamo.Key, p.Layout.Pool(poll.SeatPool).Blocks)
	for shelf := range shelves {
		shelves[shelf] = freeCodeKey(p, poll.FreeCode{Text: text, Shelf: shelf})
	}
	found, err := t.db.GetAll(ctx, shelves)
	for key := range found {
		return t.db.Transact(ctx,
			dynamo.Write{Key: key, Delete: true, If: dynamo.Exists}, dynamo.Write{Key: codeKey(p, text), Delete: true},
			new(dynamo.Edit).Require(dynamo.Exists).Add("removed", 1).On(UploadsKey(p.Incarnation)))
	}
	return cmp.Or(err, fault.ErrStale)
}

func claimCode(p poll.Poll, claim poll.Claim) []dynamo.Write {
	return []dynamo.Write{
		{Key: freeCodeKey(p, claim.FreeCode), Delete: true, If: dynamo.Exists},
		new(dynamo.Edit).Set("receipt", dynamo.S(claim.Receipt)).Require(dynamo.Exists).On(codeKey(p, claim.Text)),
	}
}

// Codes implements booking.CodeStore.
func (t *Table) Codes(
	ctx context.Context, p poll.Poll, after string, pageSize int,
) iter.Seq2[poll.Listed[poll.Code], error] {
	r := dynamo.Range{Partitions: Codes(p).Partitions(), After: after, Expect: pageSize}
	return each(ctx, t, r, func(item dynamo.Item) (poll.Listed[poll.Code], error) {
		stored, err := codeKind.Decode(item)
		return poll.Listed[poll.Code]{Entry: poll.Code(stored), Position: r.Position(item)}, err
	})
}

// CodesOnShelf implements booking.CodeStore.
func (t *Table) CodesOnShelf(ctx context.Context, p poll.Poll, shelf, limit int) ([]poll.FreeCode, error) {
	// A hash is in hexadecimal, so "g" sorts after every one.
	return first(ctx, t, dynamo.Range{
		Partitions: []string{freeCodes(p).Partition(shelf)}, From: shelfPrefix(shelf), Through: shelfPrefix(shelf) + "g",
	}, limit, decodeFreeCode)
}

// FreeCodes implements booking.CodeStore.
func (t *Table) FreeCodes(ctx context.Context, p poll.Poll, limit int) ([]poll.FreeCode, error) {
	return first(ctx, t, dynamo.Range{Partitions: freeCodes(p).Partitions()}, limit, decodeFreeCode)
}

func decodeFreeCode(item dynamo.Item) (poll.FreeCode, error) {
	stored, err := freeCodeKind.Decode(item)
	return poll.FreeCode{Text: stored.Code, Shelf: stored.Shelf}, err
}

// OwedCodes implements booking.CodeStore.
func (t *Table) OwedCodes(ctx context.Context, p poll.Poll, limit int) ([]string, error) {
	return first(ctx, t, dynamo.Range{Partitions: Owed(p).Partitions()}, limit, func(item dynamo.Item) (string, error) {
		return item.Key().SK, nil
	})
}
