package counters_test

import (
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
	"headcount/shared/counter"
	"headcount/shared/platform/dynamo"
)

// alter sets one attribute of a stored counter.
func (s site) alter(key, attribute string, value dynamo.Item) {
	s.T.Helper()
	write := dynamo.Write{Key: oldKey(key), Update: "SET " + attribute + " = :value", Values: value}
	testbed.Must(s.T, s.Apps[0].Table.Update(s.T.Context(), write))
}

func TestAFlushWhoseEveryWriteIsRefusedFails(t *testing.T) {
	t.Parallel()
	s := march(t)
	s.visits(1, "/a")
	s.Flush()
	s.visits(1, "/a")
	// Just before each write, version 1 sets a base, and so the write's condition fails.
	var version atomic.Int64
	s.Dynamo.Intercept(func(call contention.Call) contention.Fault {
		if writesCounter(call) && call.Operation == "PutItem" {
			s.alter("/a", "base_version", dynamo.Item{":value": dynamo.N(version.Add(1))})
		}
		return contention.Fault{}
	})
	wantUnavailable(t, s.Backend("POST /v1/flush", ""))
	testbed.Equal(t, "pending", s.Pending(), 1)
	s.Dynamo.Intercept(nil)
	s.flushNow()
	testbed.Equal(t, "stored", s.stored("/a").Total, 2)
}

func TestACounterThatThisReleaseCannotReadIsLeftAlone(t *testing.T) {
	t.Parallel()
	for attribute, value := range map[string]dynamo.Item{
		"v": {":value": dynamo.N(2)}, "pc": {":value": dynamo.S("many")}, "day_date": {":value": dynamo.N(20270301)},
	} {
		t.Run(attribute, func(t *testing.T) {
			t.Parallel()
			s := march(t)
			s.visits(1, "/a")
			s.Flush()
			s.visits(1, "/a")
			s.visits(1, "/b")
			// The flush has read the counter by the time it changes.
			s.Dynamo.Plant(t, func(call contention.Call) bool { return writesCounter(call) && call.Keys[0].SK == "/a" },
				contention.Fault{Before: func() { s.alter("/a", attribute, value) }})
			report, _ := s.tryFlush()
			testbed.Equal(t, "stored and failed", []int{report.Stored, report.Failed}, []int{1, 1})
			s.Redis.Empty()
			s.visit("/a", "").Want("500 internal_error")
			s.setBase("/a", `{"pc": 1}`).Want("500 internal_error")
			s.Backend("DELETE "+at("", "/a"), "").Want("500 internal_error")
			item, err := s.Apps[0].Table.Get(t.Context(), oldKey("/a"))
			testbed.Must(t, err)
			testbed.Equal(t, attribute, item[attribute], value[":value"])
		})
	}
}

func TestAPageOfAListPassesOverDeletedCountersInFewCalls(t *testing.T) {
	t.Parallel()
	s := march(t)
	var writes []dynamo.Write
	for i := range 1000 {
		writes = append(writes, oldTombstone(fmt.Sprint("/", i)))
	}
	version1{s}.write(append(writes, oldBase("/last", 1))...)
	s.Dynamo.TakeUsage()
	testbed.Equal(t, "listed", s.list("all", 1), []string{"/last=1"})
	testbed.Equal(t, "queries, two for each partition", s.Dynamo.TakeUsage().Calls["Query"], 32)
}

func TestOneDayOfALongHistoryReadsOnlyThatDay(t *testing.T) {
	t.Parallel()
	s := march(t)
	var writes []dynamo.Write
	for i := range 400 {
		date := counter.DateOf(s.Now().AddDate(0, 0, -i-1))
		writes = append(writes, oldDay("/a", 0, counter.Day{Date: date, Split: counter.Split{PC: 1}}))
	}
	version1{s}.write(writes...)
	s.Dynamo.TakeUsage()
	testbed.Equal(t, "history", s.history("/a", "2026-02-01", "2026-02-01"), days{"2026-02-01": 1})
	testbed.Equal(t, "read units, for the counter and the day", s.Dynamo.TakeUsage().ReadUnits, 2)
}

// Four times as many readers as Redis may have calls in flight would wait four timeouts, if each had its own.
func TestReadersWhoQueueForASilentRedisGiveUpTogether(t *testing.T) {
	const timeout = time.Second
	s := march(t, testbed.Timing{CacheCall: timeout})
	s.Redis.Wire.Set(testbed.Silent)
	waits := testbed.AtOnce(256, func(int) time.Duration {
		began := time.Now()
		if _, err := s.Apps[0].Counters.Cache.Read(t.Context(), counter.ID{Group: "blog", Key: "/a"}); err == nil {
			t.Error("a silent Redis answered")
		}
		return time.Since(began)
	})
	if longest := slices.Max(waits); longest > 3*timeout {
		t.Errorf("a reader waited %v, with a timeout of %v", longest, timeout)
	}
}

func TestVisitsThatShareACallAreEachToldTheirOwnNumber(t *testing.T) {
	t.Parallel()
	const visits = 200
	s := march(t)
	s.URLs = s.URLs[1:]
	s.visit("/a", "", withKey...).Want("200")
	counts := testbed.AtOnce(visits, func(i int) counter.Count {
		return s.visited("/a", "&device="+[]string{"pc", "mobile"}[i%2]).Count
	})
	slices.SortFunc(counts, func(a, b counter.Count) int { return int(a.Total - b.Total) })
	for i, count := range counts {
		testbed.Equal(t, "total and today", []int64{count.Total, count.Today}, []int64{int64(i + 2), int64(i + 2)})
	}
	if calls := len(s.Redis.Keys("*:request:*")); calls > visits {
		t.Errorf("%d visits took %d calls", visits+1, calls)
	}
	testbed.Equal(t, "live", s.live("/a"), counter.Count{Key: "/a", Total: 201, PC: 101, Mobile: 100, Today: 201})
}
