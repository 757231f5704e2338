package polltable

import (
	"context"
	"iter"
	"strings"

	"headcount/shared/platform/dynamo"
	"headcount/shared/poll"
	"headcount/shared/task"
)

// Part names the items of one kind that belong to one poll. Owner is the poll's incarnation, but for TaskItems, which
// know only its id, and for PollItems, which have none.
type Part struct {
	Owner string
	Kind  PartKind
}

// PartKind sorts a poll's items by what a Rebuild does with them.
type PartKind int

// The kinds of part. OtherItems are those from which nothing is derived, and which derive from nothing.
const (
	PollItems PartKind = iota
	VoterItems
	AnonymousItems
	CodeItems
	ShelfItems
	PointerItems
	LayoutItems
	TallyItems
	OtherItems
	SweepItems
	TaskItems
)

var kindsByPrefix = map[string]PartKind{
	"ballots": VoterItems, "codes": CodeItems, "free": ShelfItems, "queue": PointerItems, "uncoded": PointerItems,
	"block": LayoutItems, "tickets": LayoutItems, "soldout": LayoutItems, "uploads": LayoutItems, "tally": TallyItems,
	"refusals": OtherItems, "guests": OtherItems, "expired": OtherItems,
}

// PartOf says which part an item is of. It is false for one that belongs to no poll.
func PartOf(key dynamo.Key) (Part, bool) {
	prefix, rest, _ := strings.Cut(key.PK, "#")
	owner, _, _ := strings.Cut(rest, "#")
	switch {
	case prefix == Polls.Prefix:
		return Part{Kind: PollItems}, true
	case prefix == "ballots" && strings.HasPrefix(key.SK, anonymousPrefix):
		return Part{owner, AnonymousItems}, true
	}
	switch kind, subject := task.Named(key); kind {
	case task.SweepPoll:
		return Part{subject, SweepItems}, true
	case task.ExpireHold, task.CatchUp, task.OpenPoll:
		return Part{subject, TaskItems}, true
	default:
		kind, known := kindsByPrefix[prefix]
		return Part{owner, kind}, known
	}
}

// Parts lists all parts of a poll but its own item.
func Parts(p poll.Poll) []Part {
	parts := []Part{{p.ID, TaskItems}}
	for kind := VoterItems; kind <= SweepItems; kind++ {
		parts = append(parts, Part{p.Incarnation, kind})
	}
	return parts
}

// ReadPart reads a poll's voters, anonymous ballots, codes or shelves from the table.
func ReadPart(ctx context.Context, db *dynamo.Table, p poll.Poll, kind PartKind) iter.Seq2[dynamo.Item, error] {
	partitions := map[PartKind][]string{VoterItems: ballots(p).Partitions(), AnonymousItems: {anonymousPartition(p)}}
	if p.Codes {
		partitions[CodeItems], partitions[ShelfItems] = Codes(p).Partitions(), freeCodes(p).Partitions()
	}
	return db.Query(ctx, dynamo.Range{Partitions: partitions[kind], Limit: 500})
}

// LayoutKeys lists the items of a poll's LayoutItems that are in use.
func LayoutKeys(p poll.Poll) []dynamo.Key {
	keys := []dynamo.Key{UploadsKey(p.Incarnation)}
	for _, item := range layoutItems(p) {
		keys = append(keys, item.create.Key)
	}
	return keys
}

// PollKey is where a poll's own item is.
func PollKey(id string) dynamo.Key { return Polls.key(id) }
