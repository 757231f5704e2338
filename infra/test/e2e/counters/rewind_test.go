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
			s.Advance(2 * time.Minute)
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

func TestAFlushFromARewoundRedisKeepsTheNewerBase(t *testing.T) {
	t.Parallel()
	s := march(t)
	s.setBase("/a", `{"pc": 900}`).Want("200")
	rewind := s.Redis.Snapshot()
	s.setBase("/a", `{"pc": 100}`).Want("200")
	rewind()
	s.visits(1, "/a")
	s.Flush()
	testbed.Equal(t, "live", s.live("/a").Total, 101)
	testbed.Equal(t, "stored", s.stored("/a").Total, 101)
}

func TestARewindToBeforeADeleteIsRepairedByTheNextFlush(t *testing.T) {
	t.Parallel()
	s := march(t)
	s.visits(5, "/a")
	rewind := s.Redis.Snapshot()
	s.delete("/a")
	s.visits(2, "/a")
	s.Flush()
	rewind()
	s.Flush()
	testbed.Equal(t, "live", s.visited("/a", "").Total, 3)
	s.wantLiveAndStored(days{"2027-03-01": 3})
}

// The obvious flush overwrites the stored day, which only the table still knew.
func TestAStoredDaySurvivesARewindAcrossMidnight(t *testing.T) {
	t.Parallel()
	s := march(t)
	s.visits(1, "/a")
	rewind := s.Redis.Snapshot()
	s.Advance(day)
	s.visits(2, "/a")
	s.Flush()
	rewind()
	s.Advance(day)
	s.visits(5, "/a")
	s.Flush()
	s.wantLiveAndStored(days{"2027-03-01": 1, "2027-03-02": 2, "2027-03-03": 5})
}

func TestARewoundRedisNeverLowersTheTable(t *testing.T) {
	t.Parallel()
	s := march(t)
	s.visits(10, "/a")
	rewind := s.Redis.Snapshot()
	s.visits(10, "/a")
	s.Flush()
	rewind()
	s.visit("/a", "&device=mobile").Want("200")
	testbed.Equal(t, "repairs", s.Flush().Repaired, 1)
	want := counter.Count{Key: "/a", Total: 21, PC: 20, Mobile: 1, Today: 21}
	testbed.Equal(t, "live", s.live("/a"), want)
	testbed.Equal(t, "stored", s.stored("/a"), want)
}
