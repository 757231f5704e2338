package main

import (
	"fmt"
	"strings"
	"testing"

	"headcount/client"
	"headcount/infra/test/testbed"
)

func TestADropFromItsCodesToARevocation(t *testing.T) {
	t.Parallel()
	s := testbed.NewPolls(t)
	sh := pollsShell{shellOn(t, s)}
	polls, fails := sh.polls, sh.refused
	polls("create drop --title T --description Hurry --capacity 1 --waitlist 2 --final --codes --record-refusals")
	s.Backend("PUT /v1/polls/drop", `{"title":"T","description":"Hurry","capacity":1,"waitlist":2,"final":true,
		"codes":true,"record_refusals":true}`).Want("200")
	sh.write("codes.txt", "ONLY-ONE\n")
	testbed.Contains(t, polls("codes add drop codes.txt"), "1 code.")
	testbed.Contains(t, polls("waitlist drop"), "Nobody is waiting.")

	winner := parsed[client.Ballot](t, polls("cast drop winner --json"))
	testbed.Contains(t, polls("ballot drop winner"), winner.ID, "seated", "ONLY-ONE")
	testbed.Contains(t, polls("codes list drop"), "code,receipt\r\nONLY-ONE,"+winner.ID+"\r\n")
	testbed.Contains(t, polls("cast drop second --name 민수"), "waiting", "number 1 in line", "민수")
	polls("cast drop third")
	testbed.Contains(t, fails("cast drop late"), "every seat")
	testbed.Contains(t, polls("attempt drop late"), "poll_full")
	fails("attempt drop stranger")
	testbed.Contains(t, polls("show drop"), "Hurry", "final, codes, records refusals", "Waiting  2 of 2")
	testbed.Contains(t, polls("waitlist drop"), "1  second  민수", "2  third")
	testbed.Contains(t, polls("waitlist drop -o -"), ",second,", ",third,")
	testbed.Contains(t, fails("delete drop"), "has 3 ballots")

	polls("revoke drop winner")
	testbed.Equal(t, "the winner", parsed[client.Attempt](t, polls("attempt drop winner --json")).Outcome, "revoked")
	testbed.Contains(t, polls("ballot drop second"), "seated")
	polls("withdraw drop third")
	testbed.Equal(t, "waiting", len(parsed[lists](t, polls("waitlist drop --json")).Ballots), 0)
	testbed.Contains(t, fails("create other --title T --capacity 1 --notify"), "webhook")
}

func TestAFileOfCodesIsCheckedWholeAndSentInBatches(t *testing.T) {
	t.Parallel()
	sh := shellOn(t, testbed.NewPolls(t))
	sh.ok("polls", "create", "drop", "--title", "T", "--capacity", "1", "--codes")
	sh.ok("polls", "create", "plain", "--title", "T", "--capacity", "1")
	stored := func() []client.UploadedCode {
		return parsed[map[string][]client.UploadedCode](t, sh.ok("polls", "codes", "list", "drop", "--json"))["codes"]
	}
	file := "note,coupon\n"
	for i := range 1001 {
		file += fmt.Sprintf("x,C%04d\n", i)
	}
	sh.write("good.csv", file)
	sh.write("bad.csv", file+"x,"+strings.Repeat("C", 129)+"\n")
	add := func(id, file string) []string {
		return []string{"polls", "codes", "add", id, file, "--column", "coupon"}
	}

	testbed.Contains(t, sh.fails(add("drop", "bad.csv")...), "no codes were added", "128")
	testbed.Equal(t, "codes after a refused file", len(stored()), 0)
	testbed.Contains(t, sh.fails(add("plain", "good.csv")...), "--codes")
	testbed.Contains(t, sh.ok(add("drop", "good.csv")...), "1,001 codes")
	testbed.Equal(t, "codes", len(stored()), 1001)

	sh.write("korean.txt", "\xc4\xed\xc6\xf9-1\nC0001\n")
	sh.ok("polls", "codes", "add", "drop", "korean.txt", "--encoding", "cp949")
	testbed.Equal(t, "codes with one repeated", len(stored()), 1002)
	testbed.Contains(t, sh.ok("polls", "codes", "list", "drop"), "쿠폰-1,\r\n")
	testbed.Equal(t, "output for no poll", sh.start("polls", "codes", "list", "absent").exits(1).stdout.String(), "")
}

