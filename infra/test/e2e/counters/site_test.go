// Package counters_test drives counters through HTTP, on two instances that
// share their stores. Tests run in parallel, apart from the few whose crowds would starve the others.
//
// The rushes and the faults also run on the real stores. The rest is built only without the tag "real".
package counters_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
	"headcount/shared/app/opsapi"
	"headcount/shared/counter"
	"headcount/shared/counter/counterapi"
)

type days = map[counter.Date]int64

const (
	day     = 24 * time.Hour
	inMarch = "from=2027-03-01&to=2027-03-31"
)

var withKey = testbed.Bearer(testbed.APIKey)

const (
	iPhone = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) " +
		"AppleWebKit/605.1.15 (KHTML, like Gecko) Mobile/15E148"
	naverApp = iPhone + " Safari/605.1 NAVER(inapp; search; 2000; 12.6.4; 15PRO)"
	cubot    = "Mozilla/5.0 (Linux; Android 13; CUBOT KingKong 9) " +
		"AppleWebKit/537.36 (KHTML, like Gecko) Chrome/126.0.0.0 Mobile Safari/537.36"
	naverYeti = "Mozilla/5.0 (compatible; Yeti/1.1; +https://naver.me/spd)"
)

// site is a deployment, as the group "blog" sees it.
type site struct{ *testbed.Stack }

func newSite(t *testing.T, settings ...testbed.Option) site {
	t.Helper()
	return site{testbed.New(t, settings...)}
}

// impatient gives up on a store quickly. It suits a test that breaks one, and that repeats a call which must succeed.
var impatient = testbed.Timing{TableCall: 2 * time.Second, CacheCall: time.Second, RetryBudget: time.Second}

func at(route, key string) string {
	return "/v1/counters/blog" + route + "?key=" + url.QueryEscape(key)
}

// visit sends an anonymous visit. The query, if any, starts with &.
func (s site) visit(key, query string, headers ...string) testbed.Response {
	s.T.Helper()
	return s.Do("POST "+at("/visits", key)+query, "", headers...)
}

func (s site) visited(key, query string, headers ...string) counterapi.Visited {
	s.T.Helper()
	return testbed.Decode[counterapi.Visited](s.visit(key, query, headers...))
}

func (s site) visits(n int, key string) {
	s.T.Helper()
	for range n {
		s.visit(key, "").Want("200")
	}
}

func (s site) batch(entries []counterapi.BatchEntry, headers ...string) testbed.Response {
	s.T.Helper()
	body, err := json.Marshal(counterapi.Batch{Visits: entries})
	testbed.Must(s.T, err)
	return s.Backend("POST /v1/counters/blog/batches", string(body), headers...)
}

// keyFor makes a key with one scope of counters, and gives its header.
func (s site) keyFor(scope string) []string {
	s.T.Helper()
	made := s.Backend("POST /v1/keys", `{"name":"`+scope+`","scopes":["counters:`+scope+`"]}`).Want("201")
	defer s.Advance(time.Second) // An instance reads the keys once a second at most.
	return testbed.Bearer(testbed.Decode[struct{ Key string }](made).Key)
}

func (s site) live(key string) counter.Count {
	s.T.Helper()
	for _, count := range testbed.Decode[counterapi.Counts](s.Do("GET "+at("", key), "")).Counters {
		return count
	}
	return counter.Count{Total: -1}
}

// stored empties Redis first, so that only the table can answer.
func (s site) stored(key string) counter.Count {
	s.T.Helper()
	s.Redis.Empty()
	return s.live(key)
}

// history gives the total of each day that had a visit.
func (s site) history(key, from, to string) map[counter.Date]int64 {
	s.T.Helper()
	return daysWithVisits(s.Do("GET "+at("/history", key)+"&from="+from+"&to="+to, ""))
}

func (s site) setBase(key, base string) testbed.Response {
	s.T.Helper()
	return s.Backend("PUT "+at("/base", key), base)
}

