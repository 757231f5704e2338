package guides_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"headcount/infra/test/testbed"
)

const (
	// hangLimit ends a page whose command would never end by itself.
	hangLimit = 5 * time.Minute
	// shownAddress is where the pages say that dev listens.
	shownAddress = "127.0.0.1:8080"
	// endOfStep follows each command's output, with its exit status.
	endOfStep = "\x1e"
)

func isManual(b block) bool { return b.kind == "manual" }

func TestEachCommandPrintsWhatItsPageShows(t *testing.T) {
	t.Parallel()
	bin := t.TempDir()
	testbed.Make(t, "build", "BIN="+bin)
	setup := slices.DeleteFunc(read(t, "README.md")[0].blocks(), isManual)[0]
	for _, p := range read(t, userPages...) {
		blocks := slices.DeleteFunc(p.blocks(), isManual)
		if len(blocks) == 0 {
			if strings.HasPrefix(p.path, "docs/guides/") {
				t.Errorf("%s has no command that can run here", p.path)
			}
			continue
		}
		t.Run(p.path, func(t *testing.T) {
			t.Parallel()
			r := newReader(t, bin)
			for _, b := range slices.Compact(slices.Insert(blocks, 0, setup)) {
				r.follow(b)
			}
		})
	}
}

func TestCommandsThatCannotRunHereAreStillShell(t *testing.T) {
	t.Parallel()
	for _, p := range read(t, userPages...) {
		for _, b := range p.blocks() {
			if output, err := exec.Command("bash", "-n", "-c", b.text).CombinedOutput(); err != nil {
				t.Errorf("%s: %s", p.path, output)
			}
		}
	}
}

// reader is someone who has dev running in one shell, and types a page's commands into another.
type reader struct {
	t       *testing.T
	dev     *exec.Cmd
	address string
	typed   io.Writer
	screen  *bufio.Reader
}

func newReader(t *testing.T, bin string) *reader {
	ctx, cancel := context.WithTimeout(t.Context(), hangLimit)
	t.Cleanup(cancel)
	dir := t.TempDir()
	testbed.Must(t, os.Symlink(bin, filepath.Join(dir, "bin")))
	start := func(program *exec.Cmd) *bufio.Reader {
		// Nothing of the user's own settings or credentials comes along.
		program.Dir, program.Env, program.Stderr = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}, t.Output()
		printed, err := program.StdoutPipe()
		testbed.Must(t, err)
		testbed.Start(t, program)
		return bufio.NewReader(printed)
	}

	r := &reader{t: t, dev: exec.CommandContext(ctx, filepath.Join(bin, "headcount"), "dev", "--listen", "127.0.0.1:0")}
	_, err := fmt.Fscanf(start(r.dev), "Headcount is running at http://%s", &r.address)
	testbed.Must(t, err)
	shell := exec.CommandContext(ctx, "bash", "-o", "pipefail")
	r.typed, err = shell.StdinPipe()
	testbed.Must(t, err)
	r.screen = start(shell)
	return r
}

func (r *reader) follow(b block) {
	if b.kind == "stopped" {
		testbed.Must(r.t, r.dev.Process.Signal(os.Interrupt))
		testbed.Must(r.t, r.dev.Wait())
	}
	for _, s := range b.steps() {
		output, status := r.run(strings.ReplaceAll(s.command, shownAddress, r.address))
		if status != "0" || s.shown != "" && !s.shows(output) {
			r.t.Fatalf("%sexited %s, and printed:\n%s\nThe page shows:\n%s", s.command, status, output, s.shown)
		}
		// curl exits 0 on a refusal too.
		if s.shown == "" && strings.Contains(output, `"detail":`) {
			r.t.Fatalf("%swas refused: %s", s.command, output)
		}
	}
}

func (r *reader) run(command string) (output, status string) {
	_, err := fmt.Fprintf(r.typed, "{ %s} </dev/null 2>&1; echo %s$?\n", command, endOfStep)
	testbed.Must(r.t, err)
	output, err = r.screen.ReadString(endOfStep[0])
	testbed.Must(r.t, err)
	status, err = r.screen.ReadString('\n')
	testbed.Must(r.t, err)
	return strings.TrimSuffix(output, endOfStep), strings.TrimSpace(status)
}
