package counters_test

import (
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"headcount/infra/test/testbed"
	"headcount/shared/counter"
	"headcount/shared/counter/counterapi"
)

func TestFlushesDuringTrafficLoseNothing(t *testing.T) {
	const each = 100
	articles := testbed.Crowd(100)
	s := newSite(t)
	var answered, overlapped atomic.Int64
	ticks := time.Tick(250 * time.Millisecond)
	stop := whileRunning(func() {
		<-ticks
		before := answered.Load()
		report, err := s.tryFlush()
		if err != nil {
			t.Error(err)
		}
		if report.Stored > 0 && answered.Load() > before {
			overlapped.Add(1)
		}
	})
	var visitors errgroup.Group
	visitors.SetLimit(16)
	// The visits go on until flushes that stored something have had visits answered while they ran.
	rounds := 0
	for ; rounds < each || overlapped.Load() < 2 && rounds < 20*each; rounds++ {
		for i := range articles * 2 {
			visitors.Go(func() error {
				s.visit(fmt.Sprint("/article/", i/2), "&device="+[]string{"pc", "mobile"}[i%2]).Want("200")
				answered.Add(1)
				return nil
			})
		}
	}
	testbed.Must(t, visitors.Wait())
	stop()
	testbed.Equal(t, "flushes overlapped the visits", overlapped.Load() >= 2, true)
	s.Flush()
	testbed.Equal(t, "pending", s.Pending(), 0)
	s.Redis.Empty()
	for i := range articles {
		count := s.live(fmt.Sprint("/article/", i))
		testbed.Equal(t, count.Key, []int64{count.PC, count.Mobile}, []int64{int64(rounds), int64(rounds)})
	}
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

func TestMovingInDuringTrafficLosesNoVisit(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	stopFlushing := whileRunning(func() { _, _ = s.tryFlush() })
	stopMoving := whileRunning(func() {
		s.setBase("/a", `{"pc": 5}`).Want("200")
		s.setBase("/a", `{"pc": 1000}`).Want("200")
	})
	testbed.AtOnce(10, func(int) bool { s.visits(30, "/a"); return true })
	stopMoving()
	stopFlushing()
	s.Flush()
	testbed.Equal(t, "stored", s.stored("/a").Total, 1300)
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

func TestVisitsAtOnceAllCount(t *testing.T) {
	n, s := testbed.Crowd(1000), newSite(t)
	s.visits(7, "/hot")
	s.Flush()
	s.Redis.Empty()
	// The counter is cold, so this is a stampede on its seeding too.
	totals := testbed.AtOnce(n, func(i int) int64 {
		if i%10 == 0 {
			return testbed.Decode[counterapi.Counts](s.batch([]counterapi.BatchEntry{{Key: "/hot"}})).Counters[0].Total
		}
		return s.visited("/hot", "").Total
	})
	testbed.Equal(t, "the highest total told", slices.Max(totals), int64(7+n))
	s.Flush()
	testbed.Equal(t, "stored", s.stored("/hot").Total, int64(7+n))
}
