//go:build browser

package browser

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"headcount/infra/test/testbed"
	"headcount/shared/poll"
)

func (s *site) console(view string, as device) *tab {
	s.T.Helper()
	return s.open(s.URL+"/console#key="+testbed.APIKey+view, as)
}

func (s *site) visit(key, device string, times int) {
	for range times {
		s.Backend("POST /v1/counters/blog/visits?device="+device+"&key="+url.QueryEscape(key), "").Want("200")
	}
}

func TestTheConsoleKeepsTheKeyOutOfTheAddressAndForgetsIt(t *testing.T) {
	s := newSite(t)
	b := s.console("", device{})
	b.sees("#view", "Nothing counted yet")
	testbed.Equal(t, "the address", eval[string](b, "location.href"), s.URL+"/console")
	testbed.Equal(t, "kept beyond the tab", eval[string](b, "document.cookie + Object.keys(localStorage)"), "")
	b.do(chromedp.Reload())
	b.click("#sign-out")
	testbed.Equal(t, "the key is still stored", eval[bool](b, "Object.values(sessionStorage).includes("+quote(testbed.APIKey)+")"), false)

	for _, wrong := range []string{"wrong", "열쇠", s.Token("me", "*")} {
		b.enter("#key", wrong)
		b.press(kb.Enter)
		b.settle()
		b.sees("#sign-in", "not this deployment's API key")
	}
	s.spoil("GET /v1/status", gatewayError(http.StatusBadGateway))
	b.enter("#key", " "+testbed.APIKey+" ")
	b.press(kb.Enter)
	b.sees("#sign-in", "status 502")
	b.press(kb.Enter)
	b.sees("#view", "Most visited")
}

func TestTheConsoleRanksCountersAndChartsTheirDaysInTheDeploymentsZone(t *testing.T) {
	s := newSite(t, testbed.Settings{"HEADCOUNT_TIME_ZONE": "Asia/Seoul"})
	s.visit(markup, "pc", 3)
	s.visit(markup, "mobile", 1)
	s.Advance(24 * time.Hour)
	s.visit(markup, "mobile", 2)
	s.setBase("/글", 18815)
	for i := range 10 {
		s.visit(fmt.Sprint("/", i), "pc", 1)
	}
	s.Flush()
	narrow := phone
	narrow.zone = "America/Los_Angeles"
	b := s.console("", narrow)
	b.sees("#counter", "/글", "Total 18,815", "No visits in these days")
	testbed.Equal(t, "the top", b.texts("#top li")[:2], []string{"/글 18,815", markup + " 6"})
	b.click("#top button")
	b.until(`document.querySelectorAll("#top li").length === 12`)

	b.click("#top li:nth-child(2) a")
	b.sees("#counter", markup, "Total 6 Today 2 PC 3 Mobile 3", "Mar 2 2 visits · 0 PC · 2 mobile")
	b.tabTo("[role=slider]")
	b.press(kb.ArrowLeft)
	b.sees(".readout", "Mar 1 4 visits · 3 PC · 1 mobile")
	heights := eval[[]int](b, `["::after", "::before"].map((part) =>
		Math.round(100 * parseFloat(getComputedStyle(`+find(".days :nth-last-child(2)")+`, part).height) / `+find(".days")+`.clientHeight))`)
	testbed.Equal(t, "percent of the height for PC and mobile", heights, []int{75, 25})
	b.set("#counter select", "365")
	b.until(find(".days") + ".children.length === 365")
	b.wantNoSidewaysScroll()

	b.enter("[name=group]", "shop")
	b.press(kb.Enter)
	b.sees("#view", "Nothing counted yet", "not public", "Bearer $HEADCOUNT_API_KEY")
}

func TestTheConsoleShowsFlushLagAndFailures(t *testing.T) {
	s := newSite(t)
	s.visit("/a", "pc", 1)
	// Marks go by the real clock, so this one is made older by hand.
	testbed.Must(t, s.Redis.Admin.ZIncrBy(t.Context(), s.Redis.Keys("*:changed")[0], -float64(time.Hour.Microseconds()), "blog:/a").Err())
	s.spoil("GET /v1/counters/blog/top", gatewayError(http.StatusServiceUnavailable))
	b := s.console("", device{})
	b.sees("#health", "Flush lag 3,6", " s · 1 pending")
	b.sees("#top", "status 503", "Trying again")
	s.Flush()
	b.elapse(nextRead)
	b.sees("#health", "All visits stored")
	testbed.Equal(t, "the top", b.text("#top"), "Most visited at the last flush /a 1")
	s.Redis.Wire.Set(testbed.Down)
	b.elapse(nextRead)
	b.sees("#health", "Redis is down")
}

func TestEachSnippetCountsTheKeyThatItWasCopiedFor(t *testing.T) {
	b := newBlog(t)
	key := markup + " (50%) 글"
	b.visit(b.site.URL + "/console#key=" + testbed.APIKey + "&counter=" + url.QueryEscape(key))
	b.sees("#snippets", "curl")
	snippets := b.texts("#snippets pre")
	b.run("navigator.clipboard.writeText = async (text) => { globalThis.copied = text }")
	b.click("#snippets .copyable:last-of-type button")
	b.sees("#snippets", "Copied")
	testbed.Equal(t, "copied", eval[string](b.tab, "copied"), snippets[2])

	b.load("/", snippets[0])
	badge, _, _ := strings.Cut(strings.TrimPrefix(snippets[1], "![visits]("+b.site.URL), ")")
	b.site.Do("GET "+badge, "").Want("200")
	b.site.Do("POST "+strings.TrimPrefix(strings.Split(snippets[2], "'")[1], b.site.URL), "").Want("200")
	testbed.Equal(t, "total", b.site.count(key).Total, 3)
}

