//go:build !real

package counters_test

import (
	"fmt"
	"testing"
	"time"

	"headcount/infra/test/testbed"
	"headcount/shared/counter"
	"headcount/shared/counter/ledger"
	"headcount/shared/platform/dynamo"
)

func TestAHundredVisitsCostOneWrite(t *testing.T) {
	t.Parallel()
	s := march(t)
	for round := range int64(2) {
		s.visits(100, "/a")
		writes := s.writesOf(func() { s.Flush() })
		testbed.Equal(t, "writes of the counter and its row", []int{writes["counters"], writes["ledger"]}, []int{1, 1})
		s.Dynamo.TakeUsage()
		s.Flush()
		testbed.Equal(t, "calls of a flush with nothing to do", s.Dynamo.TakeUsage().Calls, map[string]int{})
		testbed.Equal(t, "stored", s.stored("/a").Total, 100*(round+1))
	}
}

func TestAWarmVisitIsOneRedisRoundTrip(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.visits(4, "/a")
	s.Redis.Wire.TakeTrips()
	s.Dynamo.TakeUsage()
	for i := range 10 {
		s.visit("/a", fmt.Sprint("&once_per=1h&visitor=", i), "Idempotency-Key", fmt.Sprint(i)).Want("200")
	}
	testbed.Equal(t, "round trips", s.Redis.Wire.TakeTrips(), 10)
	testbed.Equal(t, "calls to the table", s.Dynamo.TakeUsage().Calls, map[string]int{})
}

func TestAFlushAfterMidnightCostsOneMoreWriteOnce(t *testing.T) {
	t.Parallel()
	s := march(t)
	for _, finished := range []int{0, 1, 1} {
		s.visits(1, "/a")
		writes := s.writesOf(func() { s.Flush() })
		testbed.Equal(t, "the first flush of a day", []int{writes["counters"], writes["ledger"], writes["days"]},
			[]int{1, 1, finished})
		s.visits(1, "/a")
		testbed.Equal(t, "the next", s.writesOf(func() { s.Flush() }),
			map[string]int{"counters": 1, "ledger": 1, "task": 2})
		s.Advance(day)
	}
}

func TestAPageOfAListPassesOverDeletedCountersInFewCalls(t *testing.T) {
	t.Parallel()
	s := march(t)
	var writes []dynamo.Write
	for i := range 1000 {
		writes = append(writes, oldTombstone(fmt.Sprint("/", i)))
	}
	release1{s}.write(append(writes, oldBase("/last", 1))...)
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
	release1{s}.write(writes...)
	s.Dynamo.TakeUsage()
	testbed.Equal(t, "history", s.history("/a", "2026-02-01", "2026-02-01"), days{"2026-02-01": 1})
	testbed.Equal(t, "read units, for the counter and the day", s.Dynamo.TakeUsage().ReadUnits, 2)
}

func TestIdleCountersAndSealedDaysAreNotRead(t *testing.T) {
	t.Parallel()
	s := march(t)
	for i := range 30 {
		s.visits(1, fmt.Sprint("/", i))
	}
	s.flushNow()
	s.later(day)
	feed := s.newMirror("blog", 100)
	feed.follow()
	s.visits(1, "/7")
	testbed.Equal(t, "counters that a flush reads", s.counterReads(s.flushNow), 1)

	// Each reads the group's days in one query, and one day's rows in eight.
	for name, work := range map[string]func(){
		"totals":  func() { testbed.Equal(t, "total", s.totals("blog").Total, 31) },
		"ranking": func() { testbed.Equal(t, "ranked", s.ranked("from=2027-03-02"), []string{"/7=1"}) },
		"changes": func() { feed.follow(); testbed.Equal(t, "changed", feed.last, []string{"/7"}) },
	} {
		s.Dynamo.TakeUsage()
		testbed.Equal(t, "counters read for the "+name, s.counterReads(work) <= 1, true)
		testbed.Equal(t, "queries for the "+name, s.Dynamo.TakeUsage().Calls["Query"], 9)
	}
}

func TestAnonymousReadersShareOneSummary(t *testing.T) {
	t.Parallel()
	s := march(t)
	s.visits(2, "/a")
	s.flushNow()
	s.Dynamo.TakeUsage()
	for _, total := range testbed.AtOnce(20, func(int) int64 { return s.publicTotals().Total }) {
		testbed.Equal(t, "total", total, 2)
	}
	testbed.Equal(t, "queries", s.Dynamo.TakeUsage().Calls["Query"], 9)

	s.visits(1, "/a")
	s.flushNow()
	s.Dynamo.TakeUsage()
	testbed.Equal(t, "a moment later", s.publicTotals().Total, 2)
	testbed.Equal(t, "calls to the table", s.Dynamo.TakeUsage().Calls, map[string]int{})
	s.Advance(time.Minute)
	testbed.Equal(t, "a minute later", s.publicTotals(), ledger.Totals{Total: 3, PC: 3, Today: 3, AsOf: s.Now()})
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

func TestAnIdleGroupCostsNothing(t *testing.T) {
	t.Parallel()
	s := march(t)
	s.Dynamo.TakeUsage()
	s.RunTasks()
	withoutGroups := s.Dynamo.TakeUsage().Calls
	for hour := range 30 {
		s.visits(1, "/a")
		s.Flush()
		s.later(time.Duration(hour%3) * 4 * time.Minute)
		if tasks := s.items("task#"); tasks > 2 {
			t.Errorf("a busy group has %d tasks", tasks)
		}
	}
	s.later(time.Hour)
	s.Dynamo.TakeUsage()
	s.later(day)
	testbed.Equal(t, "calls", s.Dynamo.TakeUsage().Calls, withoutGroups)
}

func TestTotalsAndTheFeedCostTheSameAtAnyAge(t *testing.T) {
	t.Parallel()
	s := march(t)
	s.URLs = s.URLs[:1]
	var units []int
	for _, age := range []int{20, 400} {
		group, dates := fmt.Sprint("age-", age), make([]ledger.Day, age)
		for i := range dates {
			opened := s.Now().AddDate(0, 0, -i-1)
			dates[i] = ledger.Day{
				Group: group, Date: counter.DateOf(opened), Version: 1, OpenedAt: opened, Sealed: true,
				Change: counter.Sums{PC: 1},
			}
		}
		testbed.Must(t, s.Apps[0].Counters.Table.OverwriteGroup(t.Context(), ledger.Group{ID: group}, dates))
		s.Backend("PUT /v1/counters/"+group+"/base?key=/a", `{"pc": 1}`).Want("200")
		s.later(time.Hour)
		feed := s.newMirror(group, 10)
		feed.follow()
		s.Dynamo.TakeUsage()
		testbed.Equal(t, "total", s.totals(group).Total, int64(age+1))
		feed.follow()
		units = append(units, s.Dynamo.TakeUsage().ReadUnits)
	}
	testbed.Equal(t, "read units", units, []int{4, 4})
}
