//go:build !real

package counters_test

import (
	"testing"

	"headcount/infra/test/testbed"
	"headcount/shared/counter"
	"headcount/shared/counter/counterapi"
)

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
	read("&from=2028-01-01&to=2029-01-01").Want("422 invalid_request")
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
