package testbed

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"
)

// Must ends the test on an error in its own scaffolding.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually waits for something outside the test that gives no signal.
func Eventually(t testing.TB, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !happened(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// Tool reads the variable in which infra/tools.sh names a program or a file.
// One that was asked for and is missing fails the test.
func Tool(t testing.TB, variable string) string {
	t.Helper()
	path := os.Getenv(variable)
	if path == "" {
		t.Fatalf("%s is not set; run this test through make, or through infra/tools.sh", variable)
	}
	return path
}

// Start runs a program until the test ends.
func Start(t testing.TB, program *exec.Cmd) {
	t.Helper()
	Must(t, program.Start())
	t.Cleanup(func() {
		_ = program.Process.Kill()
		_ = program.Wait()
	})
}

var givenOut sync.Map

// FreeAddress finds a loopback port for another process to listen on. It stays
// below the range from which the kernel numbers outgoing connections, where a
// port that was free a moment ago is often taken.
func FreeAddress(t testing.TB) string {
	t.Helper()
	for i := range 20_000 {
		address := &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 10_000 + (os.Getpid()*997+i)%20_000}
		if _, given := givenOut.LoadOrStore(address.Port, nil); given {
			continue
		}
		if listener, err := net.ListenTCP("tcp", address); err == nil {
			Must(t, listener.Close())
			return address.String()
		}
	}
	t.Fatal("no port is free")
	return ""
}

// Root is the directory of the checkout.
var Root = sync.OnceValue(func() string {
	module, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		panic(err)
	}
	return filepath.Dir(string(module))
})

// Make runs a target of the Makefile.
func Make(t testing.TB, args ...string) {
	t.Helper()
	build := exec.Command("make", append([]string{"-s", "-C", Root()}, args...)...)
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("make %v: %v\n%s", args, err, output)
	}
}