func TestAnEditChangesOnlyWhatItNames(t *testing.T) {
	t.Parallel()
	s := testbed.NewPolls(t)
	sh := shellOn(t, s)
	s.Backend("PUT /v1/polls/p", `{"title":"T","description":"D","capacity":5,
		"opens_at":"2020-01-01T00:00:00Z","closes_at":"2100-01-01T00:00:00Z"}`).Want("201")
	edit := func(args ...string) string {
		v := parsed[client.View](t, sh.ok(append([]string{"polls"}, append(args, "--json")...)...))
		return fmt.Sprintf("%s|%s|%d|%d|%d", v.Title, v.Description, v.Capacity, v.OpensAt.Year(), v.ClosesAt.Year())
	}
	testbed.Equal(t, "title", edit("edit", "p", "--title", "U"), "U|D|5|2020|2100")
	testbed.Equal(t, "resize", edit("resize", "p", "7"), "U|D|7|2020|2100")
	testbed.Equal(t, "removals", edit("edit", "p", "--description", "", "--opens-at", "none"), "U||7|1|2100")
	testbed.Equal(t, "time", edit("edit", "p", "--closes-at", "2101-06-01T00:00:00+09:00"), "U||7|1|2101")
	testbed.Contains(t, sh.fails("polls", "edit", "p"), "say what to change")
	testbed.Contains(t, sh.fails("polls", "resize", "p", "0"), "capacity")
}

func TestGuestsNamesAndAChosenTime(t *testing.T) {
	t.Parallel()
	s := testbed.NewPolls(t)
	sh := shellOn(t, s)
	created := sh.start(strings.Fields(`polls create meetup --title When? --capacity 10 --when-full stay_open
		--time-zone Asia/Seoul --from 2097-03-02 --to 2097-03-02 --guests --guests-per-address 1 --show-names`)...).exits(0)
	testbed.Contains(t, created.stdout.String(), s.URLs[0]+"/p/meetup (1 guest from one address)", "shows names")
	testbed.Equal(t, "warnings", created.stderr.String(), "")

	const start = "2097-03-02T10:00:00+09:00"
	link := parsed[client.Link](t, sh.ok("polls", "guest", "meetup", "--json"))
	token, _ := strings.CutPrefix(link.URL, s.URLs[0]+"/p/meetup#token=")
	s.Do("PUT /v1/polls/meetup/ballot", `{"choices":["`+start+`"],"name":"민수"}`, testbed.Bearer(token)...).Want("201")
	testbed.Lacks(t, sh.fails("polls", "guest", "meetup"), "Repeating")
	testbed.Contains(t, sh.ok("polls", "show", "meetup"), "민수")

	sh.fails("polls", "calendar", "meetup")
	testbed.Contains(t, sh.ok("polls", "choose", "meetup", start), "closed", "2097-03-02 10:00 to 10:30 (+09:00)")
	sh.ok("polls", "calendar", "meetup", "-o", "meetup.ics")
	testbed.Contains(t, sh.read("meetup.ics"), "BEGIN:VCALENDAR\r\n", "20970302T010000Z")
}

func TestCreateWarnsOfWhatNobodyMeans(t *testing.T) {
	t.Parallel()
	sh := shellOn(t, testbed.NewPolls(t))
	for args, want := range map[string]string{
		"b --time-zone UTC --from 2020-03-02 --to 2020-03-02": "in the past",
		"c --closes-at 2020-03-02T00:00:00Z":                  "has passed",
		"d --option x=Tote --option y=Tote":                   "x and y have the same label",
	} {
		said := sh.start(strings.Fields("polls create --title T --capacity 5 " + args)...).exits(0).stderr.String()
		testbed.Contains(t, said, want)
		testbed.Equal(t, "warnings for "+args, strings.Count(said, "Warning"), 1)
	}
}

func TestAVoterIsErasedFromOnePollOrFromAll(t *testing.T) {
	t.Parallel()
	s := testbed.NewPolls(t)
	sh := shellOn(t, s)
	for _, id := range []string{"a", "b", "c"} {
		s.Backend("PUT /v1/polls/"+id, `{"title":"T","capacity":5}`).Want("201")
		s.Backend("PUT /v1/polls/"+id+"/ballot?voter=x%2By", "").Want("201")
	}
	testbed.Contains(t, sh.start("polls", "erase", "a", "X+y").exits(0).stderr.String(), "a has no record of X+y")
	testbed.Equal(t, "remarks", sh.start("polls", "erase", "a", "x+y").exits(0).stderr.String(), "")
	s.Backend("GET /v1/polls/a/ballot?voter=x%2By", "").Want("404 ballot_not_found")
	s.Backend("GET /v1/polls/b/ballot?voter=x%2By", "").Want("200")
	testbed.Contains(t, sh.ok("polls", "erase-everywhere", "x+y"), "\n  b\n  c\n")
	s.Backend("GET /v1/polls/c/ballot?voter=x%2By", "").Want("404 ballot_not_found")
	testbed.Contains(t, sh.ok("polls", "erase-everywhere", "X+y"), "No poll", "letter case matters")
}
