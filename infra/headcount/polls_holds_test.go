package main

import (
	"strings"
	"testing"
	"time"

	"headcount/client"
	"headcount/infra/test/testbed"
)

// pollsShell runs `headcount polls` with arguments that are separated by spaces.
type pollsShell struct{ shell }

func (sh pollsShell) polls(args string) string {
	sh.t.Helper()
	return sh.ok(strings.Fields("polls " + args)...)
}

func (sh pollsShell) refused(args string) string {
	sh.t.Helper()
	return sh.fails(strings.Fields("polls " + args)...)
}

func TestASaleFromItsHoldsToARefund(t *testing.T) {
	t.Parallel()
	s := testbed.NewPolls(t)
	sh := pollsShell{shellOn(t, s)}
	s.SetTime("2027-03-02T09:00:00Z")
	sh.polls("create gig --title T --capacity 4 --hold-seconds 600 --max-seats 3 --waitlist 2")
	s.Backend("PUT /v1/polls/gig", `{"title":"T","capacity":4,"hold_seconds":600,"max_seats":3,"waitlist":2}`).Want("200")

	ann := parsed[client.Ballot](t, sh.polls("cast gig ann --seats 3 --json")).ID
	bo := parsed[client.Ballot](t, sh.polls("cast gig bo --json")).ID
	testbed.Contains(t, sh.polls("ballot gig ann"), "State    held", "Expires  2027-03-02T09:10:00Z", "Seats    3")
	testbed.Contains(t, sh.polls("cast gig cy --seats 2"), "number 1 in line")
	testbed.Contains(t, sh.refused("cast gig cy --seats 0"), "--seats must be 1 or more")
	testbed.Contains(t, sh.refused("confirm gig ann "+bo), "ann has a ballot with another receipt, "+ann)
	priced := parsed[taggedBallot](t, sh.polls("ballot gig ann --json")).ETag
	stale := parsed[taggedBallot](t, sh.polls("ballot gig bo --json")).ETag
	testbed.Contains(t, sh.refused("confirm gig ann "+ann+" --if-match "+stale), "changed")
	testbed.Contains(t, sh.refused("cast gig ann --seats 1 --if-match "+stale), "changed")
	testbed.Contains(t, sh.polls("confirm gig ann "+ann+" --if-match "+strings.Trim(priced, `"`)), "seated")
	testbed.Contains(t, sh.polls("show gig"), "gig (sale)", "4 of 4 taken, up to 3 on a ballot", "1 seat; a hold")

	testbed.Equal(t, "the export", sh.polls("export gig"), s.Backend("GET /v1/polls/gig/ballots.csv", "").Body)
	held := sh.polls("export gig --state held")
	testbed.Contains(t, held, ",seats,expires_at\r\n"+bo+",bo,", ",1,2027-03-02T09:10:00Z\r\n")
	testbed.Lacks(t, held, ann)

	s.Advance(11 * time.Minute)
	testbed.Contains(t, sh.refused("confirm gig bo "+bo), "expired")
	mistyped := sh.start("polls", "release", "gig", "ann", bo).exits(0)
	testbed.Contains(t, mistyped.stderr.String(), "ann has a ballot with another receipt, "+ann)
	sh.polls("release gig ann " + ann)
	testbed.Contains(t, sh.refused("ballot gig ann"), "ann has no ballot in gig; the last one was released")
	testbed.Contains(t, sh.polls("ballot gig cy"), "held")
}

func TestOptionsAreCorrectedAndNewSeatsGoToThoseWhoWait(t *testing.T) {
	t.Parallel()
	sh := pollsShell{shellOn(t, testbed.NewPolls(t))}
	sh.polls("create course --title T --capacity 9 --option mon=Mondya --option tue=Tuesday --option-capacity mon=1")
	sh.polls("cast course ann mon")
	sh.polls("edit course --waitlist 3 --option mon=Monday")
	sh.refused("cast course bo mon")
	testbed.Contains(t, sh.polls("cast course bo mon --wait"), "waiting")
	testbed.Contains(t, sh.refused("edit course --option-capacity mno=2"), "--option-capacity mno=2")

	view := parsed[client.View](t, sh.polls("edit course --option-capacity mon=2 --option fri=Friday "+
		"--option-capacity fri=5 --json"))
	testbed.Equal(t, "options", view.AsDefinition().Options, []client.Option{
		{ID: "mon", Label: "Monday", Capacity: 2}, {ID: "tue", Label: "Tuesday"}, {ID: "fri", Label: "Friday", Capacity: 5},
	})
	testbed.Contains(t, sh.polls("ballot course bo"), "seated")
	testbed.Contains(t, sh.start("polls", "edit", "course", "--option", "teu=Tuesday").exits(0).stderr.String(),
		"Added the option teu.", "tue and teu have the same label")
	sh.polls("cast course cy tue")
	testbed.Equal(t, "Monday's ballots", len(parsed[lists](t, sh.polls("export course --option mon --json")).Ballots), 2)
}

