package polltable

import (
	"context"
	"time"

	"headcount/shared/platform/dynamo"
	"headcount/shared/poll"
)

var refusalKind = dynamo.NewKind[storedRefusal]("refusal", 1)

type storedRefusal struct {
	Outcome   string         `dynamodbav:"outcome"`
	ArrivedAt dynamo.Instant `dynamodbav:"arrived_at"`
}

func refusalKey(p poll.Poll, voter string) dynamo.Key { return refusals(p).key(hashed(p, voter)) }

// Refusal implements booking.RefusalStore.
func (t *Table) Refusal(ctx context.Context, p poll.Poll, voter string) (*poll.Attempt, error) {
	item, err := t.db.Get(ctx, refusalKey(p, voter))
	if len(item) == 0 {
		return nil, err
	}
	stored, err := refusalKind.Decode(item)
	if err != nil {
		return nil, err
	}
	return &poll.Attempt{Outcome: stored.Outcome, ArrivedAt: new(time.Time(stored.ArrivedAt))}, nil
}

// RecordRefusal implements booking.RefusalStore.
func (t *Table) RecordRefusal(ctx context.Context, p poll.Poll, voter string, refusal poll.Attempt) error {
	key := refusalKey(p, voter)
	item := refusalKind.Encode(storedRefusal{Outcome: refusal.Outcome, ArrivedAt: dynamo.Instant(*refusal.ArrivedAt)})
	if err := t.db.Put(ctx, dynamo.Write{Key: key, Put: item, If: dynamo.Absent}); err != nil {
		return err
	}
	return t.undoIfSwept(ctx, p, key)
}

// ForgetRefusal implements booking.ErasureStore.
func (t *Table) ForgetRefusal(ctx context.Context, p poll.Poll, voter string) (bool, error) {
	if refusal, err := t.Refusal(ctx, p, voter); refusal == nil {
		return false, err
	}
	return true, t.db.Delete(ctx, dynamo.Write{Key: refusalKey(p, voter)})
}
