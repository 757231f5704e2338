//go:build browser

package browser

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"headcount/infra/test/testbed"
)

// operatorsPhone is 390 px wide, at which the header once broke its words.
var operatorsPhone = device{agent: phoneAgent, width: 390, touch: true}

func (s *site) console(view string, as device) *tab {
	s.T.Helper()
	return s.open(s.URL+"/console#key="+testbed.APIKey+view, as)
}

// agree answers the open question with yes.
func (b *tab) agree() {
	b.t.Helper()
	b.click("dialog .danger")
}

// seesAtField waits until a message stands at one field of a form.
func (b *tab) seesAtField(name string, parts ...string) {
	b.t.Helper()
	b.sees(".field:has([name="+quote(name)+"]) .finding", parts...)
}

// download presses a button, and returns the file that the browser saves under a name.
func (b *tab) download(button, name string) string {
	b.t.Helper()
	folder := b.t.TempDir()
	_, err := chromedp.CallBrowser(b.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{
		Behavior: "allow", BrowserContextID: chromedp.FromContext(b.ctx).BrowserContextID, DownloadPath: folder,
	})
	testbed.Must(b.t, err)
	b.click(button)
	var content []byte
	b.await("the file "+name, func() bool {
		content, _ = os.ReadFile(filepath.Join(folder, name)) // It is not there until it is whole.
		return len(content) > 0
	})
	return string(content)
}

func TestTheConsoleKeepsTheKeyOutOfTheAddressAndForgetsIt(t *testing.T) {
	s := newSite(t)
	b := s.console("", device{})
	b.sees("#view", "Nothing counted yet")
	testbed.Equal(t, "the address", eval[string](b, "location.href"), s.URL+"/console")
	testbed.Equal(t, "kept beyond the tab", eval[string](b, "document.cookie + Object.keys(localStorage)"), "")
	b.reload()
	b.click("#sign-out")
	testbed.Equal(t, "kept after signing out", eval[int](b, "sessionStorage.length"), 0)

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

func TestTheConsoleShowsFlushLagAndFailures(t *testing.T) {
	s := newSite(t)
	s.visit("/a", "pc", 1)
	s.Redis.ShiftMark("blog:/a", -time.Hour)
	s.spoil("GET /v1/counters/blog/top", gatewayError(http.StatusServiceUnavailable))
	b := s.console("", operatorsPhone)
	b.sees("#health", "Flush lag 3,6", " s · 1 pending")
	b.sees("#top", "status 503", "Trying again")
	testbed.Equal(t, "lines that each section's name takes", eval[[]int](b, `[...sections.children].map((link) => {
		const name = new Range();
		name.selectNodeContents(link);
		return name.getClientRects().length;
	})`), []int{1, 1, 1, 1})
	b.wantNoSidewaysScroll()
	b.screenshot("console-lag-phone")

	s.Flush()
	b.elapse(nextRead)
	b.sees("#health", "All visits stored")
	testbed.Equal(t, "the top", b.text("#top"), "Most visited at the last flush Today Week Month All time /a 1")
	s.Redis.Wire.Set(testbed.Down)
	b.elapse(nextRead)
	b.sees("#health", "Redis is down")
}

func TestTheConsoleSaysAtOnceThatTheServiceIsDownAndTakesItBack(t *testing.T) {
	s := newSite(t)
	s.create("p", bags)
	b := s.console("&view=poll&id=p", device{})
	b.sees("#health", "All visits stored")
	b.sees("#ballots", "Nobody yet")

	s.spoilAll(gatewayError(http.StatusBadGateway))
	b.click("#download")
	b.sees("#ballots", "status 502")
	b.sees("#health", "Service is down") // The page's clock has not moved.
	b.elapse(nextRead)
	b.sees("#view", "Trying again", "Which bag?")
	b.screenshot("console-outage")

	s.spoilAll(nil)
	b.elapse(2 * time.Second)
	b.sees("#health", "All visits stored")
	b.until(`![...document.querySelectorAll("[data-tone=bad]")].some((node) => node.checkVisibility())`)
}

func TestAConsoleWhoseScriptDidNotArriveSaysToReload(t *testing.T) {
	s := newPollSite(t)
	s.spoil("GET /assets/console/forms.js", gatewayError(http.StatusTooManyRequests))
	b := s.newTab(device{})
	b.letFilesFail()
	b.visit(s.URL + "/console/#key=" + testbed.APIKey)
	b.run(find(".overdue") + ".getAnimations().forEach((wait) => wait.finish())")
	b.sees("#loading", "Reload the page")
	b.reload()
	b.sees("#view", "No polls yet")
}

func TestTheConsoleShowsPendingEventsAndReachedLimits(t *testing.T) {
	endpoint := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(endpoint.Close)
	s := newSite(t, testbed.Settings{
		"HEADCOUNT_NEW_KEYS_PER_DAY": "1", "HEADCOUNT_WEBHOOK_URL": endpoint.URL,
		"HEADCOUNT_WEBHOOK_SECRET": "whsec_dGVzdC13ZWJob29rLXNlY3JldC0wMTIzNDU2Nzg5YWI=",
	})
	s.create("p", `{"title":"Drop","capacity":5,"notify":true}`)
	s.cast("p", "ann")
	s.cast("p", "bob")
	for _, key := range []string{"a", "b"} {
		s.Do("POST /v1/counters/blog/visits?key="+key, "", "User-Agent", macAgent).Want("200")
	}
	b := s.console("&view=polls", device{width: 820})
	b.sees("#health", "2 events pending")
	b.sees("#alerts", "the group “blog” reached its limit of new keys")
	b.wantNoSidewaysScroll()
	b.screenshot("console-alerts")
}

func TestTheConsolesMainPathsHoldOnLambdaBehindAPrefixAndAThrottle(t *testing.T) {
	s := newSite(t)
	s.useLambda()
	s.mountAt("/counts")
	s.setBase("/글", 7)
	s.Flush()
	for _, route := range []string{
		"GET /v1/counters/blog/totals", "PUT /v1/polls/p", "GET /console/qr", "POST /v1/polls/p/close",
		"DELETE /v1/polls/p",
	} {
		s.spoil(route, gatewayError(http.StatusTooManyRequests))
	}
	b := s.open(s.URL+"/#key="+testbed.APIKey, device{})
	b.sees("#counter", "status 429")
	b.elapse(nextRead)
	b.sees("#counter", "Total 7")
	b.sees("#snippets", s.URL+"/embed.js")

	b.startPoll("signup", "커피 100%")
	b.nameThePoll("p")
	b.click("[name=guests]")
	b.click("#create .primary")
	b.sees("#create", "Asking again")
	b.elapse(nextRead)
	b.sees("#share", s.URL+"/p/p", "status 429")
	s.cast("p", "김")
	b.elapse(nextRead)
	b.wantQRCode(s.URL + "/p/p")
	// Chromium logs the 429, and the tab excuses that only for the API's routes.
	logged := b.takeFaults()
	testbed.Equal(t, "lines logged", len(logged), 1)
	testbed.Contains(t, quote(logged), "429", "/console/qr")
	b.sees("#ballots", "김")
	b.enter("[name=voters]", "ann")
	b.click("#invite .primary")
	b.sees("#invite", s.URL+"/p/p#token=")
	testbed.Contains(t, b.download("#download", "p-ballots.csv"), "김")

	for _, step := range [][2]string{{"#close", "The poll is closed"}, {"#delete", "No polls yet"}} {
		b.click(step[0])
		b.agree()
		b.sees("#view", "Asking again")
		b.elapse(nextRead)
		b.sees("#view", step[1])
	}
}
