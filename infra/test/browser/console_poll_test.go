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

func TestTheListOfPollsIsPaged(t *testing.T) {
	s := newPollSite(t)
	for i := range 21 {
		s.create(fmt.Sprint("p", 10+i), `{"title":"Tour","capacity":1}`)
	}
	b := s.console("", phone)
	b.click(`a[href*="cursor"]`)
	b.sees(".poll-list", "p30")
	testbed.Equal(t, "polls on the second page", len(b.texts(".poll-list li")), 1)
	b.run(`location.hash = "view=poll&id=gone"`)
	b.sees("#view", "no such poll")
	b.wantHidden("#download", "#manage")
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
	b.click("#close")
	b.agree()
	b.sees("#view", "Asking again")
	b.elapse(nextRead)
	b.sees("#view", "The poll is closed", "1 person took part", "no links to give")
	b.wantHidden("#close", "#invite-voters")
	testbed.Equal(t, "status", s.poll("p").Status, poll.Closed)

	sheet := b.download("#download", "p-ballots.csv")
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
	b := s.console("&view=poll&id=p", operatorsPhone)
	b.enter("[name=voters]", "a@x.example, B <b@x.example>; c@x.example\nA@x.example")
	b.click("#invite .primary")
	b.sees("#invite", "Repeats left out: 1", "Download 3 links")
	b.wantNoSidewaysScroll()
	b.screenshot("console-invite-phone")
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

func TestAPollThatIsMadeAgainIsShownAsTheNewOne(t *testing.T) {
	s := newPollSite(t)
	s.create("p", bags)
	b := s.console("&view=poll&id=p", device{})
	b.sees("#tally", "Tote")
	s.Backend("DELETE /v1/polls/p", "").Want("204")
	s.Advance(time.Second)
	s.create("p", `{"title":"Lunch","capacity":5,"schedule":{"time_zone":"UTC","from":"2027-03-02","to":"2027-03-02"}}`)
	b.elapse(nextRead)
	b.sees("#view", "Lunch", "Best times")
	testbed.Lacks(t, b.text("#view"), "Tote")
}

func TestAnOperatorRunsADrop(t *testing.T) {
	s := newPollSite(t)
	s.create("p", `{"title":"Free coffee","description":"One cup each, at any branch.","capacity":2,"waitlist":2,
		"codes":true,"record_refusals":true,"guests":true}`)
	b := s.console("&view=poll&id=p", device{})
	b.wantQRCode(s.URL + "/p/p")
	s.Do("GET /console/qr?link=x", "").Want("404 not_found")

	b.sees("#codes", "0 codes", "fewer codes than seats")
	b.enter("[name=list]", "A-1\nA-2,10%")
	b.click("#codes .primary")
	b.seesAtField("list", "Line 2 has several columns")
	b.run(`{
		const chosen = new DataTransfer();
		chosen.items.add(new File(["\ufeffcode\r\nA-1\r\nA-2\r\nA-3\r\nA-1\r\n"], "codes.csv"));
		Object.assign(` + find("#code-file") + `, { files: chosen.files }).dispatchEvent(new Event("change"));
	}`)
	b.until(find("[name=list]") + ".value.includes('A-3')")
	s.spoil("POST /v1/polls/p/codes", loseReply)
	b.click("#codes .primary")
	b.sees("#codes", "Asking again")
	b.elapse(nextRead)
	b.sees("#codes", "Uploaded 3 codes", "3 codes, 3 free")

	for i, voter := range []string{"ann", "bob", "cho", "dee", "eve"} {
		outcomes := []string{"201", "201", "202", "202", "409 poll_full"}
		s.Backend("PUT /v1/polls/p/ballot?voter="+voter, "").Want(outcomes[i])
	}
	b.elapse(nextRead)
	b.sees("#tally", "2 waiting")
	b.sees("#ballots", "ann Code A-", "bob Code A-")
	b.sees("#codes", "3 codes, 1 free")
	b.screenshot("console-drop")
	b.click("#ballots [value=waitlist]")
	b.sees("#ballots", "1 cho", "2 dee")
	b.click("#ballots [value=ballots]")
	b.click("#ballots [value=ann]")
	b.agree()
	b.sees("#ballots", "Revoked ann", "cho Code A-")

	for _, attempt := range [][2]string{
		{"ann", "Was revoked"}, {"eve", "the poll was full"}, {"fay", "Has not tried"}, {"bob", "Has a seat"},
		{"dee", "waiting list, number 1 in line"},
	} {
		b.elapse(2 * time.Second) // A place in line may be a second old.
		b.enter("[name=voter]", attempt[0])
		b.press(kb.Enter)
		b.sees("#attempt", attempt[0], attempt[1])
	}
	b.click("#attempt button")
	b.agree()
	b.sees("#attempt", "dee Was revoked")
	s.Backend("PUT /v1/polls/p/ballot?voter=dee", "").Want("409 voter_revoked")
}

func TestParticipantsArePaged(t *testing.T) {
	s := newPollSite(t)
	s.create("p", `{"title":"Tour","capacity":30}`)
	for i := range 26 {
		s.cast("p", fmt.Sprint("voter-", i))
	}
	b := s.console("&view=poll&id=p", device{})
	b.click("#later")
	b.until(`document.querySelectorAll("#ballots li").length === 1`)
	last := b.text("#ballots li strong")
	b.click("#earlier")
	b.until(`document.querySelectorAll("#ballots li").length === 25`)
	testbed.Lacks(t, b.text("#ballots"), last+" ")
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
	b.click("#best li button")
	b.agree()
	b.sees("#best", "Asking again")
	b.elapse(nextRead)
	b.sees("#chosen", "Chosen: Wed, Mar 3 12:00")
	b.sees(".labels", "Closed")
	b.screenshot("console-appointment-dark")

	b.click("#other-time summary")
	b.until(find("#other-time option"))
	b.set("#other-time select", "2027-03-04T09:00:00Z")
	b.click("#other-time button")
	b.agree()
	b.sees("#chosen", "Thu, Mar 4")
	testbed.Contains(t, b.download("#chosen button", id+".ics"), "DTSTART:20270304T090000Z")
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
	b.click("#download")
	b.sees("#ballots", "4 MiB", "headcount polls export")
}
