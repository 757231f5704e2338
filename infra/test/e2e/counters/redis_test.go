package counters_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
	"headcount/shared/counter"
	"headcount/shared/counter/counterapi"
)

func TestAVisitWhoseRedisReplyIsLostCountsOnce(t *testing.T) {
	t.Parallel()
	s := march(t)
	s.visits(2, "/a")
	for i := range int64(6) {
		s.Redis.Wire.LoseNextReply()
		visited := s.visited("/a", fmt.Sprint("&once_per=1h&visitor=", i))
		testbed.Equal(t, "counted", visited.Counted, true)
		s.visits(2, "/warm-both-connections")
		s.Redis.Wire.LoseNextReply()
		testbed.Equal(t, "total", s.visited("/a", "").Total, 4+2*i)
		s.visits(2, "/warm-both-connections")
	}
}

func TestAnEmptiedRedisGoesOnFromTheTable(t *testing.T) {
	t.Parallel()
	s := march(t)
	s.visits(100, "/a")
	s.Flush()
	s.Redis.Empty()
	s.Flush()
	s.visits(1, "/a")
	s.Flush()
	testbed.Equal(t, "stored", s.stored("/a"), counter.Count{Key: "/a", Total: 101, PC: 101, Today: 101})
}

func TestARedisThatForgetsItsScriptsIsTaughtThemAgain(t *testing.T) {
	t.Parallel()
	s := march(t)
	for i := range 3 {
		s.Redis.Do("SCRIPT", "FLUSH")
		s.visits(1, "/a")
		s.visits(1, fmt.Sprint("/cold/", i))
		s.Redis.Do("SCRIPT", "FLUSH")
		testbed.Equal(t, "flushed", s.Flush().Stored, 2)
	}
	testbed.Equal(t, "stored", s.stored("/a").Total, 3)
}

func TestOnlyAFlushedCounterCanBeEvicted(t *testing.T) {
	t.Parallel()
	s := march(t)
	expires := func() bool { return s.Redis.Life(s.Redis.Keys("*:counter:*")[0]) > 0 }
	for range 2 {
		s.visits(1, "/a")
		testbed.Equal(t, "a changed counter expires", expires(), false)
		s.Flush()
		testbed.Equal(t, "a clean counter expires", expires(), true)
	}
}

func TestWithoutRedisReadsAndPollsWork(t *testing.T) {
	t.Parallel()
	for name, state := range map[string]int32{"down": testbed.Down, "silent": testbed.Silent} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := march(t, testbed.Timing{CacheCall: time.Second})
			s.visits(3, "/a")
			s.Flush()
			s.visits(1, "/a")
			s.Redis.Wire.Set(state)
			testbed.Together(
				func() { wantUnavailable(t, s.visit("/a", "", "Idempotency-Key", "k")) },
				func() { testbed.Equal(t, "read", s.live("/a").Total, 3) },
				func() { testbed.Equal(t, "history", s.march(), days{"2027-03-01": 3}) },
				func() { testbed.Equal(t, "totals", s.publicTotals().Total, 3) },
				func() { testbed.Equal(t, "list", s.list("all", 10), []string{"/a=3"}) },
				func() {
					testbed.Contains(t, s.Do("GET "+at("/badge.svg", "/a"), "").Want("200").Body, ">3<")
				},
				func() { testbed.Equal(t, "a crawler", s.visited("/a", "", "User-Agent", naverYeti).Total, 3) },
				func() { testbed.Contains(t, s.Backend("GET /v1/status", "").Body, `"cache_up":false`) },
				func() { wantUnavailable(t, s.Backend("POST /v1/flush", "")) },
				func() {
					s.Backend("PUT /v1/polls/p", `{"title": "T", "capacity": 1}`).Want("201")
					s.Backend("PUT /v1/polls/p/ballot?voter=v", "").Want("201")
				},
			)
			s.Redis.Wire.Set(testbed.Up)
			// Each instance learns for itself that Redis is back.
			for _, url := range s.URLs {
				s.URLs = []string{url}
				var reply testbed.Response
				testbed.Eventually(t, "Redis to be used again", func() bool {
					reply = s.visit("/a", "", "Idempotency-Key", "k")
					return reply.Outcome() == "200"
				})
				testbed.Equal(t, "after the outage", testbed.Decode[counter.Count](reply).Total, 5)
			}
		})
	}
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

func TestAFrozenRedisIsWaitedForOnlyAFewTimes(t *testing.T) {
	t.Parallel()
	s := march(t, testbed.Timing{CacheCall: time.Second})
	s.visits(2, "/a")
	s.Flush()
	s.Redis.Wire.Set(testbed.Silent)
	read := func() error {
		_, err := s.Apps[0].Counters.Cache.Read(t.Context(), counter.ID{Group: "blog", Key: "/a"})
		return err
	}
	var unsent []bool
	for range 5 {
		unsent = append(unsent, strings.Contains(fmt.Sprint(read()), "stopped answering"))
	}
	testbed.Equal(t, "calls that failed without being sent", unsent, []bool{false, false, true, true, true})
	s.Redis.Wire.Set(testbed.Up)
	testbed.Eventually(t, "Redis to be used again", func() bool { return read() == nil })
}
