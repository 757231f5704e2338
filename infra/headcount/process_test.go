package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"headcount/infra/test/testbed"
)

// hangLimit ends a child that would never end by itself.
const hangLimit = 90 * time.Second

// binary is the program as `make build` makes it.
var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "headcount")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	build := exec.Command("make", "-s", "-C", testbed.Root(), "build", "BIN="+dir, "VERSION=v0-test")
	if output, err := build.CombinedOutput(); err != nil {
		panic(fmt.Sprintf("make build: %v\n%s", err, output))
	}
	binary = filepath.Join(dir, "headcount")
	m.Run()
}

// shell is a directory and an environment that holds nothing of the user's.
type shell struct {
	t   *testing.T
	dir string
	env []string
}

// newShell always sets the URL, so that no command falls back to the default port.
func newShell(t *testing.T, url string, env ...string) shell {
	return shell{t: t, dir: t.TempDir(), env: append([]string{"HEADCOUNT_URL=" + url}, env...)}
}

// shellOn has a stack's URL, keys and stores.
func shellOn(t *testing.T, s *testbed.Stack) shell { return newShell(t, s.URLs[0], s.Environ()...) }

func (sh shell) with(env ...string) shell {
	sh.env = slices.Concat(sh.env, env)
	return sh
}

func (sh shell) write(file, content string) {
	testbed.Must(sh.t, os.WriteFile(filepath.Join(sh.dir, file), []byte(content), 0o600))
}

func (sh shell) read(file string) string {
	content, err := os.ReadFile(filepath.Join(sh.dir, file))
	testbed.Must(sh.t, err)
	return string(content)
}

type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(p)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}

type child struct {
	t              *testing.T
	cmd            *exec.Cmd
	stdout, stderr transcript
	ended          chan struct{}
}

func (sh shell) start(args ...string) *child { return sh.feed("", args...) }

func (sh shell) feed(stdin string, args ...string) *child {
	ctx, kill := context.WithTimeout(context.Background(), hangLimit)
	c := &child{t: sh.t, cmd: exec.CommandContext(ctx, binary, args...), ended: make(chan struct{})}
	c.cmd.Dir, c.cmd.Env = sh.dir, sh.env
	c.cmd.Stdin, c.cmd.Stdout, c.cmd.Stderr = strings.NewReader(stdin), &c.stdout, &c.stderr
	if err := c.cmd.Start(); err != nil {
		kill()
		sh.t.Fatal(err)
	}
	go func() {
		_ = c.cmd.Wait() // exits reads the status.
		close(c.ended)
	}()
	sh.t.Cleanup(func() {
		kill()
		<-c.ended
	})
	return c
}

// ok runs a command that must succeed, and returns its standard output.
func (sh shell) ok(args ...string) string {
	sh.t.Helper()
	return sh.start(args...).exits(0).stdout.String()
}

// fails runs a command that must exit 1, and returns its standard error.
func (sh shell) fails(args ...string) string {
	sh.t.Helper()
	return sh.start(args...).exits(1).stderr.String()
}

func (c *child) exits(status int) *child {
	c.t.Helper()
	<-c.ended
	if c.cmd.ProcessState.ExitCode() != status {
		c.t.Errorf("%q: %v, want exit status %d\n%s%s", c.cmd.Args[1:], c.cmd.ProcessState, status, &c.stdout, &c.stderr)
	}
	return c
}

func (c *child) signal(signal os.Signal) *child {
	testbed.Must(c.t, c.cmd.Process.Signal(signal))
	return c
}

// says waits until a running child has printed text.
func (c *child) says(text string) *child {
	c.t.Helper()
	testbed.Eventually(c.t, text, func() bool {
		select {
		case <-c.ended:
			c.t.Fatalf("%q ended: %v\n%s%s", c.cmd.Args[1:], c.cmd.ProcessState, &c.stdout, &c.stderr)
		default:
		}
		return strings.Contains(c.stdout.String()+c.stderr.String(), text)
	})
	return c
}

func parsed[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return value
}

// curl sends "METHOD URL" as curl would, and returns "STATUS body". Headers come
// as name, value. A request that gets no answer gives its error.
func curl(request, body string, headers ...string) string {
	method, url, _ := strings.Cut(request, " ")
	sent, err := http.NewRequest(method, url, strings.NewReader(body))
	if err != nil {
		return err.Error()
	}
	sent.Close = true
	sent.Header.Set("User-Agent", "curl/8.5.0")
	if body != "" {
		sent.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	for i := 0; i < len(headers); i += 2 {
		sent.Header.Set(headers[i], headers[i+1])
	}
	received, err := http.DefaultClient.Do(sent)
	if err != nil {
		return err.Error()
	}
	defer received.Body.Close()
	text, err := io.ReadAll(received.Body)
	if err != nil {
		return err.Error()
	}
	return received.Status + " " + string(text)
}
