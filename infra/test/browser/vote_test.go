//go:build browser

package browser

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"headcount/infra/test/testbed"
)

const (
	bags = `{"title":"Which bag?","capacity":10,
		"options":[{"id":"a","label":"Tote","capacity":1},{"id":"b","label":"Backpack"},{"id":"c","label":"Sling"}]}`
	castRoute = "PUT /v1/polls/p/ballot"
	// nextRead is longer than any pause between two reads or two attempts.
	nextRead = time.Minute
)

func option(id string) string { return `.option:has([value="` + id + `"])` }

func (b *tab) vote(options ...string) {
	b.t.Helper()
	for _, id := range options {
		b.click(option(id))
	}
	b.click("#cast")
	b.settle()
}

func (b *tab) withdraw() {
	b.t.Helper()
	b.click("#withdraw")
	b.click("dialog .danger")
	b.sees("#outcome", "You have withdrawn")
}

func (b *tab) isDisabled(id string) bool {
	return eval[bool](b, find(option(id)+" input")+".disabled")
}

func TestAVoterVotesChangesAndWithdrawsByKeyboard(t *testing.T) {
	s := newPollSite(t)
	s.create("p", bags)
	b := s.open(s.link("p"), device{})
	b.sees("#seats", "10 seats left")

	b.tabTo("[value=a]")
	b.press(" ", kb.Tab, kb.Enter)
	b.sees("#outcome", "You have a seat")
	b.sees("#receipt", s.ballot("p").ID, "Tote")

	b.tabTo("[value=a]")
	b.press(kb.ArrowDown)
	b.sees("#outcome", "not sent yet")
	b.elapse(nextRead)
	testbed.Equal(t, "a read keeps the focus and the choice", b.focusIsOn("[value=b]:checked"), true)
	b.press(kb.Enter)
	b.sees("#outcome", "Your change is saved")
	testbed.Equal(t, "stored", s.ballot("p").Choices, []string{"b"})

	b.tabTo("#withdraw")
	b.press(kb.Enter, kb.Escape)
	b.settle()
	testbed.Equal(t, "taken after thinking better of it", s.poll("p").Taken, 1)
	b.press(kb.Enter, kb.Tab, kb.Enter)
	b.sees("#outcome", "You have withdrawn")
	b.wantHidden("#receipt", "#withdraw")
	testbed.Equal(t, "the focus is not lost with the button", b.focusIsOn("#outcome"), true)
	testbed.Equal(t, "taken", s.poll("p").Taken, 0)
}

func TestAStaleReadNeverContradictsTheVotersOwnBallot(t *testing.T) {
	s := newPollSite(t)
	s.create("p", bags)
	s.cast("p", "other", "b")
	b := s.open(s.link("p"), device{})
	// Coming back to the tab reads at once, and the service's clock has not moved.
	want := func(seats string, options ...string) {
		t.Helper()
		b.run("clock.hideTab(true); clock.hideTab(false)")
		b.settle()
		testbed.Equal(t, "seats", b.text("#seats strong"), seats)
		testbed.Equal(t, "options", b.texts(".option")[:2], options)
	}
	b.vote("b")
	want("8 seats left", "Tote 1 left 0 votes · 0%", "Backpack Your choice 2 votes · 100%")
	b.elapse(nextRead)
	b.vote("a")
	want("8 seats left", "Tote Your choice Full 1 vote · 50%", "Backpack 1 vote · 50%")

	b.visit(s.link("p"))
	b.sees(option("a"), "Your choice", "1 vote")
	b.elapse(nextRead)
	b.withdraw()
	want("9 seats left", "Tote 1 left 0 votes · 0%", "Backpack 1 vote · 100%")
}

