//go:build !real

package counters_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"headcount/infra/test/testbed"
	"headcount/shared/counter"
	"headcount/shared/counter/counterapi"
)

func TestEachKeyIsOneCounterAndComesBackUnchanged(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	keys := []string{
		"/글/über", "50%", "50%25", "c++", "c  ", "a&b", "a;b", "a,b", "{tag}", "{00}", "}{", "a:b", "a#b", "A#b", " a", "😀",
		`"'<>\`, "*", strings.Repeat("가", 170),
	}
	var query []string
	for i, key := range keys {
		s.visits(i+1, key)
		query = append(query, "key="+url.QueryEscape(key))
	}
	s.Flush()
	s.Redis.Empty()
	counts := testbed.Decode[counterapi.Counts](s.Do("GET /v1/counters/blog?"+strings.Join(query, "&"), "")).Counters
	testbed.Equal(t, "counters", len(counts), len(keys))
	for i, count := range counts {
		testbed.Equal(t, "key", count.Key, keys[i])
		testbed.Equal(t, count.Key, count.Total, int64(i+1))
	}
}

func TestBothSpellingsOfAnAccentAreOneCounter(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.visits(1, "caf\u00e9 \ud55c")
	visited := s.visited("cafe\u0301 \u1112\u1161\u11ab", "")
	testbed.Equal(t, "total", visited.Total, 2)
	testbed.Equal(t, "key", visited.Key, "caf\u00e9 \ud55c")
}

func TestTheRefererAndTheGroupNeverJoinCounters(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for _, key := range []string{"/a", "/b"} {
		testbed.Equal(t, key, s.visited(key, "", "Referer", testbed.Origin+"/").Total, 1)
	}
	testbed.Equal(t, "another group",
		testbed.Decode[counterapi.Visited](s.Backend("POST /v1/counters/Blog/visits?key=/a", "")).Total, 1)
}

func TestABatchReadKeepsItsOrderRepeatsAndZeros(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.visits(1, "cold")
	s.Flush()
	s.Redis.Empty()
	s.visits(2, "warm")
	var totals []int64
	reply := s.Do("GET /v1/counters/blog?key=warm&key=unseen&key=cold&key=cold&key=warm", "")
	for _, count := range testbed.Decode[counterapi.Counts](reply).Counters {
		totals = append(totals, count.Total)
	}
	testbed.Equal(t, "totals", totals, []int64{2, 0, 1, 1, 2})
	testbed.Equal(t, "keys cached for an unseen counter", len(s.Redis.Keys("*unseen*")), 0)
	s.Do("GET /v1/counters/blog?key=a"+strings.Repeat("&key=a", 99), "").Want("200")
	s.Do("GET /v1/counters/blog?key=a"+strings.Repeat("&key=a", 100), "").Want("422 invalid_request")
}

func TestABadVisitIsRefusedByNameAndCountsNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for query, cause := range map[string]string{
		"":                                  "key",
		"key=":                              "key",
		"key":                               "no value",
		"key=a%0Ab":                         "control character",
		"key=%FF":                           "UTF-8",
		"key=" + strings.Repeat("a", 513):   "512",
		"key=a&key=b":                       "more than once",
		"key=a&device=tv":                   "device",
		"key=a&b":                           "%26",
		"key=a&visitor=v&once_per=169h":     "a week",
		"key=a&visitor=v&once_per=tomorrow": "once_per",
		"key=a&once_per=1h":                 "visitor",
	} {
		testbed.Contains(t, s.Backend("POST /v1/counters/blog/visits?"+query, "").Want("422 invalid_request").Body, cause)
	}
	testbed.Contains(t, s.Backend("POST /v1/counters/blog/visits?key=50%", "").Want("400 malformed_request").Body, "%25")
	s.Backend("POST /v1/counters/-blog/visits?key=a", "").Want("422 invalid_request")
	testbed.Equal(t, "keys in Redis", len(s.Redis.Keys("*")), 0)
}

func TestTheDeviceComesFromTheAgentUnlessItIsNamed(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.visit("/a", "", "User-Agent", "curl/8.5.0")
	s.visit("/a", "&device=pc", "User-Agent", iPhone)
	s.visit("/a", "&device=mobile")
	s.visit("/a", "", "User-Agent", naverApp)
	testbed.Equal(t, "reply", s.visited("/a", "", "User-Agent", cubot),
		counterapi.Visited{Count: counter.Count{Key: "/a", Total: 5, PC: 2, Mobile: 3, Today: 5}, Counted: true})
}

func TestCrawlersAndPrefetchesCountOnlyWithTheAPIKey(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for i, c := range []struct {
		header, value string
		reason        counter.Outcome
	}{
		{"User-Agent", naverYeti, counter.Bot},
		{"Sec-Purpose", "prefetch", counter.Prefetch},
		{"Sec-Purpose", "prefetch;prerender", counter.Prefetch},
		{"Purpose", "prefetch", counter.Prefetch},
	} {
		refused := s.visited("/a", "", c.header, c.value)
		testbed.Equal(t, c.value, refused.Reason, c.reason)
		testbed.Equal(t, "counted", refused.Counted, false)
		testbed.Equal(t, "total", refused.Total, int64(i))
		testbed.Equal(t, "with the key",
			s.visited("/a", "", append(testbed.Bearer(testbed.APIKey), c.header, c.value)...).Counted, true)
	}
}

func TestAnIdempotencyKeyCountsOnceForEachCounter(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for _, visited := range testbed.AtOnce(30, func(int) counterapi.Visited {
		return s.visited("/a", "", "Idempotency-Key", "k")
	}) {
		testbed.Equal(t, "counted", visited.Counted, true)
		testbed.Equal(t, "total", visited.Total, 1)
	}
	s.Flush()
	testbed.Equal(t, "after a flush", s.visited("/a", "", "Idempotency-Key", "k").Total, 1)
	testbed.Equal(t, "another counter", s.visited("/b", "", "Idempotency-Key", "k").Total, 1)
	wantLives(t, s, "*:request:*", 2, 10*time.Minute)
}

func TestOncePerCountsAVisitorOnceAndKeepsOnlyAHash(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const member = "&once_per=24h&visitor=member-4711"
	counted := 0
	for _, visited := range testbed.AtOnce(20, func(i int) counterapi.Visited {
		return s.visited("/a", member, "Idempotency-Key", fmt.Sprint(i))
	}) {
		if visited.Counted {
			counted++
		} else {
			testbed.Equal(t, "reason", visited.Reason, counter.Repeat)
		}
	}
	testbed.Equal(t, "counted", counted, 1)
	for range 2 {
		testbed.Equal(t, "a first visit, sent again", s.visited("/b", member, "Idempotency-Key", "k").Counted, true)
	}
	testbed.Equal(t, "by address", s.visited("/a", "&once_per=24h").Total, 2)
	testbed.Equal(t, "by address again", s.visited("/a", "&once_per=24h").Reason, counter.Repeat)
	testbed.Equal(t, "without once_per", s.visited("/a", "&visitor=member-4711").Total, 3)
	testbed.Lacks(t, strings.Join(s.Redis.Keys("*"), " "), "member-4711", "127.0.0.1")
	wantLives(t, s, "*:visitor:*", 3, 24*time.Hour)
}

func wantLives(t *testing.T, s site, pattern string, n int, life time.Duration) {
	t.Helper()
	keys := s.Redis.Keys(pattern)
	testbed.Equal(t, pattern, len(keys), n)
	for _, key := range keys {
		if left := s.Redis.Life(key); left > life || left < life-5*time.Minute {
			t.Errorf("%s has %v to live, want %v", key, left, life)
		}
	}
}

func TestStrangersCreateOnlySoManyCountersADay(t *testing.T) {
	t.Parallel()
	s := newSite(t, testbed.Settings{"HEADCOUNT_NEW_KEYS_PER_DAY": "5"})
	s.SetTime("2027-03-01T12:00:00Z")
	s.Backend("POST "+at("/visits", "/old"), "").Want("200")
	s.Flush()
	s.Redis.Empty()

	reasons := map[counter.Outcome]int{}
	for _, visited := range testbed.AtOnce(60, func(i int) counterapi.Visited {
		return s.visited(fmt.Sprint("/new/", i%20), "")
	}) {
		reasons[visited.Reason]++
	}
	testbed.Equal(t, "reasons", reasons, map[counter.Outcome]int{"": 15, counter.KeyLimit: 45})
	testbed.Equal(t, "a stored counter", s.visited("/old", "").Total, 2)
	s.Do("GET "+at("", "/read-first"), "").Want("200")
	testbed.Equal(t, "after a read", s.visited("/read-first", "").Reason, counter.KeyLimit)
	testbed.Equal(t, "the backend", s.visited("/more", "", testbed.Bearer(testbed.APIKey)...).Counted, true)
	s.wantLimits(counter.NewKeys)
	s.Advance(24 * time.Hour)
	testbed.Equal(t, "the next day", s.visited("/tomorrow", "").Counted, true)
}
