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
	"headcount/shared/platform/dynamo"
	"headcount/shared/web/opsapi"
)

func (s site) migrate() counter.MigrationReport {
	s.T.Helper()
	report, err := s.Apps[0].Counters.Keeper.Migrate(s.T.Context(), func() {})
	testbed.Must(s.T, err)
	return report
}

func (s site) advanceMigration() counter.Stage {
	s.T.Helper()
	migration, err := s.Apps[1].Counters.Keeper.Advance(s.T.Context())
	testbed.Must(s.T, err)
	return migration.Stage
}

func (s site) status() *opsapi.CounterStatus {
	s.T.Helper()
	return testbed.Decode[opsapi.Status](s.Backend("GET /v1/status", "")).Counters
}

// wantFilled checks the figures of what version1.fill stored.
func (s site) wantFilled(n int64) {
	s.T.Helper()
	testbed.Equal(s.T, "totals", s.totals("blog"), counter.Count{Total: 3*n + 100, PC: 2 * n, Mobile: n, Other: 100})
	testbed.Equal(s.T, "days", s.groupDays("blog", ""), days{"2027-02-27": 2 * n, "2027-02-28": n})
	testbed.Equal(s.T, "ranking", s.ranked("from=2027-02-27&limit=1000")[:2], []string{"/0=3", "/1=3"})
	testbed.Contains(s.T, s.Backend("GET /v1/counters", "").Body, `{"groups":[{"id":"blog"}]}`)
	s.newMirror("blog", 1000).wantExact()
}

func TestWhatVersion1StoredIsInEveryGroupFigure(t *testing.T) {
	t.Parallel()
	s := march(t)
	version1{s}.fill(3)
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

	testbed.Equal(t, "report", s.migrate(), counter.MigrationReport{Counters: 4, Updated: 7})
	testbed.Equal(t, "totals, after", statusOf("/v1/counters/blog/totals"), 200)
	testbed.Equal(t, "migrating", s.status().Migrating, false)
	s.wantFilled(3)
	testbed.Equal(t, "writes of a second run", s.writesOf(func() { s.migrate() }), map[string]int{})
}

func TestAMigrationKilledAtAnyWriteGoesOn(t *testing.T) {
	t.Parallel()
	for allowed := int32(0); ; allowed += 3 {
		s := march(t)
		version1{s}.fill(2)
		ctx, kill := context.WithCancel(t.Context())
		var writes atomic.Int32
		s.Dynamo.Intercept(func(call contention.Call) contention.Fault {
			if call.Writes() && writes.Add(1) > allowed {
				return contention.Fault{Before: kill, Fail: true}
			}
			return contention.Fault{}
		})
		_, err := s.Apps[1].Counters.Keeper.Migrate(ctx, func() {})
		kill()
		s.Dynamo.Intercept(nil)
		testbed.Equal(t, "stage", s.advanceMigration(), counter.Watching)
		s.wantFilled(2)
		if err == nil {
			testbed.Equal(t, "it was killed several times", allowed > 12, true)
			return
		}
	}
}

func TestAMigrationGoesOnFromThePageThatItReached(t *testing.T) {
	t.Parallel()
	s := march(t)
	writes := []dynamo.Write{oldBase("/a", 1)}
	for i := range 600 {
		writes = append(writes, oldTombstone(""))
		writes[i+1].Key = dynamo.Key{PK: fmt.Sprint("other#", i), SK: "item"}
	}
	version1{s}.write(writes...)
	ctx, kill := context.WithCancel(t.Context())
	defer kill()
	var scans atomic.Int32
	s.failing(func(call contention.Call) bool { return call.Operation == "Scan" && scans.Add(1) == 2 },
		contention.Fault{Before: kill, Fail: true})
	if _, err := s.Apps[0].Counters.Keeper.Advance(ctx); err == nil {
		t.Fatal("the migration was not stopped")
	}
	s.advanceMigration()
	testbed.Equal(t, "scans", scans.Load(), 3)
	testbed.Equal(t, "total", s.totals("blog").Total, 1)
}

func TestTwoMigrationsUnderTrafficLoseNothing(t *testing.T) {
	t.Parallel()
	const counters = 12
	s := march(t)
	version1{s}.fill(counters)
	var visits atomic.Int64
	traffic := func() {
		s.visits(1, fmt.Sprint("/", visits.Add(1)%counters))
		_, _ = s.tryFlush()
	}
	// Both have their page in hand before the traffic changes it.
	s.failing(func(call contention.Call) bool { return call.Operation == "Scan" }, contention.Fault{After: traffic})
	stop := whileRunning(traffic)
	testbed.Together(func() { s.migrate() }, func() { s.advanceMigration() }, func() {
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

func TestWhatVersion1WritesDuringTheDeployIsMended(t *testing.T) {
	t.Parallel()
	for name, mend := range map[string]func(site){
		"by the command":    func(s site) { s.migrate() },
		"in the background": func(s site) { s.Advance(time.Minute); s.advanceMigration() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := march(t)
			old := version1{s}
			old.fill(5)
			s.advanceMigration()
			s.visits(1, "/1")
			s.visits(1, "/2")
			s.Flush()
			s.Advance(time.Minute)
			feed := s.newMirror("blog", 100)
			feed.wantExact()

			for _, key := range []string{"/0", "/1", "/new", "/4"} {
				s.visits(2, key)
				old.flush(key)
			}
			old.write(oldTombstone("/2"), oldTombstone("/3"))
			s.Redis.Empty()
			// The new flush comes to these before the migration does.
			s.visits(1, "/3")
			s.visits(1, "/4")
			s.Flush()
			mend(s)
			feed.wantExact()
			testbed.Equal(t, "total", s.totals("blog").Total, 100+5+6+0+1+6+2)
			testbed.Equal(t, "days", s.groupDays("blog", ""), days{"2027-02-27": 10, "2027-02-28": 5, "2027-03-01": 11})
		})
	}
}

func TestTheMigrationStopsScanningAnHourAfterVersion1(t *testing.T) {
	t.Parallel()
	s := march(t)
	version1{s}.fill(1)
	began := s.Now()
	s.Dynamo.TakeUsage()
	for s.advanceMigration() != counter.Migrated && s.Now().Sub(began) < day {
		s.Advance(4 * time.Minute)
	}
	testbed.Equal(t, "scans", s.Dynamo.TakeUsage().Calls["Scan"], 6)
	testbed.Equal(t, "watched for", s.Now().Sub(began), 64*time.Minute)

	fresh := march(t)
	fresh.visits(1, "/a")
	fresh.Flush()
	testbed.Equal(t, "a table that version 1 never had", fresh.advanceMigration(), counter.Migrated)
}
