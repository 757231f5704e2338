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
)

// codesPerTransaction leaves room for the count of uploads, beside the two items of each code.
const codesPerTransaction = (dynamo.TransactLimit - 1) / 2

// A code has one item for good, which keeps it from being uploaded twice and says who got it. While it is free it has
// a second one on a shelf, so that finding a free code never means reading past those that are taken.
var (
	codeKind     = dynamo.NewKind[storedCode]("code", 1)
	freeCodeKind = dynamo.NewKind[storedFreeCode]("free code", 1)
)

type storedCode struct {
	Code    string  `dynamodbav:"code"`
	Receipt *string `dynamodbav:"receipt,omitempty"`
}

type storedFreeCode struct {
	Code  string `dynamodbav:"code"`
	Shelf int    `dynamodbav:"shelf"`
}

func codeKey(p poll.Poll, code string) dynamo.Key { return codes(p).key(hashed(p, code)) }

func shelfPrefix(shelf int) string { return fmt.Sprintf("%02d#", shelf) }

func freeCodeKey(p poll.Poll, code poll.FreeCode) dynamo.Key {
	return dynamo.Key{PK: freeCodes(p).partition(code.Shelf), SK: shelfPrefix(code.Shelf) + hashed(p, code.Text)}
}

// AddCodes implements poll.Store. A call that fails may have stored some of the codes, and a repeat stores the rest.
func (t *Table) AddCodes(ctx context.Context, p poll.Poll, given []string) error {
	// The count is read first. Each transaction is conditional on it, and so on no code having come in since.
	item, err := t.db.GetSettled(ctx, uploadsKey(p.Incarnation))
	if len(item) == 0 {
		return cmp.Or(err, fault.ErrStale)
	}
	uploads, err := counterKind.Decode(item)
	if err != nil {
		return err
	}
	fresh, err := t.withoutKnownCodes(ctx, p, given)
	if err != nil {
		return err
	}
	if uploads.Counted+len(fresh) > poll.MaxCodes {
		return poll.ErrTooManyCodes
	}
	count := uploads.Counted
	for batch := range slices.Chunk(fresh, codesPerTransaction) {
		counted := new(edit).require(exists).requireCount("counted", count).add("counted", len(batch))
		writes := []dynamo.Write{counted.on(uploadsKey(p.Incarnation))}
		for _, text := range batch {
			// Codes are dealt in the order in which tickets are, so each block's shelf matches its seats.
			code := poll.FreeCode{Text: text, Shelf: count % p.SeatBlocks}
			count++
			writes = append(writes,
				dynamo.Write{Key: codeKey(p, text), Put: codeKind.Encode(storedCode{Code: text}), If: absent},
				dynamo.Write{Key: freeCodeKey(p, code), Put: freeCodeKind.Encode(storedFreeCode{text, code.Shelf})},
			)
		}
		if err := t.db.Transact(ctx, writes...); err != nil {
			return err
		}
	}
	return nil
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

func claimCode(p poll.Poll, claim poll.Claim) []dynamo.Write {
	return []dynamo.Write{
		{Key: freeCodeKey(p, claim.FreeCode), Delete: true, If: exists},
		new(edit).set("receipt", dynamo.S(claim.Receipt)).require(exists).on(codeKey(p, claim.Text)),
	}
}

// Codes implements poll.Store.
func (t *Table) Codes(ctx context.Context, p poll.Poll, after string, pageSize int) iter.Seq2[poll.ListedCode, error] {
	span := dynamo.Range{Partitions: codes(p).partitions(), After: after, Expect: pageSize}
	return func(yield func(poll.ListedCode, error) bool) {
		for item, err := range t.db.Query(ctx, span) {
			var stored storedCode
			if err == nil {
				stored, err = codeKind.Decode(item)
			}
			if !yield(poll.ListedCode{Code: poll.Code(stored), Position: span.Position(item)}, err) {
				return
			}
		}
	}
}

// CodesOnShelf implements poll.Store.
func (t *Table) CodesOnShelf(ctx context.Context, p poll.Poll, shelf, limit int) ([]poll.FreeCode, error) {
	// A hash is in hexadecimal, so "g" sorts after every one.
	return t.readFreeCodes(ctx, limit, dynamo.Range{
		Partitions: []string{freeCodes(p).partition(shelf)}, From: shelfPrefix(shelf), Through: shelfPrefix(shelf) + "g",
	})
}

// FreeCodes implements poll.Store.
func (t *Table) FreeCodes(ctx context.Context, p poll.Poll, limit int) ([]poll.FreeCode, error) {
	return t.readFreeCodes(ctx, limit, dynamo.Range{Partitions: freeCodes(p).partitions()})
}

func (t *Table) readFreeCodes(ctx context.Context, limit int, r dynamo.Range) ([]poll.FreeCode, error) {
	stored, err := readFirst(ctx, t, freeCodeKind, r, limit)
	if err != nil {
		return nil, err
	}
	free := make([]poll.FreeCode, len(stored))
	for i, code := range stored {
		free[i] = poll.FreeCode{Text: code.Code, Shelf: code.Shelf}
	}
	return free, nil
}
