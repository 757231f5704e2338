package counters_test

import (
	"fmt"
	"strings"
	"time"

	"headcount/infra/test/testbed"
	"headcount/shared/counter"
	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/name"
)

// release1 writes to the table with the keys and expressions of that release, which knew no ledger.
type release1 struct{ site }

func oldKey(key string) dynamo.Key {
	return dynamo.Key{PK: fmt.Sprintf("counters#blog#%02d", name.Shard(key, 16)), SK: key}
}

// store is what its flush does with a counter.
func (v release1) store(key string, state counter.State) {
	v.T.Helper()
	db, day := v.Apps[0].Table, state.CurrentDay()
	for _, day := range state.FinishedDays() {
		testbed.Must(v.T, db.WriteAll(v.T.Context(), oldDay(key, state.Epoch, day)))
	}
	testbed.Must(v.T, db.Update(v.T.Context(), dynamo.Write{
		Key: oldKey(key),
		Update: "SET v = :v, epoch = :epoch, pc = :pc, mobile = :mobile, ranking = :ranking, " +
			"created_at = if_not_exists(created_at, :now), updated_at = :now, " +
			"base_version = if_not_exists(base_version, :zero), day_date = :date, day_pc = :day_pc, day_mobile = :day_mobile",
		Values: dynamo.Item{
			":v": dynamo.N(1), ":epoch": dynamo.N(state.Epoch), ":zero": dynamo.N(0),
			":pc": dynamo.N(state.Counted.PC), ":mobile": dynamo.N(state.Counted.Mobile),
			":ranking": dynamo.S(fmt.Sprintf("%016d#%s", 9_999_999_999_999_999-state.Total(), key)),
			":now":     dynamo.S(v.Now().UTC().Format(time.RFC3339Nano)),
			":date":    dynamo.S(day.Date), ":day_pc": dynamo.N(day.PC), ":day_mobile": dynamo.N(day.Mobile),
		},
	}))
}

// flush stores one counter from the Redis that both releases share, and clears its mark.
func (v release1) flush(key string) {
	v.T.Helper()
	id, cache := counter.ID{Group: "blog", Key: key}, v.Apps[0].Counters.Cache
	states, err := cache.Read(v.T.Context(), id)
	testbed.Must(v.T, err)
	v.store(key, states[id].State)
	testbed.Must(v.T, cache.Settle(v.T.Context(), counter.DirtyEntry{ID: id, Seen: time.Now()}, states[id]))
}

func oldDay(key string, epoch int64, day counter.Day) dynamo.Write {
	return dynamo.Write{
		Key: dynamo.Key{PK: "days#blog#" + key, SK: fmt.Sprintf("%010d#%s", epoch, day.Date)},
		Put: dynamo.Item{"v": dynamo.N(1), "pc": dynamo.N(day.PC), "mobile": dynamo.N(day.Mobile)},
	}
}

func oldTombstone(key string) dynamo.Write {
	return dynamo.Write{Key: oldKey(key), Put: dynamo.Item{
		"v": dynamo.N(1), "epoch": dynamo.N(1), "pc": dynamo.N(0), "mobile": dynamo.N(0), "base_version": dynamo.N(0),
	}}
}

func oldBase(key string, other int) dynamo.Write {
	write := oldTombstone(key)
	write.Put["epoch"], write.Put["base_version"], write.Put["base_other"] = dynamo.N(0), dynamo.N(1), dynamo.N(other)
	return write
}

func (v release1) write(writes ...dynamo.Write) {
	v.T.Helper()
	testbed.Must(v.T, v.Apps[0].Table.WriteAll(v.T.Context(), writes...))
}

// fill stores n counters with two visits on 27 February and one on the 28th, a base of 100, and a tombstone.
func (v release1) fill(n int) {
	v.T.Helper()
	for i := range n {
		v.store(fmt.Sprint("/", i), counter.State{Counted: counter.Split{PC: 2, Mobile: 1}, Days: []counter.Day{
			{Date: "2027-02-27", Split: counter.Split{PC: 2}}, {Date: "2027-02-28", Split: counter.Split{Mobile: 1}},
		}})
	}
	v.write(oldBase("/moved", 100), oldTombstone("/gone"))
}

// asRelease2 leaves the table as that release would have: with counters of format 1, no tasks and no sums in a group,
// and with an intent that names only its group for a flush that died.
func (s site) asRelease2() {
	s.T.Helper()
	var writes []dynamo.Write
	for _, item := range s.Items() {
		switch key := item.Key(); {
		case strings.HasPrefix(key.PK, "counters#"):
			item["v"] = dynamo.N(1)
			writes = append(writes, dynamo.Write{Key: key, Put: item})
		case key.PK == "counter-groups":
			writes = append(writes, dynamo.Write{Key: key, Put: dynamo.Item{"v": dynamo.N(1)}})
		case key.PK == "task#flush":
			at := dynamo.N(s.Now().UnixMilli())
			writes = append(writes, dynamo.Write{Key: key, Delete: true}, dynamo.Write{
				Key: dynamo.Key{PK: "counter-flushes", SK: "blog#" + key.SK},
				Put: dynamo.Item{"v": dynamo.N(1), "since": at, "renewed_at": at},
			})
		case strings.HasPrefix(key.PK, "task#"), key.PK == "migration":
			writes = append(writes, dynamo.Write{Key: key, Delete: true})
		}
	}
	release1{s}.write(append(writes, dynamo.Write{
		Key: dynamo.Key{PK: "counter-migration", SK: "ledger"},
		Put: dynamo.Item{"v": dynamo.N(1), "saves": dynamo.N(2), "stage": dynamo.S("migrated")},
	})...)
}
