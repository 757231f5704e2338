package main

import (
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/korean"

	"headcount/client"
	"headcount/infra/test/testbed"
)

func TestAnImportWithPathsGivesPagesTheirCountsAndOneWithoutWarns(t *testing.T) {
	t.Parallel()
	sh := shellOn(t, testbed.New(t))
	sh.write("pages.csv", "path,views\n/tea/,900\nhttps://t.example/tea?utm_source=x,5\n/%EC%B0%A8/index.html,3\n")
	warned := sh.start("counters", "import", "blog", "pages.csv", "--dry-run").exits(0)
	testbed.Contains(t, warned.stderr.String(), "never use 3 keys", `"/tea/" on line 2`, "--paths")

	dry := parsed[struct {
		importResult
		Bases []keyedBase
	}](t, sh.ok("counters", "import", "blog", "pages.csv", "--paths", "--dry-run", "--json"))
	testbed.Equal(t, "bases", dry.Bases, []keyedBase{{"/tea", client.Base{Other: 905}}, {"/차", client.Base{Other: 3}}})
	testbed.Equal(t, "notes", dry.Notes, []string{"Added 1 row to an earlier row with the same key."})

	testbed.Lacks(t, sh.start("counters", "import", "blog", "pages.csv", "--paths").exits(0).stderr.String(), "Warning")
	testbed.Equal(t, "counts", parsed[lists](t, sh.ok("counters", "get", "blog", "/tea", "--json")).Counters,
		[]client.Count{{Key: "/tea", Total: 905, Other: 905}})
}

func TestARefusalGivesACommandThatWorksAndHidesTheKey(t *testing.T) {
	t.Parallel()
	sh := shellOn(t, testbed.New(t))
	sh.write("my views.csv", "Web address,Times read\n/a,7\n")
	refusal := sh.fails("counters", "import", "blog", "my views.csv", "--api-key", testbed.APIKey)
	const want = `headcount counters import blog 'my views.csv' --api-key "$HEADCOUNT_API_KEY" ` +
		`--column 'key=Web address' --column 'total=Times read'`
	testbed.Contains(t, refusal, want)
	testbed.Lacks(t, refusal, testbed.APIKey)

	args := regexp.MustCompile(`'[^']*'|\S+`).FindAllString(want, -1)[1:]
	for i, arg := range args {
		args[i] = strings.Replace(strings.Trim(arg, "'"), `"$HEADCOUNT_API_KEY"`, testbed.APIKey, 1)
	}
	testbed.Contains(t, sh.ok(args...), "Imported 1 counter with 7 visits")
}

func TestATableIsReadOnlyOnceItsColumnAndItsRowsAreCertain(t *testing.T) {
	t.Parallel()
	sh := pollsShell{shellOn(t, testbed.NewPolls(t))}
	testbed.Must(t, os.CopyFS(sh.dir, os.DirFS("testdata")))
	for _, id := range []string{"a", "b", "c"} {
		sh.polls("create " + id + " --title T --capacity 5 --codes")
	}
	// Each refusal offers the command that adds the next flag.
	settle := func(command string, flags ...string) string {
		for _, flag := range flags {
			testbed.Contains(t, sh.refused(command), "headcount polls "+command+" "+flag+"\n")
			command += " " + flag
		}
		return sh.polls(command)
	}
	const header = "\ufeffcode,receipt\r\n"
	settle("codes add a discounts.csv", "--column Name", "--where Status=Active")
	testbed.Equal(t, "the discounts", sh.polls("codes list a"), header+"TEA-1,\r\n")

	settle("codes add b codes-by-state.csv", "--where State=unused")
	testbed.Contains(t, sh.polls("codes list b"), "FALL-1,", "FALL-3,")
	testbed.Lacks(t, sh.polls("codes list b"), "FALL-2")
	testbed.Contains(t, settle("codes add b codes-by-state.csv", "--all-rows"), "3 codes")

	said := sh.start("polls", "codes", "add", "c", "codes-listed.csv").exits(0).stderr.String()
	testbed.Contains(t, said, "1 line whose code has been given to a receipt: line 2")
	testbed.Equal(t, "the codes that were free", sh.polls("codes list c"), header+"CUP-2,\r\n")

	var voters []string
	invited := settle("invite a --json --file members.csv", "--column Name")
	for _, link := range parsed[map[string][]client.Link](t, invited)["invitations"] {
		voters = append(voters, link.Voter)
	}
	testbed.Equal(t, "members", voters, []string{"ann", "bo", "cy"})
}

