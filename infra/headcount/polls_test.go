package main

import (
	"encoding/csv"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"headcount/client"
	"headcount/infra/test/testbed"
)

func TestAVoteFromCreationToDeletion(t *testing.T) {
	t.Parallel()
	s := testbed.NewPolls(t)
	sh := shellOn(t, s)
	s.SetTime("2027-03-02T09:00:00Z")
	create := []string{
		"polls", "create", "bags", "--title", "Which <b>bag</b>?", "--capacity", "1000", "--public",
		"--when-full", "stay_open", "--max-choices", "2",
		"--option", "a=토트, x=1", "--option", "b", "--option-capacity", "a=300",
		"--opens-at", "2027-03-02T09:00:00+09:00", "--closes-at", "2027-04-01T00:00:00Z",
	}
	testbed.Lacks(t, sh.ok(create...), "exists already")
	testbed.Contains(t, sh.ok(create...), "exists already")
	s.Backend("PUT /v1/polls/bags", `{"title":"Which <b>bag</b>?","capacity":1000,"public":true,
		"when_full":"stay_open","max_choices":2,"options":[{"id":"a","label":"토트, x=1","capacity":300},{"id":"b"}],
		"opens_at":"2027-03-02T00:00:00Z","closes_at":"2027-04-01T00:00:00Z"}`).Want("200")
	testbed.Contains(t, sh.fails("polls", "create", "bags", "--title", "Other", "--capacity", "1"), "another definition")

	s.Backend("PUT /v1/polls/bags/ballot?voter=1", `{"choices":["a","b"]}`).Want("201")
	s.Backend("PUT /v1/polls/bags/ballot?voter=2", `{"choices":["b"]}`).Want("201")
	testbed.Equal(t, "show", sh.ok("polls", "show", "bags"), `Which <b>bag</b>?
Poll    bags (vote, public)
Status  open
Seats   2 of 1,000 taken
Opens   2027-03-02T00:00:00Z
Closes  2027-04-01T00:00:00Z

OPTION  LABEL      CAPACITY  VOTES
a       토트, x=1       300      1  `+strings.Repeat("█", 15)+`
b       b                        2  `+strings.Repeat("█", 30)+"\n")

	testbed.Equal(t, "status", parsed[client.View](t, sh.ok("polls", "close", "bags", "--json")).Status, client.Closed)
	s.Backend("PUT /v1/polls/bags/ballot?voter=3", `{"choices":["b"]}`).Want("409 poll_closed")
	testbed.Equal(t, "list", sh.ok("polls", "list"),
		"ID    KIND  STATUS  TAKEN  CAPACITY  TITLE\nbags  vote  closed      2     1,000  Which <b>bag</b>?\n")

	testbed.Contains(t, sh.fails("polls", "delete", "bags"), "has 2 ballots", "--yes")
	s.Backend("GET /v1/polls/bags", "").Want("200")
	testbed.Contains(t, sh.ok("polls", "delete", "bags", "--yes"), "Deleted the poll bags and 2 ballots.")
	testbed.Contains(t, sh.fails("polls", "show", "bags"), "no such poll")
	testbed.Contains(t, sh.ok("polls", "list", "--json"), `"polls": []`)
}

func TestAnAppointmentIsShownWithItsBestTimes(t *testing.T) {
	t.Parallel()
	s := testbed.NewPolls(t)
	sh := shellOn(t, s)
	sh.ok("polls", "create", "meetup", "--title", "When?", "--capacity", "10", "--time-zone", "Asia/Seoul",
		"--from", "2027-03-02", "--to", "2027-03-03",
		"--day-start", "09:00", "--day-end", "18:00", "--duration-minutes", "60")
	s.Backend("PUT /v1/polls/meetup/ballot?voter=1",
		`{"choices":["2027-03-02T01:00:00Z","2027-03-02T01:30:00Z"]}`).Want("201")
	testbed.Contains(t, sh.ok("polls", "show", "meetup"), "(appointment)", "60 minutes, in slots of 30",
		"Tue 2027-03-02 10:00 to 11:00 (+09:00)           1")
	shown := parsed[shownPoll](t, sh.ok("polls", "show", "meetup", "--json"))
	testbed.Equal(t, "slots and best times", []int{len(shown.Slots), len(shown.Times)}, []int{36, 1})
}

