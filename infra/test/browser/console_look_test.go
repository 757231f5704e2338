//go:build browser

package browser

import (
	"fmt"
	"math"
	"testing"
	"time"

	"headcount/infra/test/testbed"
)

// countAMonth makes up a blog's visits, with a weekly wave.
func (s *site) countAMonth() {
	s.T.Helper()
	type entry struct {
		Key    string `json:"key"`
		Device string `json:"device"`
		By     int    `json:"by"`
	}
	pages := []string{
		"/posts/exact-counters", "/", "/posts/first-come-polls", "/posts/선착순-투표", "/posts/why-not-a-lock", "/about",
		"/posts/flushing", "/archive",
	}
	for day := range 30 {
		s.Advance(24 * time.Hour)
		var visits []entry
		for rank, page := range pages {
			size := (150 + 7*float64(day)) * (1 + 0.3*math.Sin(float64(day)*2*math.Pi/7)) / float64(rank+2)
			visits = append(visits, entry{page, "pc", int(size)}, entry{page, "mobile", int(0.7 * size)})
		}
		s.Backend("POST /v1/counters/blog/batches", `{"visits":`+quote(visits)+`}`).Want("200")
		s.Flush()
	}
	s.flushGroups()
	s.RunTasks()
	// No schedule runs here, so it takes a read to find that the new table needs no migration.
	s.Backend("GET /v1/counters", "").Want("200")
}

// TestEachViewOfTheConsoleFitsItsScreen also takes the screenshots, when HEADCOUNT_TEST_SCREENSHOTS names a folder.
func TestEachViewOfTheConsoleFitsItsScreen(t *testing.T) {
	s := newSite(t, withWebhook(t))
	s.countAMonth()
	s.create("concert", `{"title":"Spring concert","description":"Doors open at seven.","capacity":8,"waitlist":20,
		"hold_seconds":600,"max_seats":4,"codes":true,"guests":true,"closes_at":"2027-04-10T09:00:00Z",
		"options":[{"id":"a","label":"Stalls","capacity":5},{"id":"b","label":"Balcony","capacity":3}]}`)
	s.Backend("POST /v1/polls/concert/codes", `{"codes":["TICKET-7K2M","TICKET-94QD","TICKET-X3PA"]}`).Want("204")
	for i, body := range []string{`["a"],"seats":2`, `["b"],"seats":3`, `["a"],"seats":3`, `["a"],"seats":2`} {
		query := fmt.Sprintf("?voter=member-%d@example.com", i+1)
		reply := s.Backend("PUT /v1/polls/concert/ballot"+query, `{"choices":`+body+`}`)
		if receipt := testbed.Decode[struct{ ID string }](reply).ID; i < 2 {
			s.Backend("POST /v1/polls/concert/confirmations"+query+"&receipt="+receipt, "").Want("200")
		}
	}
	s.create("lunch", `{"title":"점심 모임","capacity":10,"show_names":true,"schedule":{"time_zone":"UTC",
		"from":"2027-04-05","to":"2027-04-09","day_start":"11:00","day_end":"14:00","duration_minutes":60}}`)
	for _, name := range []string{"A", "B"} {
		body := `{"name":"Member ` + name + `","choices":["2027-04-06T12:00:00Z","2027-04-06T12:30:00Z"]}`
		s.Backend("PUT /v1/polls/lunch/ballot?voter="+name, body).Want("201")
	}
	s.newKey(`{"name":"shop-backend","scopes":["counters:count","polls:vote"],"polls":["shop-*"]}`)

	for look, as := range map[string]device{
		"light-1200": {}, "dark-1200": {dark: true},
		"light-320": smallPhone, "dark-320": {agent: phoneAgent, width: 320, touch: true, dark: true},
	} {
		b := s.console("", as)
		for _, view := range []struct{ name, address, ready string }{
			{"counters", "period=week", ".chart"},
			{"polls", "view=polls", ".poll-list"},
			{"sale", "view=poll&id=concert", ".qr"},
			{"appointment", "view=poll&id=lunch", "#best li"},
			{"new", "view=new", "#create"},
			{"keys", "view=keys", "#keys li"},
		} {
			b.run("location.hash = " + quote(view.address))
			b.until(find(view.ready))
			b.settle()
			b.wantNoSidewaysScroll()
			b.wantHidden("#alerts")
			b.screenshot("console-" + view.name + "-" + look)
		}
	}
}
