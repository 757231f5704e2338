//go:build browser

package browser

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"headcount/infra/test/testbed"
	"headcount/shared/poll"
)

func (b *tab) startPoll(kind, title string) {
	b.t.Helper()
	b.click("#to-polls")
	b.click(".view-head a.primary")
	b.click("[value=" + kind + "]")
	b.enter("[name=title]", title)
}

func (b *tab) nameThePoll(id string) {
	b.t.Helper()
	if !eval[bool](b, find("#create details")+".open") {
		b.click("#create summary")
	}
	b.enter("[name=id]", id)
}

func (b *tab) createPoll(kind, title string, fill func()) poll.View {
	b.t.Helper()
	b.startPoll(kind, title)
	fill()
	b.click("#create .primary")
	b.sees("#tally", "taken")
	testbed.Equal(b.t, "the heading", b.text("#view h1"), title)
	return b.site.poll(eval[string](b, `new URLSearchParams(location.hash.slice(1)).get("id")`))
}

func (b *tab) valueOf(name string) string {
	b.t.Helper()
	b.until(find(named(name)) + "?.checkVisibility()")
	return eval[string](b, find(named(name))+".value")
}

func TestEachJobShowsItsOwnFieldsAndStoresItsDefaults(t *testing.T) {
	s := newSite(t, withWebhook(t), testbed.Settings{"HEADCOUNT_POLLS_ONLY": "true"})
	b := s.console("", smallPhone)
	b.wantHidden("#to-counters")
	const always = "title description capacity "
	for _, job := range []struct {
		kind, fields string
		stored       []string
	}{
		{"signup", "waitlist opens_at closes_at guests public", []string{`"when_full":"stay_open"`}},
		{"drop", "waitlist opens_at closes_at guests public", []string{`"codes":true`, `"record_refusals":true`}},
		{"sale", "waitlist hold_seconds max_seats opens_at closes_at guests public notify",
			[]string{`"hold_seconds":600`, `"max_seats":4`, `"final":true`, `"notify":true`, `"when_full":"stay_open"`}},
		{"appointment", "schedule.from schedule.to schedule.day_start schedule.day_end schedule.slot_minutes " +
			"schedule.duration_minutes schedule.time_zone opens_at closes_at guests public show_names",
			[]string{`"from":"2027-03-02"`, `"to":"2027-03-08"`, `"when_full":"stay_open"`}},
	} {
		created := b.createPoll(job.kind, "커피 "+job.kind, func() {
			testbed.Equal(t, "the fields of "+job.kind, eval[string](b, `[...create.querySelectorAll(".field [name]")]
				.filter((field) => field.checkVisibility()).map((field) => field.name).join(" ")`), always+job.fields)
			b.wantNoSidewaysScroll()
		})
		testbed.Contains(t, s.Backend("GET /v1/polls/"+created.ID, "").Body, job.stored...)
	}
	b.click("#to-polls")
	b.sees(".poll-list", "Sign-up", "Coupon drop", "Sale", "Appointment")
}

func TestAVoteIsStoredAsItWasTyped(t *testing.T) {
	s := newPollSite(t)
	b := s.console("", device{zone: "Asia/Seoul"})
	vote := b.createPoll("vote", markup, func() {
		b.enter(named("capacity"), "1.5")
		b.click("#add-option")
		b.enter(labelled("Option 1"), "Tote <b>")
		b.enter(labelled("Seats in option 1"), "30")
		b.enter(labelled("Option 3"), strings.Repeat("배", 201))
		b.click("#create .primary")
		b.seesAtField("capacity", "whole number")
		b.enter(named("capacity"), "1.000")
		b.click("#create .primary")
		// Only the service knows that limit. The empty row has gone, so its index is that of the row.
		b.seesAtField("options[1].label", "200")
		testbed.Equal(t, "the focus is on the mistake", b.focusIsOn(labelled("Option 2")), true)

		b.enter(labelled("Option 2"), "배낭")
		b.enter(named("max_choices"), "2")
		b.set(named("opens_at"), "2027-03-02T09:00")
		b.click(named("guests"))
		b.click("#create summary")
		b.enter(named("guests_per_address"), "5")
	})
	testbed.Contains(t, s.Backend("GET /v1/polls/"+vote.ID, "").Body, `"capacity":1000`, `"max_choices":2`,
		`"opens_at":"2027-03-02T00:00:00Z"`, `"guests_per_address":5`, `"public":true`, `"when_full":"close"`,
		`"id":"option-1-tote-b"`, `"capacity":30`, `"id":"option-2","label":"배낭"`)
}