func (s site) delete(key string) {
	s.T.Helper()
	s.Backend("DELETE "+at("", key), "").Want("204")
}

// tryFlush runs a flush on the other instance than Flush does, and may fail.
func (s site) tryFlush() (counter.Report, error) {
	return s.Apps[1].Upkeep.Flusher.Flush(s.T.Context())
}

// always gives every call to the table one fault.
func (s site) always(fault contention.Fault) {
	s.Dynamo.Intercept(func(contention.Call) contention.Fault { return fault })
}

// whileRunning repeats work in the background until the returned function is called.
func whileRunning(work func()) (stop func()) {
	var stopped atomic.Bool
	done := make(chan struct{})
	go func() {
		defer close(done)
		for !stopped.Load() {
			work()
		}
	}()
	return func() {
		stopped.Store(true)
		<-done
	}
}

// items counts the table's items whose partition key has a prefix.
func (s site) items(prefix string) (n int) {
	s.T.Helper()
	for _, item := range s.Items() {
		if strings.HasPrefix(item.Key().PK, prefix) {
			n++
		}
	}
	return n
}

// writesOf counts the writes that some work makes, by the part of the partition key before its first "#".
func (s site) writesOf(work func()) map[string]int {
	var mu sync.Mutex
	writes := map[string]int{}
	s.Dynamo.Intercept(func(call contention.Call) contention.Fault {
		mu.Lock()
		defer mu.Unlock()
		for _, key := range call.Keys {
			if kind, _, _ := strings.Cut(key.PK, "#"); call.Writes() {
				writes[kind]++
			}
		}
		return contention.Fault{}
	})
	defer s.Dynamo.Intercept(nil)
	work()
	return writes
}

// failing gives a fault to each call that matches.
func (s site) failing(match func(contention.Call) bool, fault contention.Fault) {
	s.Dynamo.Intercept(func(call contention.Call) contention.Fault {
		if match(call) {
			return fault
		}
		return contention.Fault{}
	})
}

func writesRow(call contention.Call) bool { return call.Writes() && call.Touches("ledger#") }

func writesCounter(call contention.Call) bool { return call.Writes() && call.Touches("counters#") }

func readsCounter(call contention.Call) bool { return !call.Writes() && call.Touches("counters#") }

func wantUnavailable(t *testing.T, response testbed.Response) {
	t.Helper()
	response.Want("503 unavailable")
	testbed.Equal(t, "Retry-After", response.Header.Get("Retry-After"), "1")
	if response.Status == http.StatusServiceUnavailable {
		testbed.Lacks(t, response.Body, "127.0.0.1", "redis", "Dynamo", "test-", "proxy")
	}
}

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

// list follows a list to its end, and gives each counter as "key=total".
func (s site) list(route string, limit int, betweenPages ...func()) (entries []string) {
	s.T.Helper()
	for cursor := ""; ; {
		request := fmt.Sprintf("GET /v1/counters/blog/%s?limit=%d&cursor=%s", route, limit, cursor)
		page := testbed.Decode[counterapi.Listing](s.Backend(request, ""))
		for _, entry := range page.Counters {
			entries = append(entries, fmt.Sprintf("%s=%d", entry.Key, entry.Total))
		}
		cursor = page.Next.Next
		if cursor == "" {
			return entries
		}
		for _, work := range betweenPages {
			work()
		}
	}
}

// counterReads counts the reads that some work makes of counters. Queries name no item.
func (s site) counterReads(work func()) int {
	var reads atomic.Int64
	s.Dynamo.Intercept(func(call contention.Call) contention.Fault {
		if !call.Writes() && call.Touches("counters#") {
			reads.Add(int64(len(call.Keys)))
		}
		return contention.Fault{}
	})
	defer s.Dynamo.Intercept(nil)
	work()
	return int(reads.Load())
}

func (s site) status() *opsapi.CounterStatus {
	s.T.Helper()
	return testbed.Decode[opsapi.Status](s.Backend("GET /v1/status", "")).Counters
}
