package polltable

import (
	"errors"
	"fmt"
	"hash/maphash"
	"iter"
	"slices"

	"headcount/shared/platform/dynamo"
	"headcount/shared/poll"
	"headcount/shared/poll/seats"
	"headcount/shared/task"
)

// ErrConflict is matched by the error of a Rebuild whose ballots cannot all have been true at once.
var ErrConflict = errors.New("its ballots contradict each other")

// Rebuild makes all that derives from a poll's ballots agree with them. The ballots and the poll's own item are the
// truth. So a transaction that was cut in two is finished if its ballot was written, and undone if it was not.
//
// It reads each part as a stream, and holds a few dozen bytes for each ballot and code. Nothing may move meanwhile.
type Rebuild struct {
	Poll poll.Poll
	// Read yields the items of a part, in today's format, as often as it is asked.
	Read func(Part) iter.Seq2[dynamo.Item, error]
	// Write takes puts and deletes without conditions. It gets none if the poll is whole. If only some are applied,
	// another Rebuild makes the rest.
	Write func(dynamo.Write) error
	// Stamp is for what the rebuild itself writes.
	Stamp poll.Stamp
	// AtRest says that the parts were read with no traffic, so that the blocks are evidence of what was lost.
	AtRest bool
}

type rebuild struct {
	Rebuild
	// err is the first failure, after which nothing is read or written.
	err   error
	notes []string
	ballotFacts
	codeFacts
	// pointers holds what each pointer and task says, until a ballot calls for it.
	pointers   map[digest]digest
	hasCatchUp bool
}

// digest stands in for a text or a key, of which a poll may have a million.
type digest [2]uint64

var digestSeeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

func digestOf[T comparable](value T) digest {
	return digest{maphash.Comparable(digestSeeds[0], value), maphash.Comparable(digestSeeds[1], value)}
}

// Run returns what the poll's owner should know of the changes.
func (given Rebuild) Run() (notes []string, err error) {
	r := &rebuild{Rebuild: given, pointers: map[digest]digest{}}
	r.readPointers()
	r.readBallots()
	r.repairCodes()
	stored := r.readLayout()
	if r.AtRest && r.err == nil {
		r.recoverErased(stored)
	}
	r.each(PointerItems, func(item dynamo.Item) error {
		if _, unwanted := r.pointers[digestOf(item.Key())]; unwanted {
			r.remove(item.Key())
		}
		return nil
	})
	// The task that would sweep a half-made poll must be gone from one that was made.
	r.removeAll(SweepItems)
	for _, opening := range MoveOpening(poll.Poll{}, r.Poll, r.Stamp.At) {
		r.need(opening)
	}
	if r.err == nil {
		r.repairLayout(stored)
	}
	return r.notes, r.err
}

func (r *rebuild) each(kind PartKind, do func(dynamo.Item) error) {
	part := Part{r.Poll.Incarnation, kind}
	if kind == TaskItems {
		part.Owner = r.Poll.ID
	}
	for item, err := range r.Read(part) {
		if r.fail(err); r.err != nil {
			return
		}
		r.fail(do(item))
	}
}

func (r *rebuild) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

func (r *rebuild) write(w dynamo.Write) {
	if r.err == nil {
		r.err = r.Write(w)
	}
}

func (r *rebuild) remove(key dynamo.Key) { r.write(dynamo.Write{Key: key, Delete: true}) }

func (r *rebuild) removeAll(kind PartKind) {
	r.each(kind, func(item dynamo.Item) error {
		r.remove(item.Key())
		return nil
	})
}

func (r *rebuild) note(format string, args ...any) {
	r.notes = append(r.notes, fmt.Sprintf(format, args...))
}

// pointerDigest covers what a pointer says beyond its key. A task says nothing more.
func pointerDigest(item dynamo.Item) (digest, error) {
	type content struct {
		ref               string
		capped, moreSeats int
	}
	stored, err := pointerKind.Decode(item)
	says := content{stored.Ref, -1, stored.MoreSeats}
	if stored.Capped != nil {
		says.capped = *stored.Capped
	}
	return digestOf(says), err
}

func (r *rebuild) readPointers() {
	for _, kind := range []PartKind{PointerItems, TaskItems} {
		r.each(kind, func(item dynamo.Item) (err error) {
			kind, _ := task.Named(item.Key())
			r.hasCatchUp = r.hasCatchUp || kind == task.CatchUp
			r.pointers[digestOf(item.Key())], err = pointerDigest(item)
			return err
		})
	}
}

// need puts a pointer or a task unless it is there.
func (r *rebuild) need(w dynamo.Write) {
	want, err := pointerDigest(w.Put)
	if r.fail(err); r.pointers[digestOf(w.Key)] != want {
		r.write(w)
	}
	delete(r.pointers, digestOf(w.Key))
}

// ballotFacts is what a poll's ballots add up to.
type ballotFacts struct {
	// blocks holds what is taken and tallied in each block of the layout, and when its last ballot came.
	blocks map[seats.BlockID]*seats.Block
	// receipts has the fate of each receipt that an item holds, and holders the receipt of each code.
	receipts map[digest]fate
	holders  map[string]string
	// wishes holds the needs of each who waits.
	wishes     [][]seats.Need
	lastNumber int
	// lastEnded is the ballot that ended last.
	lastEnded         poll.Ballot
	erased, anonymous int
}

type fate uint8

const (
	unknownReceipt fate = iota
	endedReceipt
	liveReceipt
	anonymousReceipt
)

