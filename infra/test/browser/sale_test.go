//go:build browser

package browser

import (
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"headcount/infra/test/testbed"
)

const concert = `{"title":"Concert","capacity":4,"max_seats":4,"hold_seconds":600,"codes":true,"waitlist":5}`

// settleReceipt confirms or releases the ballot of the voter of link.
func (s *site) settleReceipt(route, outcome string) {
	s.T.Helper()
	s.Backend("POST /v1/polls/p/"+route+"?voter=me&receipt="+s.ballot("p").ID, "").Want(outcome)
}

// tooBusy is the service's own 429.
func tooBusy(seconds string) mishap {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Retry-After", seconds)
		w.WriteHeader(http.StatusTooManyRequests)
		_, _ = io.WriteString(w, `{"code":"rate_limited"}`)
	}
}

func TestAPartysHoldCountsDownAndIsConfirmed(t *testing.T) {
	s := newPollSite(t)
	s.useLambda()
	s.create("p", concert)
	s.Backend("POST /v1/polls/p/codes", `{"codes":["GATE-1"]}`).Want("204")
	b := s.open(s.link("p"), smallPhone)
	b.sees("#small-print", "held for 10 minutes")
	b.set("#seat-count", "3")
	b.sees("#cast", "Take 3 seats")
	b.vote()
	b.sees("#poll", "3 seats held for 10:00", "1 seat left", "3 on hold", "Your hold")
	b.wantHidden("#code-box", "#code-coming", "#outcome")

	b.elapse(time.Minute + time.Second)
	b.set("#seat-count", "2")
	b.vote()
	b.sees("#poll", "2 seats held for 8:59", "Your change is saved")

	s.settleReceipt("confirmations", "200")
	b.elapse(5 * time.Second)
	b.sees("#poll", "Your booking is confirmed", "GATE-1", "Your receipt", "2 seats")
	b.wantHidden("#hold", "#withdraw", "#seats-field")
	b.reload()
	b.sees("#outcome", "Your booking is confirmed")
}

func TestASalesOptionsAreSectionsWithSeatsAndNotVotes(t *testing.T) {
	s := newPollSite(t)
	s.create("p", `{"title":"Concert","capacity":100,"max_seats":4,"hold_seconds":600,
		"options":[{"id":"a","label":"Stalls","capacity":4},{"id":"b","label":"Balcony"}]}`)
	b := s.open(s.link("p"), smallPhone)
	b.set("#seat-count", "3")
	b.sees("#cast", "Take 3 seats")
	b.vote()
	b.sees("#outcome", "Choose at least one")
	b.vote("a")
	b.sees(option("a"), "1 left", "3 taken")
	testbed.Equal(t, "the bar's share",
		eval[string](b, find(option("a")+" .bar")+`.style.getPropertyValue("--share")`), "0.75")
	b.sees("#cast", "Change my seats")
	testbed.Lacks(t, b.text("#ballot"), "vote", "Vote", "%")
}

func TestAHoldExpiresAndTheVoterMayComeAgain(t *testing.T) {
	s := newPollSite(t)
	s.create("p", concert)
	b := s.open(s.link("p"), smallPhone)
	b.vote()
	first := s.ballot("p").ID
	s.spoilAll(gatewayError(http.StatusBadGateway))
	b.elapse(10*time.Minute + time.Second)
	b.sees("#hold", "time is up", "Checking")
	b.wantHidden("#outcome", "#buttons")
	s.spoilAll(nil)
	b.elapse(nextRead)
	b.sees("#outcome", "Your hold has expired")
	b.wantHidden("#hold", "#receipt")

	s.RunTasks()
	b.vote()
	b.sees("#hold", "Seat held for 10:00")
	testbed.Lacks(t, b.text("#receipt"), first)
	s.settleReceipt("releases", "204")
	b.elapse(nextRead)
	b.sees("#outcome", "released your entry")
}

func TestAPartyThatDoesNotFitIsToldSoOrWaitsForAllItsSeats(t *testing.T) {
	s := newPollSite(t)
	s.create("short", `{"title":"Table","capacity":3,"max_seats":3}`)
	b := s.open(s.link("short"), smallPhone)
	s.cast("short", "faster")
	b.set("#seat-count", "3")
	b.vote()
	b.elapse(nextRead)
	b.sees("#poll", "not enough seats left", "only room for 2")
	b.set("#seat-count", "2")
	b.vote()
	b.sees("#outcome", "You have 2 seats")

	s.create("p", concert)
	s.cast("p", "faster")
	b.visit(s.link("p"))
	b.set("#seat-count", "4")
	b.sees("#cast", "Join the waiting list")
	b.vote()
	b.sees("#poll", "next in line", "3 seats left")
	s.Backend("DELETE /v1/polls/p/ballot?voter=faster", "").Want("204")
	b.elapse(nextRead)
	b.sees("#send", "it is held for you", "4 seats held for 9:00")
}

