//go:build real

package counters_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"headcount/infra/test/testbed"
)

func TestTheRecipeInTheDocsKeepsASQLColumnInStep(t *testing.T) {
	t.Parallel()
	recipe, err := os.ReadFile(filepath.Join(testbed.Root(), "docs", "examples", "sql", "sync_views.py"))
	testbed.Must(t, err)
	s, directory := march(t), t.TempDir()
	python := func(program string) string {
		run := exec.CommandContext(t.Context(), testbed.Tool(t, "HEADCOUNT_TEST_PYTHON"), "-c", program)
		run.Dir, run.Env = directory, []string{"URL=" + s.URLs[0], "KEY=" + testbed.APIKey}
		output, err := run.CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		return strings.TrimSpace(string(output))
	}
	wantViews := func(when, views string) {
		t.Helper()
		s.flushNow()
		const show = `print(*[v for v, in db.execute("SELECT views FROM posts")])`
		testbed.Equal(t, when, python(string(recipe)+show), views)
	}
	python(`import sqlite3; sqlite3.connect("site.db").executescript("""
		CREATE TABLE posts (path, views);
		INSERT INTO posts VALUES ('/a', 9), ('/it''s', 9), ('/c', 9), ('/not-imported', 9)""")`)

	s.visits(2, "/a")
	s.visits(1, "/it's")
	s.visits(1, "/no-such-post")
	wantViews("at first", "2 1 9 9")
	s.Advance(day)
	s.delete("/a")
	s.setBase("/not-imported", `{"pc": 1}`).Want("200")
	s.delete("/not-imported")
	s.visits(1, "/it's")
	s.setBase("/c", `{"other": 40}`).Want("200")
	wantViews("after changes", "0 2 40 9")
	wantViews("with none", "0 2 40 9")
	s.Advance(8 * day)
	s.delete("/c")
	wantViews("after the cursor has expired", "0 2 0 9")
}
