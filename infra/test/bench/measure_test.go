//go:build bench

package bench

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"headcount/infra/test/testbed"
)

// all is set for the largest runs.
var all = os.Getenv("HEADCOUNT_BENCH_ALL") != ""

// sized is the usual size of a run, or the large one if all is set.
func sized(usual, large int) int {
	if all {
		return large
	}
	return usual
}

// atMost fails the run if a figure that is counted or modelled is over its target.
func atMost[T cmp.Ordered](t *testing.T, what string, got, target T) {
	t.Helper()
	if got > target {
		t.Errorf("%s: %v, and the target is at most %v", what, got, target)
	}
}

// noteIfMissed reports a target that depends on the machine's speed. It is kept out of the tables, which the docs copy.
func noteIfMissed(t *testing.T, met bool, target string) {
	t.Helper()
	if !met {
		t.Log("MISSED:", target)
	}
}

// thousands prints numbers with commas.
var thousands = message.NewPrinter(language.English)

// dynamoDBLocal is for the parts that query a large table. The embedded store reads its whole table for each query,
// and with 100,000 items that outlasts the call.
var dynamoDBLocal = testbed.Endpoint(os.Getenv("HEADCOUNT_BENCH_DYNAMODB"))

// newTable returns a function that adds a row to a Markdown table, which is
// printed when the test ends.
func newTable(t *testing.T, header string) (row func(format string, cells ...any)) {
	text := "\n| " + header + " |\n|---|" + strings.Repeat("--:|", strings.Count(header, "|")) + "\n"
	t.Cleanup(func() { fmt.Println(text) })
	return func(format string, cells ...any) { text += "| " + thousands.Sprintf(format, cells...) + " |\n" }
}

func median[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }

func timed(work func()) time.Duration {
	start := time.Now()
	work()
	return time.Since(start)
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

// inParallel does n pieces of setting up.
func inParallel(t *testing.T, n int, work func(i int) error) {
	t.Helper()
	var workers errgroup.Group
	workers.SetLimit(32)
	for i := range n {
		workers.Go(func() error { return work(i) })
	}
	testbed.Must(t, workers.Wait())
}

// build compiles a program of the checkout as the Makefile would.
func build(t *testing.T, directory string) string {
	t.Helper()
	binary := filepath.Join(t.TempDir(), "bootstrap")
	compile := exec.Command("go", "build", "-trimpath", "-ldflags", "-s -w", "-tags", "lambda.norpc", "-o", binary,
		directory)
	compile.Dir, compile.Env, compile.Stderr = testbed.Root(), append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	testbed.Must(t, compile.Run())
	return binary
}

// environ is that of a process on the stack's stores, with no proxy before Redis.
func environ(s *testbed.Stack, more ...string) []string {
	if s.Redis != nil {
		s.Settings["HEADCOUNT_REDIS_URL"] = s.Redis.DirectURL
	}
	return append(s.Environ(), more...)
}

// serve runs `headcount serve` on the stack's stores, without flushes.
func serve(t *testing.T, s *testbed.Stack, headcount string) (address string, process *os.Process) {
	t.Helper()
	address = testbed.FreeAddress(t)
	server := exec.Command(headcount, "serve", "--listen", address, "--flush-every", "0")
	server.Env = environ(s)
	return address, listenOn(t, address, server)
}

func listenOn(t *testing.T, address string, server *exec.Cmd) *os.Process {
	t.Helper()
	testbed.Start(t, server)
	testbed.Eventually(t, "the server to listen", func() bool {
		connection, err := net.Dial("tcp", address)
		return err == nil && connection.Close() == nil
	})
	return server.Process
}

// processorTime is the user and system time that a running process has had.
func processorTime(t *testing.T, process *os.Process) (total time.Duration) {
	t.Helper()
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", process.Pid))
	testbed.Must(t, err)
	for _, field := range strings.Fields(string(stat))[13:15] {
		ticks, err := strconv.Atoi(field)
		testbed.Must(t, err)
		total += time.Duration(ticks) * 10 * time.Millisecond
	}
	return total
}

var highWaterMark = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// peakMB is the most memory that a process has held, or 0 once it has exited.
// The figure in rusage would include its parent's.
func peakMB(pid int) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	match := highWaterMark.FindSubmatch(status)
	if match == nil {
		return 0
	}
	kilobytes, _ := strconv.ParseFloat(string(match[1]), 64)
	return kilobytes / 1024
}

// functionProcess is the binary that an emulator runs.
func functionProcess(t *testing.T, function *testbed.Lambda) *os.Process {
	t.Helper()
	child, err := exec.Command("pgrep", "-P", strconv.Itoa(function.Emulator.Pid)).Output()
	testbed.Must(t, err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(child)))
	testbed.Must(t, err)
	process, err := os.FindProcess(pid)
	testbed.Must(t, err)
	return process
}
