package counters_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"headcount/infra/test/testbed"
	"headcount/shared/counter"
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
	ticks := time.Tick(500 * time.Millisecond)
	stop := whileRunning(func() {
		<-ticks
		if _, err := s.tryFlush(); err != nil {
			t.Error(err)
		}
	})
	var visitors errgroup.Group
	visitors.SetLimit(16)
	for i := range articles * each * 2 {
		visitors.Go(func() error {
			s.visit(fmt.Sprint("/article/", i/2%articles), "&device="+[]string{"pc", "mobile"}[i%2]).Want("200")
			return nil
		})
	}
	testbed.Must(t, visitors.Wait())
	stop()
	s.Flush()
	testbed.Equal(t, "pending", s.Pending(), 0)
	s.Redis.Empty()
	for i := range articles {
		count := s.live(fmt.Sprint("/article/", i))
		testbed.Equal(t, count.Key, counter.Split{PC: count.PC, Mobile: count.Mobile}, counter.Split{PC: each, Mobile: each})
	}
}

func TestAHundredVisitsCostOneWrite(t *testing.T) {
	s := newSite(t)
	for round := range int64(2) {
		s.visits(100, "/a")
		s.Flush()
		testbed.Equal(t, "writes", s.Dynamo.TakeUsage().WriteCalls, 1)
		s.Flush()
		testbed.Equal(t, "calls of a flush with nothing to do", s.Dynamo.TakeUsage().Calls, map[string]int{})
		testbed.Equal(t, "stored", s.stored("/a").Total, 100*(round+1))
	}
}

func TestAWarmVisitIsOneRedisRoundTrip(t *testing.T) {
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
