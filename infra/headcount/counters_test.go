package main

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"headcount/client"
	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
)

func visitBlog(s *testbed.Stack, device string, keys ...string) {
	for _, key := range keys {
		s.Backend("POST /v1/counters/blog/visits?device="+device+"&key="+url.QueryEscape(key), "").Want("200")
	}
}

func TestCountsLineUpForPeopleAndAreJSONForPrograms(t *testing.T) {
	t.Parallel()
	s := testbed.New(t)
	sh := shellOn(t, s)
	s.SetTime("2027-03-01T09:00:00Z")
	visitBlog(s, "pc", "/글", "/글", "a&b\u202e")
	s.SetTime("2027-03-03T09:00:00Z")
	visitBlog(s, "mobile", "/글")
	s.Backend("PUT /v1/counters/blog/base?key=50%25", `{"other":18815}`).Want("200")

	testbed.Equal(t, "get", sh.ok("counters", "get", "blog", "/글", "50%", "a&b\u202e", "unseen"),
		`KEY         TOTAL  PC  MOBILE   OTHER  TODAY
/글             3   2       1       0      1
50%        18,815   0       0  18,815      0
a&b\u202e       1   1       0       0      0
unseen          0   0       0       0      0
`)
	testbed.Equal(t, "get --json", parsed[lists](t, sh.ok("counters", "get", "blog", "/글",
		"--json")).Counters, []client.Count{{Key: "/글", Total: 3, PC: 2, Mobile: 1, Today: 1}})
	testbed.Equal(t, "history", sh.ok("counters", "history", "blog", "/글", "--from", "2027-03-01"),
		`DATE        TOTAL  PC  MOBILE
2027-03-01      2   2       0  `+strings.Repeat("█", 30)+`
2027-03-02      0   0       0
2027-03-03      1   0       1  `+strings.Repeat("█", 15)+"\n")
	testbed.Equal(t, "days by default",
		len(parsed[lists](t, sh.ok("counters", "history", "blog", "/글", "--json")).Days), 30)
	testbed.Contains(t, sh.fails("counters", "history", "blog", "/글", "--to", "3/3/2027"), "to must be a date")

	s.Flush()
	testbed.Equal(t, "top", sh.ok("counters", "top", "blog", "-n", "2"), `#  KEY   TOTAL  PC  MOBILE   OTHER  TODAY
1  50%  18,815   0       0  18,815      0
2  /글       3   2       1       0      1
`)
	testbed.Contains(t, sh.ok("counters", "top", "empty"), "no stored counters")
	testbed.Contains(t, sh.ok("counters", "top", "empty", "--json"), `"counters": []`)
	testbed.Contains(t, sh.fails("counters", "top", "../polls"), `group "../polls" must be`)
}

func TestAnImportAddsToLiveVisitsAndIsSafeToRunAgain(t *testing.T) {
	t.Parallel()
	s := testbed.New(t)
	sh := shellOn(t, s)
	visitBlog(s, "pc", "/a", "/a", "/a")
	const file = "\ufeffMarch report\r\n\r\nPath;Views;Title\r\n/a;18,815;x\r\n;;\r\n/b;5;y\r\nTotal;18,820;\r\n"
	sh.write("views.csv", file)

	testbed.Equal(t, "dry run", sh.ok("counters", "import", "blog", "views.csv", "--dry-run"), `KEY  PC  MOBILE   OTHER
/a    0       0  18,815
/b    0       0       5
Would import 2 counters with 18,820 visits into blog. Nothing was written.
Left out the totals row on line 7.
Ignored columns: Title
`)
	testbed.Equal(t, "writes of a dry run", s.Dynamo.TakeUsage().WriteCalls, 0)

	testbed.Contains(t, sh.ok("counters", "import", "blog", "views.csv"),
		"Imported 2 counters with 18,820 visits into blog.")
	again := parsed[importResult](t, sh.feed(file, "counters", "import", "blog", "-", "--json").exits(0).stdout.String())
	testbed.Equal(t, "again, from standard input", fmt.Sprint(again.Counters, again.Visits), "2 18820")
	visitBlog(s, "pc", "/a")
	s.Flush()
	testbed.Contains(t, storedTotal(s, "/a"), `"total":18819,`)
}

