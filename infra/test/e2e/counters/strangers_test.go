//go:build !real

package counters_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"headcount/infra/test/testbed"
	"headcount/shared/counter"
)

func (s site) wantLimits(limits ...counter.Limit) {
	s.T.Helper()
	var reached []counter.Limit
	for _, limit := range s.status().LimitsReached {
		testbed.Equal(s.T, "group", limit.Group, "blog")
		reached = append(reached, limit.Limit)
	}
	testbed.Equal(s.T, "limits reached", reached, limits)
}

func TestStrangersNeverMeetTheBackendsVisitorsOrKeys(t *testing.T) {
	t.Parallel()
	s := march(t)
	for _, period := range []string{"24h", "day"} {
		for i, order := range [][2][]string{{withKey, nil}, {nil, withKey}} {
			query := fmt.Sprint("&once_per=", period, "&visitor=ann", i)
			testbed.Equal(t, "the first", s.visited("/a", query, order[0]...).Counted, true)
			testbed.Equal(t, "the other", s.visited("/a", query, order[1]...).Counted, true)
		}
	}
	s.visit("/b", "", "Idempotency-Key", "1001").Want("200")
	testbed.Equal(t, "the backend's visit", s.visited("/b", "", append(withKey, "Idempotency-Key", "1001")...).Total, 2)
}

func TestOncePerDayEndsAtTheDeploymentsMidnight(t *testing.T) {
	t.Parallel()
	s := newSite(t, testbed.Settings{"HEADCOUNT_TIME_ZONE": "Asia/Seoul"})
	for _, c := range []struct {
		at      string
		counted bool
	}{{"01T14:57", true}, {"01T14:59", false}, {"01T15:01", true}, {"02T14:59", false}} {
		s.SetTime("2027-03-" + c.at + ":00Z")
		testbed.Equal(t, c.at, s.visited("/a", "&once_per=day").Counted, c.counted)
		if c.at == "01T14:57" {
			wantLives(t, s, "*:visitor:*", 1, 63*time.Minute)
		}
	}
}

func TestTheBackendCanAskForTheBotRules(t *testing.T) {
	t.Parallel()
	s := march(t)
	reason := func(header, value string) counter.Outcome {
		return s.visited("/a", "&filter=bots", append(withKey, header, value)...).Reason
	}
	testbed.Equal(t, "reasons",
		[]counter.Outcome{reason("User-Agent", naverYeti), reason("Sec-Purpose", "prefetch"), reason("User-Agent", iPhone)},
		[]counter.Outcome{counter.Bot, counter.Prefetch, ""})
	testbed.Contains(t, s.visit("/a", "&filter=none").Want("422 invalid_request").Body, "filter")
}

func TestOnlyATrustedProxyTellsVisitorsApart(t *testing.T) {
	t.Parallel()
	for proxies, want := range map[string]int64{"": 1, "127.0.0.0/8": 3, "1": 3, "10.0.0.0/8": 1} {
		s := march(t, testbed.Settings{"HEADCOUNT_TRUSTED_PROXIES": proxies})
		for i := range 6 {
			forwarded := fmt.Sprintf("198.51.100.%d, 203.0.113.%d", i, i%3)
			s.visit("/a", "&once_per=24h", "X-Forwarded-For", forwarded).Want("200")
		}
		testbed.Equal(t, "trusting "+proxies, s.live("/a").Total, want)
	}
}

func TestStrictOriginsLeaveOutOtherSites(t *testing.T) {
	t.Parallel()
	const copycat = "https://copy.example"
	testbed.Equal(t, "by default", march(t).visited("/a", "", "Origin", copycat).Counted, true)
	s := march(t, testbed.Settings{"HEADCOUNT_STRICT_ORIGINS": "true"})
	s.visit("/a", "", "Origin", testbed.Origin).Want("200")
	s.visit("/a", "").Want("200")
	s.visit("/a", "", append(withKey, "Origin", copycat)...).Want("200")
	for _, origin := range []string{copycat, "null"} {
		refused := s.visited("/a", "", "Origin", origin)
		testbed.Equal(t, origin, fmt.Sprint(refused.Reason, " ", refused.Counted, " ", refused.Total), "origin false 3")
	}
}

func TestAGroupRemembersOnlySoManyStrangersADay(t *testing.T) {
	t.Parallel()
	s := march(t, testbed.Settings{"HEADCOUNT_VISITORS_PER_DAY": "5"})
	counted := func(i int, headers ...string) bool {
		return s.visited(fmt.Sprint("/", i%4), fmt.Sprint("&once_per=168h&visitor=", i), headers...).Counted
	}
	for i := range 8 {
		testbed.Equal(t, "a first visit", counted(i), true)
		testbed.Equal(t, fmt.Sprint("visitor ", i, " again"), counted(i), i >= 5)
	}
	testbed.Equal(t, "remembered", len(s.Redis.Keys("*:visitor:*")), 5)
	testbed.Equal(t, "the backend's", []bool{counted(9, withKey...), counted(9, withKey...)}, []bool{true, false})
	s.wantLimits(counter.Visitors)
	s.Advance(day)
	testbed.Equal(t, "the next day", []bool{counted(7), counted(7)}, []bool{true, false})
	s.wantLimits()
}

func unseenKeys(prefix string, n int) string {
	keys := make([]string, n)
	for i := range keys {
		keys[i] = fmt.Sprint("key=", prefix, i)
	}
	return "GET /v1/counters/blog?" + strings.Join(keys, "&")
}

func TestStrangersReadOnlySoMuchOfTheTableAMinute(t *testing.T) {
	t.Parallel()
	s := newSite(t, testbed.Settings{"HEADCOUNT_COLD_READS_PER_MINUTE": "150"})
	s.SetTime("2027-03-01T12:00:20Z")
	s.visit("/warm", "", withKey...).Want("200")
	testbed.Equal(t, "reads for a list page, five times", s.counterReads(func() {
		for range 5 {
			s.Do(unseenKeys("/new", 100), "").Want("200")
		}
	}), 100)
	s.visit("/new7", "").Want("200")
	testbed.Equal(t, "a new post after its first visit", s.live("/new7").Total, 1)
	s.Do(unseenKeys("/more", 50), "").Want("200")
	s.wantLimits()

	testbed.Equal(t, "reads beyond the limit", s.counterReads(func() {
		for _, request := range []string{
			unseenKeys("/other", 1), "GET " + at("/history", "/warm"),
		} {
			testbed.Equal(t, "Retry-After", s.Do(request, "").Want("429 rate_limited").Header.Get("Retry-After"), "40")
		}
	}), 0)
	s.wantLimits(counter.ColdReads)
	testbed.Equal(t, "what Redis holds", s.visited("/warm", "").Total, 2)
	testbed.Equal(t, "a visit to a new page", s.visited("/cold", "").Total, 1)
	s.Do(unseenKeys("/new", 100), "").Want("200")
	s.Backend(unseenKeys("/other", 100), "").Want("200")
	s.Advance(40 * time.Second)
	s.Do(unseenKeys("/other", 100), "").Want("200")
}

func TestStrangersVisitOnlySoManyColdCountersAMinute(t *testing.T) {
	t.Parallel()
	s := march(t, testbed.Settings{"HEADCOUNT_COLD_READS_PER_MINUTE": "2"})
	s.visits(2, "/a")
	s.visits(1, "/b")
	s.visit("/c", "").Want("429 rate_limited")
	testbed.Equal(t, "a read", s.live("/d").Total, 0)
}
