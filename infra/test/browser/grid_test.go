//go:build browser

package browser

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"

	"headcount/infra/test/testbed"
)

const picked = `[aria-selected="true"]`

// rowsInView is a script for the rows that neither the dates nor the bar cover at all.
const rowsInView = `[...document.querySelectorAll(".grid tbody tr")].filter((row) => {
	const { top, bottom } = row.getBoundingClientRect();
	return top >= document.querySelector(".grid thead td").getBoundingClientRect().bottom - 1 &&
		bottom <= Math.min(innerHeight, document.querySelector("#send").getBoundingClientRect().top) + 1;
})`

// holdOn rests a finger on a point until that has picked the slot there.
func (b *tab) holdOn(at point) {
	b.t.Helper()
	b.await("the hold to pick", func() bool {
		b.touch("touchStart", at)
		b.nextFrames()
		b.elapse(time.Second)
		if len(b.texts(picked)) > 0 {
			return true
		}
		b.touch("touchEnd")
		return false
	})
}

func TestADragThatEndsOnTheLastRowInViewMarksOnlyWhatWasSeen(t *testing.T) {
	s := newPollSite(t)
	s.create("p", wholeDays)
	b := s.open(s.link("p"), inSeoul(smallPhone))
	b.until(find("[data-start]"))
	// The last row in view ends right at the bar.
	b.run(`scrollBy(0, ` + find(slot(2, "08:00")) + `.getBoundingClientRect().bottom - ` +
		find("#send") + `.getBoundingClientRect().top)`)
	last := eval[point](b, `{
		const { x, bottom } = `+find(slot(2, "08:00"))+`.getBoundingClientRect();
		({ X: x + 10, Y: bottom - 4 });
	}`)
	scrolled := eval[float64](b, "scrollY")
	b.holdOn(point{last.X, last.Y - 80})
	b.touch("touchMove", point{last.X, last.Y - 40})
	b.touch("touchMove", last)
	for range 5 {
		b.nextFrames()
	}
	b.touch("touchEnd")
	b.sees("#outcome", "not sent yet")
	b.wantPicked(march(2, "07:00", "07:30", "08:00")...)
	testbed.Equal(t, "scrolled", eval[float64](b, "scrollY"), scrolled)
	testbed.Equal(t, "marks in view",
		eval[int](b, rowsInView+".filter((row) => row.querySelector("+quote(picked)+")).length"), 3)
}

func TestLookingAtWhoCanComeChangesNothing(t *testing.T) {
	s := newPollSite(t)
	s.create("p", namedMornings)
	for i := range 20 {
		body := fmt.Sprintf(`{"name":"Member number %02d","choices":%s}`, i, quote(march(2, "09:00", "09:30")))
		s.Backend(fmt.Sprint("PUT /v1/polls/p/ballot?voter=", i), body).Want("201")
	}
	b := s.open(s.link("p"), inSeoul(smallPhone))
	b.until(find("[data-start]"))
	testbed.Lacks(t, b.text("#poll"), "tap it, to see")
	b.click(".modes button:last-child")
	b.sees("#who", "tap it, to see")
	b.nextFrames()
	b.tap(slot(2, "09:30"))
	b.sees("#who", "9:30 AM, 20 can come", "Member number 00", "more")
	b.wantPicked()
	caption := b.text("#who")
	testbed.Contains(t, caption, fmt.Sprintf("and %d more", 20-strings.Count(caption, "Member")))
	testbed.Equal(t, "the caption is whole", eval[bool](b, "who.scrollHeight <= who.clientHeight + 1"), true)

	b.sees("#best", "Member number 04 and 15 more")
	b.click("#best summary")
	b.elapse(nextRead)
	b.sees("#best", "Member number 19")
}

func TestPastSlotsAreSetApartAndTakeNoMark(t *testing.T) {
	s := newPollSite(t)
	s.create("p", mornings)
	s.cast("p", "early", append(march(2, "09:00", "09:30"), march(10, "09:00", "09:30")...)...)
	s.cast("p", "me", march(9, "09:00", "09:30")...)
	s.SetTime("2027-03-10T09:40:00+09:00")
	b := s.open(s.link("p"), inSeoul(device{}))
	b.sees(".grid thead", "3/10")
	b.sees("#best", "still to come", "Past", "Mar 2")
	testbed.Equal(t, "past slots on this page", len(b.texts(".grid .past")), 5)
	b.drag(slot(9, "10:00"), slot(10, "10:30"))
	b.click(slot(10, "09:00"))
	b.click(slot(9, "09:00"))
	b.wantPicked(append(march(9, "09:30"), march(10, "10:00", "10:30")...)...)
}

func TestAnEveningThatPassesMidnightIsOneColumn(t *testing.T) {
	s := newPollSite(t)
	s.create("p", appointment(`"time_zone":"Asia/Seoul","from":"2027-03-02","to":"2027-03-04",
		"day_start":"20:00","day_end":"02:00","slot_minutes":120`))
	b := s.open(s.link("p"), inSeoul(smallPhone))
	testbed.Equal(t, "rows", b.rows(), []string{"8:00 PM ooo", "10:00 PM ooo", "12:00 AM next day ooo"})
	testbed.Equal(t, "columns", b.texts(".grid thead th"), []string{"Tue 3/2", "Wed 3/3", "Thu 3/4"})
	b.drag(slot(2, "22:00"), slot(3, "00:00"))
	b.wantPicked(append(march(2, "22:00"), march(3, "00:00")...)...)
}

