//go:build browser

package browser

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"headcount/infra/test/testbed"
)

func appointment(schedule string) string {
	return `{"title":"When?","capacity":100,"schedule":{` + schedule + `}}`
}

var (
	mornings = appointment(`"time_zone":"Asia/Seoul","from":"2027-03-02","to":"2027-03-10",
		"day_start":"09:00","day_end":"11:00","duration_minutes":60`)
	// largest has 3,000 slots: 24 on each of 125 days.
	largest = appointment(`"time_zone":"Asia/Seoul","from":"2027-03-02","to":"2027-07-04","slot_minutes":60`)
)

// march names slots of a day in March, in Seoul.
func march(day int, clocks ...string) (starts []string) {
	for _, clock := range clocks {
		starts = append(starts, fmt.Sprintf("2027-03-%02dT%s:00+09:00", day, clock))
	}
	return starts
}

func slot(day int, clock string) string { return `[data-start="` + march(day, clock)[0] + `"]` }

func (b *tab) drag(from, to string) {
	b.t.Helper()
	start, end := b.middle(from), b.middle(to)
	b.do(
		chromedp.MouseEvent("mousePressed", start.X, start.Y, chromedp.ButtonLeft, chromedp.ClickCount(1)),
		chromedp.MouseEvent("mouseMoved", end.X, end.Y, chromedp.ButtonLeft),
		chromedp.MouseEvent("mouseReleased", end.X, end.Y, chromedp.ButtonLeft, chromedp.ClickCount(1)))
}

// swipe puts a finger down, holds it for a time, moves it and lifts it.
func (b *tab) swipe(from, to string, hold time.Duration) {
	b.t.Helper()
	start, end := b.middle(from), b.middle(to)
	b.touch("touchStart", start)
	b.until("document.activeElement === " + find(from))
	b.elapse(hold)
	for _, share := range []float64{0.4, 0.7, 1} {
		b.touch("touchMove", point{start.X + share*(end.X-start.X), start.Y + share*(end.Y-start.Y)})
	}
	b.touch("touchEnd")
}

// wantPicked waits until just these slots of the page are picked.
func (b *tab) wantPicked(starts ...string) {
	b.t.Helper()
	b.until(`[...document.querySelectorAll('[aria-selected="true"]')]
		.map((cell) => cell.dataset.start).sort().join() === ` + quote(append([]string{}, starts...)) + ".join()")
}

// rows draws the grid as text: each row's heading, then "o" for a slot and "-" for none.
func (b *tab) rows() []string {
	b.t.Helper()
	b.until(find("[data-start]"))
	return eval[[]string](b, `[...document.querySelectorAll(".grid tbody tr")].map(({ cells: [heading, ...cells] }) =>
		heading.textContent.replace(/\s/g, " ") + " " + cells.map((cell) => cell.dataset.start ? "o" : "-").join(""))`)
}

func TestDraggingPicksABlockAndShowsTheHeatAndTheBestTimes(t *testing.T) {
	s := newPollSite(t)
	s.create("p", mornings)
	s.cast("p", "other", march(3, "09:30", "10:00", "10:30")...)
	b := s.open(s.link("p"), device{zone: "America/Los_Angeles"})
	b.sees("#chooser", "America/Los_Angeles", "Mon 3/1", "4:00 PM")

	b.drag(slot(3, "10:00"), slot(2, "09:00"))
	b.drag(slot(2, "09:30"), slot(2, "10:30"))
	b.vote()
	testbed.Equal(t, "stored", s.ballot("p").Choices, append(march(2, "09:00"), march(3, "09:00", "09:30", "10:00")...))
	testbed.Equal(t, "who can come",
		[]string{b.text(slot(2, "09:00")), b.text(slot(2, "09:30")), b.text(slot(3, "09:30"))}, []string{"1", "", "2"})
	testbed.Equal(t, "best times from before the ballot", b.texts("#best li"), []string{})

	b.elapse(nextRead)
	testbed.Equal(t, "best times", b.texts("#best li"), []string{
		"Tue, Mar 2 4:30 PM – 5:30 PM 2 of 2",
		"Tue, Mar 2 4:00 PM – 5:00 PM 1 of 2",
		"Tue, Mar 2 5:00 PM – 6:00 PM 1 of 2",
	})
	shades := eval[int](b, `new Set([...document.querySelectorAll("[data-start]")]
		.map((cell) => getComputedStyle(cell).backgroundImage)).size`)
	testbed.Equal(t, "shades, for nobody, one and two", shades, 3)
}

