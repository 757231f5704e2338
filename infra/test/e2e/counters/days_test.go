package counters_test

import (
	"sync/atomic"
	"testing"
	"time"

	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
	"headcount/shared/counter"
	"headcount/shared/counter/counterapi"
)

type days = map[counter.Date]int64

const day = 24 * time.Hour

func march(t *testing.T, options ...testbed.Option) site {
	t.Helper()
	s := newSite(t, options...)
	s.SetTime("2027-03-01T12:00:00Z")
	return s
}

func (s site) march() days {
	s.T.Helper()
	return s.history("/a", "2027-03-01", "2027-03-31")
}

func (s site) wantLiveAndStored(want days) {
	s.T.Helper()
	testbed.Equal(s.T, "live days", s.march(), want)
	s.Flush()
	testbed.Equal(s.T, "pending", s.Pending(), 0)
	s.Redis.Empty()
	testbed.Equal(s.T, "stored days", s.march(), want)
}

func TestADayEndsAtMidnightInTheConfiguredZone(t *testing.T) {
	t.Parallel()
	s := newSite(t, testbed.Settings{"HEADCOUNT_TIME_ZONE": "Asia/Seoul"})
	s.SetTime("2027-03-01T14:59:59Z")
	s.visits(1, "/a")
	s.SetTime("2027-03-01T15:00:00Z")
	testbed.Equal(t, "today before a visit", s.live("/a").Today, 0)
	testbed.Equal(t, "count", s.visited("/a", "&device=mobile").Count,
		counter.Count{Key: "/a", Total: 2, PC: 1, Mobile: 1, Today: 1})
	history := s.Do("GET "+at("/history", "/a")+"&from=2027-02-28&to=2027-03-02", "")
	testbed.Equal(t, "history", testbed.Decode[counterapi.History](history).Days, []counterapi.DayCount{
		{Date: "2027-02-28"}, {Date: "2027-03-01", Total: 1, PC: 1}, {Date: "2027-03-02", Total: 1, Mobile: 1},
	})
	s.wantLiveAndStored(days{"2027-03-01": 1, "2027-03-02": 1})
}

func TestHistoryTakes366DaysAndPages(t *testing.T) {
	t.Parallel()
	s := march(t)
	read := func(query string) testbed.Response { return s.Do("GET "+at("/history", "/a")+query, "") }
	testbed.Equal(t, "by default", len(testbed.Decode[counterapi.History](read("")).Days), 30)
	testbed.Equal(t, "a leap year", len(testbed.Decode[counterapi.History](read("&from=2028-01-01&to=2028-12-31")).Days),
		366)
	first := testbed.Decode[counterapi.History](read("&from=2027-03-01&to=2027-03-03&limit=2"))
	testbed.Equal(t, "second page",
		testbed.Decode[counterapi.History](read("&from=2027-03-01&to=2027-03-03&limit=2&cursor="+first.Next.Next)),
		counterapi.History{Days: []counterapi.DayCount{{Date: "2027-03-03"}}})
	for _, query := range []string{
		"&from=2028-01-01&to=2029-01-01", "&from=2027-03-02&to=2027-03-01", "&from=2027-02-30", "&to=1/3/2027",
	} {
		read(query).Want("422 invalid_request")
	}
}

func TestDaysWithoutAFlushAreAllKept(t *testing.T) {
	t.Parallel()
	s := march(t)
	s.visits(1, "/a")
	s.Flush()
	for n := 1; n <= 3; n++ {
		s.visits(n, "/a")
		s.Advance(2 * day)
	}
	s.wantLiveAndStored(days{"2027-03-01": 2, "2027-03-03": 2, "2027-03-05": 3})
	testbed.Equal(t, "a range inside", s.history("/a", "2027-03-02", "2027-03-03"), days{"2027-03-03": 2})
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
			map[string]int{"counters": 1, "ledger": 1, "counter-flushes": 2})
		s.Advance(day)
	}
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

func TestAFlushThatDiesAtMidnightKeepsBothDays(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]contention.Fault{"unapplied": {Fail: true}, "applied": {FailReply: true}} {
		for _, item := range []string{"days#", "counters#", "ledger#"} {
			t.Run(item+name, func(t *testing.T) {
				t.Parallel()
				s := march(t)
				s.visits(3, "/a")
				s.Flush()
				s.Advance(day)
				s.visits(2, "/a")
				s.Dynamo.Intercept(func(call contention.Call) contention.Fault {
					if call.Writes() && call.Touches(item) {
						return fault
					}
					return contention.Fault{}
				})
				if _, err := s.tryFlush(); err == nil {
					t.Error("the flush did not fail")
				}
				s.Dynamo.Intercept(nil)
				s.Redis.Wire.Set(testbed.Down)
				testbed.Equal(t, "the finished day, from the table", s.march()["2027-03-01"], 3)
				s.Redis.Wire.Set(testbed.Up)
				s.wantLiveAndStored(days{"2027-03-01": 3, "2027-03-02": 2})
			})
		}
	}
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

func TestAVisitFromASlowClockNeverReopensADay(t *testing.T) {
	t.Parallel()
	s := march(t)
	s.visits(3, "/a")
	s.Advance(day)
	s.visits(1, "/a")
	s.Flush()
	s.Advance(-day)
	s.visits(1, "/a")
	s.wantLiveAndStored(days{"2027-03-01": 3, "2027-03-02": 2})
}

func TestMidnightInAStampedeOfVisitsAndFlushes(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.SetTime("2027-03-01T23:59:59Z")
	stop := whileRunning(func() { _, _ = s.tryFlush() })
	var done atomic.Int32
	testbed.AtOnce(20, func(int) bool {
		for range 15 {
			s.visits(1, "/a")
			if done.Add(1) == 150 {
				s.Advance(time.Second)
			}
		}
		return true
	})
	stop()
	got := s.march()
	if got["2027-03-01"] < 150 || got["2027-03-01"]+got["2027-03-02"] != 300 {
		t.Errorf("300 visits, 150 or more before midnight, came to %v", got)
	}
	s.wantLiveAndStored(got)
}