func TestAFileWithAProblemImportsNothing(t *testing.T) {
	t.Parallel()
	s := testbed.New(t)
	sh := shellOn(t, s)
	sh.write("views.csv", "permalink,reads\n/good,1\n/a,1.234\n/b,-2\n")
	testbed.Contains(t, sh.fails("counters", "import", "blog", "views.csv"), "--column key=NAME")
	testbed.Contains(t,
		sh.fails("counters", "import", "blog", "views.csv", "--column", "key=permalink", "--column", "total=reads"),
		"nothing was imported from views.csv", `line 3: "1.234"`, `line 4: "-2"`)
	testbed.Contains(t, sh.fails("counters", "import", "blog", "absent.csv"), "absent.csv: no such file")
	testbed.Equal(t, "items", len(s.Items()), 0)
}

func TestAnExportHasUnflushedCountersAndImportsWithoutDoubling(t *testing.T) {
	t.Parallel()
	s := testbed.New(t)
	sh := shellOn(t, s)
	visitBlog(s, "mobile", "=1+1", `김,"b"`, "=1+1")
	sh.ok("counters", "export", "blog", "-o", "blog.csv")
	testbed.Contains(t, sh.read("blog.csv"),
		"\ufeffkey,total,pc,mobile,other,today,created_at,updated_at\r\n'=1+1,2,0,2,0,", `"김,""b""",1,`)

	testbed.Contains(t, sh.ok("counters", "import", "blog", "blog.csv"), "Imported 0 counters", "Left alone 2 counters")
	sh.ok("counters", "import", "copy", "blog.csv")
	for _, group := range []string{"blog", "copy"} {
		totals := map[string]int64{}
		for _, entry := range parsed[lists](t, sh.ok("counters", "export", group, "--json")).Counters {
			totals[entry.Key] = entry.Total
		}
		testbed.Equal(t, group, totals, map[string]int64{"=1+1": 2, `김,"b"`: 1})
	}

	s.Redis.Wire.Set(testbed.Down)
	testbed.Contains(t, sh.fails("counters", "export", "blog", "--retry-for", "0"), "--no-flush")
	testbed.Equal(t, "without Redis", sh.ok("counters", "export", "blog", "--no-flush"), sh.read("blog.csv"))
}

func TestAnExportReplacesItsFileOnlyWhenWhole(t *testing.T) {
	t.Parallel()
	s := testbed.New(t)
	sh := shellOn(t, s)
	sh.write("backup.csv", "yesterday")
	testbed.Must(t, os.Symlink("backup.csv", filepath.Join(sh.dir, "latest.csv")))
	s.Dynamo.Intercept(func(contention.Call) contention.Fault { return contention.Fault{Fail: true} })
	testbed.Contains(t, sh.fails("counters", "export", "blog", "-o", "latest.csv", "--retry-for", "0"),
		"a store is failing")
	testbed.Equal(t, "the old file", sh.read("backup.csv"), "yesterday")
	files, err := os.ReadDir(sh.dir)
	testbed.Must(t, err)
	testbed.Equal(t, "files", len(files), 2)

	s.Dynamo.Intercept(nil)
	sh.ok("counters", "export", "blog", "-o", "latest.csv")
	testbed.Contains(t, sh.read("backup.csv"), "key,total")
	testbed.Contains(t, sh.fails("counters", "export", "blog", "-o", "absent/blog.csv"), "cannot write absent/blog.csv")
}

func TestVisitsAreCountedByTheNumber(t *testing.T) {
	t.Parallel()
	sh := shellOn(t, testbed.New(t))
	sh.ok("counters", "count", "blog", "/a")
	count := parsed[client.Count](t, sh.ok(strings.Fields("counters count blog /a --by 25 --device mobile --json")...))
	testbed.Equal(t, "count", count, client.Count{Key: "/a", Total: 26, PC: 1, Mobile: 25, Today: 26})
	testbed.Contains(t, sh.fails("counters", "count", "blog", "/a", "--by", "0"), "--by must be 1 or more")
}
