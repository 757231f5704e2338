package stampede_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"headcount/infra/headcount/internal/stampede"
	"headcount/infra/test/testbed"
)

// smallDrop sends one voter at a time, so the order of the waiting list is known.
var smallDrop = stampede.Plan{Voters: 9, Seats: 3, Waitlist: 4, Codes: true, AtOnce: 1}

func untouched(service http.Handler) http.HandlerFunc { return service.ServeHTTP }

func TestAnExactDropPassesAndIsLeftClean(t *testing.T) {
	t.Parallel()
	s, plan := testbed.NewPolls(t), smallDrop
	plan.AtOnce = plan.Voters
	report, err := run(t.Context(), s, plan, untouched)
	testbed.Must(t, err)
	v := report.Votes
	testbed.Equal(t, "differences", v.Differences, []string{})
	testbed.Equal(t, "seated, waiting, refused, revoked and codes",
		[]int{v.Seated, v.Waiting, v.Refused, v.Revoked, v.Codes}, []int{3, 4, 2, 3, 6})
	leftNothing(t, s)
}

func TestTheAuditCatchesADropThatLiesOrLoses(t *testing.T) {
	t.Parallel()
	const line, codes = "/waitlist$", "GET .*/codes$"
	s := testbed.NewPolls(t)
	for _, c := range []struct {
		fault string
		front gateway
		want  string
	}{
		{"refuses one who may wait", nth(4, ballots, invent(true, 409, full)), "voters who wait is 3, and must be 4"},
		{"loses a place", nth(4, ballots, invent(false, 202, `{"state":"waiting"}`)), "without a stored place: 1"},
		{"reorders the line", nth(0, line, rewrite(`\[(\{[^}]*\}),(\{[^}]*\})`, `[$2,$1`)), "sent after their answer: 1"},
		{"promotes nobody", nth(1, "/revocations$", invent(false, 204, "")), "wait beside seats"},
		{"promotes the last in line", nth(2, line, rewrite(`"voter-7"`, `"voter-4"`)), "promoted past one"},
		{"changes a code", nth(1, ballots, rewrite(`CODE-`, `OTHER-`)), "codes that changed: 1"},
		{"has one code for all", nth(0, "/ballots?$", rewrite(`CODE-\d+`, `CODE-1`)), "went to a second voter: 2"},
		{"hands out no codes", nth(0, "POST .*/codes$", invent(false, 204, "")), "seated voters without a code: 3"},
		{"calls taken codes free", nth(0, codes, rewrite(`"receipt":"\w+"`, `"receipt":null`)), "wrong receipt: 3"},
	} {
		t.Run(c.fault, func(t *testing.T) {
			report, err := run(t.Context(), s, smallDrop, c.front)
			testbed.Must(t, err)
			testbed.Equal(t, "OK", report.OK, false)
			testbed.Contains(t, fmt.Sprint(report.Votes.Differences), c.want)
		})
	}
}

func TestAVoterWhoIsHeldUpIsSeenToBeOvertaken(t *testing.T) {
	t.Parallel()
	// The second voter is due 200 ms after the first, who is let through only once the second has the seat.
	plan, passed := stampede.Plan{Voters: 2, Seats: 1, AtOnce: 2, Over: 400 * time.Millisecond}, make(chan struct{})
	holdFirst := nth(0, ballots, func(service http.Handler, w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("voter") == "voter-1" {
			<-passed
		} else {
			defer close(passed)
		}
		service.ServeHTTP(w, r)
	})
	s := testbed.NewPolls(t)
	report, err := run(t.Context(), s, plan, holdFirst)
	testbed.Must(t, err)
	testbed.Equal(t, fmt.Sprint("exact, spread and overtaken in ", report.Votes),
		report.OK && report.Votes.Seconds >= 0.2 && report.Votes.OvertakingMS > 0, true)

	plan.AtOnce = 1
	report, err = run(t.Context(), s, plan, untouched)
	testbed.Must(t, err)
	testbed.Equal(t, "overtaking among voters sent one by one", report.Votes.OvertakingMS, 0)
}