func TestSeveralChoicesStopAtTheLimitAndAtFullOptions(t *testing.T) {
	s := newPollSite(t)
	s.create("p", `{"title":"Menu","capacity":9,"max_choices":2,
		"options":[{"id":"a","capacity":1},{"id":"b","capacity":1},{"id":"c"},{"id":"d"}]}`)
	s.cast("p", "other", "a")
	b := s.open(s.link("p"), phone)
	b.sees("legend", "Choose up to 2")
	b.vote()
	b.sees("#outcome", "Choose at least one")
	b.vote("a", "b", "c", "d")
	testbed.Equal(t, "stored", s.ballot("p").Choices, []string{"b", "c"})

	b.elapse(nextRead)
	b.click(option("b"))
	testbed.Equal(t, "disabled: another's full option, one's own, a free one",
		[]bool{b.isDisabled("a"), b.isDisabled("b"), b.isDisabled("d")}, []bool{true, false, false})
}

func TestARefusedChangeSaysThatTheOldBallotStands(t *testing.T) {
	s := newPollSite(t)
	s.create("p", bags)
	s.cast("p", "me", "b")
	b := s.open(s.link("p"), device{})
	s.cast("p", "faster", "a")
	b.vote("a")
	b.sees("#outcome", "has just filled", "still stands")
	b.elapse(nextRead)
	b.sees(option("a"), "Full")
	b.sees(option("b"), "Your choice")
}

func TestAnUnknownOutcomeIsRetriedUntilTheVoterKnows(t *testing.T) {
	s := newPollSite(t)
	s.create("p", `{"title":"The last ticket","capacity":1}`)
	b := s.open(s.link("p"), device{})
	stalled := make(chan struct{})
	s.spoil(castRoute, gatewayError(http.StatusTooManyRequests), loseReply,
		gatewayError(http.StatusServiceUnavailable), stall(stalled))
	b.vote()
	for range 2 {
		b.elapse(nextRead)
		b.sees("#outcome", "asking again")
		b.wantHidden("#notice", "#receipt")
	}
	b.run("clock.elapse(60000)")
	<-stalled
	b.run("clock.timeOutRequests()")
	b.elapse(nextRead)

	b.sees("#outcome", "You have a seat")
	b.sees("#notice", "one is yours")
	b.sees("#receipt", s.ballot("p").ID)
	testbed.Equal(t, "attempts", len(s.received(castRoute)), 5)
}

func TestAnOutcomeThatStaysUnknownIsSaidSoAndThenFoundOut(t *testing.T) {
	s := newPollSite(t)
	s.create("p", `{"title":"Tickets","capacity":5}`)
	b := s.open(s.link("p"), device{})
	s.spoil(castRoute, slices.Repeat([]mishap{loseReply}, 8)...)
	b.vote()
	b.outlastRetries()
	b.elapse(nextRead)
	b.sees("#receipt", s.ballot("p").ID)
	testbed.Equal(t, "the outcome", b.text("#outcome"), "You have a seat.")
}

func TestAFullPollSaysSoAndOffersASeatThatComesFree(t *testing.T) {
	s := newPollSite(t)
	s.create("ends", `{"title":"Tour","capacity":1}`)
	b := s.open(s.link("ends"), device{})
	s.cast("ends", "faster")
	b.vote()
	b.sees("#poll", "last seat has just been taken", "No seats left", "this poll has ended")
	b.wantHidden("#cast", "#receipt")

	s.create("p", `{"title":"Tour","capacity":1,"when_full":"stay_open"}`)
	s.cast("p", "faster")
	b.visit(s.link("p"))
	b.sees("#notice", "taken for now")
	b.vote()
	testbed.Equal(t, "ballots sent while full", len(s.received(castRoute)), 0)
	s.Backend("DELETE /v1/polls/p/ballot?voter=faster", "").Want("204")
	b.elapse(nextRead)
	b.vote()
	b.sees("#outcome", "You have a seat")
	b.withdraw()
	b.sees("#seats", "1 seat left")
}

func TestAPollOpensAndClosesOnTheServicesClockWithoutARead(t *testing.T) {
	s := newPollSite(t)
	s.create("p", `{"title":"Drop","capacity":5,
		"opens_at":"2027-03-01T03:00:01Z","closes_at":"2027-03-01T03:10:00Z"}`)
	b := s.open(s.link("p"), device{zone: "America/New_York"})
	b.sees("#countdown", "Opens in 0:01", "Feb 28, 2027, 10:00:01 PM EST")
	b.vote()
	before := len(s.received("GET /v1/"))
	b.elapse(1010 * time.Millisecond)
	b.sees("#countdown", "Open now")
	b.wantHidden("#notice")
	testbed.Equal(t, "reads and ballots meanwhile",
		[]int{len(s.received("GET /v1/")), len(s.received(castRoute))}, []int{before, 0})
	b.vote()
	b.sees("#outcome", "You have a seat")

	b.elapse(10 * time.Minute)
	b.sees("#notice", "closed", "Your seat is yours")
	b.wantHidden("#withdraw")
}

