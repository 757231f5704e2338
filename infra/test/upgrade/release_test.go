//go:build tools

// Package upgrade_test runs the last release's real binary on the stores that this one takes over.
package upgrade_test

import (
	"bytes"
	"cmp"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"headcount/infra/test/testbed"
)

// lastRelease is the commit from which an upgrade is tested.
const lastRelease = "72cb2a6"

// The two zones are over a day apart, so a visit in each gives a counter a history.
const earlyZone, lateZone = "Etc/GMT+12", "Pacific/Kiritimati"

var building sync.Mutex

func run(t *testing.T, dir string, command ...string) {
	t.Helper()
	program := exec.Command(command[0], command[1:]...)
	program.Dir = dir
	if output, err := program.CombinedOutput(); err != nil {
		t.Fatalf("%v: %v\n%s", command, err, output)
	}
}

// oldBinary builds the last release from the repository's history, and keeps it with the other tools.
func oldBinary(t *testing.T) string {
	building.Lock()
	defer building.Unlock()
	cache, err := os.UserCacheDir()
	testbed.Must(t, err)
	tools := cmp.Or(os.Getenv("HEADCOUNT_TOOLS"), filepath.Join(cache, "headcount"))
	binary := filepath.Join(tools, "release-"+lastRelease, "headcount")
	if _, err := os.Stat(binary); err != nil {
		source := t.TempDir()
		run(t, testbed.Root(), "git", "archive", "--output", filepath.Join(source, "source.tar"), lastRelease)
		run(t, source, "tar", "xf", "source.tar")
		run(t, source, "go", "build", "-o", binary, "./infra/headcount")
	}
	return binary
}

func newBinary(t *testing.T) string {
	binary := filepath.Join(t.TempDir(), "headcount")
	run(t, testbed.Root(), "go", "build", "-o", binary, "./infra/headcount")
	return binary
}

// deployment is a stack whose requests go to either release, or to both in turn.
type deployment struct {
	*testbed.Stack
	t   *testing.T
	new []string
}

// newDeployment has a webhook that never takes an event, so that all stay pending.
func newDeployment(t *testing.T) deployment {
	endpoint := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(endpoint.Close)
	s := testbed.New(t, testbed.Settings{
		"HEADCOUNT_WEBHOOK_URL": endpoint.URL, "HEADCOUNT_WEBHOOK_SECRET": "whsec_" + strings.Repeat("abcd", 8),
		"HEADCOUNT_TIME_ZONE": lateZone,
	})
	return deployment{Stack: s, t: t, new: s.URLs}
}

func (d deployment) command(binary string, arguments ...string) *exec.Cmd {
	program := exec.Command(binary, arguments...)
	program.Dir, program.Env = d.t.TempDir(), d.Environ()
	return program
}

// migrate runs the command again if the store was too slow for it, as its message tells a user to.
func (d deployment) migrate(binary string) {
	d.t.Helper()
	output, err := d.command(binary, "migrate").CombinedOutput()
	for try := 0; try < 20 && bytes.Contains(output, []byte("context deadline exceeded")); try++ {
		output, err = d.command(binary, "migrate").CombinedOutput()
	}
	if err != nil {
		d.t.Errorf("migrate: %v\n%s", err, output)
	}
}

// serveOld starts the last release, and sends it all requests from now on. It does no scheduled work.
func (d deployment) serveOld() (stop func()) {
	address := testbed.FreeAddress(d.t)
	server := d.command(oldBinary(d.t), "serve", "--listen", address, "--flush-every", "0")
	testbed.Start(d.t, server)
	testbed.Eventually(d.t, "the last release to answer", func() bool {
		reply, err := http.Get("http://" + address + "/healthz")
		return err == nil && reply.Body.Close() == nil
	})
	d.URLs = []string{"http://" + address}
	return func() {
		testbed.Must(d.t, server.Process.Kill())
		d.URLs = d.new
	}
}

// untilAnswered repeats a request after a 5xx, as a caller must.
func (d deployment) untilAnswered(request, body string, headers ...string) (reply testbed.Response) {
	for range 50 {
		if reply = d.Backend(request, body, headers...); reply.Status < http.StatusInternalServerError {
			break
		}
	}
	return reply
}
