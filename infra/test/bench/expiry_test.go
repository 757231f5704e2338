//go:build bench

package bench

import (
	"fmt"
	"testing"
	"time"

	"headcount/infra/test/template"
	"headcount/infra/test/testbed"
)

// The simulation takes no time to compute, and Lambda gives the flush function a small share of a processor. So here
// its own binary frees the holds, and its processor time is stretched by that share.
func TestExpiryProcessorTime(t *testing.T) {
	const (
		holds = 10_000
		// wholeProcessorMB is the memory at which Lambda gives a function one processor.
		wholeProcessorMB = 1769
		// Holds must be free within 90 s, and may have waited a minute for the run.
		allowed = 30 * time.Second
	)
	s := testbed.NewPolls(t)
	s.Advance(-time.Hour)
	s.Backend("PUT /v1/polls/sale", fmt.Sprintf(`{"title": "t", "capacity": %d, "hold_seconds": 60}`, holds)).Want("201")
	inParallel(t, holds, func(i int) error {
		s.Backend(fmt.Sprint("PUT /v1/polls/sale/ballot?voter=", i), "{}").Want("201")
		return nil
	})
	function := testbed.StartLambda(t, testbed.BuildFunction(t, "FlushFunction"),
		environ(s, "AWS_LAMBDA_FUNCTION_TIMEOUT=59"))
	taken := func() int { return testbed.Decode[struct{ Taken int }](s.Backend("GET /v1/polls/sale", "")).Taken }
	testbed.Equal(t, "seats before", taken(), holds)
	for run := 0; run < 10 && taken() > 0; run++ {
		function.Invoke([]byte("{}"))
	}
	testbed.Equal(t, "seats after", taken(), 0)

	process, memory := functionProcess(t, function), template.Deploy(t, nil).Functions["FlushFunction"].MemorySize
	used := processorTime(t, process)
	stretched := used * wholeProcessorMB / time.Duration(memory)
	newTable(t, "Holds freed | Processor time | Peak memory | FlushMemory | Time on its share of a processor (modelled)")(
		"10,000 | %.1f s | %.0f MB | %d | %.0f s", used.Seconds(), peakMB(process.Pid), memory, stretched.Seconds())
	if stretched > allowed {
		t.Errorf("MISSED: it must take %v at most", allowed)
	}
}
