//go:build bench

package bench

import (
	"fmt"
	"os"
	"testing"
	"time"

	"headcount/infra/test/testbed"
)

// A cold start runs from the first event, at which the emulator starts the
// binary, to the reply. It includes the first connections to the stores.
func TestColdStart(t *testing.T) {
	starts := sized(11, 21)
	s := testbed.New(t)
	s.Backend("PUT /v1/polls/p", `{"title": "T", "capacity": 1000000}`).Want("201")
	warm(t, s, 1)
	functions := []struct {
		name, binary, request, outcome string
		times                          []time.Duration
		peaks                          []float64
	}{
		{name: "empty", binary: build(t, "./infra/test/bench/empty"), request: "GET /?voter=%d", outcome: "200"},
		{name: "visit", binary: testbed.BuildFunction(t, "VisitFunction"),
			request: "POST /v1/counters/blog/visits?key=0&visitor=%d", outcome: "200"},
		{name: "vote", binary: testbed.BuildFunction(t, "VoteFunction"), request: "PUT /v1/polls/p/ballot?voter=%d",
			outcome: "201"},
	}
	for start := range starts {
		for i := range functions {
			f := &functions[i]
			t.Run(f.name, func(t *testing.T) {
				function := testbed.StartLambda(t, f.binary, environ(s))
				f.times = append(f.times, timed(func() {
					function.Do(fmt.Sprintf(f.request, start), "", testbed.Bearer(testbed.APIKey)...).Want(f.outcome)
				}))
				f.peaks = append(f.peaks, peakMB(functionProcess(t, function).Pid))
			})
		}
	}
	s.Flush()
	testbed.Equal(t, "stored visits", storedTotal(t, s, 1), int64(starts))
	testbed.Contains(t, s.Backend("GET /v1/polls/p", "").Body, fmt.Sprintf(`"taken":%d,`, starts))
	row := newTable(t, "Function | First reply | More than empty | Binary | Peak memory")
	for _, f := range functions {
		file, err := os.Stat(f.binary)
		testbed.Must(t, err)
		row("%s | %.1f ms | %.1f ms | %.1f MB | %.0f MB", f.name, milliseconds(median(f.times)),
			milliseconds(median(f.times)-median(functions[0].times)),
			float64(file.Size())/(1<<20), median(f.peaks))
		noteIfMissed(t, median(f.times)-median(functions[0].times) <= 25*time.Millisecond, "25 ms for "+f.name)
	}
}