func TestADefinitionThatIsShownMakesTheSamePoll(t *testing.T) {
	t.Parallel()
	sh := pollsShell{shellOn(t, testbed.NewPolls(t))}
	for id, flags := range map[string]string{
		"signup": "",
		"sale": "--description <D> --option a=토트 --option b --option-capacity a=3 --hold-seconds 60 " +
			"--max-seats 2 --waitlist 4 --codes --record-refusals --guests --opens-at 2097-03-02T09:00:00+09:00",
		"meetup": "--time-zone Asia/Seoul --from 2097-03-02 --to 2097-03-03 --day-start 20:00 --day-end 02:00 --show-names",
	} {
		made := parsed[client.View](t, sh.polls("create "+id+" --title T --capacity 5 --json "+flags))
		sh.write(id+".json", sh.polls("show "+id+" --definition"))
		testbed.Contains(t, sh.polls("create "+id+" --file "+id+".json"), "exists already")
		copied := parsed[client.View](t, sh.polls("create copy-"+id+" --json --file "+id+".json"))
		copied.ID, copied.CreatedAt = made.ID, made.CreatedAt
		testbed.Equal(t, "the copy of "+id, copied, made)
	}
	testbed.Contains(t, sh.polls("edit meetup --to 2097-03-05"), "2097-03-02 to 2097-03-05")
}

func TestACloseABarAndACodeCanBeTakenBack(t *testing.T) {
	t.Parallel()
	sh := pollsShell{shellOn(t, testbed.NewPolls(t))}
	sh.polls("create drop-1 --title T --capacity 5 --codes")
	sh.polls("create drop-2 --title T --capacity 5")
	sh.polls("create other --title T --capacity 5")
	listed := func(flags string) (ids []string) {
		for _, view := range parsed[lists](t, sh.polls("list --json "+flags)).Polls {
			ids = append(ids, view.ID)
		}
		return ids
	}
	sh.polls("close drop-1")
	testbed.Equal(t, "open drops", listed("--prefix drop- --status open"), []string{"drop-2"})
	testbed.Contains(t, sh.polls("list --status full"), "No poll matches.")
	sh.polls("reopen drop-1")
	testbed.Equal(t, "open drops", listed("--prefix drop- --status open"), []string{"drop-1", "drop-2"})
	sh.polls("create filled --title T --capacity 1")
	sh.polls("cast filled ann")
	testbed.Contains(t, sh.start("polls", "reopen", "filled").exits(0).stderr.String(), "ended by filling")

	sh.write("codes.csv", "Code,State\nA,new\nB,used\nC,new\nD,new\n")
	testbed.Contains(t, sh.refused("codes add drop-1 codes.csv"), "polls codes add drop-1 codes.csv --where State=new\n")
	testbed.Contains(t, sh.polls("codes add drop-1 codes.csv --where State=new"), "3 codes")
	sh.polls("codes remove drop-1 D")
	given := parsed[client.Ballot](t, sh.polls("cast drop-1 ann --json"))
	testbed.Contains(t, sh.refused("codes remove drop-1 A C"), "and so kept: "+given.Code.Text+"\n")
	testbed.Equal(t, "codes", sh.polls("codes list drop-1"), "\ufeffcode,receipt\r\n"+given.Code.Text+","+given.ID+"\r\n")

	sh.polls("revoke drop-1 ann")
	sh.refused("cast drop-1 ann")
	sh.polls("unbar drop-1 ann")
	testbed.Contains(t, sh.polls("cast drop-1 ann"), "seated", "none yet")
	testbed.Contains(t, sh.polls("ballot drop-1 ann --json"), `"code": null`)
	testbed.Contains(t, sh.polls("show drop-1"), "0 free, 1 owed")
}
