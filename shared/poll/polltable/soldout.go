package polltable

import (
	"context"
	"encoding/hex"
	"errors"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"headcount/shared/platform/dynamo"
	"headcount/shared/poll"
	"headcount/shared/poll/seats"
)

// Each pool has up to three attributes in a copy of seats.SoldOut, named by one of these and the pool.
const (
	freedPrefix      = "freed_"
	noteFreedPrefix  = "noted_"
	noteBlocksPrefix = "blocks_"
)

var soldOutKind = dynamo.NewKind[storedSoldOut]("copy of a poll's sold-out notes", 1)

type storedSoldOut struct {
	Generation int `dynamodbav:"generation"`
	Offered    int `dynamodbav:"offered"`
}

// slot numbers the pools from 0, since an attribute's name cannot hold a minus sign.
func slot(pool seats.PoolID) string { return strconv.Itoa(int(pool - poll.WaitlistPool)) }

// newSoldOut is a copy as its generation begins. If the list has entries, the room has yet to be offered to them.
func newSoldOut(p poll.Poll) dynamo.Item {
	stored := storedSoldOut{Generation: p.Layout.Generation}
	if p.Layout.Pool(poll.WaitlistPool).Free < p.Waitlist {
		stored.Offered = -1
	}
	item := soldOutKind.Encode(stored)
	for _, pool := range p.Layout.Pools {
		if pool.Free == 0 {
			item[noteFreedPrefix+slot(pool.ID)] = dynamo.N(0)
		}
	}
	return item
}

// SoldOut implements seats.Store.
func (t *Table) SoldOut(ctx context.Context, l seats.Layout) (seats.SoldOut, error) {
	item, err := t.db.Get(ctx, soldOutKeys(l)[t.random.IntN(l.Copies)])
	if err != nil {
		return seats.SoldOut{}, err
	}
	return decodeSoldOut(l, item)
}

func decodeSoldOut(l seats.Layout, item dynamo.Item) (seats.SoldOut, error) {
	stored, err := soldOutKind.Decode(item)
	if err == nil && stored.Generation != l.Generation {
		err = seats.ErrOutdated
	}
	counts, countsErr := attributes[int](item, func(name string) bool {
		return strings.HasPrefix(name, freedPrefix) || strings.HasPrefix(name, noteFreedPrefix)
	})
	blocks, blocksErr := attributes[string](item, func(name string) bool {
		return strings.HasPrefix(name, noteBlocksPrefix)
	})
	s := seats.SoldOut{Freed: map[seats.PoolID]int{}, Notes: map[seats.PoolID]seats.Note{}, Offered: stored.Offered}
	for _, pool := range l.Pools {
		s.Freed[pool.ID] = counts[freedPrefix+slot(pool.ID)]
		if freed, noted := counts[noteFreedPrefix+slot(pool.ID)]; noted {
			indexes, damaged := hex.DecodeString(blocks[noteBlocksPrefix+slot(pool.ID)])
			note := seats.Note{Freed: freed}
			for _, index := range indexes {
				note.Blocks = append(note.Blocks, int(index))
			}
			s.Notes[pool.ID], err = note, errors.Join(err, damaged)
		}
	}
	return s, errors.Join(err, countsErr, blocksErr)
}

// NoteSoldOut implements seats.Store. The copies need not change together, since each holds its own count of frees.
func (t *Table) NoteSoldOut(ctx context.Context, l seats.Layout, pool seats.PoolID, note seats.Note) error {
	var indexes []byte
	for _, index := range note.Blocks {
		indexes = append(indexes, byte(index))
	}
	e := onGeneration(l.Generation).RequireCount(freedPrefix+slot(pool), note.Freed)
	e.Set(noteFreedPrefix+slot(pool), dynamo.N(note.Freed))
	return t.updateCopies(ctx, l, e.Set(noteBlocksPrefix+slot(pool), dynamo.S(hex.EncodeToString(indexes))))
}

// NoteOffered implements booking.WaitlistStore.
func (t *Table) NoteOffered(ctx context.Context, l seats.Layout, frees int) error {
	return t.updateCopies(ctx, l, onGeneration(l.Generation).Set("offered", dynamo.N(frees)).Require("offered < :offered"))
}

func (t *Table) updateCopies(ctx context.Context, l seats.Layout, e *dynamo.Edit) error {
	var writes errgroup.Group
	for _, key := range soldOutKeys(l) {
		writes.Go(func() error { return t.db.Update(ctx, e.On(key)) })
	}
	return writes.Wait()
}

// endNotes is the part of a move that ends the notes of the pools in which it frees seats.
func endNotes(l seats.Layout, freed []seats.PoolID) (writes []dynamo.Write) {
	if len(freed) == 0 {
		return nil
	}
	e := onGeneration(l.Generation)
	for _, pool := range freed {
		e.Add(freedPrefix+slot(pool), 1)
	}
	for _, key := range soldOutKeys(l) {
		writes = append(writes, e.On(key))
	}
	return writes
}
