//go:build browser

package browser

import (
	"net/http"
	"testing"
	"time"

	"headcount/infra/test/testbed"
)

const guestsRoute = "POST /v1/polls/p/guests"

func TestAGuestGetsATokenBeforeTheOpeningAndACodeAfterIt(t *testing.T) {
	s := newPollSite(t)
	s.useLambda()
	s.create("p", `{"title":"Coffee","description":"One each.\n<b>Today</b> only.","capacity":5,"guests":true,
		"codes":true,"opens_at":"2027-03-01T03:01:00Z"}`)
	b := s.open(s.URL+"/p/p", smallPhone)
	b.sees("#poll", "Opens in 1:00", "is final")
	testbed.Equal(t, "description", eval[string](b, find("#description")+".innerText"), "One each.\n<b>Today</b> only.")
	testbed.Equal(t, "tokens before the opening", len(s.received(guestsRoute)), 1)

	b.elapse(time.Minute + time.Second)
	s.spoil(castRoute, gatewayError(http.StatusTooManyRequests))
	b.tap("#cast")
	b.sees("#outcome", "asking again")
	b.elapse(nextRead)
	b.sees("#send", "You have a seat", "not ready yet")
	b.wantHidden("#withdraw")

	s.Backend("POST /v1/polls/p/codes", `{"codes":["LATTE-<1>"]}`).Want("204")
	b.elapse(nextRead)
	b.sees("#code", "LATTE-<1>")
	b.run(`navigator.clipboard.writeText = async (text) => (globalThis.copied = text)`)
	b.tap("#copy")
	b.sees("#copy", "Copied")
	testbed.Equal(t, "copied", eval[string](b, "copied"), "LATTE-<1>")

	b.reload()
	b.sees("#code", "LATTE-<1>")
	testbed.Equal(t, "tokens and seats", []int{len(s.received(guestsRoute)), s.poll("p").Taken}, []int{1, 1})
	testbed.Equal(t, "the address, which is safe to pass on", eval[string](b, "location.href"), s.URL+"/p/p")
}

func TestOnlyAGuestWhoTakesPartUsesUpTheNetworksLimit(t *testing.T) {
	s := newPollSite(t)
	s.create("p", `{"title":"Coffee","capacity":5,"guests":true,"guests_per_address":1}`)
	watcher, taker := s.open(s.URL+"/p/p", device{}), s.open(s.URL+"/p/p", device{})
	taker.vote()
	taker.sees("#outcome", "You have a seat")
	watcher.vote()
	watcher.sees("#outcome", "Too many people have joined from your network")
	testbed.Equal(t, "requests for a token", len(s.received(guestsRoute)), 2)
}

func TestAGuestIsToldThatTheBrowserCannotKeepTheToken(t *testing.T) {
	s := newPollSite(t)
	s.create("p", `{"title":"Coffee","capacity":5,"guests":true}`)
	b := s.newTab(device{})
	b.beforeEachPage(`for (const area of ["localStorage", "sessionStorage"]) {
		Object.defineProperty(globalThis, area, { get() { throw new DOMException("", "SecurityError"); } });
	}`)
	b.visit(s.URL + "/p/p")
	b.sees("#forgetful", "will not remember you")
	b.vote()
	b.sees("#poll", "You have a seat", "will not remember you")
	b.withdraw()
}

func TestAVoterWaitsMovesUpAndIsPromoted(t *testing.T) {
	s := newPollSite(t)
	s.useLambda()
	s.create("p", `{"title":"Class","capacity":1,"waitlist":5,"options":[{"id":"a","capacity":1},{"id":"b"}]}`)
	s.cast("p", "first", "a")
	s.Backend("PUT /v1/polls/p/ballot?voter=second", `{"choices":["a"]}`).Want("202")
	b := s.open(s.link("p"), smallPhone)
	b.sees("#poll", "1 waiting", "Join the waiting list")
	b.vote("a")
	b.sees("#poll", "You are on the waiting list", "number 2 in line", "2 waiting", "Leave the list")

	s.Backend("POST /v1/polls/p/revocations?voter=first", "").Want("204")
	b.elapse(nextRead)
	b.sees("#place", "next in line")
	// The promotion comes while the voter is being asked, and the seat must not be given up with the place.
	b.click("#withdraw")
	b.sees("dialog", "Leave the waiting list?")
	s.Backend("POST /v1/polls/p/revocations?voter=second", "").Want("204")
	b.click("dialog .danger")
	b.sees("#outcome", "A seat came free, and it is yours")
	b.wantHidden("#place")
	testbed.Equal(t, "withdrawals sent", len(s.received("DELETE ")), 1)
	testbed.Equal(t, "taken", s.poll("p").Taken, 1)

	s.Backend("POST /v1/polls/p/revocations?voter=me", "").Want("204")
	b.elapse(nextRead)
	b.sees("#notice", "removed you from this poll")
	b.wantHidden("#receipt")
}

func TestAnAppointmentAsksForANameShowsWhoCanComeAndThenTheChosenTime(t *testing.T) {
	s := newPollSite(t)
	s.useLambda()
	s.create("p", namedMornings)
	morning := march(2, "09:00", "09:30")
	s.Backend("PUT /v1/polls/p/ballot?voter=other", `{"name":"민수","choices":`+quote(morning)+`}`).Want("201")
	b := s.open(s.link("p"), inSeoul(device{}))
	b.drag(slot(2, "09:00"), slot(2, "09:30"))
	b.enter("#name", markup)
	b.vote()
	b.sees("#receipt", markup)
	b.elapse(nextRead)
	b.sees("#best li", "2 of 2", "민수", markup)
	b.sees("#who", "9:30 AM, 2 can come", "민수", markup)

	s.Backend("PUT /v1/polls/p/chosen", `{"start":"`+morning[0]+`"}`).Want("200")
	b.elapse(nextRead)
	b.sees("#chosen", "Tue, Mar 2 9:00 AM – 10:00 AM")
	b.wantHidden("#cast", "#name-field")
	testbed.Equal(t, "slots outlined", len(b.texts(".settled")), 2)
}