func TestAPollComesFromAFileOrIsRefusedWithItsCause(t *testing.T) {
	t.Parallel()
	sh := shellOn(t, testbed.NewPolls(t))
	sh.write("good.json", "\ufeff{\"title\": \"Coffee\", \"capacity\": 3}")
	sh.write("misspelt.json", `{"title": "Coffee", "capacity": 3, "close_at": "2027-03-02T09:00:00Z"}`)
	for args, want := range map[string]string{
		"p -f misspelt.json":                                        "close_at",
		"p -f good.json --public":                                   "not both",
		"p --title T":                                               "--capacity",
		"p --title T --capacity 1 --when-full never":                "when_full",
		"p --title T --capacity 1 --from 2027-03-02":                "--time-zone",
		"p --title T --capacity 1 --option a --option-capacity b=1": "--option-capacity b=1",
		"p/close --title T --capacity 1":                            `poll id "p/close"`,
	} {
		testbed.Contains(t, sh.fails(strings.Fields("polls create "+args)...), want)
	}
	testbed.Contains(t, sh.start("polls", "create", "p", "--opens-at", "2027-03-02").exits(80).stderr.String(), "such as")
	testbed.Contains(t, sh.ok("polls", "list"), "There are no polls.")
	testbed.Contains(t, sh.ok("polls", "create", "p", "-f", "good.json"), "p (sign-up)", "0 of 3 taken")
}

func TestAnExportOfBallotsCrossesPagesAndMatchesTheDownload(t *testing.T) {
	t.Parallel()
	s := testbed.NewPolls(t)
	sh := shellOn(t, s)
	s.Backend("PUT /v1/polls/p", `{"title":"T","capacity":2000,"options":[{"id":"1","label":"토트"}]}`).Want("201")
	voters := []string{"김민수", "=1+1", "@a", `a,"b"`}
	for len(voters) < 1010 {
		voters = append(voters, fmt.Sprint(len(voters)))
	}
	for _, voter := range voters {
		s.Backend("PUT /v1/polls/p/ballot?voter="+url.QueryEscape(voter), `{"choices":["1"],"name":"N"}`).Want("201")
	}
	testbed.Contains(t, sh.start("polls", "export", "p", "-o", "p.csv").exits(0).stderr.String(),
		"Wrote 1,010 ballots to p.csv.")
	testbed.Equal(t, "the same as the download", sh.read("p.csv") == s.Backend("GET /v1/polls/p/ballots.csv", "").Body,
		true)
	testbed.Contains(t, sh.read("p.csv"), "id,voter,choices,cast_at,updated_at,", ",seated,N,,토트,1,\r\n")
	testbed.Equal(t, "ballots in JSON", len(parsed[lists](t, sh.ok("polls", "export", "p", "--json")).Ballots),
		1010)
	testbed.Equal(t, "output for no poll", sh.start("polls", "export", "absent").exits(1).stdout.String(), "")

	first := parsed[lists](t, s.Backend("GET /v1/polls/p/ballots?limit=1", "").Body).Ballots[0]
	erasing := shellBehind(t, s, func(_ http.ResponseWriter, r *http.Request) bool {
		if r.URL.Query().Has("cursor") {
			s.Backend("POST /v1/polls/p/erasures?voter="+url.QueryEscape(*first.Voter), "")
		}
		return false
	})
	testbed.Equal(t, "rows of a ballot that is erased between two pages",
		strings.Count(erasing.ok("polls", "export", "p"), first.ID), 1)
	s.Backend("GET /v1/polls/p/ballot?voter="+url.QueryEscape(*first.Voter), "").Want("404 ballot_not_found")
}

func TestAnInvitationLetsItsVoterVoteUntilItExpires(t *testing.T) {
	t.Parallel()
	s := testbed.NewPolls(t)
	sh := shellOn(t, s)
	s.Backend("PUT /v1/polls/p", `{"title":"T","capacity":5}`).Want("201")
	sh.write("members.csv", "Name;Email\nx;김@example.com\ny;first\n")
	sh.ok("polls", "invite", "p", "first", "--file", "members.csv", "--valid-for", "2h", "-o", "links.csv")
	rows, err := csv.NewReader(strings.NewReader(sh.read("links.csv"))).ReadAll()
	testbed.Must(t, err)
	if len(rows) != 3 {
		t.Fatalf("want a header and two voters in %q", rows)
	}
	token, _ := strings.CutPrefix(rows[2][1], s.URLs[0]+"/p/p#token=")
	testbed.Contains(t, s.Do("PUT /v1/polls/p/ballot", "", testbed.Bearer(token)...).Want("201").Body,
		`"voter":"김@example.com"`)

	testbed.Contains(t, sh.ok("polls", "invite", "p", "voter-1"), "voter-1  "+s.URLs[0]+"/p/p#token=")
	links := parsed[map[string][]client.Link](t,
		sh.feed("a\nb\n", "polls", "invite", "p", "-f", "-", "--json").exits(0).stdout.String())["invitations"]
	testbed.Equal(t, "links", len(links), 2)
	testbed.Contains(t, sh.fails("polls", "invite", "p"), "name the voters")
	testbed.Contains(t, sh.fails("polls", "invite", "absent", "a"), "no such poll")

	s.Advance(3 * time.Hour)
	s.Do("GET /v1/polls/p/ballot", "", testbed.Bearer(token)...).Want("401 unauthorized")
}
