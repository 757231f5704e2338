package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"headcount/infra/headcount/internal/stampede"
	"headcount/infra/test/testbed"
)

// shellBehind reaches a stack through a gateway, which says whether it has answered.
func shellBehind(t *testing.T, s *testbed.Stack, gateway func(http.ResponseWriter, *http.Request) bool) shell {
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !gateway(w, r) {
			s.Apps[0].Server.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(front.Close)
	return shellOn(t, s).with("HEADCOUNT_URL=" + front.URL)
}

func TestStampedeSendsThePublishedCasesToDev(t *testing.T) {
	t.Parallel()
	sh, address := devShell(t)
	sh.dev(address)
	testbed.Contains(t, sh.ok("stampede"), "1,000 visits to one counter", "1,000 counted", "1,500 voters on 1,000 seats",
		"1,000 seated, 500 refused as full", "Stored      1,000 ballots", "Throughput", "p99", "Exact: ")
	testbed.Lacks(t, sh.ok("polls", "list"), "stampede")
}

func TestADeploymentOfPollsOnlyGetsOnlyVoters(t *testing.T) {
	t.Parallel()
	sh := shellOn(t, testbed.NewPolls(t))
	report := parsed[stampede.Report](t, sh.ok("stampede", "--voters", "12", "--seats", "5", "--json"))
	testbed.Equal(t, "OK, with no visits", report.OK && report.Visits == nil, true)
	testbed.Equal(t, "refused", report.Votes.Refused, 7)
	testbed.Contains(t, sh.fails("stampede", "--voters", "0"), "nothing to send")
	testbed.Contains(t, sh.fails("stampede", "--voters", "100001"), "--voters must be from 0 to 100,000")
	testbed.Contains(t, sh.fails("counters", "top", "blog"), "polls only")
}

func TestStampedeFailsADeploymentThatLies(t *testing.T) {
	t.Parallel()
	sh := shellBehind(t, testbed.NewPolls(t), func(w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Query().Get("voter") != "voter-1" {
			return false
		}
		w.WriteHeader(http.StatusCreated)
		_, _ = io.WriteString(w, `{"id":"r","voter":"voter-1","choices":["a"]}`)
		return true
	})
	verdict := sh.start("stampede", "--voters", "5", "--seats", "5").exits(1).stdout.String()
	testbed.Contains(t, verdict, "DIFFERENCE  seated voters without a stored ballot: 1 (such as voter-1)")
	testbed.Lacks(t, verdict, "Exact")
}

func TestStampedeCleansUpOnCtrlC(t *testing.T) {
	t.Parallel()
	s := testbed.NewPolls(t)
	arrived, released := make(chan struct{}), make(chan struct{})
	arrive, release := sync.OnceFunc(func() { close(arrived) }), sync.OnceFunc(func() { close(released) })
	defer release()
	run := shellBehind(t, s, func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.HasSuffix(r.URL.Path, "/ballot") {
			arrive()
			<-released
		}
		return false
	}).start("stampede", "--at-once", "4")
	<-arrived
	run.signal(os.Interrupt).says("Stopping")
	release()
	testbed.Contains(t, run.exits(1).stderr.String(), "interrupt")
	testbed.Equal(t, "items left", len(s.Items()), 0)
}

func TestStampedeReportsTheOvertakingAndAuditsADrop(t *testing.T) {
	t.Parallel()
	sh := shellOn(t, testbed.NewPolls(t))
	testbed.Contains(t, sh.ok(strings.Fields("stampede --voters 12 --seats 5 --waitlist 3 --codes --over 100ms")...),
		"5 seated, 3 waiting, 4 refused as full", "3 ballots, for the first", "8 handed out", "Overtaking", "Exact: ")
	testbed.Contains(t, sh.fails("stampede", "--over", "11m"), "--over must be")
}

func TestStampedeReportsHowASalesHoldsEnded(t *testing.T) {
	t.Parallel()
	s := testbed.NewPolls(t)
	// The audit reads the poll once it has paid for those whom the cancellations promoted.
	var cancelled atomic.Bool
	sh := shellBehind(t, s, func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.HasSuffix(r.URL.Path, "/releases") {
			cancelled.Store(true)
		} else if path.Dir(r.URL.Path) == "/v1/polls" && cancelled.Swap(false) {
			s.Advance(601 * time.Second)
			s.RunTasks()
		}
		return false
	})
	sale := "stampede --voters 13 --seats 10 --max-seats 2 --hold-seconds 600 --waitlist 3 --at-once 1"
	testbed.Contains(t, sh.ok(strings.Fields(sale)...), "7 held, 3 waiting, 3 refused", "1 released, 2 expired", "Exact: ")
}
