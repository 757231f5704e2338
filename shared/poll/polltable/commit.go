package polltable

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"time"

	"headcount/shared/platform/dynamo"
	"headcount/shared/poll"
	"headcount/shared/poll/outboxtable"
	"headcount/shared/task"
)

// Commit implements booking.BallotStore.
func (t *Table) Commit(ctx context.Context, p poll.Poll, move poll.Move) error {
	if err := move.Check(); err != nil {
		return err
	}
	var writes []dynamo.Write
	for _, step := range move.Steps {
		writes = append(append(writes, moveBallot(p, step)...), moveIndexes(p, step)...)
	}
	for _, claim := range move.Claims {
		writes = append(writes, claimCode(p, claim)...)
	}
	for _, event := range move.Events(p) {
		body, err := json.Marshal(eventBody{
			Type: event.Type, Timestamp: event.At, Data: eventData{Poll: p.ID, Ballot: event.Ballot, Sequence: event.Sequence},
		})
		if err != nil {
			return err
		}
		writes = append(writes, outboxtable.Put("msg_"+t.random.Text(), event.At, body))
	}
	changes := move.Changes(p)
	for _, change := range changes {
		writes = append(writes, changeBlock(p.Layout, change, move.At))
	}
	freed := p.Layout.Freed(changes)
	if move.LeavesWork(p, freed) {
		writes = append(writes, CatchUp(p, move.At.Add(afterMove), t.random.Text()))
	}
	return t.db.Transact(ctx, append(writes, endNotes(p.Layout, freed)...)...)
}

// eventBody is what the webhook is sent.
type eventBody struct {
	Type      poll.EventType `json:"type"`
	Timestamp time.Time      `json:"timestamp"`
	Data      eventData      `json:"data"`
}

type eventData struct {
	Poll     string       `json:"poll"`
	Ballot   poll.Receipt `json:"ballot"`
	Sequence int          `json:"sequence"`
}

// moveBallot is the write to a voter's own item, on the condition that it is as it was read.
func moveBallot(p poll.Poll, step poll.Step) []dynamo.Write {
	from, to := step.From, step.To
	e, whose := new(dynamo.Edit), from
	if from.State == poll.Unknown {
		e, whose = e.Require(dynamo.Absent), to
	} else {
		e.RequireEqual("revision", dynamo.S(from.Revision))
	}
	if from.State == poll.Held && to.State != poll.Expired {
		e.Require("attribute_not_exists(lapsed)")
	}
	own := e.On(ballotKey(p, refOf(p, whose)))
	// Nobody can ask after an anonymous ballot that has ended.
	if own.Delete = to.State == poll.Unknown || to.Voter == "" && !to.State.Live(); own.Delete {
		return []dynamo.Write{own}
	}
	if own.Put = EncodeBallot(to); from.State != poll.Expired {
		return []dynamo.Write{own}
	}
	// A payment for the expired receipt may still come, and must be told so.
	return []dynamo.Write{own, {Key: expiryKey(p, from.ID), Put: expiryKind.Encode(storedExpiry{})}}
}

// indexOf is the write that lets a ballot be found for what is still to happen to it: a promotion, an expiry or a code.
func indexOf(p poll.Poll, b poll.Ballot) []dynamo.Write {
	switch {
	case b.State == poll.Waiting:
		capped := slices.DeleteFunc(slices.Clone(b.Choices), func(option int) bool { return p.Options[option].Capacity == 0 })
		entry := poll.QueueEntry{Ref: refOf(p, b), Number: b.QueueNumber, Seats: b.Seats, Capped: capped}
		return []dynamo.Write{PutQueueEntry(p, entry)}
	case b.State == poll.Held:
		return []dynamo.Write{task.Put(expiryTask(p, b))}
	case p.OwesCode(b):
		return []dynamo.Write{{Key: Owed(p).key(refOf(p, b)), Put: pointerKind.Encode(storedPointer{Ref: refOf(p, b)})}}
	}
	return nil
}

func moveIndexes(p poll.Poll, step poll.Step) []dynamo.Write {
	from, to := indexOf(p, step.From), indexOf(p, step.To)
	switch {
	case reflect.DeepEqual(from, to):
		return nil
	case from == nil || to != nil && from[0].Key == to[0].Key:
		return to
	}
	return append(to, dynamo.Write{Key: from[0].Key, Delete: true})
}
