//go:build browser

package browser

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/chromedp/chromedp/kb"

	"headcount/infra/test/testbed"
)

func (s *site) visit(key, device string, times int) {
	for range times {
		s.Backend("POST /v1/counters/blog/visits?device="+device+"&key="+url.QueryEscape(key), "").Want("200")
	}
}

// flushGroups makes the group figures exact.
func (s *site) flushGroups() {
	s.T.Helper()
	s.Backend("POST /v1/flush", "").Want("200")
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
	s.flushGroups()
	narrow := smallPhone
	narrow.zone = "America/Los_Angeles"
	b := s.console("", narrow)
	b.click("#top li a")
	b.sees("#counter", "/글", "Total 18,815", "No visits in these days")
	testbed.Equal(t, "the top", b.texts("#top li")[:2], []string{"/글 18,815", markup + " 6"})
	b.click("#show-more")
	b.until(`document.querySelectorAll("#top li").length === 12`)

	b.click("#top li:nth-child(2) a")
	b.sees("#counter", markup, "Total 6 Today 2 PC 3 Mobile 3", "Mar 2 2 visits · 0 PC · 2 mobile")
	b.tabTo("[role=slider]")
	b.press(kb.ArrowLeft)
	b.sees(".readout", "Mar 1 4 visits · 3 PC · 1 mobile")
	heights := eval[[]int](b, `["::after", "::before"].map((part) => Math.round(
		100 * parseFloat(getComputedStyle(`+find(".days :nth-last-child(2)")+`, part).height) /
		`+find(".days")+`.clientHeight))`)
	testbed.Equal(t, "percent of the height for PC and mobile", heights, []int{75, 25})
	b.set("#counter select", "365")
	b.until(find(".days") + ".children.length === 365")
	testbed.Equal(t, "the axis", b.texts(".axis span"), []string{"Mar 3, 2026", "Sep 1, 2026", "Mar 2, 2027"})
	b.wantNoSidewaysScroll()

	b.set("#groups", "+")
	b.enter("[name=group]", "shop")
	b.press(kb.Enter)
	b.sees("#view", "Nothing counted yet", "not public", "Bearer $HEADCOUNT_API_KEY")
}

func TestTheConsoleListsGroupsAndShowsASitesTotalAndEachPeriodsTop(t *testing.T) {
	s := newSite(t)
	for _, day := range []struct {
		key           string
		visits, later int
	}{{"/old", 5, 1}, {"/month", 4, 22}, {"/eighth-day", 3, 1}, {"/week", 2, 6}, {"/today", 1, 0}} {
		s.visit(day.key, "pc", day.visits)
		s.flushGroups()
		s.Advance(time.Duration(day.later) * 24 * time.Hour)
	}
	s.Backend("POST /v1/counters/shop/visits?key=cart", "").Want("200")
	s.flushGroups()
	b := s.console("", device{})
	b.sees("#counter", "Whole site", "Total 15 Today 1", "Mar 31 1 visit")
	b.sees("#groups", "shop")
	testbed.Equal(t, "the groups", b.texts("#groups option"), []string{"blog", "shop", "Another…"})

	for _, period := range [][2]string{
		{"today", "/today 1"}, {"week", "/week 2 /today 1"}, {"month", "/month 4 /eighth-day 3 /week 2 /today 1"},
	} {
		b.click("#top [value=" + period[0] + "]")
		b.until(shown(".top-list") + " === " + quote(period[1]))
	}
	b.click("#top li a")
	b.reload()
	b.sees("#counter", "/month", "Total 4")
	b.sees("#top [aria-pressed=true]", "Month")
	b.click("#to-site")
	b.sees("#counter", "Total 15")
	b.set("#groups", "shop")
	b.sees("#top", "cart 1")
}

