package polltable

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"headcount/shared/platform/dynamo"
	"headcount/shared/poll"
	"headcount/shared/poll/outboxtable"
)

// Commit implements poll.Store.
func (t *Table) Commit(ctx context.Context, p poll.Poll, move poll.Move) error {
	writes, err := moveBallots(p, move)
	if err != nil {
		return err
	}
	changes := move.BlockChanges(p)
	for _, change := range changes {
		writes = append(writes, changeBlock(p, *change, move.At))
	}
	return t.db.Transact(ctx, append(writes, unmark(p, changes)...)...)
}

// ClaimCode implements poll.Store. It writes only to items that must exist, so it cannot leave one behind a sweep.
func (t *Table) ClaimCode(ctx context.Context, p poll.Poll, move poll.Move) error {
	writes, err := moveBallots(p, move)
	if err != nil {
		return err
	}
	return t.db.Transact(ctx, writes...)
}

// moveBallots is all of a move but its blocks.
func moveBallots(p poll.Poll, move poll.Move) ([]dynamo.Write, error) {
	var writes []dynamo.Write
	for _, step := range move.Steps() {
		writes = append(writes, moveBallot(p, step)...)
	}
	for _, claim := range move.Claims {
		writes = append(writes, claimCode(p, claim)...)
	}
	for _, event := range move.Events(p) {
		body, err := json.Marshal(eventBody{
			Type: event.Type, Timestamp: event.At,
			Data: eventData{Poll: event.PollID, Ballot: event.Ballot, Sequence: event.Sequence},
		})
		if err != nil {
			return nil, err
		}
		writes = append(writes, outboxtable.Put(event.ID, event.At, body))
	}
	return writes, nil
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

// moveBallot is the write to a voter's own item, and to the pointer through which the item can be found.
func moveBallot(p poll.Poll, step poll.Step) []dynamo.Write {
	voter := cmp.Or(step.From, step.To).Voter
	own := dynamo.Write{Key: ballotKey(p, voter), If: absent}
	if step.From != nil {
		own = new(edit).requireEqual("revision", dynamo.S(step.From.Revision)).on(own.Key)
	}
	own.Delete = step.To == nil
	if step.To != nil {
		own.Put = encodeBallot(p, *step.To)
	}
	writes := []dynamo.Write{own}
	from, to := pointerKey(p, step.From), pointerKey(p, step.To)
	if from == to {
		return writes
	}
	if from != (dynamo.Key{}) {
		writes = append(writes, dynamo.Write{Key: from, Delete: true})
	}
	if to != (dynamo.Key{}) {
		writes = append(writes, dynamo.Write{Key: to, Put: pointerKind.Encode(storedPointer{Voter: hashed(p, voter)})})
	}
	if step.From != nil && step.To != nil && step.From.State == poll.Waiting && step.To.State == poll.Waiting {
		requeued := new(edit).set("v", dynamo.N(counterKind.Format)).add("counted", 1)
		writes = append(writes, requeued.on(requeuesKey(p.Incarnation)))
	}
	return writes
}
