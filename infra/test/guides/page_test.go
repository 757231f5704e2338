// Package guides_test holds the manual to the product: it runs the pages' commands, and follows their links.
package guides_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"headcount/infra/test/testbed"
)

var (
	userPages  = []string{"README.md", "docs/*.md", "docs/guides/*.md", "docs/reference/*.md"}
	otherPages = []string{"CHANGELOG.md", "docs/internals/*.md", "infra/clients/*/README.md"}

	shellBlock = regexp.MustCompile("(?ms)^ *```sh ?(\\w*)\n(.*?)^ *```$")
)

// page is a Markdown file, with its path from the root of the checkout.
type page struct{ path, text string }

func read(t *testing.T, patterns ...string) (pages []page) {
	t.Helper()
	for _, pattern := range patterns {
		files, err := filepath.Glob(filepath.Join(testbed.Root(), pattern))
		if len(files) == 0 {
			t.Fatalf("no file matches %s: %v", pattern, err)
		}
		for _, file := range files {
			text, err := os.ReadFile(file)
			testbed.Must(t, err)
			pages = append(pages, page{strings.TrimPrefix(file, testbed.Root()+"/"), string(text)})
		}
	}
	return pages
}

// block is a fenced block of shell. Its kind is the word after "sh": none, "stopped" or "manual".
type block struct{ kind, text string }

func (p page) blocks() (blocks []block) {
	for _, match := range shellBlock.FindAllStringSubmatch(p.text, -1) {
		blocks = append(blocks, block{match[1], match[2]})
	}
	return blocks
}

// step is one command, and what the page says that it prints.
type step struct{ command, shown string }

// steps splits a block at each line that is not indented, shows no output and ends no loop.
func (b block) steps() (steps []step) {
	for line := range strings.Lines(b.text) {
		switch shown, isOutput := strings.CutPrefix(line, "# "); {
		case len(steps) > 0 && isOutput:
			steps[len(steps)-1].shown += shown
		case len(steps) > 0 && (line[0] == ' ' || line == "done\n"):
			steps[len(steps)-1].command += line
		default:
			steps = append(steps, step{command: line})
		}
	}
	return steps
}

// shows is true if the output is all and only what the page shows, where … stands for any text within a line.
func (s step) shows(output string) bool {
	pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(s.shown)), "…", ".*")
	return regexp.MustCompile("^" + pattern + "$").MatchString(strings.TrimSpace(output))
}
