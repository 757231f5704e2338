//go:build browser

package browser

import (
	"net/http"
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
	b.until(find("[name="+name+"]") + "?.checkVisibility()")
	return eval[string](b, find("[name="+name+"]")+".value")
}

func TestAPollsOnlyConsoleCreatesEachKindOfPoll(t *testing.T) {
	s := newPollSite(t)
	b := s.console("", device{zone: "Asia/Seoul"})
	b.sees("#view", "No polls yet")
	b.wantHidden("#to-counters", "#health")

	vote := b.createPoll("vote", markup, func() {
		b.click("#create fieldset fieldset .actions button")
		b.enter(`[aria-label="Option 1"]`, "Tote <b>")
		b.enter(`[aria-label="Seats in option 1"]`, "30")
		b.enter(`[aria-label="Option 3"]`, "배낭")
		b.enter("[name=max_choices]", "2")
		b.set("[name=opens_at]", "2027-03-02T09:00")
		b.set("[name=closes_at]", "2027-03-03T09:00")
		b.set("[name=when_full]", "stay_open")
		b.click("[name=public]")
		b.screenshot("console-form")
	})
	testbed.Equal(t, "the vote", quote(vote.Definition), quote(poll.Definition{
		Title: markup, Capacity: 100, MaxChoices: 2, WhenFull: poll.StayOpen, Public: true,
		OpensAt: time.Date(2027, 3, 2, 0, 0, 0, 0, time.UTC), ClosesAt: time.Date(2027, 3, 3, 0, 0, 0, 0, time.UTC),
	}))
	testbed.Equal(t, "its options", vote.Options, []poll.OptionTally{
		{Option: poll.Option{ID: "option-1-tote-b", Label: "Tote <b>", Capacity: 30}},
		{Option: poll.Option{ID: "option-2", Label: "배낭"}},
	})

	signUp := b.createPoll("signup", "커피 쿠폰", func() { b.enter("[name=capacity]", "7") })
	testbed.Equal(t, "the sign-up", signUp.Definition,
		poll.Definition{Title: "커피 쿠폰", Capacity: 7, MaxChoices: 1, WhenFull: poll.CloseWhenFull})

	meeting := b.createPoll("appointment", "Lunch", func() {
		b.nameThePoll("lunch")
		b.set("[name=day_end]", "00:00")
		b.set("[name=to]", "2028-03-01")
		b.click("#create .primary")
		b.seesAtField("to", "more than 3,000 slots")
		b.set("[name=to]", "2027-03-03")
	})
	testbed.Equal(t, "the schedule", meeting.Schedule, &poll.Schedule{
		TimeZone: "Asia/Seoul", From: "2027-03-02", To: "2027-03-03", DayStart: "09:00", DayEnd: "24:00",
		SlotMinutes: 30, DurationMinutes: 60,
	})
	testbed.Equal(t, "an appointment that fills", meeting.WhenFull, poll.StayOpen)
	b.click("#to-polls")
	b.sees(".poll-list", markup, "Not open yet", "커피 쿠폰", "0 of 7 taken", "Appointment · lunch")
}

func TestTheFormHasEveryFieldOfADropAndFoldsTheRareOnesAway(t *testing.T) {
	s := newPollSite(t)
	b := s.console("", operatorsPhone)
	b.startPoll("signup", "Coffee")
	b.wantHidden("[data-field=codes]", "[data-field=show_names]")
	b.enter("[name=description]", "One each.\nNo <b>cash</b>.")
	b.enter("[name=waitlist]", "30")
	b.click("[name=guests]")
	b.nameThePoll("coffee")
	b.enter("[name=guests_per_address]", "5")
	for _, name := range []string{"codes", "record_refusals", "notify"} {
		b.click("[name=" + name + "]")
	}
	b.click("#create summary")
	b.click("#create .primary")
	b.seesAtField("notify", "This deployment has no webhook.")
	b.wantNoSidewaysScroll()
	b.screenshot("console-form-phone")
	b.click("[name=notify]")
	b.click("#create .primary")
	b.sees("#tally", "No <b>cash</b>.")
	testbed.Contains(t, s.Backend("GET /v1/polls/coffee", "").Body, `"description":"One each.\nNo `, `"waitlist":30`,
		`"guests":true`, `"guests_per_address":5`, `"public":true`, `"codes":true`, `"record_refusals":true`)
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
	b.click("#close")
	b.agree()
	b.sees("#view", "Asking again")
	b.wantHidden("#notice")
	b.click("#sign-out")
	b.sees("#notice", "Stopped. The poll may have been closed")
	b.elapse(nextRead)
	testbed.Equal(t, "status", s.poll("old").Status, poll.Open)
}