func TestEachBadLinkGetsPlainWords(t *testing.T) {
	s := newPollSite(t)
	s.create("p", bags)
	s.create("open", `{"title":"Anyone may look","capacity":3,"public":true}`)
	expired, expiredButPublic := s.link("p"), s.link("open")
	s.Advance(25 * time.Hour)
	b := s.newTab(device{})
	for link, words := range map[string]string{
		expired:                 "This link has expired",
		s.link("p") + "x":       "This link does not work",
		s.URL + "/p/p#token=토큰": "This link does not work",
		s.URL + "/p/p#token=" + s.Token("me", "open"): "This link does not work",
		s.URL + "/p/p": "You need a personal link",
		s.link("gone"): "There is no such poll",
	} {
		b.visit(link)
		b.sees("#dead", words)
		b.wantHidden("#poll", "#loading")
	}
	for link, words := range map[string]string{
		s.URL + "/p/open": "only viewing", expiredButPublic: "This link has expired",
	} {
		b.visit(link)
		b.sees("#poll", "Anyone may look", "3 seats left", words)
		b.wantHidden("#cast")
	}

	b.run("location.href = " + quote(s.link("open")))
	b.sees("#cast", "Take a seat")
	s.Advance(25 * time.Hour)
	b.vote()
	b.sees("#notice", "This link has expired")
}

func TestThePageRecoversFromAnOutageByItself(t *testing.T) {
	s := newPollSite(t)
	s.create("p", bags)
	s.spoil("GET /v1/polls/p", gatewayError(http.StatusBadGateway))
	b := s.open(s.link("p"), device{})
	b.sees("#dead", "cannot be reached")
	b.elapse(nextRead)
	b.sees("#seats", "10 seats left")

	s.spoil("GET /v1/polls/p", loseReply)
	b.elapse(nextRead)
	b.sees("#poll", "may be out of date", "10 seats left")
	b.elapse(nextRead)
	b.wantHidden("#offline", "#dead")
}

func TestReadsSlowDownWhileNothingChangesAndStopInAHiddenTab(t *testing.T) {
	s := newPollSite(t)
	s.create("p", bags)
	b := s.open(s.link("p"), device{})
	for range 30 {
		b.elapse(2 * time.Second)
	}
	before := len(s.received("GET /v1/"))
	if before > 10 {
		t.Errorf("%d reads in a quiet minute", before)
	}

	b.run("clock.hideTab(true)")
	s.cast("p", "me", "c")
	b.elapse(time.Hour)
	testbed.Equal(t, "reads while hidden", len(s.received("GET /v1/")), before)
	b.run("clock.hideTab(false)")
	b.sees("#poll", "9 seats left", "Your receipt")
}

func TestAKoreanPhoneReadsKoreanAndMarkupStaysText(t *testing.T) {
	s := newPollSite(t)
	s.create("p", `{"title":`+quote(markup)+`,"capacity":1000,
		"options":[{"id":"a","label":`+quote(markup)+`},{"id":"b","label":"에코백"}]}`)
	korean := phone
	korean.language = "ja,ko-KR,en"
	b := s.open(s.URL+"/p/p#token="+s.Token("<b>김민수</b>", "p"), korean)
	b.sees("#poll", "1,000자리 남음", "에코백", "투표하기")
	b.vote("a")
	b.sees("#receipt", "접수증", "<b>김민수</b>", markup)
	testbed.Equal(t, "heading, title and language",
		append(b.texts("#title"), eval[[]string](b, "[document.title, document.documentElement.lang]")...),
		[]string{markup, markup, "ko"})
	b.sees(option("a"), markup)
	b.wantNoSidewaysScroll()
}
