//go:build bench

package votes

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"headcount/infra/test/simulation"
	"headcount/shared/app/host"
	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/fault"
	"headcount/shared/web"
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

// seater gives a voter a seat, or reports that there is none.
type seater func(ctx context.Context, db *dynamo.Table, voter string) (seated bool, err error)

// on puts a seater in the place of the vote function. The voter's token stands for their id.
func (seat seater) on(platform simulation.Platform) simulation.Platform {
	platform.Function = func(h host.Host) (http.Handler, error) {
		db, err := h.Table()
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method != http.MethodPut {
				return // The instance is being woken.
			}
			ctx, cancel := context.WithTimeout(r.Context(), web.RequestTimeout)
			defer cancel()
			switch seated, err := seat(ctx, db, r.Header.Get("Authorization")); {
			case err != nil:
				w.WriteHeader(http.StatusServiceUnavailable)
			case seated:
				_, _ = w.Write([]byte("{}"))
			default:
				w.WriteHeader(http.StatusConflict)
			}
		}), err
	}
	return platform
}

// takeSeat is one transaction, which is not cut short once it is begun.
func takeSeat(ctx context.Context, db *dynamo.Table, voter string) (bool, error) {
	err := db.Transact(context.WithoutCancel(ctx),
		dynamo.Write{
			Key: dynamo.Key{PK: voter, SK: "ballot"}, Put: dynamo.Item{"v": dynamo.N(1)}, If: "attribute_not_exists(pk)",
		},
		dynamo.Write{
			Key: tallyKey, Update: "ADD taken :one", If: "taken < :seats",
			Values: dynamo.Item{":one": dynamo.N(1), ":seats": dynamo.N(baselineSeats)},
		},
	)
	if errors.Is(err, fault.ErrStale) {
		return false, nil
	}
	return true, err
}

// checkAndSeat is what a lock guards.
func checkAndSeat(ctx context.Context, db *dynamo.Table, voter string) (bool, error) {
	if stored, err := readTally(ctx, db); err != nil || stored.Taken >= baselineSeats {
		return false, err
	}
	return takeSeat(ctx, db, voter)
}

// withOneItem has no lock, and backs off as Headcount does.
func withOneItem(ctx context.Context, db *dynamo.Table, voter string) (bool, error) {
	return fault.Retry(ctx, fault.DefaultTiming, func() (bool, error) { return takeSeat(ctx, db, voter) })
}

// withMutex is the best that any lock can do: it is handed on in order and in no time, and once the poll is full the
// rest are refused for nothing. It is a channel, because virtual time stands still while a sync.Mutex is waited for.
func withMutex() seater {
	// The channel is made on first use, so that it belongs to the run's virtual time.
	lock, full := sync.OnceValue(func() chan struct{} { return make(chan struct{}, 1) }), false
	return func(ctx context.Context, db *dynamo.Table, voter string) (bool, error) {
		lock() <- struct{}{}
		defer func() { <-lock() }()
		if full {
			return false, nil
		}
		seated, err := checkAndSeat(ctx, db, voter)
		full = !seated && err == nil
		return seated, err
	}
}

// withSpinLock models the usual SET NX lock in Redis, tried every 100 ms.
func withSpinLock() seater {
	callRedis := func() { time.Sleep(250*time.Microsecond + rand.N(500*time.Microsecond)) }
	var locked atomic.Bool
	return func(ctx context.Context, db *dynamo.Table, voter string) (bool, error) {
		for callRedis(); !locked.CompareAndSwap(false, true); callRedis() {
			if time.Sleep(100 * time.Millisecond); ctx.Err() != nil {
				return false, ctx.Err()
			}
		}
		seated, err := checkAndSeat(ctx, db, voter)
		callRedis()
		locked.Store(false)
		return seated, err
	}
}

// baseline sends the burst to a seater, on a fleet that has been woken as Headcount's is.
func baseline(f *simulation.Fleet) simulation.Rush {
	ctx, db := f.T.Context(), f.Table()
	f.Must(db.Put(ctx, dynamo.Write{Key: tallyKey, Put: dynamo.Item{"taken": dynamo.N(0), "v": dynamo.N(1)}}))
	rush := f.Rush(f.Announce(vote(baselineSeats)), burst)
	stored, err := readTally(ctx, db)
	f.Must(err)
	seated, refused := rush.Count(simulation.Seated), rush.Count(simulation.Refused)
	if seated != baselineSeats || stored.Taken != baselineSeats || seated+refused != burst.Voters {
		f.T.Fatalf("%d seats, but %d voters seated, %d refused and %d taken", baselineSeats, seated, refused, stored.Taken)
	}
	return rush
}