func TestEveryCommandThatReadsAFileTakesAnEncoding(t *testing.T) {
	t.Parallel()
	sh := shellOn(t, testbed.New(t))
	for _, c := range []struct{ command, file, want string }{
		{"counters import blog in --dry-run", "path,조회수\n/공지,3\n", "/공지"},
		{"polls create p --file in", `{"title": "커피", "capacity": 3, "codes": true}`, "커피"},
		{"polls invite p --file in", "이름\n김민수\n", "김민수"},
		{"polls codes add p in", "쿠폰\n봄-1\n봄-2\n", "2 codes"},
	} {
		encoded, err := korean.EUCKR.NewEncoder().String(c.file)
		testbed.Must(t, err)
		sh.write("in", encoded)
		testbed.Contains(t, sh.fails(strings.Fields(c.command)...), "--encoding cp949")
		testbed.Contains(t, sh.ok(strings.Fields(c.command+" --encoding cp949")...), c.want)
	}
}

func TestAnInviteNamesWhatGetsNoLinkAndWarnsOfLinksThatEndTooSoon(t *testing.T) {
	t.Parallel()
	s := testbed.NewPolls(t)
	sh := shellOn(t, s)
	opens := time.Now().Add(14 * 24 * time.Hour).UTC().Format(time.RFC3339)
	s.Backend("PUT /v1/polls/p", `{"title":"T","capacity":5,"opens_at":"`+opens+`"}`).Want("201")
	sh.write("members.csv", "Name,Email\nA,ann@t.example\nC,\nB,bo@t.example\n")
	run := sh.start("polls", "invite", "p", "Ann@t.example", "--file", "members.csv").exits(0)
	testbed.Equal(t, "links", strings.Count(run.stdout.String(), "#token="), 2)
	testbed.Contains(t, run.stderr.String(), "no address or id: line 3", "only in case")
	testbed.Lacks(t, run.stderr.String(), "Warning")
	short := sh.start("polls", "invite", "p", "a", "--valid-for", "168h").exits(0)
	testbed.Contains(t, short.stderr.String(), "before the poll opens at "+opens)
	testbed.Contains(t, sh.fails("polls", "invite", "p", "a", "--valid-for", "9601h"), "400 days")
}

func TestLinksOutlastThePollByDefault(t *testing.T) {
	t.Parallel()
	now := time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC)
	day := func(n int) time.Time { return now.AddDate(0, 0, n) }
	for _, c := range []struct {
		opens, closes, expires time.Time
		status                 client.Status
		validFor               *time.Duration
		warning                string
	}{
		{expires: day(7)},
		{opens: day(-3), closes: day(2), expires: day(7)},
		{opens: day(6), expires: day(13)},
		{opens: day(14), closes: day(60), expires: day(61)},
		{closes: day(9), validFor: new(week), expires: day(7), warning: "closes at 2027-03-10T00:00:00Z. Leave --valid-for"},
		{closes: day(500_000), expires: day(400).Add(-time.Hour), warning: "Links last 400 days at most"},
		{status: client.Closed, expires: day(7), warning: "the poll is closed"},
	} {
		var view client.View
		view.OpensAt, view.ClosesAt, view.Status = c.opens, c.closes, c.status
		expires := linkExpiry(view, now, c.validFor)
		testbed.Equal(t, "the links' end", expires, c.expires)
		got := strings.Join(linkWarnings(view, now, expires), "")
		testbed.Contains(t, got, c.warning)
		testbed.Equal(t, "warns: "+got, got != "", c.warning != "")
	}
}
