//go:build bench

package bench

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"headcount/infra/test/testbed"
	"headcount/shared/counter"
	"headcount/shared/platform/fault"
)

// visitAll gives one visit to each counter. They must be warm.
func visitAll(t *testing.T, s *testbed.Stack, ids []counter.ID) {
	t.Helper()
	counters := &counter.Service{Cache: s.Apps[0].Counters.Cache, Now: s.Now, Zone: time.UTC}
	inParallel(t, len(ids), func(i int) error {
		_, err := counters.Visit(t.Context(), counter.Visit{ID: ids[i], By: counter.PC.Visits(1)})
		return err
	})
}

func TestFlushSpeed(t *testing.T) {
	s := testbed.New(t, testbed.Timing(fault.DefaultTiming))
	warm(t, s, manyKeys)
	s.Dynamo.Model(true)
	row := newTable(t, "Flush of 10,000 counters | Time | Counters/s | Ratio")
	var serial time.Duration
	for pass, writers := range []int{1, counter.DefaultWriters} {
		visitAll(t, s, counterIDs(manyKeys))
		s.Apps[0].Upkeep.Flusher.Writers = writers
		took := timed(func() { s.Flush() })
		testbed.Equal(t, "stored visits", storedTotal(t, s, manyKeys), int64((pass+1)*manyKeys))
		serial = max(serial, took)
		row("%d at a time | %.1f s | %.0f | %.1fx",
			writers, took.Seconds(), manyKeys/took.Seconds(), float64(serial)/float64(took))
	}
}

// The flush function's own binary runs, as often as the backlog needs.
func TestFlushSize(t *testing.T) {
	const counters = 100_000
	s := testbed.New(t, testbed.Timing(fault.DefaultTiming))
	s.Backend("POST /v1/flush", "").Want("200") // This ends the migration of the empty table.
	warm(t, s, counters)
	flush := testbed.BuildFunction(t, "FlushFunction")
	row := newTable(t, "Changed, of 100,000 | Writes | Redis commands | Scans | Peak memory")
	var visits int64
	for _, changed := range []int{counters, manyKeys, 10} {
		t.Run(strconv.Itoa(changed), func(t *testing.T) {
			visitAll(t, s, counterIDs(changed))
			visits += int64(changed)
			// Too short for a second pass, and the wait for it.
			function := testbed.StartLambda(t, flush, environ(s, "AWS_LAMBDA_FUNCTION_TIMEOUT=32"))
			s.Dynamo.TakeUsage()
			s.Redis.Do("CONFIG", "RESETSTAT")
			for run := 0; run < 20 && string(function.Invoke([]byte("{}"))) != "null"; run++ {
				t.Log("the backlog outlasted a run")
			}
			usage, stats := s.Dynamo.TakeUsage(), s.Redis.Info("stats", "commandstats")
			scans := usage.Calls["Scan"]
			for _, command := range []string{"keys", "scan", "zscan"} {
				var calls int
				_, _ = fmt.Sscanf(stats["Commandstats"]["cmdstat_"+command], "calls=%d", &calls) // One that never ran has no line.
				scans += calls
			}
			testbed.Equal(t, "pending", s.Pending(), 0)
			testbed.Equal(t, "stored visits", storedTotal(t, s, counters), visits)
			row("%d | %d | %s | %d | %.0f MB", changed, usage.WriteCalls,
				stats["Stats"]["total_commands_processed"], scans, peakMB(functionProcess(t, function).Pid))
		})
	}
}