func TestAFingerTapsOrHoldsToPickAndNoSwipePicks(t *testing.T) {
	s := newPollSite(t)
	s.create("p", mornings)
	seoul := phone
	seoul.zone = "Asia/Seoul"
	b := s.open(s.link("p"), seoul)
	b.swipe(slot(2, "09:00"), slot(2, "09:00"), 0)
	b.wantPicked(march(2, "09:00")...)
	b.swipe(slot(3, "09:00"), slot(3, "10:30"), time.Second)
	marks := append(march(2, "09:00"), march(3, "09:00", "09:30", "10:00", "10:30")...)
	b.wantPicked(marks...)
	b.swipe(slot(5, "09:00"), slot(5, "10:30"), 0)
	b.swipe(slot(6, "09:30"), slot(7, "09:30"), 0)
	b.nextFrames()
	b.wantPicked(marks...)
	b.wantNoSidewaysScroll()
}

func TestTheGridWorksByKeyboardAcrossItsPages(t *testing.T) {
	s := newPollSite(t)
	s.create("p", mornings)
	b := s.open(s.link("p"), device{zone: "Asia/Seoul"})
	b.tabTo("[data-start]")
	b.press(" ", kb.ArrowRight, kb.ArrowDown)
	b.do(chromedp.KeyEvent(kb.ArrowRight+kb.End+kb.ArrowUp, chromedp.KeyModifiers(kb.ModifierShift)))
	b.press(kb.PageDown, kb.ArrowRight, kb.End, kb.Enter)
	testbed.Equal(t, "what a screen reader hears",
		eval[string](b, `document.activeElement.ariaLabel.replace(/\s/g, " ")`), "Wed, Mar 10 10:30 AM, 0 can come")
	b.press(kb.Tab, kb.Enter)
	b.sees("#receipt", "6 slots")
	want := slices.Concat(march(2, "09:00"), march(3, "09:30", "10:00"), march(4, "09:30", "10:00"), march(10, "10:30"))
	testbed.Equal(t, "stored", s.ballot("p").Choices, want)
}

func TestEachRealSlotAppearsOnceAcrossAClockChange(t *testing.T) {
	s := newPollSite(t)
	night := `"time_zone":"Europe/Berlin","day_start":"01:30","day_end":"03:30",`
	s.create("spring", appointment(night+`"from":"2027-03-27","to":"2027-03-29"`))
	s.create("autumn", appointment(night+`"from":"2027-10-30","to":"2027-11-01"`))
	s.create("seoul", appointment(`"time_zone":"Asia/Seoul","from":"2027-03-27","to":"2027-03-29",
		"day_start":"23:00","day_end":"23:30"`))
	b := s.open(s.link("spring"), device{zone: "Europe/Berlin"})
	testbed.Equal(t, "a day with no 02:30", b.rows(),
		[]string{"1:30 AM ooo", "2:00 AM o-o", "2:30 AM o-o", "3:00 AM ooo"})
	b.visit(s.link("seoul"))
	testbed.Equal(t, "a change in the voter's zone alone", b.rows(), []string{"3:00 PM o--", "4:00 PM -oo"})

	b.visit(s.link("autumn"))
	testbed.Equal(t, "a day with two", b.rows(),
		[]string{"1:30 AM ooo", "2:00 AM ooo", "2:30 AM ooo", "2:00 AM GMT+1 -o-", "2:30 AM GMT+1 -o-", "3:00 AM ooo"})
	b.click(".grid tbody tr:nth-child(5) [data-start]")
	b.vote()
	testbed.Equal(t, "stored", s.ballot("autumn").Choices, []string{"2027-10-31T02:30:00+01:00"})
	b.elapse(nextRead)
	b.sees("#best", "Sun, Oct 31 2:30 AM GMT+1 – 3:00 AM")
}

func TestAllOfThreeThousandSlotsCanBePickedAndSent(t *testing.T) {
	s := newPollSite(t)
	s.create("p", largest)
	b := s.open(s.link("p"), device{zone: "Asia/Seoul"})
	b.tabTo("[data-start]")
	testbed.Equal(t, "cells in the document", len(b.texts("[data-start]")), 7*24)
	// Real key presses for 18 pages would take seconds, and show nothing more.
	b.run(`{
		const press = (key, shiftKey) =>
		document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key, shiftKey, bubbles: true }));
		for (let page = 0; page < 18; page++) {
			for (const key of ["End", ...Array(6).fill("ArrowRight")]) press(key, true);
			press("PageDown");
			press("Home");
		}
	}`)
	b.vote()
	b.sees("#receipt", "3,000 slots")
	testbed.Equal(t, "stored", len(s.ballot("p").Choices), 3000)
}
