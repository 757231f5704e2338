//go:build browser

package browser

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"headcount/infra/test/testbed"
	"headcount/shared/poll"
)

// doubleTheText does what the largest text size of a browser's settings does.
func (b *tab) doubleTheText() {
	b.beforeEachPage(`addEventListener("DOMContentLoaded", () => (document.documentElement.style.fontSize = "200%"))`)
}

// sellTickets makes the poll "sale", with a voter who is named for each state that a buyer can be in.
func (s *site) sellTickets() {
	s.T.Helper()
	s.create("sale", `{"title":"Spring concert","description":"Doors open at seven.","capacity":16,"max_seats":4,
		"hold_seconds":600,"codes":true,"waitlist":50,
		"options":[{"id":"a","label":"Stalls","capacity":4},{"id":"b","label":"Balcony","capacity":12}]}`)
	s.Backend("POST /v1/polls/sale/codes", `{"codes":["SPRING-7K2M-94QD"]}`).Want("204")
	buy := func(voter, body, outcome string) string {
		return testbed.Decode[poll.Receipt](s.Backend("PUT /v1/polls/sale/ballot?voter="+voter, body).Want(outcome)).ID
	}
	buy("expired", `{"choices":["b"]}`, "201")
	s.Advance(11 * time.Minute)
	s.RunTasks()
	receipt := buy("confirmed", `{"choices":["a"],"seats":4}`, "201")
	s.Backend("POST /v1/polls/sale/confirmations?voter=confirmed&receipt="+receipt, "").Want("200")
	buy("held", `{"choices":["b"],"seats":3}`, "201")
	buy("waiting", `{"choices":["a"],"seats":2,"wait":true}`, "202")
	s.Advance(78 * time.Second)
}

// TestEachKindOfPageFitsItsScreen also takes the screenshots, when HEADCOUNT_TEST_SCREENSHOTS names a folder.
func TestEachKindOfPageFitsItsScreen(t *testing.T) {
	s := newPollSite(t)
	s.sellTickets()
	s.create("drop", `{"title":"Free coffee for the first 100",
		"description":"One cup each, at any branch.\nUntil March 31.",
		"capacity":100,"guests":true,"codes":true,
		"opens_at":"2027-03-01T03:15:00Z","closes_at":"2027-03-02T03:00:00Z"}`)
	s.create("vote", `{"title":"봄 소풍 날짜","capacity":30,
		"options":[{"id":"a","label":"Saturday morning","capacity":1},{"id":"b","label":"일요일 오후"}]}`)
	s.cast("vote", "me", "a")
	s.cast("vote", "two", "b")
	hours := march(3, "09:00", "09:30", "10:00", "10:30", "11:00", "11:30")
	for _, id := range []string{"meetup", "settled"} {
		s.create(id, `{"title":"Study group","capacity":10,"when_full":"stay_open","show_names":true,"schedule":{
			"time_zone":"Asia/Seoul","from":"2027-03-02","to":"2027-03-08","day_start":"09:00","day_end":"13:00",
			"duration_minutes":120}}`)
		for i, voter := range []string{"me", "2", "3"} {
			choices := quote(append(march(4+i, "10:00", "10:30"), hours[i:]...))
			body := fmt.Sprintf(`{"name":"Member %c","choices":%s}`, 'A'+i, choices)
			s.Backend("PUT /v1/polls/"+id+"/ballot?voter="+voter, body).Want("201")
		}
	}
	s.Backend("PUT /v1/polls/settled/chosen", `{"start":"`+hours[2]+`"}`).Want("200")

	for name, as := range map[string]device{
		"en-light-320": {agent: phoneAgent, width: 320, touch: true},
		"ko-dark-390":  {agent: phoneAgent, width: 390, touch: true, language: "ko", dark: true},
		"en-dark-1200": {dark: true},
		"ko-light-700": {width: 700, language: "ko"},
		"en-large-320": {agent: phoneAgent, width: 320, height: 568, touch: true},
	} {
		b := s.newTab(inSeoul(as))
		isLarge := strings.Contains(name, "large")
		if isLarge {
			b.doubleTheText()
		}
		for _, page := range []struct{ id, voter, ready string }{
			{"sale", "choosing", "#seats-field"}, {"drop", "me", "#countdown"}, {"sale", "held", "#hold"},
			{"vote", "me", "#receipt"}, {"sale", "confirmed", "#code"}, {"meetup", "me", "#best li"},
			{"sale", "expired", "#outcome"}, {"settled", "me", "#chosen"}, {"sale", "waiting", "#place"},
		} {
			id := page.id + "-" + page.voter
			b.visit(s.linkOf(page.voter, page.id))
			b.until(shown(page.ready))
			b.wantNoSidewaysScroll()
			if isLarge && eval[bool](b, "send.getBoundingClientRect().top < innerHeight / 2") {
				t.Errorf("%s: with large text, the bar covers half of the screen", id)
			}
			b.screenshot(id + "-" + name)
		}
	}
}