func TestTheCounterBoxFindsAnAddressAsTheTagCountsIt(t *testing.T) {
	s := newSite(t)
	s.visit("/about", "pc", 3)
	s.visit("/exact/", "pc", 2)
	s.visit("/#/inbox", "pc", 1)
	b := s.console("", device{})
	for _, typed := range []struct{ text, key, total string }{
		{"/about/", "/about", "3"},
		{"https://blog.example/about/index.html?utm=" + strings.Repeat("x", 600) + "#top", "/about", "3"},
		{"/exact/", "/exact/", "2"},
		{"blog.example/about", "/about", "3"},
		{"https://blog.example/#/inbox", "/#/inbox", "1"},
		{"team/readme", "team/readme", "0"},
	} {
		b.enter(named("counter"), typed.text)
		b.press(kb.Enter)
		b.settle()
		b.sees("#counter", "Total "+typed.total)
		testbed.Equal(t, "the key for "+typed.text, b.text("#counter h2"), typed.key)
	}
}

func TestAPeriodsRankingSaysHowOldItIs(t *testing.T) {
	s := newSite(t)
	s.visit("/a", "pc", 1)
	s.flushGroups()
	b := s.console("&period=today", device{})
	b.sees("#top", "read at 3:00", "/a 1")
	s.visit("/a", "pc", 1)
	s.flushGroups()
	b.run("clock.hideTab(true)")
	b.elapse(4 * time.Minute)
	b.sees("#top", "read at 3:00", "/a 1")
	b.run("clock.hideTab(false)")
	b.sees("#top", "read at 3:04", "/a 2")

	s.visit("/a", "pc", 1)
	s.flushGroups()
	b.click("#refresh")
	b.sees("#top", "/a 3")
}

// snippets lists what the console offers for a use.
func (b *tab) snippets(use string) []string {
	b.t.Helper()
	b.click("#snippets [value=" + use + "]")
	b.until(find("#snippets [aria-pressed=true][value=" + use + "]"))
	return b.texts("#snippets pre")
}

func TestEachSnippetCountsTheKeyThatItWasCopiedForOnce(t *testing.T) {
	b := newBlog(t)
	key := markup + " (50%) 글 😀"
	b.visit(b.site.URL + "/console#key=" + testbed.APIKey + "&counter=" + url.QueryEscape(key))
	tag, badges, curl := b.snippets("page")[0], b.snippets("badge"), b.snippets("backend")[0]
	b.run("navigator.clipboard.writeText = async (text) => { globalThis.copied = text }")
	b.click("#snippets .copyable button")
	b.sees("#snippets", "Copied")
	testbed.Equal(t, "copied", eval[string](b.tab, "copied"), curl)
	// ASCII reads the same in a page that names no charset.
	beyondASCII := func(r rune) bool { return r > unicode.MaxASCII }
	testbed.Equal(t, "the tag needs a charset", strings.ContainsFunc(tag, beyondASCII), false)

	fetch := func(badge string) {
		path, _, _ := strings.Cut(strings.TrimPrefix(badge, "![visits]("+b.site.URL), ")")
		b.site.Do("GET "+path, "").Want("200")
	}
	b.load("/", tag)
	fetch(badges[0])
	testbed.Equal(t, "visits of a page with the tag and its badge", b.site.count(key).Total, 1)
	fetch(badges[1])
	b.site.Do("POST "+strings.TrimPrefix(strings.Split(curl, "'")[1], b.site.URL), "").Want("200")
	testbed.Equal(t, "total", b.site.count(key).Total, 3)
}

func TestTheWholeSitesSnippetsShowListsAndTotalsAndCountRoutes(t *testing.T) {
	b := newBlog(t)
	b.site.setBase("/about", 40)
	b.site.setBase("/other", 2)
	b.site.flushGroups()
	b.visit(b.site.URL + "/console#key=" + testbed.APIKey)
	testbed.Equal(t, "badges, which would count a made-up key", len(b.snippets("badge")), 0)
	testbed.Contains(t, b.snippets("backend")[0], "$PAGE")
	list, total, app := b.snippets("list")[0], b.snippets("site")[0], b.snippets("app")[0]

	b.load("/total", total)
	b.sees("[data-headcount]", "42")
	b.load("/list", list)
	b.sees("[data-headcount]", "40")
	b.load("/app", app)
	b.run(`history.pushState(null, "", "/inbox")`)
	b.await("the route's visit", func() bool { return b.site.count("/inbox").Total == 1 })
}