func (b *tab) createPoll(kind, title string, fill func()) poll.View {
	b.t.Helper()
	b.click("#to-polls")
	b.click(".view-head a")
	b.click("[value=" + kind + "]")
	b.enter("[name=title]", title)
	fill()
	b.click("#create .primary")
	b.sees("#tally", "seats left")
	testbed.Equal(b.t, "the heading", b.text("#view h1"), title)
	return b.site.poll(eval[string](b, `new URLSearchParams(location.hash.slice(1)).get("id")`))
}

func TestAPollsOnlyConsoleCreatesEachKindOfPoll(t *testing.T) {
	s := newPollSite(t)
	b := s.console("", device{zone: "Asia/Seoul"})
	b.sees("#view", "No polls yet")
	b.wantHidden("#to-counters", "#health")

	vote := b.createPoll("vote", markup, func() {
		b.click("#create fieldset .actions button")
		b.enter(`[aria-label="Option 1"]`, "Tote <b>")
		b.enter(`[aria-label="Seats in option 1"]`, "30")
		b.enter(`[aria-label="Option 3"]`, "배낭")
		b.enter("[name=max_choices]", "2")
		b.set("[name=opens_at]", "2027-03-02T09:00")
		b.set("[name=closes_at]", "2027-03-03T09:00")
		b.set("[name=when_full]", "stay_open")
		b.click("[name=public]")
	})
	testbed.Equal(t, "the vote", quote(vote.Definition), quote(poll.Definition{
		Title: markup, Capacity: 100, MaxChoices: 2, WhenFull: poll.StayOpen, Public: true,
		OpensAt: time.Date(2027, 3, 2, 0, 0, 0, 0, time.UTC), ClosesAt: time.Date(2027, 3, 3, 0, 0, 0, 0, time.UTC),
	}))
	testbed.Equal(t, "its options", vote.Options, []poll.OptionTally{
		{Option: poll.Option{ID: "1-tote-b", Label: "Tote <b>", Capacity: 30}}, {Option: poll.Option{ID: "2", Label: "배낭"}},
	})

	signUp := b.createPoll("signup", "커피 쿠폰", func() { b.enter("[name=capacity]", "7") })
	testbed.Equal(t, "the sign-up", signUp.Definition, poll.Definition{Title: "커피 쿠폰", Capacity: 7, MaxChoices: 1, WhenFull: poll.CloseWhenFull})

	meeting := b.createPoll("appointment", "Lunch", func() {
		b.enter("[name=id]", "lunch")
		b.set("[name=day_end]", "00:00")
		b.set("[name=to]", "2028-03-01")
		b.click("#create .primary")
		b.sees("#create", "more than 3000 slots")
		b.set("[name=to]", "2027-03-03")
	})
	testbed.Equal(t, "the schedule", meeting.Schedule, &poll.Schedule{
		TimeZone: "Asia/Seoul", From: "2027-03-02", To: "2027-03-03", DayStart: "09:00", DayEnd: "24:00", SlotMinutes: 30, DurationMinutes: 60,
	})
	b.click("#to-polls")
	b.sees(".poll-list", markup, "Not open yet", "커피 쿠폰", "0 of 7 taken", "Appointment · lunch")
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
	b.wantHidden("#download")
}

func TestAnOperatorInvitesWatchesClosesAndDownloads(t *testing.T) {
	s := newPollSite(t)
	s.create("p", bags)
	b := s.console("&view=poll&id=p", device{})
	b.enter("[name=voter]", "김민수")
	b.press(kb.Enter)
	b.sees("#invite", "Link for 김민수")
	s.open(b.text("#invite pre"), device{}).vote("a")
	b.elapse(2 * time.Second)
	b.sees("#tally", "9 seats left", "Tote Full 1 vote")

	s.spoil("POST /v1/polls/p/close", loseReply)
	b.click("#close")
	b.click("dialog .danger")
	b.sees("#ballots", "Asking again")
	b.elapse(nextRead)
	b.sees("#view", "The poll is closed", "1 person took part")
	b.wantHidden("#close")
	testbed.Equal(t, "status", s.poll("p").Status, poll.Closed)

	testbed.Equal(t, "the download", b.download("p-ballots.csv"), s.Backend("GET /v1/polls/p/ballots.csv", "").Body)

	b.click("#to-polls")
	b.sees(".poll-list", "Closed")
	before := len(s.received("GET /v1/polls/p"))
	b.elapse(nextRead)
	testbed.Equal(t, "reads of a poll that is no longer on screen", len(s.received("GET /v1/polls/p")), before)
}

// download presses the button, and returns the file that the browser saves under a name.
func (b *tab) download(name string) string {
	b.t.Helper()
	folder := b.t.TempDir()
	_, err := chromedp.CallBrowser(b.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{
		Behavior: "allow", BrowserContextID: chromedp.FromContext(b.ctx).BrowserContextID, DownloadPath: folder,
	})
	testbed.Must(b.t, err)
	b.click("#download")
	var content []byte
	b.await("the file "+name, func() bool {
		content, _ = os.ReadFile(filepath.Join(folder, name)) // It is not there until it is whole.
		return len(content) > 0
	})
	return string(content)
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
