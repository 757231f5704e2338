//go:build bench

package votes

import (
	"flag"
	"fmt"
	"log/slog"
	"os"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/dustin/go-humanize"

	"headcount/infra/test/simulation"
)

var (
	rounds    = flag.Int("rounds", 5, "how many runs each figure is the median of")
	firstSeed = flag.Uint64("seed", 0, "the seed of the first run")
	details   = flag.Bool("details", false, "print all that the platform and the table saw of each rush")
	// everything adds the rows that take minutes.
	everything = os.Getenv("HEADCOUNT_BENCH_ALL") != ""
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	// Nearly all that a call allocates is garbage at once. The limit is for the largest crowds.
	debug.SetGCPercent(400)
	debug.SetMemoryLimit(6 << 30)
	os.Exit(m.Run())
}

// figure is one thing that a run measured.
type figure struct {
	name  string
	value float64
	// target is empty for a figure that is only reported.
	target string
	meets  func(value float64) bool
	// quiet keeps a figure out of the table. Its target still holds.
	quiet bool
}

func report[N int | float64](name string, value N) figure {
	return figure{name: name, value: float64(value)}
}

// none is a count that must be zero, and so needs no column.
func none(name string, count int) figure {
	f := report(name, count).atMost(0)
	f.quiet = true
	return f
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

func per(total, n int) float64 { return float64(total) / float64(n) }

// table is one table of the manual. It is printed as its test ends.
type table struct {
	t       *testing.T
	columns []string
	rows    []row
}

type row struct {
	label string
	cells map[string]string
}

func newTable(t *testing.T, heading string) *table {
	tb := &table{t: t}
	t.Cleanup(func() { tb.print(heading) })
	return tb
}

// scenario is what one run does on its fleet.
type scenario func(*simulation.Fleet) []figure

// measure adds a row with the median of each figure over the rounds. The label also names the subtest.
func (tb *table) measure(label string, platform simulation.Platform, run scenario) {
	tb.measureRounds(label, *rounds, platform, run)
}

func (tb *table) measureOnce(label string, platform simulation.Platform, run scenario) {
	tb.measureRounds(label+" (one run)", 1, platform, run)
}

func (tb *table) measureRounds(label string, rounds int, platform simulation.Platform, run scenario) {
	tb.t.Run(strings.ReplaceAll(label, ",", ""), func(t *testing.T) {
		runs := make([][]figure, rounds)
		// Virtual time does not depend on the machine's load, so the rounds share its processors.
		t.Run("seed", func(t *testing.T) {
			for round := range runs {
				seed := *firstSeed + uint64(round)
				t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
					t.Parallel()
					simulation.Run(t, platform, seed, func(f *simulation.Fleet) { runs[round] = run(f) })
				})
			}
		})
		if runs = slices.DeleteFunc(runs, func(run []figure) bool { return run == nil }); len(runs) > 0 {
			tb.add(t, label, runs...)
		}
	})
}

func (tb *table) add(t *testing.T, label string, runs ...[]figure) {
	cells := map[string]string{}
	for i, first := range runs[0] {
		var values []float64
		for _, run := range runs {
			values = append(values, run[i].value)
		}
		slices.Sort(values)
		median := values[len(values)/2]
		if first.meets != nil && !first.meets(median) {
			t.Errorf("MISSED: %q is %s (%s to %s), and must be %s",
				first.name, spell(median), spell(values[0]), spell(values[len(values)-1]), first.target)
		}
		if cells[first.name] = spell(median); !first.quiet && !slices.Contains(tb.columns, first.name) {
			tb.columns = append(tb.columns, first.name)
		}
	}
	tb.rows = append(tb.rows, row{label, cells})
}

func (tb *table) print(heading string) {
	if len(tb.rows) == 0 {
		return
	}
	fmt.Printf("\n%s (modelled)\n\n| %s | %s |\n|---|%s\n", strings.TrimPrefix(tb.t.Name(), "Test"),
		heading, strings.Join(tb.columns, " | "), strings.Repeat("--:|", len(tb.columns)))
	for _, row := range tb.rows {
		cells := []string{row.label}
		for _, column := range tb.columns {
			cells = append(cells, row.cells[column])
		}
		fmt.Printf("| %s |\n", strings.Join(cells, " | "))
	}
	fmt.Println()
}
