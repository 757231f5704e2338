//go:build browser

package browser

import (
	"fmt"
	"strings"
	"testing"
)

// doubleTheText does what the largest text size of a browser's settings does.
func (b *tab) doubleTheText() {
	b.beforeEachPage(`addEventListener("DOMContentLoaded", () => (document.documentElement.style.fontSize = "200%"))`)
}

// TestEachKindOfPageFitsItsScreen also takes the screenshots, when HEADCOUNT_TEST_SCREENSHOTS names a folder.
func TestEachKindOfPageFitsItsScreen(t *testing.T) {
	s := newPollSite(t)
	s.create("drop", `{"title":"Free coffee for the first 100",
		"description":"One cup each, at any branch.\nUntil March 31.",
		"capacity":100,"guests":true,"codes":true,
		"opens_at":"2027-03-01T03:04:30Z","closes_at":"2027-03-02T03:00:00Z"}`)
	s.create("won", `{"title":"봄맞이 커피 쿠폰","capacity":100,"codes":true}`)
	s.Backend("POST /v1/polls/won/codes", `{"codes":["SPRING-7K2M-94QD"]}`).Want("204")
	s.cast("won", "me")
	s.create("line", `{"title":"Pottery class","capacity":2,"waitlist":20,
		"options":[{"id":"a","label":"Saturday morning","capacity":1},{"id":"b","label":"Sunday afternoon"}]}`)
	s.cast("line", "one", "a")
	s.cast("line", "two", "b")
	for _, voter := range []string{"three", "me"} {
		s.Backend("PUT /v1/polls/line/ballot?voter="+voter, `{"choices":["a"]}`).Want("202")
	}
	s.create("sale", `{"title":"Spring concert","description":"Doors open at seven.","capacity":120,"max_seats":4,
		"hold_seconds":600,"codes":true,"waitlist":50,
		"options":[{"id":"a","label":"Stalls","capacity":4},{"id":"b","label":"Balcony","capacity":80}]}`)
	s.Backend("PUT /v1/polls/sale/ballot?voter=one", `{"choices":["a"],"seats":4}`).Want("201")
	s.Backend("PUT /v1/polls/sale/ballot?voter=me", `{"choices":["b"],"seats":2}`).Want("201")
	s.create("party", `{"title":"Harbour tour","capacity":12,"max_seats":6,"hold_seconds":900}`)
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
		for id, part := range map[string]string{
			"drop": "#countdown", "won": "#code", "line": "#place", "meetup": "#best li", "settled": "#chosen",
			"sale": "#hold", "party": "#seats-field",
		} {
			b.visit(s.link(id))
			b.until(shown(part))
			b.wantNoSidewaysScroll()
			if isLarge && eval[bool](b, "send.getBoundingClientRect().top < innerHeight / 2") {
				t.Errorf("%s: with large text, the bar covers half of the screen", id)
			}
			b.screenshot(id + "-" + name)
		}
	}
}
