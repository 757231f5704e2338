//go:build browser

package browser

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"headcount/infra/test/testbed"
)

// These tests put the voting page where what it last knew is no longer so.

const lastTicket = `{"title":"The last ticket","capacity":1}`

// outlastRetries moves time on until the page has given up sending a write.
func (b *tab) outlastRetries() {
	b.t.Helper()
	for range 7 {
		b.elapse(nextRead)
	}
	b.sees("#outcome", "could not confirm")
}

// change replaces the choices of the voter of link, as their second device would.
func (s *site) change(id string, choices ...string) {
	s.T.Helper()
	s.Backend("PUT /v1/polls/"+id+"/ballot?voter=me", `{"choices":`+quote(choices)+`}`).Want("200")
}

// inView says whether all of an element is on the screen, with nothing over its middle.
func (b *tab) inView(selector string) bool {
	b.t.Helper()
	return eval[bool](b, `{
		const node = `+find(selector)+`, { top, bottom, x, width } = node.getBoundingClientRect();
		top >= 0 && bottom <= innerHeight &&
		node.contains(document.elementFromPoint(x + width / 2, (top + bottom) / 2));
	}`)
}

func TestASeatAskedForWhileOfflineEndsInAPlainNo(t *testing.T) {
	s := newPollSite(t)
	s.create("p", lastTicket)
	b := s.open(s.link("p"), smallPhone)
	b.setOffline(true)
	b.vote()
	b.outlastRetries()
	s.cast("p", "faster")
	b.elapse(nextRead)
	b.setOffline(false)
	b.sees("#send", "That did not go through, and you have no seat", "this poll has ended")
	b.wantHidden("#offline", "#receipt")
}

func TestTheOldChoiceIsSentAgainAfterAChangesReplyIsLost(t *testing.T) {
	s := newPollSite(t)
	s.create("p", bags)
	s.cast("p", "me", "b")
	b := s.open(s.link("p"), device{})
	s.spoil(castRoute, slices.Repeat([]mishap{loseReply}, 8)...)
	b.vote("c")
	b.outlastRetries()
	testbed.Equal(t, "stored by the lost change", s.ballot("p").Choices, []string{"c"})
	b.vote("b")
	b.sees("#outcome", "Your change is saved")
	testbed.Equal(t, "stored", s.ballot("p").Choices, []string{"b"})
}

func TestThePageFollowsAWithdrawalThatLeavesThePollAsItWas(t *testing.T) {
	s := newPollSite(t)
	s.create("p", `{"title":"Tour","capacity":1,"when_full":"stay_open"}`)
	s.cast("p", "me")
	b := s.open(s.link("p"), device{})
	b.sees("#receipt", s.ballot("p").ID)
	s.Backend("DELETE /v1/polls/p/ballot?voter=me", "").Want("204")
	s.cast("p", "next")
	b.elapse(nextRead)
	b.sees("#send", "withdrawn on another device", "taken for now")
	b.wantHidden("#receipt", "#withdraw")
}

func TestASaveWarnsOfAnotherDevicesEditsAndKeepsThem(t *testing.T) {
	s := newPollSite(t)
	s.create("p", mornings)
	s.cast("p", "me", march(2, "09:00")...)
	b := s.open(s.link("p"), device{zone: "Asia/Seoul"})
	b.click(slot(4, "09:00"))
	s.change("p", march(3, "09:00")...)
	b.vote()
	b.sees("#outcome", "changed on another device")
	testbed.Equal(t, "stored at first", s.ballot("p").Choices, march(3, "09:00"))
	b.vote()
	b.sees("#outcome", "Your change is saved")
	testbed.Equal(t, "stored", s.ballot("p").Choices, append(march(3, "09:00"), march(4, "09:00")...))
}

func TestAPollMadeAgainGetsNoVoteMeantForTheOldOne(t *testing.T) {
	s := newPollSite(t)
	remake := func(options string) {
		s.Backend("DELETE /v1/polls/p", "").Want("204")
		s.Advance(2 * time.Second)
		s.create("p", `{"title":"Lunch","capacity":9,"options":[`+options+`]}`)
	}
	s.create("p", `{"title":"Lunch","capacity":9,"options":[{"id":"1","label":"Pizza"},{"id":"2","label":"Sushi"}]}`)
	b := s.open(s.link("p"), device{})
	remake(`{"id":"1","label":"Sushi"},{"id":"2","label":"Pizza"}`)
	b.vote("2")
	b.sees("#outcome", "replaced this poll")
	testbed.Equal(t, "taken", s.poll("p").Taken, 0)
	b.elapse(nextRead)
	b.sees(option("1"), "Sushi")

	remake(`{"id":"1","label":"Soup"},{"id":"2","label":"Pizza"},{"id":"3","label":"Sushi"}`)
	b.elapse(nextRead)
	b.vote("3")
	b.sees("#receipt", "Sushi")
}

