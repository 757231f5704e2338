//go:build browser

package browser

import (
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"headcount/infra/test/testbed"
	"headcount/shared/poll"
)

// editing creates poll "p", and opens the form that edits it.
func (s *site) editing(definition string) *tab {
	s.T.Helper()
	s.create("p", definition)
	b := s.console("&view=poll&id=p", device{})
	b.click("#edit-poll")
	b.until(find("#edit"))
	return b
}

func TestAnEditChangesOnlyWhatWasTouched(t *testing.T) {
	s := newPollSite(t)
	b := s.editing(`{"title":"Tour","capacity":10,"closes_at":"2027-04-01T09:00:30Z"}`)
	b.enter(named("capacity"), "2")
	for _, voter := range []string{"a", "b", "c"} {
		s.cast("p", voter)
	}
	s.Backend("PATCH /v1/polls/p", `{"title":"Renamed elsewhere"}`).Want("200")
	b.press(kb.Enter)
	b.seesAtField("capacity", "More seats than that are taken")
	b.enter(named("capacity"), "5")
	b.enter(named("description"), "Meet at the gate.")
	b.click("#edit .primary")
	b.sees("#view", "Renamed elsewhere", "Meet at the gate.", "3 of 5 taken")
	testbed.Equal(t, "the close", s.poll("p").ClosesAt, time.Date(2027, 4, 1, 9, 0, 30, 0, time.UTC))
}

func TestAnEditOutlivesAReloadButNotGoingBack(t *testing.T) {
	s := newPollSite(t)
	b := s.editing(`{"title":"Tour","capacity":10}`)
	b.enter(named("capacity"), "3")
	b.reload()
	testbed.Equal(t, "seats after a reload", b.valueOf("capacity"), "3")
	b.run("history.back()")
	b.click("#edit-poll")
	testbed.Equal(t, "seats in the next edit", b.valueOf("capacity"), "10")
}

func TestAnEditWhoseReplyIsLostIsNotCalledRefused(t *testing.T) {
	s := newPollSite(t)
	b := s.editing(`{"title":"Tour","capacity":10}`)
	b.enter(named("capacity"), "20")
	s.spoil("PATCH /v1/polls/p", loseReply)
	b.press(kb.Enter)
	b.sees("#edit", "Asking again")
	s.Backend("POST /v1/polls/p/close", "").Want("200")
	b.elapse(nextRead)
	b.sees("#settings", "Seats 20")
}

func TestAnEditDoesNotLandOnAPollThatWasMadeAgain(t *testing.T) {
	s := newPollSite(t)
	b := s.editing(`{"title":"Tour","capacity":10}`)
	s.Backend("DELETE /v1/polls/p", "").Want("204")
	s.Advance(time.Second)
	s.create("p", `{"title":"Another","capacity":10}`)
	b.enter(named("title"), "Trip")
	b.press(kb.Enter)
	b.sees("#edit", "another was made with its id")
	testbed.Equal(t, "the new poll's title", s.poll("p").Title, "Another")
}

func TestPostponingPastTheInvitationsWarns(t *testing.T) {
	s := newPollSite(t)
	b := s.editing(`{"title":"Tour","capacity":10,"closes_at":"2027-04-01T09:00:00Z"}`)
	b.set(named("closes_at"), "2027-06-01T09:00")
	b.seesAtField("closes_at", "links already sent may expire by 2027-05-01")
	b.click("#edit .primary")
	b.sees("dialog", "Send new ones")
	b.agree()
	b.sees("#settings", "Jun 1, 2027")
}

func TestOptionsAreCorrectedAndAddedAndNewSeatsGoToThoseWhoWait(t *testing.T) {
	s := newPollSite(t)
	b := s.editing(`{"title":"Class","capacity":9,"waitlist":1,
		"options":[{"id":"a","label":"Mnoday","capacity":2},{"id":"b","label":"Friday"}]}`)
	s.cast("p", "ann", "a")
	s.cast("p", "bob", "a")
	s.Backend("PUT /v1/polls/p/ballot?voter=cho", `{"choices":["a"],"wait":true}`).Want("202")
	testbed.Equal(t, "an option without a cap can get one", len(b.texts(labelled("Seats in option 2")+":enabled")), 0)
	b.enter(labelled("Option 1"), "Monday")
	b.enter(labelled("Seats in option 1"), "1")
	b.click("#edit .primary")
	b.seesAtField("options[0].capacity", "from 2 to")

	b.enter(labelled("Seats in option 1"), "3")
	b.click("#add-option")
	b.press("Sunday")
	b.enter(named("waitlist"), "5")
	b.screenshot("console-edit")
	b.click("#edit .primary")
	b.sees("#tally", "3 of 9 taken", "Monday Full 3 votes", "Friday", "Sunday")
	b.sees("#settings", "Waiting list Up to 5")
}

func TestDaysAreAddedToAnAppointment(t *testing.T) {
	s := newPollSite(t)
	b := s.editing(`{"title":"Lunch","capacity":5,"guests":true,
		"schedule":{"time_zone":"UTC","from":"2027-03-02","to":"2027-03-03"}}`)
	b.set(named("schedule.to"), "2027-03-02")
	b.click("#edit .primary")
	b.until(find(named("schedule.to") + "[aria-invalid=true]"))
	b.set(named("schedule.to"), "2027-03-05")
	b.click("#edit .primary")
	b.sees("#tally", "3/5")
}

func TestMoreSeatsOpenAPollThatEndedByFilling(t *testing.T) {
	s := newPollSite(t)
	b := s.editing(`{"title":"Tour","capacity":1}`)
	s.cast("p", "ann")
	b.reload()
	b.enter(named("capacity"), "2")
	b.press(kb.Enter)
	b.sees("#tally", "1 seat left")
	testbed.Equal(t, "status", s.poll("p").Status, poll.Open)
}
