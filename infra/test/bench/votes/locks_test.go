//go:build bench

package votes

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"time"

	"headcount/infra/test/simulation"
	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/fault"
)

// The baselines keep a poll as one item, with a ballot for each voter.
const baselineSeats = 1000

type tally struct {
	Taken int `dynamodbav:"taken"`
}

var (
	tallyKey  = dynamo.Key{PK: "tally", SK: "tally"}
	tallyKind = dynamo.NewKind[tally]("tally", 1)
)

func readTally(ctx context.Context, db *dynamo.Table) (tally, error) {
	item, err := db.Get(ctx, tallyKey)
	if err != nil {
		return tally{}, err
	}
	return tallyKind.Decode(item)
}

// seat takes a seat in one transaction, unless there is none.
func seat(ctx context.Context, db *dynamo.Table, voter string) (simulation.Outcome, error) {
	err := db.Transact(ctx,
		dynamo.Write{
			Key: dynamo.Key{PK: voter, SK: "ballot"}, Put: dynamo.Item{"v": dynamo.N(1)}, If: "attribute_not_exists(pk)",
		},
		dynamo.Write{
			Key: tallyKey, Update: "ADD taken :one", If: "taken < :seats",
			Values: dynamo.Item{":one": dynamo.N(1), ":seats": dynamo.N(baselineSeats)},
		},
	)
	if errors.Is(err, fault.ErrStale) {
		return simulation.Refused, nil
	}
	return simulation.Seated, err
}

// checkAndSeat is what a lock guards.
func checkAndSeat(ctx context.Context, db *dynamo.Table, voter string) (simulation.Outcome, error) {
	if stored, err := readTally(ctx, db); err != nil || stored.Taken >= baselineSeats {
		return simulation.Refused, err
	}
	return seat(ctx, db, voter)
}

// withOneItem has no lock, and backs off as Headcount does. Its backend repeats a request that gave up.
func withOneItem() simulation.Ask {
	return func(ctx context.Context, in *simulation.Instance, voter string) (outcome simulation.Outcome, err error) {
		for err = fault.ErrContended; errors.Is(err, fault.ErrContended); {
			outcome, err = fault.Retry(ctx, fault.DefaultTiming, func() (simulation.Outcome, error) {
				return seat(ctx, in.Table, voter)
			})
		}
		return outcome, err
	}
}

// withMutex is the best that any lock can do: it is handed on in order and in no time, and once the poll is full the
// rest are refused for nothing. It is a channel, because virtual time stands still while a sync.Mutex is waited for.
func withMutex() simulation.Ask {
	lock, full := make(chan struct{}, 1), false
	return func(ctx context.Context, in *simulation.Instance, voter string) (simulation.Outcome, error) {
		lock <- struct{}{}
		defer func() { <-lock }()
		if full {
			return simulation.Refused, nil
		}
		outcome, err := checkAndSeat(ctx, in.Table, voter)
		full = outcome == simulation.Refused && err == nil
		return outcome, err
	}
}

// withSpinLock models the usual SET NX lock in Redis, tried every 100 ms.
func withSpinLock() simulation.Ask {
	callRedis := func() { time.Sleep(250*time.Microsecond + rand.N(500*time.Microsecond)) }
	var locked atomic.Bool
	return func(ctx context.Context, in *simulation.Instance, voter string) (simulation.Outcome, error) {
		for callRedis(); !locked.CompareAndSwap(false, true); callRedis() {
			time.Sleep(100 * time.Millisecond)
		}
		outcome, err := checkAndSeat(ctx, in.Table, voter)
		callRedis()
		locked.Store(false)
		return outcome, err
	}
}

func baseline(f *simulation.Fleet, crowd simulation.Crowd, ask simulation.Ask) simulation.Rush {
	ctx, db := f.T.Context(), f.Start().Table
	f.Must(db.Put(ctx, dynamo.Write{Key: tallyKey, Put: dynamo.Item{"taken": dynamo.N(0), "v": dynamo.N(1)}}))
	rush := f.Rush(crowd, ask)
	stored, err := readTally(ctx, db)
	f.Must(err)
	if seated := rush.Count(simulation.Seated); seated != baselineSeats || stored.Taken != baselineSeats {
		f.T.Fatalf("%d seats, but %d voters seated and %d taken", baselineSeats, seated, stored.Taken)
	}
	return rush
}

func TestLocks(t *testing.T) {
	for _, method := range []struct {
		name string
		ask  func() simulation.Ask
	}{{"spin_lock", withSpinLock}, {"one_item", withOneItem}, {"mutex", withMutex}} {
		measure(t, method.name+"_at_once", 1, func(f *simulation.Fleet, _ uint64) []figure {
			rush := baseline(f, burst, method.ask())
			return append([]figure{report("Answers/s", rush.PerSecond()), writeUnits(rush)}, costs(rush)...)
		})
		measure(t, method.name+"_in_2s", 1, func(f *simulation.Fleet, _ uint64) []figure {
			rush := baseline(f, steady, method.ask())
			return []figure{overtaking(rush), answeredAfter(rush)}
		})
	}
}
