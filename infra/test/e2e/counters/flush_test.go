package counters_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
	"headcount/shared/app/opsapi"
	"headcount/shared/counter/counterapi"
)

func TestAFailedFlushLosesNothing(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]contention.Fault{
		"down": {Fail: true}, "throttling": {Throttle: true}, "silent": {Hang: true},
		"applied, then 500": {FailReply: true}, "applied, then cut off": {DropReply: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := march(t, impatient)
			s.visits(10, "/a")
			s.always(fault)
			if _, err := s.tryFlush(); err == nil {
				t.Error("the flush did not fail")
			}
			testbed.Equal(t, "pending", s.Pending(), 1)
			s.visits(5, "/a")
			testbed.Equal(t, "live, without the table", s.live("/a").Total, 15)
			s.Dynamo.Intercept(nil)
			s.Flush()
			testbed.Equal(t, "stored", s.stored("/a").Total, 15)
		})
	}
}

func TestAWriteThatIsSentTwiceIsStoredOnce(t *testing.T) {
	t.Parallel()
	s := march(t)
	for range 2 {
		s.visits(10, "/a")
		s.Dynamo.Plant(t, writesCounter, contention.Fault{DropReply: true})
		testbed.Equal(t, "repairs", s.Flush().Repaired, 0)
		s.Advance(day)
	}
	s.wantLiveAndStored(days{"2027-03-01": 10, "2027-03-02": 10})
}

func TestAColdCounterIsNeverGuessedWithoutTheTable(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]contention.Fault{"down": {Fail: true}, "silent": {Hang: true}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := march(t, impatient)
			s.visits(3, "/a")
			s.Flush()
			s.Redis.Empty()
			s.always(fault)
			testbed.Together(
				func() { wantUnavailable(t, s.visit("/a", "")) },
				func() { wantUnavailable(t, s.Do("GET "+at("", "/a"), "")) },
				func() { wantUnavailable(t, s.setBase("/a", `{"pc": 1}`)) },
				func() { wantUnavailable(t, s.Backend("GET /v1/polls/p", "")) },
			)
			s.Dynamo.Intercept(nil)
			testbed.Equal(t, "afterwards", s.visited("/a", "").Total, 4)
		})
	}
}

func TestAReadAsksAgainForUnprocessedKeys(t *testing.T) {
	t.Parallel()
	s := march(t)
	query := ""
	for i := range 5 {
		s.visits(i+1, fmt.Sprint(i))
		query += fmt.Sprint("&key=", i)
	}
	s.Flush()
	s.Redis.Empty()
	s.Dynamo.TakeUsage()
	s.always(contention.Fault{Only: 2})
	for i, count := range testbed.Decode[counterapi.Counts](s.Do("GET /v1/counters/blog?"+query, "")).Counters {
		testbed.Equal(t, count.Key, count.Total, int64(i+1))
	}
	testbed.Equal(t, "batches", s.Dynamo.TakeUsage().Calls["BatchGetItem"], 3)
}

func TestAVisitDuringAFlushIsLeftForTheNext(t *testing.T) {
	t.Parallel()
	s := march(t)
	s.visits(1, "/a")
	s.Dynamo.Plant(t, writesCounter, contention.Fault{After: func() { s.visits(1, "/a") }})
	s.Flush()
	testbed.Equal(t, "pending", s.Pending(), 1)
	s.wantLiveAndStored(days{"2027-03-01": 2})
}

func TestAFlushThatArrivesLateLowersNothing(t *testing.T) {
	t.Parallel()
	s := march(t)
	s.visits(5, "/a")
	s.Dynamo.Plant(t, writesCounter, contention.Fault{Before: func() {
		s.visits(5, "/a")
		s.Flush()
	}})
	testbed.Equal(t, "repairs", s.Flush().Repaired, 0)
	testbed.Equal(t, "stored", s.stored("/a").Total, 10)
}

func TestOverlappingFlushesStoreEachVisitOnce(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Dynamo.Model(true)
	for i := range 40 {
		s.visits(2, fmt.Sprint("/", i))
	}
	testbed.AtOnce(5, func(int) testbed.Response {
		s.visits(1, "/0")
		return s.Backend("POST /v1/flush", "").Want("200")
	})
	s.Redis.Empty()
	testbed.Equal(t, "top", s.list("top", 100)[:2], []string{"/0=7", "/1=2"})
	testbed.Equal(t, "counters", s.items("counters#"), 40)
}

func TestOneFailingCounterHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	s := march(t)
	for i := range 60 {
		s.visits(1, fmt.Sprint("/", i))
	}
	s.failing(func(call contention.Call) bool { return call.Keys[0].SK == "/0" }, contention.Fault{Fail: true})
	report, err := s.tryFlush()
	testbed.Contains(t, fmt.Sprint(err), `"/0"`)
	testbed.Equal(t, "stored and failed", []int{report.Stored, report.Failed}, []int{59, 1})
	status := testbed.Decode[opsapi.Status](s.Backend("GET /v1/status", "")).Counters
	testbed.Equal(t, "pending", status.Pending, 1)
	testbed.Equal(t, "lag is reported", status.FlushLagSeconds > 0, true)
}

// More counters than the 64 shards give in one page each.
func TestABacklogBeyondOneFlushIsWorkedOffOldestFirst(t *testing.T) {
	const counters, allowed = 2200, 200
	s := newSite(t)
	for i := range counters / 20 {
		testbed.AtOnce(20, func(j int) testbed.Response {
			return s.Backend("POST "+at("/visits", fmt.Sprintf("%04d", 20*i+j)), "").Want("200")
		})
	}
	ctx, timeIsUp := context.WithCancel(t.Context())
	var writes atomic.Int32
	s.Dynamo.Intercept(func(call contention.Call) contention.Fault {
		if !writesCounter(call) {
			return contention.Fault{}
		}
		if writes.Add(1) == allowed {
			timeIsUp()
		}
		if key := call.Keys[0].SK; key > "1000" {
			t.Errorf("counter %s came before older ones", key)
		}
		return contention.Fault{}
	})
	if _, err := s.Apps[0].Upkeep.Flusher.Flush(ctx); err == nil {
		t.Error("a flush that ran out of time reported success")
	}
	s.Dynamo.Intercept(nil)
	left := s.Pending()
	if left < counters-2*allowed || left == counters {
		t.Errorf("%d of %d counters are pending after about %d writes", left, counters, allowed)
	}
	s.Flush()
	testbed.Equal(t, "pending", s.Pending(), 0)
	testbed.Equal(t, "stored", s.items("counters#"), counters)
}

func TestAFlushStoresVisitsWhoseClockWasAheadOfItsOwn(t *testing.T) {
	t.Parallel()
	s := march(t)
	s.visits(2, "/a")
	s.Redis.ShiftMark("blog:/a", time.Hour)
	s.Flush()
	testbed.Equal(t, "pending", s.Pending(), 0)
	testbed.Equal(t, "stored", s.stored("/a").Total, 2)
}
