//go:build bench

package bench

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/fault"
)

// tally is a poll as the baselines keep it: one item, and a ballot for each voter.
type tally struct {
	id    string
	seats int
}

func (p tally) key() dynamo.Key { return dynamo.Key{PK: p.id, SK: "tally"} }

// seat takes a seat in one transaction, or reports fault.ErrStale.
func (p tally) seat(ctx context.Context, db *dynamo.Table, voter string) error {
	return db.Transact(ctx,
		dynamo.Write{Key: dynamo.Key{PK: p.id + "#" + voter, SK: "ballot"}, Put: dynamo.Item{"voter": dynamo.S(voter)}, If: "attribute_not_exists(pk)"},
		dynamo.Write{Key: p.key(), Update: "ADD taken :one", If: "taken < :seats", Values: dynamo.Item{":one": dynamo.N(1), ":seats": dynamo.N(p.seats)}},
	)
}

// checkAndSeat is what a lock guards.
func (p tally) checkAndSeat(ctx context.Context, db *dynamo.Table, voter string) (bool, error) {
	item, err := db.Get(ctx, p.key())
	if err != nil || item.Int("taken") >= p.seats {
		return false, err
	}
	return true, p.seat(ctx, db, voter)
}

// withOneItem has no lock, and backs off as Headcount does.
func (p tally) withOneItem() cast {
	return func(ctx context.Context, db *dynamo.Table, voter string) (bool, error) {
		return fault.Retry(ctx, fault.DefaultTiming, func() (bool, error) {
			err := p.seat(ctx, db, voter)
			if errors.Is(err, fault.ErrStale) {
				return false, nil
			}
			return err == nil, err
		})
	}
}

// withMutex is the best that any lock can do: it is handed on in no time, and
// once the poll is full the rest are refused for nothing.
func (p tally) withMutex() cast {
	var lock sync.Mutex
	var full atomic.Bool
	return func(ctx context.Context, db *dynamo.Table, voter string) (bool, error) {
		lock.Lock()
		defer lock.Unlock()
		if full.Load() {
			return false, nil
		}
		seated, err := p.checkAndSeat(ctx, db, voter)
		full.Store(!seated && err == nil)
		return seated, err
	}
}

func (p tally) withSpinLock(client *redis.Client) cast {
	return func(ctx context.Context, db *dynamo.Table, voter string) (bool, error) {
		for {
			switch won, err := client.SetNX(ctx, p.id, voter, time.Minute).Result(); {
			case err != nil:
				return false, err
			case won:
				seated, err := p.checkAndSeat(ctx, db, voter)
				return seated, errors.Join(err, client.Del(ctx, p.id).Err())
			}
			time.Sleep(100 * time.Millisecond)
		}
	}
}
