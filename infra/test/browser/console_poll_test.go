//go:build browser

package browser

import (
	"fmt"
	"image/png"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
	"github.com/skip2/go-qrcode"

	"headcount/infra/test/testbed"
	"headcount/shared/poll"
)

// wantQRCode saves the picture of poll "p", and compares the middle of each module with the link's code.
func (b *tab) wantQRCode(link string) {
	b.t.Helper()
	picture, err := png.Decode(strings.NewReader(b.download("#save-qr", "p-qr.png")))
	testbed.Must(b.t, err)
	code, err := qrcode.New(link, qrcode.Medium)
	testbed.Must(b.t, err)
	modules := code.Bitmap()
	side := picture.Bounds().Dx() / len(modules)
	for y, row := range modules {
		for x, dark := range row {
			if red, _, _, _ := picture.At(x*side+side/2, y*side+side/2).RGBA(); (red == 0) != dark {
				b.t.Fatalf("module %d, %d is not that of the code for %s", x, y, link)
			}
		}
	}
}

func TestAnOperatorInvitesWatchesClosesAndDownloads(t *testing.T) {
	s := newPollSite(t)
	s.create("p", bags)
	b := s.console("&view=poll&id=p", device{})
	b.enter("[name=voters]", "김민수")
	b.click("#invite .primary")
	b.sees("#invite", "Link for 김민수")
	s.open(b.text("#invite pre"), device{}).vote("a")
	b.elapse(2 * time.Second)
	b.sees("#tally", "9 seats left", "Tote Full 1 vote")
	b.sees("#ballots", "김민수 Tote")

	s.spoil("POST /v1/polls/p/close", loseReply)
	b.act("#close")
	b.sees("#view", "Asking again")
	b.elapse(nextRead)
	b.sees("#view", "The poll is closed", "1 person took part", "no links to give")
	b.wantHidden("#close", "#invite-voters")
	testbed.Equal(t, "status", s.poll("p").Status, poll.Closed)

	sheet := b.download("#ballots .download", "p-ballots.csv")
	testbed.Equal(t, "the download", sheet, s.Backend("GET /v1/polls/p/ballots.csv", "").Body)
	testbed.Contains(t, sheet, "Tote")

	b.click("#to-polls")
	b.sees(".poll-list", "Closed")
	before := len(s.received("GET /v1/polls/p"))
	b.elapse(nextRead)
	testbed.Equal(t, "reads of a poll that is no longer on screen", len(s.received("GET /v1/polls/p")), before)
}

func TestThreeAddressesGetThreeLinksThatOutlastThePoll(t *testing.T) {
	s := newPollSite(t)
	s.create("p", `{"title":"Tour","capacity":9,"opens_at":"2027-03-15T00:00:00Z","closes_at":"2027-04-01T00:00:00Z"}`)
	b := s.console("&view=poll&id=p", smallPhone)
	b.enter(named("voters"), "Name,Email\nAnn,a@x.example")
	b.click("#invite .primary")
	b.seesAtField("voters", "several columns", "headcount polls invite p --file")
	b.enter(named("voters"), "Email\n\"a@x.example\"\nB <b@x.example>\nc@x.example\nA@x.example")
	b.sees(".preview", "3 voters to send", "“Email” is a heading", "Repeats left out: 1", "a@x.example b@x.example")
	testbed.Equal(t, "lists sent", len(s.received("POST")), 0)
	b.click("#invite .primary")
	b.sees("#invite", "Download 3 links")
	b.wantNoSidewaysScroll()
	rows := strings.Fields(b.download("#save-links", "p-links.csv"))[1:]

	s.SetTime("2027-03-31T23:59:59Z")
	var seated []string
	for _, row := range rows {
		_, token, _ := strings.Cut(strings.Split(row, ",")[1], "#token=")
		reply := s.Do("PUT /v1/polls/p/ballot", "", testbed.Bearer(token)...).Want("201")
		seated = append(seated, *testbed.Decode[poll.Receipt](reply).Voter)
	}
	testbed.Equal(t, "the voters", seated, []string{"a@x.example", "b@x.example", "c@x.example"})
}

func TestTheConsolesFiguresAgreeWhenOptionsOrSeatsRunOut(t *testing.T) {
	s := newPollSite(t)
	s.create("options", `{"title":"Bags","capacity":10,"options":[{"id":"a","capacity":1},{"id":"b","capacity":1}]}`)
	s.create("filled", `{"title":"Bags","capacity":1,"options":[{"id":"a","capacity":300}]}`)
	s.cast("options", "ann", "a")
	s.cast("options", "bob", "b")
	s.cast("filled", "ann", "a")
	b := s.console("&view=poll&id=options", device{})
	b.sees("#tally", "1 vote")
	testbed.Lacks(t, b.text("#view"), "8 seats left", "Open ")
	b.run(`location.hash = "view=poll&id=filled"`)
	b.sees("#settings", "filled")
	testbed.Lacks(t, b.text("#tally"), "299 left")
}

