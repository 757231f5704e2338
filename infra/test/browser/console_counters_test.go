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
	narrow := operatorsPhone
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
	b.screenshot("console-counter-phone")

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

func TestEachSnippetCountsTheKeyThatItWasCopiedFor(t *testing.T) {
	b := newBlog(t)
	key := markup + " (50%) 글 😀"
	b.visit(b.site.URL + "/console#key=" + testbed.APIKey + "&counter=" + url.QueryEscape(key))
	b.sees("#snippets", "curl")
	snippets := b.texts("#snippets pre")
	b.run("navigator.clipboard.writeText = async (text) => { globalThis.copied = text }")
	b.click("#snippets .copyable:last-of-type button")
	b.sees("#snippets", "Copied")
	testbed.Equal(t, "copied", eval[string](b.tab, "copied"), snippets[2])
	// ASCII reads the same in a page that names no charset.
	beyondASCII := strings.ContainsFunc(snippets[0], func(r rune) bool { return r > unicode.MaxASCII })
	testbed.Equal(t, "the tag needs a charset", beyondASCII, false)

	b.load("/", snippets[0])
	badge, _, _ := strings.Cut(strings.TrimPrefix(snippets[1], "![visits]("+b.site.URL), ")")
	b.site.Do("GET "+badge, "").Want("200")
	b.site.Do("POST "+strings.TrimPrefix(strings.Split(snippets[2], "'")[1], b.site.URL), "").Want("200")
	testbed.Equal(t, "total", b.site.count(key).Total, 3)
}
