//go:build bench

package bench

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"headcount/infra/test/testbed"
	"headcount/shared/counter"
	"headcount/shared/platform/config"
	"headcount/shared/platform/fault"
)

// visitAll gives one visit to each counter.
func visitAll(t *testing.T, s *testbed.Stack, ids []counter.ID) {
	t.Helper()
	counters := s.Apps[0].Counters.Service(s.Host(), config.Counters{Zone: time.UTC})
	for part := range slices.Chunk(ids, batchSize) {
		visits := make([]counter.Visit, len(part))
		for i, id := range part {
			visits[i] = counter.Visit{ID: id, By: counter.PC.Visits(1)}
		}
		_, err := counters.VisitAll(t.Context(), visits)
		testbed.Must(t, err)
	}
}

func TestFlushSpeed(t *testing.T) {
	const target = 5.0
	counters := sized(1000, manyKeys)
	s := testbed.New(t, testbed.Timing(fault.DefaultTiming))
	s.Dynamo.Model(true)
	row := newTable(t, thousands.Sprintf("Flush of %d counters (modelled) | Time | Counters/s | Ratio", counters))
	var serial, took time.Duration
	for pass, writers := range []int{1, counter.DefaultWriters} {
		visitAll(t, s, counterIDs(counters))
		s.Apps[0].Upkeep.Flusher.Writers = writers
		took = timed(func() { s.Flush() })
		testbed.Equal(t, "stored visits", storedTotal(t, s, counters), int64((pass+1)*counters))
		serial = cmp.Or(serial, took)
		row("%d at a time | %.1f s | %.0f | %.1fx",
			writers, took.Seconds(), float64(counters)/took.Seconds(), float64(serial)/float64(took))
	}
	atMost(t, "the flush's time", took, serial/target)
}

// The flush function's own binary runs, as often as the backlog needs.
func TestFlushSize(t *testing.T) {
	counters := sized(manyKeys, 100_000)
	s := testbed.New(t, testbed.Timing(fault.DefaultTiming))
	s.Backend("POST /v1/flush", "").Want("200") // This ends the migration of the empty table.
	flush := testbed.BuildFunction(t, "FlushFunction")
	row := newTable(t, thousands.Sprintf("Changed, of %d | Writes | Redis commands | Scans | Peak memory", counters))
	var visits int64
	for _, changed := range []int{counters, counters / 10, 10} {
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
			atMost(t, "scans", scans, 0)
			// Two for each counter, two for each hundred, and some again after a run that was cut off.
			atMost(t, "writes", usage.WriteCalls, changed*205/100+10)
			testbed.Equal(t, "pending", s.Pending(), 0)
			testbed.Equal(t, "stored visits", storedTotal(t, s, counters), visits)
			commands, err := strconv.Atoi(stats["Stats"]["total_commands_processed"])
			testbed.Must(t, err)
			row("%d | %d | %d | %d | %.0f MB", changed, usage.WriteCalls, commands, scans,
				peakMB(functionProcess(t, function).Pid))
		})
	}
}
