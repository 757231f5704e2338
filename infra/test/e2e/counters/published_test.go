package counters_test

import (
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"headcount/infra/test/testbed"
)

func TestVisitsAtOnceAllCount(t *testing.T) {
	for _, n := range []int{20, testbed.Crowd(1000)} {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			s := newSite(t)
			// The counter is cold, so this is a stampede on its seeding too.
			totals := testbed.AtOnce(n, func(int) int64 { return s.visited("/hot", "").Total })
			testbed.Equal(t, "the highest total told", slices.Max(totals), int64(n))
			s.Flush()
			testbed.Equal(t, "stored", s.stored("/hot").Total, int64(n))
		})
	}
}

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
