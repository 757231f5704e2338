package counters_test

import (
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
	// Just before each write, somebody sets a base, and so the write's condition fails.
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
		"v": {":value": dynamo.N(99)}, "pc": {":value": dynamo.S("many")}, "day_date": {":value": dynamo.N(20270301)},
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
