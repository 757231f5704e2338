//go:build browser

package browser

import (
	"fmt"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"headcount/infra/test/testbed"
)

// lookUp asks what became of a voter, and waits for the answer to hold every one of parts.
func (b *tab) lookUp(voter string, parts ...string) {
	b.t.Helper()
	b.enter(named("voter"), voter)
	b.press(kb.Enter)
	b.sees("#attempt", parts...)
}

// wantListed waits until the participants on screen are these, in any order.
func (b *tab) wantListed(voters ...string) {
	b.t.Helper()
	b.until(`JSON.stringify([...document.querySelectorAll("#ballots li strong")].map((name) => name.innerText).sort())
		=== ` + quote(quote(voters)))
}

func TestAnOrganiserRunsASale(t *testing.T) {
	s := newPollSite(t)
	s.create("p", `{"title":"Concert","capacity":5,"waitlist":5,"hold_seconds":600,"max_seats":3}`)
	for _, buyer := range []struct{ voter, seats, outcome string }{
		{"ann", "3", "201"}, {"bob", "2", "201"}, {"cho", "2", "202"}, {"dee", "3", "202"},
	} {
		s.Backend("PUT /v1/polls/p/ballot?voter="+buyer.voter, `{"seats":`+buyer.seats+`}`).Want(buyer.outcome)
	}
	b := s.console("&view=poll&id=p", smallPhone)
	b.sees("#tally", "Confirmed 0 Held 5 Waiting 2")
	b.click("#ballots [value=waiting]")
	b.sees("#ballots", "1 cho", "2 dee")
	b.click("#ballots [value=held]")
	b.sees("#ballots", "ann 3 seats · Held until Mar 1, 2027, 3:10")
	b.wantNoSidewaysScroll()

	b.act(labelled("Confirm ann"))
	b.sees("#tally", "Confirmed 3 Held 2")
	b.act(labelled("Release bob"))
	b.wantListed("cho")
	b.lookUp("bob", "bob was released, and may come again")
	b.click("#ballots [value=seated]")
	b.wantListed("ann")

	b.lookUp("cho", "cho has a hold")
	s.Advance(10 * time.Minute)
	b.act("#attempt " + labelled("Confirm cho"))
	b.sees("#attempt", "That hold has expired", "cho had a hold that expired")
}

func TestALookupFollowsARevocationAndTheBarIsLifted(t *testing.T) {
	s := newPollSite(t)
	s.create("p", `{"title":"Tour","capacity":5}`)
	s.cast("p", "Ann@x.example")
	b := s.console("&view=poll&id=p", device{})
	b.lookUp("ann@x.example", "knows no “ann@x.example”", "does not record refusals", "Ids are exact")
	b.until(find("#attempt [data-tone=warn]"))
	b.lookUp("Ann@x.example", "has a seat")

	b.act("#ballots " + labelled("Revoke Ann@x.example"))
	b.sees("#attempt", "was revoked, and is barred")
	b.sees("#ballots", "Nobody yet")
	testbed.Equal(t, "the focus is on the report", b.focusIsOn("#ballots .feedback p"), true)
	s.Backend("PUT /v1/polls/p/ballot?voter=Ann@x.example", "").Want("409 voter_revoked")
	b.click("#unbar")
	b.sees("#attempt", "may take part again")
	s.cast("p", "Ann@x.example")
}

func TestALookupKnowsAVoterWhosePageOfferedNoButton(t *testing.T) {
	s := newPollSite(t)
	s.create("p", `{"title":"Tour","capacity":1,"record_refusals":true}`)
	early := s.open(s.linkOf("early", "p"), device{})
	early.sees("#cast", "Take a seat")
	s.cast("p", "ann")
	early.elapse(nextRead)
	early.sees("#notice", "Every seat is taken")
	s.open(s.link("p"), device{}).sees("#notice", "Every seat is taken")

	b := s.console("&view=poll&id=p", device{})
	b.lookUp("me", "me was refused: the poll was full", "Arrived")
	b.lookUp("early", "early was refused: the poll was full")
	// The organiser's own look is no arrival.
	b.lookUp("stranger", "knows no “stranger”")
	s.Backend("GET /v1/polls/p/attempt?voter=stranger", "").Want("404 attempt_not_found")
}

