package polltable

import (
	"context"
	"errors"
	"math/rand/v2"
	"strconv"

	"golang.org/x/sync/errgroup"

	"headcount/shared/platform/dynamo"
	"headcount/shared/poll"
)

// Each pool has up to three attributes in the marks, named by one of these and the pool's slot.
const (
	freedPrefix     = "freed_"
	markFreedPrefix = "full_freed_"
	markTermsPrefix = "full_terms_"
)

var marksKind = dynamo.NewKind[storedMarks]("copy of a poll's marks", 1)

type storedMarks struct {
	// Version is raised only by version 1 of Headcount, which takes this item for a block: see storedBallot.
	Version int `dynamodbav:"version,omitempty"`
}

// slotOf numbers the pools from 0, since an attribute's name cannot hold a minus sign.
func slotOf(pool poll.Pool) string { return strconv.Itoa(int(pool - poll.Places)) }

// Marks implements poll.Store.
func (t *Table) Marks(ctx context.Context, p poll.Poll) (poll.Marks, error) {
	item, err := t.db.Get(ctx, blockKey(p.Incarnation, markIDs(p)[rand.N(p.MarkCopies)]))
	if len(item) == 0 {
		return poll.Marks{}, err
	}
	stored, itemErr := marksKind.Decode(item)
	freed, freedErr := numbered[poll.Pool](item, freedPrefix)
	markFreed, markFreedErr := numbered[poll.Pool](item, markFreedPrefix)
	markTerms, markTermsErr := numbered[poll.Pool](item, markTermsPrefix)
	marks := poll.Marks{Usable: stored.Version == 0, Freed: map[poll.Pool]int{}, Full: map[poll.Pool]poll.Mark{}}
	for slot, count := range freed {
		marks.Freed[slot+poll.Places] = count
	}
	for slot, count := range markFreed {
		marks.Full[slot+poll.Places] = poll.Mark{Terms: markTerms[slot], Freed: count}
	}
	return marks, errors.Join(itemErr, freedErr, markFreedErr, markTermsErr)
}

// MarkFull implements poll.Store. The copies need not change together, since each holds its own count of freed seats.
// The condition keeps a mark that arrives late from replacing a newer one.
func (t *Table) MarkFull(ctx context.Context, p poll.Poll, pool poll.Pool, mark poll.Mark) error {
	slot := slotOf(pool)
	e := new(edit).require(exists).requireCount(freedPrefix+slot, mark.Freed)
	e.set(markFreedPrefix+slot, dynamo.N(mark.Freed)).set(markTermsPrefix+slot, dynamo.N(mark.Terms))
	var writes errgroup.Group
	for _, id := range markIDs(p) {
		writes.Go(func() error { return t.db.Update(ctx, e.on(blockKey(p.Incarnation, id))) })
	}
	return writes.Wait()
}

// unmark is the part of a move that ends the marks of the pools in which it frees a seat of a block that may be full.
func unmark(p poll.Poll, changes []*poll.BlockChange) []dynamo.Write {
	e, pools := new(edit).require(exists), map[poll.Pool]bool{}
	for _, c := range changes {
		if c.GainsRoom() && !c.NeedsRoom && !pools[c.Pool] {
			pools[c.Pool] = true
			e.add(freedPrefix+slotOf(c.Pool), 1)
		}
	}
	if len(pools) == 0 {
		return nil
	}
	var writes []dynamo.Write
	for _, id := range markIDs(p) {
		writes = append(writes, e.on(blockKey(p.Incarnation, id)))
	}
	return writes
}
