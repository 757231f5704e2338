package counters_test

import (
	"testing"
	"time"

	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
	"headcount/shared/counter"
	"headcount/shared/counter/counterapi"
)

func TestRedisFromAnOldSnapshotSwallowsNoVisit(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		since  func(site)
		stored int64
	}{
		"before more visits": {func(s site) { s.visits(9, "/a"); s.Flush() }, 10},
		"before a delete":    {func(s site) { s.delete("/a") }, 0},
		"before a base":      {func(s site) { s.setBase("/a", `{"other": 50}`).Want("200") }, 51},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := march(t)
			s.visits(1, "/a")
			s.Flush()
			rewind := s.Redis.Snapshot()
			c.since(s)
			s.Advance(counter.TrustFor)
			rewind()
			testbed.Equal(t, "a read", s.live("/a").Total, c.stored)
			rewind()
			batch := s.batch([]counterapi.BatchEntry{{Key: "/a", By: 2}})
			testbed.Equal(t, "a batch", testbed.Decode[counterapi.Counts](batch).Counters[0].Total, c.stored+2)
			rewind()
			s.visits(2, "/a")
			s.Flush()
			testbed.Equal(t, "stored", s.stored("/a").Total, c.stored+2)
		})
	}
}

func TestACounterIsCheckedOnlyWhenNothingElseHasDoneSo(t *testing.T) {
	t.Parallel()
	s := march(t)
	s.visits(1, "/busy")
	s.visits(1, "/idle")
	for range 4 {
		s.Flush()
		s.Advance(time.Minute)
		testbed.Equal(t, "reads for a counter that is flushed", s.counterReads(func() { s.visits(1, "/busy") }), 0)
	}
	testbed.Equal(t, "reads for an idle one", s.counterReads(func() { s.live("/idle"); s.visits(2, "/idle") }), 1)
}

func TestAStaleCounterServesAsItIsWithoutTheTable(t *testing.T) {
	t.Parallel()
	s := march(t, impatient)
	s.URLs = s.URLs[:1]
	s.visits(1, "/a")
	s.Advance(time.Hour)
	s.always(contention.Fault{Hang: true})
	testbed.Equal(t, "the visit that waits", s.visited("/a", "").Total, 2)
	s.Dynamo.TakeUsage()
	s.batch([]counterapi.BatchEntry{{Key: "/a"}}).Want("200")
	testbed.Equal(t, "the next", []int64{s.visited("/a", "").Total, s.live("/a").Total}, []int64{4, 4})
	testbed.Equal(t, "their calls to the table", s.Dynamo.TakeUsage().Calls, map[string]int{})
	s.Advance(time.Minute)
	testbed.Equal(t, "a read that waits", s.live("/a").Total, 4)
	testbed.Equal(t, "the table was silent", s.Dynamo.Faults() > 0, true)
}

func TestARepeatOfABatchThatCountedAPartCountsTheRest(t *testing.T) {
	t.Parallel()
	s := march(t)
	s.visits(1, "/warm")
	entries := []counterapi.BatchEntry{{Key: "/warm", By: 10}, {Key: "/cold", By: 10}, {Key: "/warm"}}
	s.always(contention.Fault{Fail: true})
	wantUnavailable(t, s.batch(entries, "Idempotency-Key", "k"))
	s.Dynamo.Intercept(nil)
	testbed.Equal(t, "the part", []int64{s.live("/warm").Total, s.live("/cold").Total}, []int64{12, 0})
	s.Redis.Do("SCRIPT", "FLUSH")
	for range 2 {
		s.batch(entries, "Idempotency-Key", "k").Want("200")
	}
	testbed.Equal(t, "the whole", []int64{s.live("/warm").Total, s.live("/cold").Total}, []int64{12, 10})
	s.Redis.Wire.LoseNextReply()
	s.batch(entries).Want("200")
	testbed.Equal(t, "with a reply lost", []int64{s.live("/warm").Total, s.live("/cold").Total}, []int64{23, 20})
}