func TestParticipantsArePagedAndNarrowedToAnOption(t *testing.T) {
	s := newPollSite(t)
	s.create("p", `{"title":"Tour","capacity":30,"options":[{"id":"a"},{"id":"b"}]}`)
	for i := range 25 {
		s.cast("p", fmt.Sprint("voter-", i), "a")
	}
	s.cast("p", "ann", "b")
	b := s.console("&view=poll&id=p", device{})
	b.click(named("Next"))
	b.until(`document.querySelectorAll("#ballots li").length === 1`)
	last := b.text("#ballots li strong")
	b.click(named("Previous"))
	b.until(`document.querySelectorAll("#ballots li").length === 25`)
	testbed.Lacks(t, b.text("#ballots"), last+" ")
	b.set(labelled("Option"), "=b")
	b.wantListed("ann")
}

func TestCodesAreShownBeforeTheyAreSentAndOnlyNewOnesAreCounted(t *testing.T) {
	s := newPollSite(t)
	s.create("p", `{"title":"Free coffee","capacity":5,"codes":true}`)
	b := s.console("&view=poll&id=p", device{})
	upload := func(codes string, parts ...string) {
		t.Helper()
		b.enter(named("codes"), codes)
		b.click("#add-codes .primary")
		b.sees("#add-codes", parts...)
	}
	upload("A-1\nA-2,10%", "Line 2 has several columns", "headcount polls codes add p")
	b.run(`{
		const chosen = new DataTransfer();
		chosen.items.add(new File(["\ufeffVoucher code\r\nA-1\r\n\"A-2\"\r\nA-1\r\n"], "codes.csv"));
		Object.assign(` + find("#code-file") + `, { files: chosen.files }).dispatchEvent(new Event("change"));
	}`)
	b.sees(".preview", "2 codes to send", "“Voucher code” is a heading", "A-1 A-2")
	s.spoil("POST /v1/polls/p/codes", timeOut)
	b.click("#add-codes .primary")
	b.sees("#codes", "Asking again")
	b.elapse(nextRead)
	b.sees("#codes", "The poll has the 2 codes", "Free 2")

	upload("A-1\nA-2", "Added 0 new codes", "had 2 of them already")
	upload("A-2\nA-3", "Added 1 new code.", "had 1 of them already")
}

func TestACodeIsRemovedUnlessAVoterHasIt(t *testing.T) {
	s := newPollSite(t)
	s.create("p", `{"title":"Free coffee","capacity":5,"codes":true}`)
	s.Backend("POST /v1/polls/p/codes", `{"codes":["GIVEN"]}`).Want("204")
	s.cast("p", "ann")
	s.Backend("POST /v1/polls/p/codes", `{"codes":["WRONG"]}`).Want("204")
	b := s.console("&view=poll&id=p", device{})
	b.click("#codes summary")
	b.enter(named("code"), "GIVEN")
	b.press(kb.Enter)
	b.seesAtField("code", "A voter has that code")
	b.enter(named("code"), "WRONG")
	b.press(kb.Enter)
	b.sees("#remove-code", "not on offer")
	testbed.Lacks(t, s.Backend("GET /v1/polls/p/codes", "").Body, "WRONG")
}

func TestTheConsoleWarnsOfTooFewCodesAndOfAPromotedVoterWithoutOne(t *testing.T) {
	s := newPollSite(t)
	s.create("large", `{"title":"Drop","capacity":5000,"codes":true}`)
	for batch := range 2 {
		codes := make([]string, 600)
		for i := range codes {
			codes[i] = fmt.Sprint(batch, "-", i)
		}
		s.Backend("POST /v1/polls/large/codes", `{"codes":`+quote(codes)+`}`).Want("204")
	}
	s.create("p", `{"title":"Drop","capacity":1,"waitlist":1,"codes":true}`)
	s.Backend("POST /v1/polls/p/codes", `{"codes":["ONLY"]}`).Want("204")
	s.cast("p", "ann")
	s.Backend("PUT /v1/polls/p/ballot?voter=bob", "").Want("202")

	b := s.console("&view=poll&id=large", device{})
	b.sees("#warnings", "fewer codes than seats", "3,800 more")
	b.run(`location.hash = "view=poll&id=p"`)
	b.sees("#ballots", "ann Code ONLY")
	b.wantHidden("#warnings")
	b.act(labelled("Revoke ann"))
	b.wantListed("bob")
	b.elapse(nextRead)
	b.sees("#warnings", "No code is left for 1 seated voter")
}