func TestNothingMovesWhenADropOpens(t *testing.T) {
	s := newPollSite(t)
	s.create("p", `{"title":"Drop","capacity":5,"opens_at":"2027-03-01T03:01:05Z","closes_at":"2027-03-02T03:00:00Z"}`)
	for _, language := range []string{"en-US", "ko"} {
		s.SetTime("2027-03-01T03:00:00Z")
		narrow := smallPhone
		narrow.language = language
		b := s.open(s.link("p"), narrow)
		b.sees("#countdown-text", "1:05")
		before := b.middle("#cast")
		b.elapse(time.Minute + time.Millisecond)
		b.sees("#countdown", "0:05")
		// In the rush, the page's reads are the first to be throttled.
		s.spoil("GET /v1/polls/p", gatewayError(http.StatusTooManyRequests))
		b.elapse(5 * time.Second)
		b.until(find("#cast") + `.ariaDisabled === "false" && ` + shown("#offline"))
		testbed.Equal(t, "the button's place in "+language, b.middle("#cast"), before)
	}
}

func TestTheCountdownKnowsTheFractionOfASecond(t *testing.T) {
	s := newPollSite(t)
	s.create("p", `{"title":"Drop","capacity":5,"opens_at":"2027-03-01T03:00:01Z"}`)
	s.SetTime("2027-03-01T03:00:00.9Z")
	b := s.newTab(device{})
	// The page's clock stands at zero while it loads.
	b.beforeEachPage(`Object.defineProperty(PerformanceResourceTiming.prototype, "responseStart", { value: 0 })`)
	b.visit(s.link("p"))
	b.elapse(99 * time.Millisecond)
	b.sees("#countdown", "Opens in 0:01")
	b.elapse(2 * time.Millisecond)
	b.sees("#countdown", "Open now")
}

func TestADoubleTapDoesNotAnswerTheQuestion(t *testing.T) {
	s := newPollSite(t)
	s.create("p", `{"title":"Tour","capacity":5}`)
	s.cast("p", "me")
	b := s.open(s.link("p"), smallPhone)
	// The first question, asked by keyboard, shows where its buttons open. Withdraw is then put right there.
	b.run(find("#withdraw") + ".click()")
	confirm := b.middle("dialog .danger")
	b.run(find("dialog") + ".close()")
	b.until("!" + find("dialog"))
	b.run(find("main") + ".style.translate = `0 ${" + quote(confirm.Y-b.middle("#withdraw").Y) + "}px`")

	b.tapAt(confirm)
	b.until(find("dialog"))
	b.run(`addEventListener("click", () => (globalThis.tapped = true))`)
	b.tapAt(confirm)
	b.until("globalThis.tapped")
	b.sees("dialog", "Give up your seat?")
	testbed.Equal(t, "the question is on screen", b.inView("dialog"), true)
	b.tap("dialog .danger")
	b.sees("#outcome", "You have withdrawn")
}

func TestADoubleTapOnTheAnswerDoesNotReachThePageBeneath(t *testing.T) {
	s := newPollSite(t)
	s.create("p", wholeDays)
	s.cast("p", "me", march(2, "00:00")...)
	b := s.open(s.link("p"), inSeoul(smallPhone))
	b.run(`scrollTo(0, 800); ` + find("#withdraw") + ".click()")
	keep := b.middle("dialog button")
	b.run(`clock.timeEvents();
		addEventListener("click", () => (globalThis.clicks = (globalThis.clicks ?? 0) + 1), true)`)
	for i, pause := range []time.Duration{0, 150 * time.Millisecond} {
		b.elapse(pause)
		b.tapAt(keep)
		b.until(fmt.Sprint("globalThis.clicks > ", i))
	}
	b.wantPicked(march(2, "00:00")...)
	b.elapse(time.Second)
	b.tapAt(keep)
	b.sees("#outcome", "not sent yet")
}

