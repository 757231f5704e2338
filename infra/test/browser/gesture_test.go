//go:build browser

package browser

import (
	"fmt"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"headcount/infra/test/testbed"
)

// wholeDays is several screens long on a phone.
var wholeDays = appointment(`"time_zone":"Asia/Seoul","from":"2027-03-02","to":"2027-03-06"`)

func inSeoul(as device) device {
	as.zone = "Asia/Seoul"
	return as
}

// nextFrames waits until the page has handled the input so far.
func (b *tab) nextFrames() {
	b.t.Helper()
	b.run("new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(() => resolve())))")
}

func TestAFingerThatStopsAScrollPicksNothing(t *testing.T) {
	s := newPollSite(t)
	s.create("p", wholeDays)
	b := s.open(s.link("p"), inSeoul(smallPhone))
	// The page glides until a finger lands, as after a fling.
	b.run(`{
		let gliding = true;
		clock.timeEvents();
		scrollTo(0, 500);
		addEventListener("pointerdown", () => (gliding = false));
		(function glide() { if (gliding) scrollBy(0, scrollY > 900 ? -400 : 1), requestAnimationFrame(glide); })();
	}`)
	b.until("scrollY > 505")
	middle := point{160, 250}
	b.touch("touchStart", middle)
	b.nextFrames()
	b.elapse(time.Second)
	b.touch("touchEnd")
	b.nextFrames()
	b.wantPicked()

	b.tapAt(middle)
	b.until(`document.querySelectorAll(` + quote(picked) + `).length === 1`)
}

func TestAPinchAndThePanAfterItPickNothing(t *testing.T) {
	s := newPollSite(t)
	s.create("p", mornings)
	b := s.open(s.link("p"), inSeoul(phone))
	first, second := b.middle(slot(2, "09:00")), b.middle(slot(5, "10:00"))
	b.touch("touchStart", first)
	b.touch("touchStart", first, second)
	b.nextFrames()
	b.elapse(time.Second)
	b.touch("touchEnd")
	b.nextFrames()
	b.wantPicked()

	command(b, emulation.SetPageScaleFactor, emulation.SetPageScaleFactorParams{PageScaleFactor: 1.5})
	b.until("visualViewport.scale > 1")
	from := point{second.X, first.Y}
	b.touch("touchStart", from)
	b.until(`document.activeElement.matches("[data-start]")`)
	for across := 20.0; across <= 100; across += 20 {
		b.touch("touchMove", point{from.X - across, from.Y})
	}
	b.touch("touchEnd")
	b.until("visualViewport.offsetLeft > 0")
	b.wantPicked()
}

func TestADragToTheEdgeMarksWhatItScrollsTo(t *testing.T) {
	s := newPollSite(t)
	s.create("p", wholeDays)
	s.cast("p", "me", march(6, "00:00")...)
	b := s.open(s.link("p"), inSeoul(smallPhone))
	from := b.middle(slot(2, "00:00"))
	b.await("the hold to pick", func() bool {
		b.touch("touchStart", from)
		b.nextFrames()
		b.elapse(time.Second)
		return len(b.texts(`[aria-selected="true"]`)) == 2
	})
	b.touch("touchMove", point{from.X, from.Y + 30})
	b.touch("touchMove", point{from.X, 560})
	b.until(find(slot(2, "23:30")) + `.ariaSelected === "true"`)
	b.touch("touchEnd")
	b.sees("#outcome", "not sent yet")
	b.vote()
	b.sees("#receipt", "49 slots")
}

func TestANoticeDuringADragDoesNotCutItShort(t *testing.T) {
	s := newPollSite(t)
	s.create("p", mornings)
	b := s.open(s.link("p"), inSeoul(device{}))
	from, to := b.middle(slot(2, "09:00")), b.middle(slot(2, "10:30"))
	b.do(chromedp.MouseEvent("mousePressed", from.X, from.Y, chromedp.ButtonLeft, chromedp.ClickCount(1)))
	s.spoil("GET /v1/polls/p", loseReply)
	b.elapse(nextRead)
	b.sees("#offline", "Trying again")
	b.do(
		chromedp.MouseEvent("mouseMoved", to.X, to.Y, chromedp.ButtonLeft),
		chromedp.MouseEvent("mouseReleased", to.X, to.Y, chromedp.ButtonLeft, chromedp.ClickCount(1)))
	b.wantPicked(march(2, "09:00", "09:30", "10:00", "10:30")...)
}

func TestDatesAndCountsStayWholeAt320Pixels(t *testing.T) {
	s := newPollSite(t)
	s.create("p", `{"title":"When?","capacity":200,"schedule":{"time_zone":"UTC","from":"2027-10-28","to":"2027-11-06",
		"day_start":"09:00","day_end":"10:00"}}`)
	const start = "2027-10-31T09:00:00Z"
	s.cast("p", "me", start)
	for i := range 119 {
		s.cast("p", fmt.Sprint("voter-", i), start)
	}
	for language, date := range map[string]string{"en-US": "Sun 10/31", "de-DE": "Sun 31.10.", "ko": "일 10/31"} {
		narrow := smallPhone
		narrow.language = language
		b := s.open(s.link("p"), narrow)
		b.sees(".grid thead", date)
		b.sees(`[aria-selected="true"]`, "120")
		// The text of a cell must start after the cell's edge, or the mark in it, and end before its other edge.
		clipped := eval[[]string](b, `[...document.querySelectorAll('th, [aria-selected="true"]')].filter((cell) => {
			const range = new Range();
			range.selectNodeContents(cell);
			const [text, box] = [range.getBoundingClientRect(), cell.getBoundingClientRect()];
			const mark = parseFloat(getComputedStyle(cell, "::before").width) || 0;
			return text.left < box.left + mark - 0.5 || text.right > box.right + 0.5;
		}).map((cell) => cell.textContent)`)
		testbed.Equal(t, "clipped in "+language, clipped, []string{})
		b.wantNoSidewaysScroll()
	}
}

func TestUnsentMarksOutlastAReload(t *testing.T) {
	s := newPollSite(t)
	s.create("p", mornings)
	b := s.open(s.link("p"), inSeoul(device{}))
	b.drag(slot(2, "09:00"), slot(2, "09:30"))
	b.reload()
	b.wantPicked(march(2, "09:00", "09:30")...)
	b.sees("#outcome", "not sent yet")

	b.visit(s.URL + "/p/p#token=" + s.Token("another", "p"))
	b.until(find("[data-start]"))
	b.wantPicked()
}
