package contention_test

import (
	"errors"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"headcount/infra/test/contention"
	"headcount/infra/test/simulation"
	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/fault"
)

func put(sk string, kilobytes float64) dynamo.Write {
	text := dynamo.S(strings.Repeat("x", int(kilobytes*1024)))
	return dynamo.Write{Key: dynamo.Key{PK: "p", SK: sk}, Put: dynamo.Item{"text": text, "v": dynamo.N(1)}}
}

func add(sk string) dynamo.Write {
	return dynamo.Write{Key: dynamo.Key{PK: "p", SK: sk}, Update: "ADD n :one", Values: dynamo.Item{":one": dynamo.N(1)}}
}

func TestCallsAreBilledByItemSize(t *testing.T) {
	run := func(f *simulation.Fleet) {
		ctx, db := f.T.Context(), f.Table()
		small, large, absent := put("small", 0.1), put("large", 8.5), put("absent", 0)
		billed := func(what string, err error, writes, reads int) {
			f.T.Helper()
			if usage := f.TakeUsage(); err != nil || usage.WriteUnits != writes || usage.ReadUnits != reads {
				f.T.Errorf("%s: %+v and error %v, want %d write and %d read units", what, usage, err, writes, reads)
			}
		}
		billed("a small put", db.Put(ctx, small), 1, 0)
		billed("a large put", db.Put(ctx, large), 9, 0)
		billed("a small update of a large item", db.Update(ctx, add("large")), 9, 0)
		billed("a transaction", db.Transact(ctx, add("small"), add("large")), 2*(1+9), 0)
		_, err := db.Get(ctx, large.Key)
		billed("a large get", err, 0, 3)
		_, err = db.GetSettled(ctx, large.Key)
		billed("a get in a transaction", err, 0, 2*3)
		_, err = db.GetAll(ctx, []dynamo.Key{small.Key, large.Key, absent.Key})
		billed("a batch, item by item", err, 0, 1+3+1)
		for _, err = range db.Query(ctx, dynamo.Range{Partitions: []string{"p", "empty"}, Expect: 10}) {
			f.Must(err)
		}
		billed("queries, each as a whole", err, 0, 3+1)
		small.If = "attribute_not_exists(pk)"
		if err := db.Put(ctx, small); !errors.Is(err, fault.ErrStale) {
			f.T.Errorf("the condition gave %v", err)
		}
		billed("a failed condition", nil, 1, 0)
		billed("a delete", db.Delete(ctx, dynamo.Write{Key: large.Key}), 9, 0)
		billed("a small put where a large item was", db.Put(ctx, put("large", 0.1)), 1, 0)
	}
	t.Run("direct", func(t *testing.T) { simulation.Run(t, simulation.Instant, 0, run) })
	t.Run("proxy", func(t *testing.T) { simulation.RunInRealTime(t, run) })
}

// atOnce makes n calls from as many instances, and counts those that were turned away.
func atOnce(f *simulation.Fleet, n int, call func(*dynamo.Table) error) (contended int) {
	errs := make([]error, n)
	var calls sync.WaitGroup
	for i := range errs {
		calls.Go(func() { errs[i] = call(f.Table()) })
	}
	calls.Wait()
	for _, err := range errs {
		if errors.Is(err, fault.ErrContended) {
			contended++
		} else {
			f.Must(err)
		}
	}
	return contended
}

func TestPlainWritesQueueAndOverlappingTransactionsAreCancelled(t *testing.T) {
	simulation.Run(t, simulation.Instant, 0, func(f *simulation.Fleet) {
		ctx := f.T.Context()
		if refused := atOnce(f, 50, func(db *dynamo.Table) error { return db.Update(ctx, add("a")) }); refused > 0 {
			f.T.Errorf("%d plain writes were refused", refused)
		}
		f.TakeUsage()
		cancelled := atOnce(f, 50, func(db *dynamo.Table) error { return db.Transact(ctx, add("a")) })
		if units := f.TakeUsage().WriteUnits; cancelled < 45 || cancelled == 50 || units != 2*50 {
			f.T.Errorf("%d of 50 transactions were cancelled, for %d units", cancelled, units)
		}
	})
}

func TestAHotKeyIsThrottledAndAThrottledCallIsFree(t *testing.T) {
	simulation.Run(t, simulation.Instant, 0, func(f *simulation.Fleet) {
		ctx, large := f.T.Context(), put("large", 39.5)
		atOnce(f, 30, func(db *dynamo.Table) error { return db.Put(ctx, large) })
		if usage := f.TakeUsage(); usage.ThrottledWrites == 0 || usage.WriteUnits > 30*40 {
			f.T.Errorf("1,200 write units at once: %+v", usage)
		}
		atOnce(f, 330, func(db *dynamo.Table) error {
			_, err := db.Get(ctx, large.Key)
			return err
		})
		if usage := f.TakeUsage(); usage.ThrottledReads == 0 || usage.ReadUnits != 330*10 {
			f.T.Errorf("3,300 read units at once: %+v", usage)
		}
	})
}

func TestWritesUseUpANewTablesReadsOnlyIfItHasOneBudget(t *testing.T) {
	for _, c := range []struct {
		table                           contention.Limits
		writesThrottled, readsThrottled bool
	}{{contention.Limits{}, false, false}, {contention.TwoBudgets, true, false}, {contention.OneBudget, true, true}} {
		simulation.Run(t, simulation.Instant.On(c.table), 0, func(f *simulation.Fleet) {
			var partitions atomic.Int64
			// 5,000 write units, no more than 100 of them for any one partition key.
			atOnce(f, 50, func(db *dynamo.Table) error {
				large := put("large", 99.5)
				large.Key.PK = strconv.FormatInt(partitions.Add(1), 10)
				err := db.Put(f.T.Context(), large)
				_, readErr := db.Get(f.T.Context(), dynamo.Key{PK: large.Key.PK, SK: "absent"})
				return errors.Join(err, readErr)
			})
			usage := f.TakeUsage()
			if usage.ThrottledWrites > 0 != c.writesThrottled || usage.ThrottledReads > 0 != c.readsThrottled {
				f.T.Errorf("on %+v: %+v", c.table, usage)
			}
		})
	}
}