func TestAHalfFilledFormOutlivesAReloadAndAKeyThatStopsBeingValid(t *testing.T) {
	s := newPollSite(t)
	b := s.console("", device{})
	b.startPoll("vote", "점심")
	b.enter("[name=label-0]", "Sushi")
	b.press(kb.Enter, "Pizza", kb.Enter, "Soup")
	b.nameThePoll("p")
	testbed.Equal(t, "polls that Enter published", len(s.received("PUT")), 0)
	b.reload()
	testbed.Equal(t, "the third option", b.valueOf("label-2"), "Soup")

	s.spoil("PUT /v1/polls/p", func(w http.ResponseWriter, r *http.Request, service http.Handler) {
		r.Header.Set("Authorization", "Bearer rotated")
		service.ServeHTTP(w, r)
	})
	b.click("#create .primary")
	b.enter("#key", testbed.APIKey)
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
	b.set("[name=from]", "2027-02-27")
	b.seesAtField("from", "This day has passed.")
	b.set("[name=from]", "2027-03-02")
	b.enter("[name=duration_minutes]", "600")
	b.click("#create .primary")
	b.seesAtField("duration_minutes", "No day has room for a meeting this long.")

	b.click("[value=vote]")
	b.enter("[name=label-0]", "Tea")
	b.enter("[name=label-1]", "tea")
	b.set("[name=closes_at]", "20277-03-02T09:00")
	b.click("#create .primary")
	b.seesAtField("closes_at", "Check the year: it is 20277.")
	testbed.Equal(t, "the focus is on the mistake", b.focusIsOn("[name=closes_at]"), true)
	b.screenshot("console-form-dark")
	b.set("[name=closes_at]", "2027-02-02T09:00")
	b.seesAtField("closes_at", "This time has passed")
	b.set("[name=closes_at]", "2027-03-28T02:30")
	b.click("#create .primary")
	b.sees("dialog", "Option 1 has the same label.", "The clocks skip 02:30 that night, so this means 03:30.")
	s.Backend("GET /v1/polls/new", "").Want("404 poll_not_found")
	b.agree()
	b.sees("#tally", "100 seats left")
	testbed.Equal(t, "the close", s.poll("new").ClosesAt, time.Date(2027, 3, 28, 1, 30, 0, 0, time.UTC))
}

func TestAnEditChangesOnlyWhatWasTouched(t *testing.T) {
	s := newPollSite(t)
	s.create("p", `{"title":"Tour","capacity":10,"closes_at":"2027-04-01T09:00:30Z"}`)
	b := s.console("&view=poll&id=p", device{})
	b.click("#edit-poll")
	b.enter("[name=capacity]", "2")
	for _, voter := range []string{"a", "b", "c"} {
		s.cast("p", voter)
	}
	s.Backend("PATCH /v1/polls/p", `{"title":"Renamed elsewhere"}`).Want("200")
	b.press(kb.Enter)
	b.seesAtField("capacity", "More seats than that are taken")
	b.enter("[name=capacity]", "5")
	b.enter("[name=description]", "Meet at the gate.")
	b.click("#edit .primary")
	b.sees("#view", "Renamed elsewhere", "Meet at the gate.", "3 of 5 taken")
	testbed.Equal(t, "the close", s.poll("p").ClosesAt, time.Date(2027, 4, 1, 9, 0, 30, 0, time.UTC))
}