func TestTheFiguresOfAPollAgree(t *testing.T) {
	s := newPollSite(t)
	s.create("p", `{"title":"Two","capacity":10,"options":[{"id":"a","capacity":1},{"id":"b","capacity":1}]}`)
	s.cast("p", "one", "a")
	s.cast("p", "two", "b")
	b := s.open(s.link("p"), device{})
	b.sees("#poll", "No seats left", "2 of 2 taken", "Every option is full")
	b.vote()
	b.wantHidden("#outcome")
	testbed.Equal(t, "status", b.text("#labels .pill"), "Full")

	s.create("ended", `{"title":"One","capacity":300,"options":[{"id":"a","capacity":300},{"id":"b"}]}`)
	s.Backend("PATCH /v1/polls/ended", `{"capacity":1}`).Want("200")
	s.cast("ended", "one", "a")
	b.visit(s.link("ended"))
	b.sees("#poll", "No seats left")
	testbed.Equal(t, "the option", b.text(option("a")), "a 1 vote · 100%")
}

func TestARefusalGoesWhenItsReasonDoes(t *testing.T) {
	s := newPollSite(t)
	s.create("p", `{"title":"Tour","capacity":1,"when_full":"stay_open"}`)
	b := s.open(s.link("p"), device{})
	s.cast("p", "faster")
	b.vote()
	b.elapse(nextRead)
	b.sees("#outcome", "last seat has just been taken")
	s.Backend("DELETE /v1/polls/p/ballot?voter=faster", "").Want("204")
	b.elapse(nextRead)
	b.sees("#seats", "1 seat left")
	b.wantHidden("#outcome")

	s.Backend("PATCH /v1/polls/p", `{"opens_at":"2027-03-01T04:00:00Z"}`).Want("200")
	s.Advance(2 * time.Second)
	b.vote()
	b.elapse(nextRead)
	b.sees("#poll", "has not opened yet", "Opens in")
	b.elapse(time.Hour)
	b.sees("#countdown", "Open now")
	b.wantHidden("#outcome")
}

func TestTheReasonWhyTheControlsWentIsInView(t *testing.T) {
	s := newPollSite(t)
	var options []string
	for id := range strings.SplitSeq("abcdefghijklmnopqrstuvwxyz", "") {
		options = append(options, `{"id":"`+id+`"}`)
	}
	s.create("p", `{"title":"Long","capacity":9,"options":[`+strings.Join(options, ",")+`]}`)
	b := s.open(s.link("p"), smallPhone)
	b.run("scrollTo(0, 900)")
	s.Backend("POST /v1/polls/p/close", "").Want("200")
	b.elapse(nextRead)
	b.sees("#notice", "closed")
	testbed.Equal(t, "the close is in view", b.inView("#notice"), true)
	b.elapse(25 * time.Hour)
	b.sees("#notice", "This link has expired")
	testbed.Equal(t, "the expiry is in view", b.inView("#notice"), true)
}

func TestAWinnersReceiptOutlastsTheLink(t *testing.T) {
	s := newPollSite(t)
	s.create("p", lastTicket)
	s.cast("p", "me")
	b := s.open(s.link("p"), device{})
	b.elapse(25 * time.Hour)
	b.sees("#poll", "This link has expired", s.ballot("p").ID)
	b.wantHidden("#dead", "#offline")
}

func TestAGatewaysOwnRefusalPasses(t *testing.T) {
	s := newPollSite(t)
	s.create("p", bags)
	b := s.open(s.link("p"), device{})
	for _, status := range []int{http.StatusForbidden, http.StatusNotFound} {
		s.spoilAll(gatewayError(status))
		b.elapse(nextRead)
		b.sees("#offline", "Trying again")
		s.spoilAll(nil)
		b.elapse(nextRead)
		b.wantHidden("#offline", "#dead", "#notice")
	}
	b.vote("b")
	b.sees("#outcome", "You have a seat")
}

func TestAWithdrawalThatDidNotHappenIsNotCalledOne(t *testing.T) {
	s := newPollSite(t)
	s.create("p", `{"title":"Tour","capacity":3}`)
	s.cast("p", "me")
	b := s.open(s.link("p"), device{})
	s.Backend("POST /v1/polls/p/erasures?voter=me", "").Want("204")
	b.click("#withdraw")
	b.click("dialog .danger")
	b.sees("#notice", "has been erased")
	b.wantHidden("#outcome")
	b.sees("#seats", "2 seats left")

	s.Backend("DELETE /v1/polls/p/revocations?voter=me", "").Want("204")
	b.elapse(nextRead)
	b.vote()
	b.sees("#outcome", "You have a seat")
	s.cast("p", "last")
	b.click("#withdraw")
	b.click("dialog .danger")
	b.sees("#outcome", "can no longer be changed or given up", "still stands")
	b.sees("#receipt", s.ballot("p").ID)
}