// giveUpCreating presses Create, lets a mishap befall the request, and stops the console from trying again.
func (b *tab) giveUpCreating(loss mishap) (id string) {
	b.t.Helper()
	id = eval[string](b, find(named("id"))+".placeholder")
	b.site.spoil("PUT /v1/polls/"+id, loss)
	b.click("#create .primary")
	b.click("#create .feedback button")
	b.sees("#create", "may have been created")
	return id
}

func TestACreateThatGotNoAnswerAndIsCorrectedMakesOnePoll(t *testing.T) {
	s := newPollSite(t)
	b := s.console("", device{})
	b.startPoll("signup", "Tpyo")
	id := b.giveUpCreating(loseReply)
	b.reload()
	b.sees("#in-doubt", "An earlier try may have made this poll")
	testbed.Equal(t, "the fields that can change",
		eval[[]string](b, `[...create.querySelectorAll("[name]:enabled")].map((field) => field.name)`),
		[]string{"title", "description", "capacity", "opens_at", "closes_at"})
	b.enter(named("title"), "Typo")
	b.enter(named("capacity"), "7")
	b.click("#create .primary")
	b.sees("#tally", "7 seats left")
	polls := testbed.Decode[struct{ Polls []struct{ ID, Title string } }](s.Backend("GET /v1/polls", "")).Polls
	testbed.Equal(t, "the polls", polls, []struct{ ID, Title string }{{id, "Typo"}})
}

func TestACreateThatGotNoAnswerAndIsThenRefusedOpensItsFieldsAgain(t *testing.T) {
	s := newPollSite(t)
	b := s.console("", device{})
	b.startPoll("vote", "Lunch")
	b.enter(labelled("Option 1"), strings.Repeat("x", 201))
	b.giveUpCreating(loseRequest)
	b.click("#create .primary")
	b.seesAtField("options[0].label", "200")
	b.wantHidden("#in-doubt")
	b.enter(labelled("Option 1"), "Soup")
	b.click("#create .primary")
	b.sees("#tally", "Soup")
}

func TestAFormIsLockedDuringAnOutageUntilItIsStopped(t *testing.T) {
	s := newPollSite(t)
	b := s.console("", device{})
	b.startPoll("signup", "Tpyo")
	b.nameThePoll("p")
	s.spoilAll(gatewayError(http.StatusBadGateway))
	b.click("#create .primary")
	b.sees("#create", "Asking again")
	b.sees("#health", "Service is down")
	testbed.Equal(t, "fields open to typing", len(b.texts("#create [name]:enabled")), 0)

	b.click("#create .feedback button")
	b.sees("#create", "Stopped. The poll may have been created")
	b.enter("[name=title]", "Typo")
	s.spoilAll(nil)
	b.elapse(nextRead)
	s.Backend("GET /v1/polls/p", "").Want("404 poll_not_found")

	// The repeat after a lost reply finds a poll with this id, and must know it for its own.
	s.spoil("PUT /v1/polls/p", loseReply)
	b.click("#create .primary")
	b.sees("#create", "Asking again")
	b.elapse(nextRead)
	b.sees("#tally", "100 seats left")
	testbed.Equal(t, "the title", s.poll("p").Title, "Typo")
}

