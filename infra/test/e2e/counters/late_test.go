package counters_test

import (
	"testing"

	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
)

// Each test here holds up a flush or a seeding, so that what it carries is out
// of date by the time it arrives.

// visitsYesterday come from an instance whose clock has not yet passed midnight.
func (s site) visitsYesterday(n int, key string) {
	s.T.Helper()
	s.Advance(-day)
	s.visits(n, key)
	s.Advance(day)
}

func TestALateSeedingKeepsTheNewerBase(t *testing.T) {
	t.Parallel()
	s := march(t)
	s.setBase("/a", `{"pc": 900}`).Want("200")
	s.Redis.Empty()
	s.Dynamo.Plant(t, readsCounter, contention.Fault{After: func() { s.setBase("/a", `{"pc": 100}`).Want("200") }})
	testbed.Equal(t, "live", s.visited("/a", "").Total, 101)
}

func TestALateFlushDropsNoDayThatItDidNotStore(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		meanwhile func(s site, rewind func())
		want      days
	}{
		"a day with the same count after a delete": {func(s site, _ func()) {
			s.delete("/a")
			s.visitsYesterday(3, "/a")
			s.visits(1, "/a")
		}, days{"2027-03-01": 3, "2027-03-02": 1}},
		"a day that grew after a rewind": {func(s site, rewind func()) {
			rewind()
			s.visitsYesterday(4, "/a")
			s.visits(1, "/a")
		}, days{"2027-03-01": 7, "2027-03-02": 2}},
	} {
		t.Run(name, func(t *testing.T) {
			s := march(t)
			s.visits(3, "/a")
			rewind := s.Redis.Snapshot()
			s.Advance(day)
			s.visits(1, "/a")
			s.Dynamo.Plant(t, writesCounter, contention.Fault{After: func() { test.meanwhile(s, rewind) }})
			s.Flush()
			s.wantLiveAndStored(test.want)
		})
	}
}

// The late flush is ahead on the current day, so only the totals show that it is behind.
func TestALateFlushWithAHigherDayLowersNoTotal(t *testing.T) {
	t.Parallel()
	s := march(t)
	s.visits(1, "/a")
	rewind := s.Redis.Snapshot()
	s.Advance(day)
	s.visits(1, "/a")
	s.Flush()
	s.visits(1, "/a")
	s.Dynamo.Plant(t, writesCounter, contention.Fault{Before: func() {
		rewind()
		s.visitsYesterday(9, "/a")
		s.Flush()
	}})
	s.Flush()
	testbed.Equal(t, "stored", s.stored("/a").Total, 10)
}

func TestAFlushInFlightCannotUndoADelete(t *testing.T) {
	t.Parallel()
	s := march(t)
	s.visits(5, "/a")
	s.Advance(day)
	s.visits(5, "/a")
	s.Dynamo.Plant(t, contention.Call.Writes, contention.Fault{Before: func() {
		s.delete("/a")
		s.visits(1, "/a")
	}})
	s.Flush()
	s.wantLiveAndStored(days{"2027-03-02": 1})
	testbed.Equal(t, "stored", s.stored("/a").Total, 1)
}

func TestASeedingInFlightCannotUndoADelete(t *testing.T) {
	t.Parallel()
	s := march(t)
	s.visits(5, "/a")
	s.Flush()
	s.Redis.Empty()
	s.Dynamo.Plant(t, readsCounter, contention.Fault{After: func() { s.delete("/a") }})
	testbed.Equal(t, "live", s.visited("/a", "").Total, 1)
	s.Flush()
	testbed.Equal(t, "stored", s.stored("/a").Total, 1)
}

func TestASlowDeleteSparesVisitsMadeAfterAnother(t *testing.T) {
	t.Parallel()
	s := march(t)
	s.visits(5, "/a")
	s.Dynamo.Plant(t, writesCounter, contention.Fault{Before: func() {
		s.delete("/a")
		s.visits(2, "/a")
		s.Flush()
	}})
	s.delete("/a")
	testbed.Equal(t, "live", s.live("/a").Total, 2)
	testbed.Equal(t, "stored", s.stored("/a").Total, 2)
}

// Reading the days first would miss one that moves out of the counter's item meanwhile.
func TestHistorySeesADayThatMovesDuringTheRead(t *testing.T) {
	t.Parallel()
	s := march(t)
	s.visits(3, "/a")
	s.Flush()
	s.Redis.Empty()
	s.Advance(day)
	moved := s.Dynamo.Plant(t, func(contention.Call) bool { return true }, contention.Fault{After: func() {
		s.visits(1, "/a")
		s.Flush()
	}})
	testbed.Equal(t, "the finished day", s.march()["2027-03-01"], 3)
	testbed.Equal(t, "moved", moved(), true)
}
