package polltable

import (
	"context"
	"errors"
	"time"

	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/fault"
	"headcount/shared/poll"
)

var (
	laneKind    = dynamo.NewKind[storedLane]("lane", 1)
	counterKind = dynamo.NewKind[storedCounter]("count", 1)
)

type storedLane struct {
	Issued   int            `dynamodbav:"issued"`
	IssuedAt dynamo.Instant `dynamodbav:"issued_at"`
}

// storedCounter counts one of: a poll's uploaded codes, its moves between queues, or its guests from one address.
type storedCounter struct {
	Counted int `dynamodbav:"counted,omitempty"`
}

func decodeLane(id poll.LaneID, item dynamo.Item) (poll.Lane, error) {
	stored, err := laneKind.Decode(item)
	return poll.Lane{LaneID: id, Issued: stored.Issued, IssuedAt: time.Time(stored.IssuedAt)}, err
}

func laneKeys(p poll.Poll, ids []poll.LaneID) []dynamo.Key {
	keys := make([]dynamo.Key, len(ids))
	for i, id := range ids {
		keys[i] = laneKey(p.Incarnation, id)
	}
	return keys
}

// Lanes implements poll.Store.
func (t *Table) Lanes(ctx context.Context, p poll.Poll, ids []poll.LaneID) ([]poll.Lane, error) {
	return readEach(ctx, t, laneKeys(p, ids), func(i int, item dynamo.Item) (poll.Lane, error) {
		return decodeLane(ids[i], item)
	})
}

// DrawTicket implements poll.Store.
func (t *Table) DrawTicket(ctx context.Context, p poll.Poll, id poll.LaneID, at time.Time) (poll.Lane, error) {
	draw := new(edit).add("issued", 1).set("issued_at", dynamo.Time(at)).require(exists)
	item, err := t.db.UpdateAndRead(ctx, draw.on(laneKey(p.Incarnation, id)))
	if err != nil {
		return poll.Lane{}, err
	}
	return decodeLane(id, item)
}

// ResetLanes implements poll.Store.
func (t *Table) ResetLanes(ctx context.Context, p poll.Poll) error {
	keys := laneKeys(p, p.LaneIDs(poll.Seats))
	for _, key := range keys {
		if err := t.db.Put(ctx, dynamo.Write{Key: key, Put: laneKind.Encode(storedLane{})}); err != nil {
			return err
		}
	}
	return t.undoIfSwept(ctx, p, keys...)
}

// CountGuest implements poll.Store. It reads first, so that an address which is over its limit costs no write.
func (t *Table) CountGuest(ctx context.Context, p poll.Poll, address string) error {
	key := guests(p).key(hashed(p, address))
	item, err := t.db.Get(ctx, key)
	if err != nil {
		return err
	}
	before, err := counterKind.Decode(item)
	if err != nil {
		return err
	}
	if before.Counted >= p.GuestsPerAddress {
		return poll.ErrGuestLimit
	}
	e := new(edit).set("v", dynamo.N(counterKind.Format)).add("counted", 1)
	e.require(absent + " OR counted < " + e.value("most", dynamo.N(p.GuestsPerAddress)))
	switch err := t.db.Update(ctx, e.on(key)); {
	case errors.Is(err, fault.ErrStale):
		return poll.ErrGuestLimit
	case err != nil || before.Counted > 0:
		return err
	}
	return t.undoIfSwept(ctx, p, key)
}
