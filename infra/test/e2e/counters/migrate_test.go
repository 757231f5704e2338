package counters_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
	"headcount/shared/app/visit"
	"headcount/shared/counter"
	"headcount/shared/migrate/steps"
)

// migration is that of a process which has just started.
func (s site) migration() *steps.Sequence { return steps.OfCounters(s.Apps[1].Table, s.Now, s.Timing) }

// migrate is `headcount migrate`.
func (s site) migrate() steps.Report {
	s.T.Helper()
	report, err := s.migration().Repeat(s.T.Context(), func() {})
	testbed.Must(s.T, err)
	return report
}

func (s site) migrateInBackground() {
	s.T.Helper()
	testbed.Must(s.T, s.migration().Run(s.T.Context()))
}

// wantFilled checks the figures of what release1.fill stored.
func (s site) wantFilled(n int64) {
	s.T.Helper()
	testbed.Equal(s.T, "totals", s.totals("blog"), counter.Count{Total: 3*n + 100, PC: 2 * n, Mobile: n, Other: 100})
	testbed.Equal(s.T, "days", s.groupDays("blog", ""), days{"2027-02-27": 2 * n, "2027-02-28": n})
	testbed.Equal(s.T, "ranking", s.ranked("from=2027-02-27&limit=1000")[:2], []string{"/0=3", "/1=3"})
	testbed.Contains(s.T, s.Backend("GET /v1/counters", "").Body, `{"groups":[{"id":"blog"}]}`)
	s.newMirror("blog", 1000).wantExact()
}

func TestWhatRelease1StoredIsInEveryGroupFigure(t *testing.T) {
	t.Parallel()
	s := march(t)
	release1{s}.fill(3)
	function, err := visit.Open(t.Context(), s.Host())
	testbed.Must(t, err)
	statusOf := func(path string) int {
		reply := httptest.NewRecorder()
		function.ServeHTTP(reply, httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, nil))
		return reply.Code
	}
	testbed.Equal(t, "totals and a count, before", []int{statusOf("/v1/counters/blog/totals"), statusOf(at("", "/0"))},
		[]int{503, 200})
	testbed.Equal(t, "migrating", s.status().Migrating, true)

	testbed.Equal(t, "report", s.migrate(), steps.Report{Counters: 4, Updated: 7})
	testbed.Equal(t, "totals, after", statusOf("/v1/counters/blog/totals"), 200)
	testbed.Equal(t, "migrating", s.status().Migrating, false)
	s.wantFilled(3)
	testbed.Equal(t, "writes of a second run", s.writesOf(func() { s.migrate() }), map[string]int{})
}

func TestAMigrationKilledAtAnyWriteGoesOn(t *testing.T) {
	t.Parallel()
	for allowed := int32(0); ; allowed += 3 {
		s := march(t)
		release1{s}.fill(2)
		ctx, kill := context.WithCancel(t.Context())
		var writes atomic.Int32
		s.Dynamo.Intercept(func(call contention.Call) contention.Fault {
			if call.Writes() && writes.Add(1) > allowed {
				return contention.Fault{Before: kill, Fail: true}
			}
			return contention.Fault{}
		})
		err := s.migration().Run(ctx)
		kill()
		s.Dynamo.Intercept(nil)
		s.migrateInBackground()
		s.wantFilled(2)
		if err == nil {
			testbed.Equal(t, "it was killed several times", allowed > 12, true)
			return
		}
	}
}

func TestTwoMigrationsUnderTrafficLoseNothing(t *testing.T) {
	t.Parallel()
	const counters = 12
	s := march(t)
	release1{s}.fill(counters)
	var visits atomic.Int64
	traffic := func() {
		s.visits(1, fmt.Sprint("/", visits.Add(1)%counters))
		_, _ = s.tryFlush()
	}
	// Both have their page in hand before the traffic changes it.
	s.failing(func(call contention.Call) bool { return call.Operation == "Scan" }, contention.Fault{After: traffic})
	stop := whileRunning(traffic)
	testbed.Together(func() { s.migrate() }, func() { s.migrateInBackground() }, func() {
		s.setBase("/moved", `{"other": 50}`).Want("200")
	})
	stop()
	s.Dynamo.Intercept(nil)
	s.flushNow()
	testbed.Equal(t, "total", s.totals("blog").Total, 3*counters+50+visits.Load())
	testbed.Equal(t, "days", s.groupDays("blog", ""),
		days{"2027-02-27": 2 * counters, "2027-02-28": counters, "2027-03-01": visits.Load()})
	s.newMirror("blog", 100).wantExact()
}

func TestTheCommandPicksUpWhatRelease1WroteAfterTheScan(t *testing.T) {
	t.Parallel()
	s := march(t)
	old := release1{s}
	old.fill(5)
	s.migrateInBackground()
	s.visits(1, "/1")
	s.visits(1, "/2")
	s.Flush()
	s.Advance(time.Minute)
	feed := s.newMirror("blog", 100)
	feed.wantExact()

	// Each of these writes was on its way when its counter was migrated.
	for _, key := range []string{"/0", "/1", "/new", "/4"} {
		s.visits(2, key)
		old.flush(key)
	}
	old.write(oldTombstone("/2"), oldTombstone("/3"))
	s.Redis.Empty()
	s.visits(1, "/4")
	s.Flush()
	s.migrate()
	feed.wantExact()
	testbed.Equal(t, "total", s.totals("blog").Total, 100+5+6+0+0+6+2)
	testbed.Equal(t, "days", s.groupDays("blog", ""), days{"2027-02-27": 10, "2027-02-28": 5, "2027-03-01": 10})
}

func TestWhatRelease2LeftUnfinishedIsFinished(t *testing.T) {
	t.Parallel()
	for name, died := range map[string]bool{"after a flush that ended": false, "after a flush that died": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := march(t)
			s.visits(2, "/a")
			s.Flush()
			s.Advance(20 * day)
			s.visits(3, "/a")
			s.failing(func(call contention.Call) bool { return died && writesRow(call) }, contention.Fault{Fail: true})
			_, err := s.tryFlush()
			testbed.Equal(t, "the flush died", err != nil, died)
			s.Dynamo.Intercept(nil)
			s.Redis.Empty()
			s.asRelease2()
			testbed.Equal(t, "migrating", s.status().Migrating, false)

			s.Dynamo.TakeUsage()
			s.flushNow()
			s.migrateInBackground()
			testbed.Equal(t, "it scanned", s.Dynamo.TakeUsage().Calls["Scan"] > 0, died)
			s.newMirror("blog", 10).wantExact()
			s.later(time.Hour)
			testbed.Equal(t, "intents and tasks", s.items("counter-flushes")+s.items("task#"), 0)
			s.Dynamo.TakeUsage()
			testbed.Equal(t, "total", s.totals("blog").Total, 5)
			testbed.Equal(t, "its queries, with every day sealed", s.Dynamo.TakeUsage().Calls["Query"], 1)
		})
	}
}
