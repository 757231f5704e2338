package polltable

import (
	"context"

	"headcount/shared/platform/dynamo"
	"headcount/shared/poll/seats"
)

var laneKind = dynamo.NewKind[storedLane]("lane", 1)

type storedLane struct {
	Generation int             `dynamodbav:"generation"`
	Issued     int             `dynamodbav:"issued"`
	Ever       int             `dynamodbav:"ever"`
	IssuedAt   *dynamo.Instant `dynamodbav:"issued_at,omitempty"`
}

// PutLane is the write that starts a lane which has given ever tickets in earlier generations.
func PutLane(l seats.Layout, id seats.LaneID, ever int) dynamo.Write {
	return dynamo.Write{Key: laneKey(l.Owner, id), Put: laneKind.Encode(storedLane{Generation: l.Generation, Ever: ever})}
}

func decodeLane(l seats.Layout, id seats.LaneID, item dynamo.Item) (seats.Lane, error) {
	stored, err := laneKind.Decode(item)
	if err == nil && stored.Generation != l.Generation {
		err = seats.ErrOutdated
	}
	return seats.Lane{LaneID: id, Issued: stored.Issued, Ever: stored.Ever, IssuedAt: stored.IssuedAt.Time()}, err
}

// Lanes implements seats.Store.
func (t *Table) Lanes(ctx context.Context, l seats.Layout, ids []seats.LaneID) ([]seats.Lane, error) {
	keys := make([]dynamo.Key, len(ids))
	for i, id := range ids {
		keys[i] = laneKey(l.Owner, id)
	}
	return readEach(ctx, t, keys, func(i int, item dynamo.Item) (seats.Lane, error) { return decodeLane(l, ids[i], item) })
}

// Draw implements seats.Store.
func (t *Table) Draw(ctx context.Context, l seats.Layout, draw seats.Draw) (seats.Lane, error) {
	e := onGeneration(l.Generation).Add("issued", draw.Tickets).Add("ever", draw.Tickets)
	if draw.Limit > 0 {
		e.Require("issued <= " + e.Value("most", dynamo.N(draw.Limit-draw.Tickets)))
	}
	item, err := t.db.UpdateAndRead(ctx, e.Set("issued_at", dynamo.Time(draw.At)).On(laneKey(l.Owner, draw.LaneID)))
	if err != nil {
		return seats.Lane{}, err
	}
	return decodeLane(l, draw.LaneID, item)
}