func TestAPollThatIsMadeAgainIsSparedAndShownAsTheNewOne(t *testing.T) {
	s := newPollSite(t)
	s.create("p", bags)
	b := s.console("&view=poll&id=p", device{})
	b.click("#delete")
	s.Backend("DELETE /v1/polls/p", "").Want("204")
	s.Advance(time.Second)
	s.create("p", `{"title":"Lunch","capacity":5,"schedule":{"time_zone":"UTC","from":"2027-03-02","to":"2027-03-02"}}`)
	b.agree()
	b.sees("#view", "another was made with its id", "Lunch", "Best times")
	testbed.Lacks(t, b.text("#view"), "Tote")
}

func TestAnOperatorChoosesAnAppointmentsTime(t *testing.T) {
	s := newPollSite(t)
	b := s.console("", device{dark: true})
	id := b.createPoll("appointment", "Team lunch", func() { b.click("[name=show_names]") }).ID
	for _, name := range []string{"Ann", "민수"} {
		ballot := `{"name":"` + name + `","choices":["2027-03-03T12:00:00Z","2027-03-03T12:30:00Z"]}`
		s.Backend("PUT /v1/polls/"+id+"/ballot?voter=id-"+fmt.Sprint(len(name)), ballot).Want("201")
	}
	b.elapse(nextRead)
	b.sees("#best", "Wed, Mar 3", "2 of 2", "Ann", "민수")
	s.spoil("PUT /v1/polls/"+id+"/chosen", gatewayError(http.StatusTooManyRequests))
	b.act("#best li button")
	b.sees("#best", "Asking again")
	b.elapse(nextRead)
	b.sees("#chosen", "Chosen: Wed, Mar 3 12:00")
	b.sees(".labels", "Closed")

	b.click("#other-time summary")
	b.until(find("#other-time option"))
	// The days end at 18:00, so an hour does not fit from 17:30.
	var fitting []string
	for day := 2; day <= 8; day++ {
		for minute := 9 * 60; minute <= 17*60; minute += 30 {
			fitting = append(fitting, time.Date(2027, 3, day, 0, minute, 0, 0, time.UTC).Format(time.RFC3339))
		}
	}
	testbed.Equal(t, "the starts on offer",
		eval[[]string](b, `[...document.querySelectorAll("#other-time option")].map((option) => option.value)`), fitting)
	b.set("#other-time select", "2027-03-04T09:00:00Z")
	b.act("#other-time button")
	b.sees("#chosen", "Thu, Mar 4")
	testbed.Contains(t, b.download("#chosen button", id+".ics"), "DTSTART:20270304T090000Z")

	b.click("#reopen")
	b.sees("dialog", "The chosen time is cleared.")
	b.agree()
	b.sees("#view", "The poll is reopened.")
	b.until("!" + find("#chosen"))
	testbed.Equal(t, "status", s.poll(id).Status, poll.Open)
}

func TestAnExportThatIsTooLargePointsToTheCommandLine(t *testing.T) {
	s := newPollSite(t)
	s.create("p", largest)
	var everySlot []string
	for _, slot := range s.poll("p").Slots {
		everySlot = append(everySlot, slot.Start.Format(time.RFC3339))
	}
	for i := range 55 {
		s.cast("p", fmt.Sprint(i), everySlot...)
	}
	b := s.console("&view=poll&id=p", device{})
	b.sees("#best", "55 of 55")
	b.click("#ballots .download")
	b.sees("#ballots", "4 MiB", "headcount polls export")
}

func TestPollsArePagedAndSearchedByTitleIDAndStatus(t *testing.T) {
	s := newPollSite(t)
	for i := range 21 {
		s.create(fmt.Sprint("p", 10+i), `{"title":"Tour","capacity":1}`)
	}
	s.create("z", `{"title":"봄맞이 Coffee","capacity":1}`)
	s.Backend("POST /v1/polls/p21/close", "").Want("200")
	b := s.console("", smallPhone)
	wantRows := func(n int, parts ...string) {
		t.Helper()
		b.until(fmt.Sprint(`document.querySelectorAll(".poll-list li").length === `, n))
		b.sees("#view", parts...)
	}
	b.click(`a[href*="cursor"]`)
	wantRows(2, "p30")
	b.enter(named("search"), "coffee")
	b.press(kb.Enter)
	wantRows(1, "봄맞이")
	b.enter(named("search"), "p2")
	b.press(kb.Enter)
	wantRows(10, "p20", "p29")
	b.set(labelled("Status"), "closed")
	wantRows(1, "p21")

	b.run(`location.hash = "view=poll&id=gone"`)
	b.sees("#view", "no such poll")
	b.wantHidden(".download", "#manage")
}
