package stampede_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"headcount/client"
	"headcount/infra/headcount/internal/stampede"
	"headcount/infra/test/testbed"
)

var small = stampede.Plan{Visits: 20, Voters: 15, Seats: 10, AtOnce: 20}

// gateway stands in front of the real handlers, and may do anything to a request.
type gateway func(service http.Handler) http.HandlerFunc

func run(ctx context.Context, s *testbed.Stack, plan stampede.Plan, front gateway) (stampede.Report, error) {
	server := httptest.NewServer(front(s.Apps[0].Server))
	defer server.Close()
	c, err := client.New(client.Config{URL: server.URL, APIKey: testbed.APIKey, Budget: time.Minute})
	testbed.Must(s.T, err)
	defer c.Close()
	return stampede.Run(ctx, c, plan)
}

// nth hands the nth request that matches "METHOD /path" to tamper, or every one if n is 0.
func nth(n int32, pattern string, tamper func(service http.Handler, w http.ResponseWriter, r *http.Request)) gateway {
	var seen atomic.Int32
	matches := regexp.MustCompile(pattern).MatchString
	return func(service http.Handler) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if matches(r.Method+" "+r.URL.Path) && (n == 0 || seen.Add(1) == n) {
				tamper(service, w, r)
			} else {
				service.ServeHTTP(w, r)
			}
		}
	}
}

type tamper = func(http.Handler, http.ResponseWriter, *http.Request)

// rewrite lets a request through, and edits its reply.
func rewrite(pattern, with string) tamper {
	return func(service http.Handler, w http.ResponseWriter, r *http.Request) {
		r.Header.Del("Accept-Encoding")
		reply := httptest.NewRecorder()
		service.ServeHTTP(reply, r)
		w.WriteHeader(reply.Code)
		_, _ = io.WriteString(w, regexp.MustCompile(pattern).ReplaceAllString(reply.Body.String(), with))
	}
}