func TestCancellingOrSigningOutStopsARetryAndSaysThatItMayHaveHappened(t *testing.T) {
	s := newPollSite(t)
	s.create("old", bags)
	b := s.console("", device{})
	b.startPoll("signup", "Tour")
	b.nameThePoll("p")
	s.spoil("PUT /v1/polls/p", loseRequest)
	b.click("#create .primary")
	b.sees("#create", "Asking again")
	b.click("#create a.button")
	b.sees("#notice", "Stopped. The poll may have been created")
	b.elapse(nextRead)
	s.Backend("GET /v1/polls/p", "").Want("404 poll_not_found")

	b.click(".poll-list a")
	s.spoil("POST /v1/polls/old/close", loseRequest)
	b.act("#close")
	b.sees("#view", "Asking again")
	b.wantHidden("#notice")
	b.click("#sign-out")
	b.sees("#notice", "Stopped. “Close poll” may have gone through")
	b.elapse(nextRead)
	testbed.Equal(t, "status", s.poll("old").Status, poll.Open)
}

func TestAHalfFilledFormOutlivesAReloadAndAKeyThatStopsBeingValid(t *testing.T) {
	s := newPollSite(t)
	b := s.console("", device{})
	b.startPoll("vote", "점심")
	b.enter(named("options[0].label"), "Sushi")
	b.press(kb.Enter, "Pizza", kb.Enter, "Soup")
	b.nameThePoll("p")
	testbed.Equal(t, "polls that Enter published", len(s.received("PUT")), 0)
	b.reload()
	testbed.Equal(t, "the third option", b.valueOf("options[2].label"), "Soup")

	s.spoil("PUT /v1/polls/p", func(w http.ResponseWriter, r *http.Request, service http.Handler) {
		r.Header.Set("Authorization", "Bearer rotated")
		service.ServeHTTP(w, r)
	})
	b.click("#create .primary")
	b.enter(named("api_key"), testbed.APIKey)
	b.wantHidden("#notice")
	b.press(kb.Enter)
	b.click("#create .primary")
	b.sees("#view", "점심", "Sushi", "Pizza", "Soup", "100 seats left")
	b.click("#to-polls")
	b.click(".view-head a.primary")
	testbed.Equal(t, "the next poll's title", b.valueOf("title"), "")
}

func TestTheFormPointsAtMistakesAndAsksAboutDoubts(t *testing.T) {
	s := newPollSite(t)
	s.create("old", `{"title":"Tour","capacity":100}`)
	s.Backend("POST /v1/polls/old/close", "").Want("200")
	b := s.console("", device{zone: "Europe/Berlin", dark: true})
	b.startPoll("signup", "Tour")
	b.nameThePoll("old")
	b.click("#create .primary")
	b.seesAtField("id", "That id is taken.")

	b.nameThePoll("new")
	b.click("[value=appointment]")
	b.set(named("schedule.from"), "2027-02-27")
	b.seesAtField("schedule.from", "This day has passed.")
	b.set(named("schedule.from"), "2027-03-02")
	b.enter(named("schedule.duration_minutes"), "600")
	b.click("#create .primary")
	b.seesAtField("schedule.duration_minutes", "room")
	b.enter(named("schedule.duration_minutes"), "60")
	b.set(named("schedule.to"), "2028-03-01")
	b.click("#create .primary")
	b.seesAtField("schedule.to", "slots")

	b.click("[value=vote]")
	b.enter(named("options[0].label"), "Tea")
	b.enter(named("options[1].label"), "tea")
	b.set("[name=closes_at]", "20277-03-02T09:00")
	b.click("#create .primary")
	b.seesAtField("closes_at", "Check the year 20277.")
	testbed.Equal(t, "the focus is on the mistake", b.focusIsOn("[name=closes_at]"), true)
	b.set("[name=closes_at]", "2027-02-02T09:00")
	b.seesAtField("closes_at", "This time has passed")
	b.set("[name=closes_at]", "2027-03-28T02:30")
	b.click("#create .primary")
	b.sees("dialog", "Another option is called “Tea” too.", "The clocks skip 02:30 that night, so this means 03:30.")
	s.Backend("GET /v1/polls/new", "").Want("404 poll_not_found")
	b.agree()
	b.sees("#tally", "100 seats left")
	testbed.Equal(t, "the close", s.poll("new").ClosesAt, time.Date(2027, 3, 28, 1, 30, 0, 0, time.UTC))
}