func (r *rebuild) readBallots() {
	r.blocks, r.receipts, r.holders = map[seats.BlockID]*seats.Block{}, map[digest]fate{}, map[string]string{}
	for _, id := range r.Poll.Layout.BlockIDs() {
		r.blocks[id] = &seats.Block{BlockID: id, Counts: map[string]int{}}
	}
	for _, kind := range []PartKind{AnonymousItems, VoterItems} {
		r.each(kind, func(item dynamo.Item) error {
			b, err := DecodeBallot(item)
			if err != nil {
				return err
			}
			if kind == VoterItems && b.State.Live() && r.receipts[digestOf(b.ID)] == anonymousReceipt {
				// An erasure has written the ballot's copy. Finishing it keeps the seat, and forgets the voter.
				b = poll.Ballot{State: poll.Erased, Revision: b.Revision.After(r.Stamp)}
				r.write(dynamo.Write{Key: item.Key(), Put: EncodeBallot(b)})
			}
			if !b.State.Live() {
				r.countEnded(b)
				return nil
			}
			return r.countLive(b)
		})
	}
}

func (r *rebuild) countEnded(b poll.Ballot) {
	if b.State == poll.Erased {
		r.erased++
	}
	if b.ID == "" {
		return
	}
	r.receipts[digestOf(b.ID)] = max(r.receipts[digestOf(b.ID)], endedReceipt)
	if b.UpdatedAt.After(r.lastEnded.UpdatedAt) {
		r.lastEnded = b
	}
}

func (r *rebuild) countLive(b poll.Ballot) error {
	p, receipt := r.Poll, digestOf(b.ID)
	switch {
	case r.receipts[receipt] >= liveReceipt:
		return fmt.Errorf("%w: two have the receipt %s", ErrConflict, b.ID)
	case r.holders[b.Code] != "":
		return fmt.Errorf("%w: the receipts %s and %s have one code", ErrConflict, b.ID, r.holders[b.Code])
	case len(b.Shares) == 0,
		slices.ContainsFunc(b.Shares, func(s seats.Share) bool { return r.blocks[s.BlockID] == nil }),
		slices.ContainsFunc(b.Choices, func(choice int) bool { return choice >= max(len(p.Options), len(p.Slots)) }):
		return fmt.Errorf("%w: the receipt %s has a seat or a choice that the poll lacks", ErrConflict, b.ID)
	}
	if r.receipts[receipt] = liveReceipt; b.Voter == "" {
		r.receipts[receipt], r.anonymous = anonymousReceipt, r.anonymous+1
	}
	if b.Code != "" {
		r.holders[b.Code] = b.ID
	}
	if r.lastNumber = max(r.lastNumber, b.QueueNumber); b.State == poll.Waiting {
		r.wishes = append(r.wishes, p.NeedsOf(b.Choices, b.Seats))
	}
	for _, share := range b.Shares {
		r.blocks[share.BlockID].Taken += share.Seats
	}
	home := r.blocks[b.Shares[0].BlockID]
	for name, n := range p.Counts(b) {
		home.Counts[name] += n
	}
	if b.State.HasSeat() && b.CastAt.After(home.TakenAt) {
		home.TakenAt = b.CastAt
	}
	for _, index := range indexOf(p, b) {
		r.need(index)
	}
	return nil
}

// recoverErased is for an erasure that replaced the voter's item, and whose anonymous copy of the ballot was lost. An
// erasure leaves the blocks alone, so they still say which seats and choices that was.
func (r *rebuild) recoverErased(stored storedState) {
	p, counted := r.Poll, r.counted()
	lost := func(name string) int { return stored.blocks.Count(name) - counted.Count(name) }
	b := poll.Ballot{
		ID: "RECOVERED" + r.Stamp.ID, State: poll.Seated, Revision: poll.Revision(r.Stamp.ID), Sequence: 1,
		Seats: stored.blocks.In(poll.SeatPool).Taken() - counted.In(poll.SeatPool).Taken(),
	}
	// A hold that nobody can confirm would only have expired.
	if r.erased <= r.anonymous || b.Seats < 1 || b.Seats > max(1, p.MaxSeats) || lost(poll.HeldSeats) != 0 {
		return
	}
	for _, block := range stored.blocks {
		if surplus := block.Taken - r.blocks[block.BlockID].Taken; surplus > 0 {
			b.Shares = append(b.Shares, seats.Share{BlockID: block.BlockID, Seats: surplus})
			if b.CastAt.IsZero() {
				b.CastAt, b.UpdatedAt = block.TakenAt, block.TakenAt
			}
		}
	}
	for option := range p.Options {
		if lost(poll.Votes(option)) > 0 {
			b.Choices = append(b.Choices, option)
		}
	}
	if len(r.strays) == 1 {
		b.ID, b.Code = *r.strays[0].Receipt, r.strays[0].Code
	}
	r.fail(r.countLive(b))
	r.write(dynamo.Write{Key: ballotKey(p, refOf(p, b)), Put: EncodeBallot(b)})
	r.note("An erased voter's ballot was lost. The receipt %s keeps its seats.", b.ID)
}

// counted lists the blocks as the ballots fill them, in the layout's order.
func (r *rebuild) counted() (blocks seats.Blocks) {
	for _, id := range r.Poll.Layout.BlockIDs() {
		blocks = append(blocks, *r.blocks[id])
	}
	return blocks
}
