package main

import (
	"testing"
	"time"

	"headcount/client"
	"headcount/infra/test/testbed"
	"headcount/shared/migrate/steps"
	"headcount/shared/platform/dynamo"
)

func TestAWholeSiteIsReadFromTheCommandLine(t *testing.T) {
	t.Parallel()
	s := testbed.New(t)
	sh := shellOn(t, s)
	s.SetTime("2027-03-01T09:00:00Z")
	visitBlog(s, "pc", "/a", "/a", "/a")
	s.SetTime("2027-03-02T09:00:00Z")
	visitBlog(s, "mobile", "/a", "/b", "/b")
	s.Flush()
	s.Advance(time.Minute)

	testbed.Equal(t, "groups", sh.ok("counters", "groups"), "blog\n")
	testbed.Equal(t, "totals", sh.ok("counters", "totals", "blog"), `GROUP  TOTAL  PC  MOBILE  OTHER  TODAY
blog       6   3       3      0      3
`)
	history := parsed[lists](t, sh.ok("counters", "history", "blog", "--from", "2027-03-02", "--json"))
	testbed.Equal(t, "history", history.Days, []client.Day{{Date: "2027-03-02", Total: 3, Mobile: 3}})
	testbed.Equal(t, "top", sh.ok("counters", "top", "blog", "--from", "2027-03-01", "--device", "mobile"),
		`#  KEY  VISITS  TOTAL  PC  MOBILE  OTHER  TODAY
1  /b        2      2   0       2      0      2
2  /a        1      4   3       1      0      1
`)
	testbed.Contains(t, sh.fails("counters", "top", "blog", "--device", "pc"), "--from")

	first := parsed[client.Changes](t, sh.ok("counters", "changes", "blog", "-n", "1", "--json"))
	rest := parsed[client.Changes](t, sh.ok("counters", "changes", "blog", "--cursor", first.Cursor, "--json"))
	testbed.Equal(t, "pages", []bool{first.More, rest.More, rest.Counters[0].Key == "/b"}, []bool{true, false, true})
	s.Backend("DELETE /v1/counters/blog?key=/a", "").Want("204")
	changed := sh.ok("counters", "changes", "blog", "--cursor", rest.Cursor)
	testbed.Contains(t, changed, "/a ", "deleted", "--cursor ")
	testbed.Lacks(t, changed, "/b ")
}

func TestMigrateNeedsOnlyTheTableAndIsSafeToRunAgain(t *testing.T) {
	t.Parallel()
	s := testbed.New(t)
	testbed.Must(t, s.Apps[0].Table.Put(t.Context(), dynamo.Write{
		Key: dynamo.Key{PK: "counters#blog#02", SK: "/글"},
		Put: dynamo.Item{
			"v": dynamo.N(1), "epoch": dynamo.N(0), "pc": dynamo.N(0), "mobile": dynamo.N(0),
			"base_version": dynamo.N(1), "base_other": dynamo.N(70),
		},
	}))
	sh := shellOn(t, s).with("HEADCOUNT_REDIS_URL=", "HEADCOUNT_API_KEY=")
	testbed.Equal(t, "the first run", sh.ok("migrate"), "Checked 1 counter, and made 1 update. The table is up to date.\n")
	testbed.Equal(t, "the second", parsed[steps.Report](t, sh.ok("migrate", "--json")),
		steps.Report{Counters: 1})
	testbed.Contains(t, s.Do("GET /v1/counters/blog/totals", "").Body, `"total":70`)
	testbed.Contains(t, sh.with("HEADCOUNT_TABLE=no-such-table").fails("migrate"), "no-such-table")
}
