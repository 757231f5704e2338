package stampede_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"headcount/infra/headcount/internal/stampede"
	"headcount/infra/test/testbed"
)

// smallSale lets the stack's own clock run the holds out, far faster than the audit counts the time.
func smallSale(s *testbed.Stack) stampede.Plan {
	return stampede.Plan{
		Voters: 24, Seats: 20, MaxSeats: 3, HoldSeconds: 600, Waitlist: 9, Codes: true, AtOnce: 1,
		Sleep: func(time.Duration) {
			s.Advance(601 * time.Second)
			s.RunTasks()
		},
	}
}

func TestAnExactSalePassesAndEveryHoldHasOneEnd(t *testing.T) {
	t.Parallel()
	s := testbed.NewPolls(t)
	plan := smallSale(s)
	plan.AtOnce = plan.Voters
	report, err := run(t.Context(), s, plan, untouched)
	testbed.Must(t, err)
	v, holds := report.Votes, report.Votes.Holds
	testbed.Equal(t, "differences", v.Differences, []string{})
	testbed.Equal(t, "ends", holds.Confirmed+holds.Released+holds.Expired, v.Seated+v.Promoted)
	testbed.Equal(t, fmt.Sprintf("each end in %+v", holds), min(holds.Released, holds.Expired, v.Promoted) > 0, true)
	testbed.Equal(t, "ballots and codes", []int{v.Stored, v.Codes}, []int{holds.Confirmed, holds.Confirmed})
	leftNothing(t, s)
}

func TestTheAuditCatchesASaleThatLiesOrLoses(t *testing.T) {
	t.Parallel()
	const confirmations, tooFew = "/confirmations$", `{"status":409,"code":"not_enough_seats"}`
	for _, c := range []struct {
		fault string
		front gateway
		want  string
	}{
		{"gives a party a part", nth(0, "/ballots$", rewrite(`"seats":3`, `"seats":2`)), "differ from their receipts"},
		{"refuses parties that fit", nth(0, ballots, invent(false, 409, tooFew)), "seats given out is 0, and must be 20"},
		{"calls a hold seated", nth(1, ballots, rewrite(`"held"`, `"seated"`)), "not for what was sent: 1"},
		{"miscounts the holds", nth(0, "GET /v1/polls/[^/]+$", rewrite(`"held":20`, `"held":19`)), "held is 19"},
		{"gives a hold a code", nth(1, "/ballots$", rewrite(`"code":null`, `"code":"CODE-1"`)), "holds with a code"},
		{"expires a hold early", nth(1, confirmations, invent(false, 409, `{"status":409,"code":"hold_expired"}`)),
			"payments that got no seat: 1"},
		{"loses a payment", nth(1, confirmations, invent(false, 200, `{"state":"seated"}`)), "without a stored ballot: 1"},
		{"takes a late payment", nth(0, confirmations, lateIsFine), "not told hold_expired"},
	} {
		t.Run(c.fault, func(t *testing.T) {
			t.Parallel()
			s := testbed.NewPolls(t)
			report, err := run(t.Context(), s, smallSale(s), c.front)
			testbed.Must(t, err)
			testbed.Contains(t, fmt.Sprint(report.Votes.Differences), c.want)
		})
	}
}

// lateIsFine answers a confirmation that is refused as if it had seated the voter.
func lateIsFine(service http.Handler, w http.ResponseWriter, r *http.Request) {
	reply := httptest.NewRecorder()
	service.ServeHTTP(reply, r)
	if reply.Code != http.StatusOK {
		reply.Body = bytes.NewBufferString(`{"state":"seated"}`)
	}
	_, _ = reply.Body.WriteTo(w)
}

func TestHoldsThatMayHaveExpiredInTheRushGiveNoVerdict(t *testing.T) {
	t.Parallel()
	plan := stampede.Plan{Voters: 2, Seats: 2, HoldSeconds: 1, AtOnce: 1, Over: 2 * time.Second}
	report, err := run(t.Context(), testbed.NewPolls(t), plan, untouched)
	testbed.Contains(t, fmt.Sprint(err), "raise --hold-seconds")
	testbed.Equal(t, "a verdict", report.OK || report.Votes != nil, false)
}