func TestAVoterWaitsForAFullOptionThoughThePollHasSeats(t *testing.T) {
	s := newPollSite(t)
	s.create("p", `{"title":"Class","capacity":10,"waitlist":5,
		"options":[{"id":"a","capacity":1},{"id":"b","capacity":1}]}`)
	s.cast("p", "one", "a")
	b := s.open(s.link("p"), smallPhone)
	b.click(option("a"))
	b.sees("#cast", "Join the waiting list")
	b.click(option("b"))
	b.sees("#cast", "Vote")
	s.cast("p", "two", "b")
	b.vote()
	b.sees("#outcome", "has just filled")
	testbed.Equal(t, "waiting, without having asked to", s.poll("p").Waiting, 0)

	b.elapse(nextRead)
	b.sees("#notice", "Choose one to wait for")
	b.vote("a")
	b.sees("#place", "next in line")
	s.Backend("DELETE /v1/polls/p/ballot?voter=one", "").Want("204")
	b.elapse(nextRead)
	b.sees("#outcome", "it is yours")
}

func TestAnOptionThatFillsIsNoLongerSelected(t *testing.T) {
	s := newPollSite(t)
	s.create("p", bags)
	b := s.open(s.link("p"), smallPhone)
	b.click(option("a"))
	s.cast("p", "faster", "a")
	b.elapse(nextRead)
	b.sees("#outcome", "no longer selected")
	testbed.Equal(t, "selected", b.texts(".option:has(:checked)"), []string{})
}

func TestARevokedOrErasedVoterIsToldSoAndOfferedNothing(t *testing.T) {
	s := newPollSite(t)
	s.create("p", `{"title":"Coffee","capacity":5,"codes":true}`)
	s.cast("p", "me")
	s.Backend("POST /v1/polls/p/revocations?voter=me", "").Want("204")
	b := s.open(s.link("p"), smallPhone)
	b.sees("#notice", "removed you from this poll", "code")
	b.wantHidden("#cast", "#receipt")

	s.Backend("DELETE /v1/polls/p/revocations?voter=me", "").Want("204")
	b.elapse(nextRead)
	b.sees("#cast", "Take a seat")
	s.cast("p", "me")
	s.Backend("POST /v1/polls/p/erasures?voter=me", "").Want("204")
	b.vote()
	b.sees("#notice", "has been erased")
	b.wantHidden("#cast", "#outcome")
}

func TestAThrottledCastWaitsAsLongAsItIsAskedTo(t *testing.T) {
	s := newPollSite(t)
	s.create("p", lastTicket)
	b := s.open(s.link("p"), device{})
	s.spoil(castRoute, tooBusy("10"))
	b.vote()
	b.sees("#outcome", "very busy")
	b.elapse(9900 * time.Millisecond)
	testbed.Equal(t, "tries within Retry-After", len(s.received(castRoute)), 1)
	b.elapse(5200 * time.Millisecond)
	b.sees("#outcome", "You have a seat")
}

func TestThrottledReadsSlowDownAndRecover(t *testing.T) {
	s := newPollSite(t)
	s.create("p", `{"title":"Drop","capacity":500}`)
	b := s.open(s.link("p"), device{})
	reads := func() int { return len(s.received("GET /v1/")) }
	before := reads()
	s.spoil("GET /v1/polls/p", tooBusy("40"))
	b.elapse(2 * time.Second)
	b.sees("#offline", "busy")
	b.elapse(39 * time.Second)
	b.run("clock.hideTab(true); clock.hideTab(false)")
	b.settle()
	testbed.Equal(t, "reads within Retry-After", reads()-before, 1)

	s.spoilAll(gatewayError(http.StatusTooManyRequests))
	for range 20 {
		b.elapse(10 * time.Second)
	}
	if more := reads() - before; more < 3 || more > 7 {
		t.Errorf("%d reads in four throttled minutes", more)
	}
	s.spoilAll(nil)
	b.elapse(2 * nextRead)
	b.wantHidden("#offline")
}

func TestOthersVotesMakeAPageReadThePollAndNotItsBallot(t *testing.T) {
	s := newPollSite(t)
	s.create("p", `{"title":"Drop","capacity":500}`)
	b := s.open(s.link("p"), device{})
	b.vote()
	for _, voter := range "abcdefghij" {
		s.cast("p", string(voter))
		b.elapse(2 * time.Second)
	}
	b.sees("#seats", "11 of 500")
	testbed.Equal(t, "reads of the ballot", len(s.received(ballotRoute)), 1)
}

func TestAThrottledReadOfTheBallotDoesNotKeepAVoterFromTheRace(t *testing.T) {
	s := newPollSite(t)
	s.create("p", lastTicket)
	s.spoil(ballotRoute, gatewayError(http.StatusTooManyRequests))
	b := s.open(s.link("p"), device{})
	b.sees("#offline", "may be out of date")
	b.vote()
	b.sees("#outcome", "You have a seat")
}

func TestABadLinkToAPollWithGuestsOffersTheBareOne(t *testing.T) {
	s := newPollSite(t)
	s.create("p", `{"title":"Coffee","capacity":5,"guests":true}`)
	b := s.open(s.link("p")+"x", smallPhone)
	b.sees("#notice", "does not work")
	b.tap("#as-guest")
	b.sees("#cast", "Take a seat")
	b.vote()
	b.sees("#outcome", "You have a seat")
}

func TestEnterOnARadioButtonKeepsTheFocusInThePage(t *testing.T) {
	s := newPollSite(t)
	s.create("p", `{"title":"Final","capacity":5,"final":true,"options":[{"id":"a"},{"id":"b"}]}`)
	b := s.open(s.link("p"), device{})
	b.tabTo("[value=a]")
	b.press(" ", kb.Enter)
	b.sees("#outcome", "You have a seat")
	testbed.Equal(t, "the focus is on the outcome", b.focusIsOn("#outcome"), true)
}