func TestTheGridWorksWhileTheBestTimesFail(t *testing.T) {
	s := newPollSite(t)
	s.create("p", mornings)
	s.spoil("GET /v1/polls/p/best-times", gatewayError(502))
	b := s.open(s.link("p"), inSeoul(device{}))
	b.sees("#best", "could not be loaded")
	b.drag(slot(2, "09:00"), slot(2, "09:30"))
	b.vote()
	b.sees("#receipt", "2 slots")
	b.elapse(nextRead)
	b.sees("#best li", "1 of 1")
}

func TestANameIsCleanedOrItsFieldSaysWhatIsWrong(t *testing.T) {
	s := newPollSite(t)
	s.create("p", namedMornings)
	b := s.open(s.link("p"), inSeoul(device{}))
	b.click(slot(2, "09:00"))
	b.enter("#name", "\u200b")
	b.vote()
	b.sees("#name-error", "Enter your name")
	testbed.Equal(t, "the field has the focus", b.focusIsOn(`#name[aria-invalid="true"]`), true)
	b.enter("#name", "Ann\tLee ")
	b.vote()
	testbed.Equal(t, "the outcome", b.text("#outcome"), "You have a seat.")
	testbed.Equal(t, "stored", s.ballot("p").Name, "Ann Lee")
}

func TestAnAppointmentTellsItsLimitBeforeAndWhenItIsPassed(t *testing.T) {
	s := newPollSite(t)
	s.create("p", strings.Replace(mornings, "{", `{"max_choices":2,`, 1))
	b := s.open(s.link("p"), inSeoul(device{}))
	b.sees("#chooser", "Pick up to 2 slots")
	b.drag(slot(2, "09:00"), slot(2, "10:00"))
	b.sees("#outcome", "Choose 2 at most, not 3")
}

func TestAddedDaysAndOptionsAppearAndKeepWhatIsNotSent(t *testing.T) {
	s := newPollSite(t)
	s.create("p", wholeDays)
	b := s.open(s.link("p"), inSeoul(device{}))
	b.click(slot(2, "00:30"))
	s.Backend("PATCH /v1/polls/p", `{"schedule":{"to":"2027-03-07"}}`).Want("200")
	b.elapse(nextRead)
	b.sees(".grid thead", "3/7")
	b.wantPicked(march(2, "00:30")...)

	s.create("bags", bags)
	b.visit(s.link("bags"))
	b.click(option("b"))
	s.Backend("PATCH /v1/polls/bags", `{"options":[{"id":"b","label":"Rucksack"},{"id":"d","label":"Case"}]}`).Want("200")
	b.elapse(nextRead)
	b.sees(option("d"), "Case")
	b.sees(".option:has(:checked)", "Rucksack")
	b.wantHidden("#outcome")
}

func TestASettledPollShowsItsTimeFirstAndItsCalendarFileReadsBack(t *testing.T) {
	s := newPollSite(t)
	title := `회의; a, b \ c ` + strings.Repeat("가나다", 15)
	description := strings.Repeat("Bring a pen, and paper;\n", 30) + "END:VEVENT"
	s.create("p", strings.Replace(mornings, `"When?"`, quote(title)+`,"description":`+quote(description), 1))
	s.Backend("PUT /v1/polls/p/chosen", `{"start":"`+march(10, "09:30")[0]+`"}`).Want("200")
	b := s.open(s.link("p"), inSeoul(smallPhone))
	b.sees("#chosen", "Wed, Mar 10 9:30 AM – 10:30 AM")
	testbed.Equal(t, "the time is in view", b.inView("#chosen-time"), true)
	testbed.Equal(t, "slots outlined on the page that opens", len(b.texts(".settled")), 2)

	b.run(`URL.createObjectURL = (file) => ((globalThis.saved = file.text()), "#");
		HTMLAnchorElement.prototype.click = function () { globalThis.savedAs = this.download; }`)
	b.click("#calendar")
	b.until(`globalThis.savedAs === "p.ics"`)
	b.run(packageScript(t, "ical.js/dist/ical.es5.min.cjs") + ";undefined")
	events := eval[[][]string](b, `saved.then((file) => new ICAL.Component(ICAL.parse(file))
		.getAllSubcomponents("vevent").map((part) => new ICAL.Event(part))
		.map((event) => [event.summary, event.description, String(event.startDate), String(event.endDate)]))`)
	testbed.Equal(t, "events", events, [][]string{{title, description, "2027-03-10T00:30:00Z", "2027-03-10T01:30:00Z"}})
}

func TestATurnedPhoneShowsMoreDaysAndEnoughRows(t *testing.T) {
	s := newPollSite(t)
	s.create("p", strings.Replace(largest, "{", `{"show_names":true,`, 1))
	s.cast("p", "me", march(2, "09:00")...)
	b := s.open(s.link("p"), inSeoul(smallPhone))
	b.click(".pager button:last-child")
	command(b, emulation.SetDeviceMetricsOverride, emulation.SetDeviceMetricsOverrideParams{
		Width: 568, Height: 320, DeviceScaleFactor: 1, Mobile: true,
	})
	b.until(`document.querySelectorAll(".grid thead th").length === 7`)
	b.sees(".grid thead", "3/7")
	b.run(find(slot(2, "12:00")) + `.scrollIntoView({ block: "center" })`)
	if rows := eval[int](b, rowsInView+".length"); rows < 7 {
		t.Errorf("%d rows are in view", rows)
	}
	b.wantNoSidewaysScroll()
	b.screenshot("landscape")
}
