//go:build bench

package votes

import (
	"flag"
	"fmt"
	"log/slog"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dustin/go-humanize"

	"headcount/infra/test/simulation"
)

var rounds = flag.Int("rounds", 5, "how many runs each figure is the median of")

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	// Nearly all that a call allocates is garbage at once.
	debug.SetGCPercent(400)
	os.Exit(m.Run())
}

// figure is one thing that a run measured.
type figure struct {
	name  string
	value float64
	// target is empty for a figure that is only reported.
	target string
	meets  func(value float64) bool
}

func report[N int | int64 | float64](name string, value N) figure {
	return figure{name: name, value: float64(value)}
}

func (f figure) atMost(limit float64) figure {
	f.target, f.meets = "at most "+spell(limit), func(value float64) bool { return value <= limit }
	return f
}

func (f figure) atLeast(limit float64) figure {
	f.target, f.meets = "at least "+spell(limit), func(value float64) bool { return value >= limit }
	return f
}

func spell(value float64) string {
	switch {
	case value >= 100:
		return humanize.FormatFloat("#,###.", value)
	case value >= 10:
		return humanize.FtoaWithDigits(value+0.05, 1)
	}
	return humanize.FtoaWithDigits(value+0.005, 2)
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

func per[N int | int64](total int, n N) float64 { return float64(total) / float64(n) }

// measure simulates a case once for each round, as a subtest, and prints the median and the range of each figure.
func measure(t *testing.T, name string, rounds int, run func(f *simulation.Fleet, seed uint64) []figure) {
	t.Run(name, func(t *testing.T) {
		runs := make([][]figure, rounds)
		for round := range runs {
			simulation.Run(t, func(f *simulation.Fleet) { runs[round] = run(f, uint64(round)) })
		}
		printFigures(t, runs...)
	})
}

func printFigures(t *testing.T, runs ...[]figure) {
	var table strings.Builder
	fmt.Fprintf(&table, "\n| %s | Median of %d | Range | Target |\n|---|--:|--:|---|\n", t.Name(), len(runs))
	for i, first := range runs[0] {
		var values []float64
		for _, run := range runs {
			values = append(values, run[i].value)
		}
		slices.Sort(values)
		median, verdict := values[len(values)/2], first.target
		if first.meets != nil && !first.meets(median) {
			verdict += ": **MISSED**"
		}
		fmt.Fprintf(&table, "| %s | %s | %s to %s | %s |\n",
			first.name, spell(median), spell(values[0]), spell(values[len(values)-1]), verdict)
	}
	fmt.Println(table.String())
}
