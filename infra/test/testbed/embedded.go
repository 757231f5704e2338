package testbed

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

// embeddedStores is the process of ./stores.
type embeddedStores struct {
	dynamoDB, control string
	// input is never closed. The kernel closes it however this process ends, and the stores then exit.
	input io.Closer
}

var embedded = sync.OnceValue(func() *embeddedStores {
	stores, err := startEmbedded()
	if err != nil {
		panic(fmt.Errorf("cannot start the embedded stores: %w", err))
	}
	return stores
})

// startEmbedded relies on `go run` keeping the program in the build cache. It inherits GOFLAGS, and so shares
// what was compiled for the tests.
func startEmbedded() (*embeddedStores, error) {
	// Test binaries that start together would each compile the program.
	building := flock.New(filepath.Join(os.TempDir(), fmt.Sprintf("headcount-test-stores-%d.lock", os.Getuid())))
	if err := building.Lock(); err != nil {
		return nil, err
	}
	defer building.Close()

	var complaints bytes.Buffer
	program := exec.Command("go", "run", "-race=false", "headcount/infra/test/testbed/stores")
	program.Dir, program.Env, program.Stderr = Root(), append(os.Environ(), "CGO_ENABLED=0"), &complaints
	input, inputErr := program.StdinPipe()
	output, outputErr := program.StdoutPipe()
	if err := errors.Join(inputErr, outputErr, program.Start()); err != nil {
		return nil, err
	}
	stores := &embeddedStores{input: input}
	if _, err := fmt.Fscanln(output, &stores.dynamoDB, &stores.control); err != nil {
		return nil, fmt.Errorf("%w\n%s", errors.Join(err, input.Close(), program.Wait()), &complaints)
	}
	return stores, nil
}

// startEmbeddedRedis returns the address of a Redis that lasts until the test ends.
func startEmbeddedRedis(t testing.TB) (address string) {
	lease, err := net.Dial("tcp", embedded().control)
	Must(t, err)
	t.Cleanup(func() { _ = lease.Close() })
	_, err = fmt.Fscanln(lease, &address)
	Must(t, err)
	return address
}