// invent answers in the service's place, after letting the request through or not.
func invent(applied bool, status int, body string) tamper {
	return func(service http.Handler, w http.ResponseWriter, r *http.Request) {
		if applied {
			service.ServeHTTP(httptest.NewRecorder(), r)
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

const (
	visits  = "POST .*/visits$"
	ballots = "PUT .*/ballot$"
	full    = `{"status":409,"code":"poll_full"}`
)

func leftNothing(t *testing.T, s *testbed.Stack) {
	t.Helper()
	// A task that finds its poll or its day gone deletes itself.
	s.Advance(48 * time.Hour)
	s.RunTasks()
	// A deleted counter leaves only its tombstone, and the records of its group.
	kept := regexp.MustCompile(`^(counters#|ledger[#-]).*stampede-visits|^counter-groups |^(counter-)?migration `)
	for _, item := range s.Items() {
		if _, ranked := item["ranking"]; ranked || !kept.MatchString(item.Key().PK+" "+item.Key().SK) {
			t.Errorf("%v was left behind", item.Key())
		}
	}
}

func TestAnExactDeploymentPassesAndIsLeftClean(t *testing.T) {
	t.Parallel()
	for _, voters := range []int{7, 10, 15} {
		s, plan := testbed.New(t), small
		plan.Voters = voters
		report, err := run(t.Context(), s, plan, untouched)
		testbed.Must(t, err)
		testbed.Equal(t, fmt.Sprint("OK with ", report.Visits, report.Votes), report.OK, true)
		testbed.Equal(t, "counted and stored", []int64{report.Visits.Counted, report.Visits.Stored}, []int64{20, 20})
		seated := min(voters, 10)
		testbed.Equal(t, "seated, stored and refused", []int{report.Votes.Seated, report.Votes.Stored, report.Votes.Refused},
			[]int{seated, seated, voters - seated})
		leftNothing(t, s)
	}
}

func TestLostRepliesAndATrailingIndexAreNoDifference(t *testing.T) {
	t.Parallel()
	plan := small
	plan.Settle = time.Minute
	report, err := run(t.Context(), testbed.New(t), plan, func(service http.Handler) http.HandlerFunc {
		service = nth(1, visits, invent(true, http.StatusBadGateway, ""))(service)
		service = nth(1, ballots, invent(true, http.StatusBadGateway, ""))(service)
		return nth(1, "/top$", invent(false, http.StatusOK, `{"counters":[]}`))(service)
	})
	testbed.Must(t, err)
	testbed.Equal(t, fmt.Sprint("OK with ", report.Visits, report.Votes), report.OK, true)
	testbed.Equal(t, "repeats", []int{report.Visits.Repeats, report.Votes.Repeats}, []int{1, 1})
}

func TestTheAuditCatchesADeploymentThatLiesOrLoses(t *testing.T) {
	t.Parallel()
	twice := func(service http.Handler, w http.ResponseWriter, r *http.Request) {
		r.Header.Del("Idempotency-Key")
		service.ServeHTTP(httptest.NewRecorder(), r)
		service.ServeHTTP(w, r)
	}
	replacing := func(old, with string) tamper {
		return func(service http.Handler, w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			r.Body, r.URL.RawQuery = io.NopCloser(strings.NewReader(strings.Replace(string(body), old, with, 1))),
				strings.Replace(r.URL.RawQuery, old, with, 1)
			service.ServeHTTP(w, r)
		}
	}
	s := testbed.New(t)
	for _, c := range []struct {
		fault string
		front gateway
		want  string
	}{
		{"drops a visit", nth(1, visits, invent(false, 200, `{"counted":true,"total":20}`)), "the stored count is 19 "},
		{"counts a visit twice", nth(1, visits, twice), "the stored count is 21 "},
		{"declines a visit", nth(1, visits, invent(false, 200, `{"counted":false,"reason":"bot"}`)),
			"visits that were not counted: 1"},
		{"refuses a visit", nth(1, visits, invent(false, 400, "")), "visits that failed: 1"},
		{"tells stale totals", nth(0, visits, rewrite(`"total":\d+`, `"total":1`)), "the highest total told is 1,"},
		{"tells inflated totals", nth(1, visits, rewrite(`"total":`, `"total":9`)), "an impossible total: 1"},
		{"mixes up devices", nth(0, visits, replacing("=mobile", "=pc")),
			"is 20 (20 pc, 0 mobile), and must be 20 (10 pc, 10 mobile)"},
		{"never flushes", nth(0, "/flush$", invent(false, 200, "{}")), "the stored count is 0 "},
		{"reads a stale count", nth(0, "GET /v1/counters/[^/]+$", rewrite(`"total":20`, `"total":18`)),
			"the live count is 18 "},
		{"oversells", nth(0, "PUT /v1/polls/[^/]+$", replacing(`"capacity":10`, `"capacity":12`)),
			"seats given out is 12, and must be 10"},
		{"undersells", nth(0, "PUT /v1/polls/[^/]+$", replacing(`"capacity":10`, `"capacity": 9`)),
			"seats given out is 9, and must be 10"},
		{"drops a ballot", nth(1, ballots, invent(false, 201, "{}")), "seated voters without a stored ballot: 1"},
		{"seats those it refuses", nth(0, ballots, invent(true, 409, full)), "not told that they had a seat: 10"},
		{"refuses for another reason", nth(1, ballots, invent(false, 409, `{"status":409,"code":"poll_closed"}`)),
			"ballots that failed: 1"},
		{"calls a new seat old", nth(1, ballots, invent(true, 200, "{}")), "already had a seat: 1"},
		{"gives another's receipt", nth(0, ballots, rewrite(`"voter":"`, `"voter":"x`)),
			"receipts that are not for what was sent: 10"},
		{"changes choices", nth(0, "/ballots$", rewrite(`\["[abc]"\]`, `["z"]`)),
			"ballots that differ from their receipts: 10"},
		{"stores a ballot twice", nth(0, "/ballots$", rewrite(`"ballots":\[(\{[^}]*\})`, `"ballots":[$1,$1`)),
			"second ballots of one voter: 1"},
		{"miscounts the votes", nth(0, "GET /v1/polls/[^/]+$", rewrite(`"votes":`, `"votes":9`)),
			"the tally of option a is 9"},
		{"miscounts the seats", nth(0, "GET /v1/polls/[^/]+$", rewrite(`"taken":10`, `"taken":11`)),
			"the poll's taken is 11, and must be 10"},
		{"stays open when full", nth(0, "GET /v1/polls/[^/]+$", rewrite(`"full"`, `"open"`)),
			"the poll's status is open, and must be full"},
	} {
		t.Run(c.fault, func(t *testing.T) {
			report, err := run(t.Context(), s, small, c.front)
			testbed.Must(t, err)
			testbed.Equal(t, "OK", report.OK, false)
			testbed.Contains(t, fmt.Sprint(report.Visits.Differences, report.Votes.Differences), c.want)
		})
	}
	leftNothing(t, s)
}

func TestAnInterruptedStampedeLetsItsRequestsLandAndThenCleansUp(t *testing.T) {
	t.Parallel()
	for _, during := range []string{visits, ballots} {
		s, plan := testbed.New(t), small
		plan.AtOnce = 2
		ctx, interrupt := context.WithCancel(t.Context())
		report, err := run(ctx, s, plan, nth(3, during, func(service http.Handler, w http.ResponseWriter, r *http.Request) {
			interrupt()
			// If the caller hangs up, the request lands last of all, as a Lambda's may.
			select {
			case <-r.Context().Done():
				time.Sleep(300 * time.Millisecond)
			case <-time.After(100 * time.Millisecond):
			}
			service.ServeHTTP(w, r.WithContext(t.Context()))
		}))
		testbed.Equal(t, fmt.Sprint("interrupted, with ", err), errors.Is(err, context.Canceled), true)
		testbed.Equal(t, "OK", report.OK, false)
		leftNothing(t, s)
	}
}

func TestAFailedCleanUpNamesWhatIsLeft(t *testing.T) {
	t.Parallel()
	report, err := run(t.Context(), testbed.New(t), small,
		nth(0, "DELETE /v1/polls/", invent(false, http.StatusMethodNotAllowed, "")))
	testbed.Contains(t, fmt.Sprint(err), "could not remove the poll stampede-")
	testbed.Equal(t, "OK", report.OK, false)
}
