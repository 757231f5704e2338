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

	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
	"headcount/shared/app/notify"
	"headcount/shared/poll/webhook"
)

const noComplaint = `!document.querySelector("[data-tone=bad]")`

// withWebhook gives a deployment a webhook that takes no event.
func withWebhook(t *testing.T) testbed.Settings {
	t.Helper()
	endpoint := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(endpoint.Close)
	return testbed.Settings{
		"HEADCOUNT_WEBHOOK_URL":    endpoint.URL,
		"HEADCOUNT_WEBHOOK_SECRET": "whsec_dGVzdC13ZWJob29rLXNlY3JldC0wMTIzNDU2Nzg5YWI=",
	}
}

// named selects a form's field.
func named(name string) string { return "[name=" + quote(name) + "]" }

// labelled selects a button by what a screen reader calls it.
func labelled(label string) string { return "[aria-label='" + label + "']" }

func (s *site) console(view string, as device) *tab {
	s.T.Helper()
	return s.open(s.URL+"/console#key="+testbed.APIKey+view, as)
}

// agree answers the open question with yes.
func (b *tab) agree() {
	b.t.Helper()
	b.until(find("dialog[open]"))
	// A click so soon after another might be taken for the second half of a double click.
	b.run(find("dialog .danger") + ".focus()")
	b.press(kb.Enter)
}

// act presses a button that asks first, and agrees.
func (b *tab) act(button string) {
	b.t.Helper()
	b.click(button)
	b.agree()
}

// seesAtField waits until a message stands at one field of a form.
func (b *tab) seesAtField(name string, parts ...string) {
	b.t.Helper()
	b.sees(".field:has("+named(name)+") .finding", parts...)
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
		b.enter(named("api_key"), wrong)
		b.press(kb.Enter)
		b.settle()
		b.sees("#sign-in", "not a key of this deployment")
	}
	b.enter(named("api_key"), " "+testbed.APIKey+" ")
	b.press(kb.Enter)
	b.sees("#view", "Most visited")
}

func TestAKeyWithAPlusSignsInFromTheAddress(t *testing.T) {
	const key = "dGVzdC1rZXk+with+plus/signs0123456789abcdefghijklmn="
	s := newSite(t, testbed.Settings{"HEADCOUNT_API_KEY": key})
	s.open(s.URL+"/console#key="+key+"&view=keys", device{}).sees("#view", "No scoped keys")
}

func TestAReloadDuringAnOutageKeepsTheSession(t *testing.T) {
	s := newSite(t)
	b := s.console("&view=polls", device{})
	// The page that is left reads once more as it is hidden.
	s.spoil("GET /v1/status", gatewayError(http.StatusBadGateway), gatewayError(http.StatusBadGateway))
	b.reload()
	b.sees("main", "status 502", "Trying again")
	b.sees("#health", "Service is down")
	b.wantHidden("#sign-in")
	s.spoil("GET /v1/status")
	b.elapse(nextRead)
	b.sees("#view", "No polls yet")
}

func TestTheHeaderSaysThatDynamoDBIsDownAndTakesItBack(t *testing.T) {
	s := newSite(t)
	b := s.console("&view=polls", device{})
	b.sees("#health", "All visits stored")
	s.Dynamo.Intercept(func(contention.Call) contention.Fault { return contention.Fault{Fail: true} })
	b.elapse(nextRead)
	b.sees("#health", "DynamoDB is down")
	testbed.Lacks(t, b.text("#health"), "All visits stored")
	s.Dynamo.Intercept(func(contention.Call) contention.Fault { return contention.Fault{} })
	b.elapse(nextRead)
	b.sees("#health", "All visits stored")
	b.until(noComplaint)
}

func TestTheConsoleShowsFlushLagAndFailures(t *testing.T) {
	s := newSite(t)
	s.visit("/a", "pc", 1)
	s.Redis.ShiftMark("blog:/a", -time.Hour)
	s.spoil("GET /v1/counters/blog/top", gatewayError(http.StatusServiceUnavailable))
	b := s.console("", smallPhone)
	b.sees("#health", "Flush lag 3,6", " s · 1 pending")
	b.sees("#top", "status 503", "Trying again")
	testbed.Equal(t, "lines that each section's name takes", eval[[]int](b, `[...sections.children].map((link) => {
		const name = new Range();
		name.selectNodeContents(link);
		return name.getClientRects().length;
	})`), []int{1, 1, 1, 1})
	b.wantNoSidewaysScroll()

	s.Flush()
	b.elapse(nextRead)
	b.sees("#health", "All visits stored")
	b.sees("#top", "Today Week Month All time /a 1")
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
	b.click(".download")
	b.sees("#ballots", "status 502")
	b.sees("#health", "Service is down") // The page's clock has not moved.
	b.elapse(nextRead)
	b.sees("#view", "Trying again", "Which bag?")
	b.screenshot("console-outage")

	s.spoilAll(nil)
	b.elapse(2 * time.Second)
	b.sees("#health", "All visits stored")
	b.until(noComplaint)
}

func TestAConsoleWhoseScriptDidNotArriveSaysToReload(t *testing.T) {
	s := newPollSite(t)
	s.spoil("GET /assets/console.js", gatewayError(http.StatusTooManyRequests))
	b := s.newTab(device{})
	b.letFilesFail()
	b.visit(s.URL + "/console/#key=" + testbed.APIKey)
	b.run(find(".overdue") + ".getAnimations().forEach((wait) => wait.finish())")
	b.sees("#loading", "Reload the page")
	b.reload()
	b.sees("#view", "No polls yet")
}

func TestTheConsoleShowsPendingEventsAndReachedLimits(t *testing.T) {
	s := newSite(t, withWebhook(t), testbed.Settings{"HEADCOUNT_NEW_KEYS_PER_DAY": "1"})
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
	testbed.Contains(t, b.download(".download", "p-ballots.csv"), "김")

	for _, step := range [][2]string{{"#close", "The poll is closed"}, {"#delete", "No polls yet"}} {
		b.act(step[0])
		b.sees("#view", "Asking again")
		b.elapse(nextRead)
		b.sees("#view", step[1])
	}
}

func TestGivenUpEventsAreResentOrDiscardedFromTheConsole(t *testing.T) {
	s := newSite(t, withWebhook(t))
	s.create("p", `{"title":"Drop","capacity":5,"notify":true}`)
	for _, voter := range []string{"ann", "bob", "cho"} {
		s.cast("p", voter)
	}
	s.Advance(webhook.MaxAge)
	job, err := notify.Open(s.Host())
	testbed.Must(t, err)
	testbed.Must(t, job.Drain(t.Context()))

	b := s.console("", smallPhone)
	b.sees("#alerts", "never took 3 events")
	b.click("#alerts a")
	b.sees(".rows", "ballot.seated in p")
	b.wantNoSidewaysScroll()
	b.screenshot("console-events-320")
	b.act(".rows .danger")
	b.sees("#alerts", "never took 2 events")
	b.click(labelled("Resend all"))
	b.sees("#view", "No given-up events")
	b.sees("#health", "2 events pending")
	b.wantHidden("#alerts")
}
