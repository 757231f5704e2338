//go:build browser

package browser

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"headcount/infra/test/testbed"
)

const (
	// patience only ends a test that has already failed.
	patience = 45 * time.Second
	macAgent = "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 " +
		"(KHTML, like Gecko) Version/18.0 Safari/605.1.15"
	phoneAgent = "Mozilla/5.0 (Linux; Android 15; K) AppleWebKit/537.36 " +
		"(KHTML, like Gecko) Chrome/140.0.0.0 Mobile Safari/537.36"
)

//go:embed testdata/clock.js
var clockScript string

// chromium is the one browser, in which each test has a profile of its own.
var chromium context.Context

func TestMain(m *testing.M) {
	options := []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(cmp.Or(os.Getenv("HEADCOUNT_TEST_CHROMIUM"), "chromium")),
		chromedp.StartTimeout(2 * patience),
		// Each test has a window of its own. Without these, every window also starts a process to draw its address
		// bar and another to keep in reserve, which is two fifths of a short test's processor time.
		chromedp.Flag("disable-features", "WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,"+
			"InitialWebUI,WebUIReloadButton,PreloadTopChromeWebUI,SpareRendererForSitePerProcess"),
	}
	for _, flag := range []string{
		"headless", "disable-gpu", "disable-quic", "no-first-run",
		"disable-background-networking", "disable-component-update", "disable-sync",
	} {
		options = append(options, chromedp.Flag(flag, true))
	}
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	defer stop()
	var quit context.CancelFunc
	chromium, quit = chromedp.NewContext(allocator)
	defer quit()
	if err := chromedp.Do(chromium); err != nil {
		panic(fmt.Sprint("Chromium did not start; run `make test-browser`, or set HEADCOUNT_TEST_CHROMIUM: ", err))
	}
	m.Run()
}

// device is what a tab poses as. The zero device is a Mac in English and UTC.
type device struct {
	agent, language, zone string
	width, height         int64
	touch, dark           bool
}

var (
	phone      = device{agent: phoneAgent, width: 360, touch: true}
	smallPhone = device{agent: phoneAgent, width: 320, height: 568, touch: true}
)

// tab is a browser tab. It fails its test on an exception, a message in the
// console, a violation of the policy, or a request to anywhere else.
type tab struct {
	t    testing.TB
	ctx  context.Context
	site *site

	mu      sync.Mutex
	origins []string
	faults  []string
	// filesMayFail is set by a test that spoils the page's own files.
	filesMayFail bool
}

func (s *site) open(address string, as device) *tab {
	s.T.Helper()
	b := s.newTab(as)
	b.visit(address)
	return b
}

func (s *site) newTab(as device) *tab {
	s.T.Helper()
	b := &tab{t: s.T, site: s, origins: []string{s.origin}}
	var closeTab context.CancelFunc
	b.ctx, closeTab = chromedp.NewContext(chromium, chromedp.WithNewBrowserContext(), chromedp.WithListener(b.observe))
	s.T.Cleanup(func() {
		closeTab()
		for _, fault := range b.takeFaults() {
			s.T.Error(fault)
		}
	})
	command(b, emulation.SetDeviceMetricsOverride, emulation.SetDeviceMetricsOverrideParams{
		Width: cmp.Or(as.width, 1200), Height: cmp.Or(as.height, 900), DeviceScaleFactor: 1,
		Mobile: as.agent == phoneAgent,
	})
	command(b, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	command(b, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: cmp.Or(as.zone, "UTC")})
	b.poseAs(as)
	b.beforeEachPage(clockScript)
	return b
}

func (b *tab) poseAs(as device) {
	command(b, emulation.SetUserAgentOverride, emulation.SetUserAgentOverrideParams{
		UserAgent: cmp.Or(as.agent, macAgent), AcceptLanguage: cmp.Or(as.language, "en-US"),
	})
	command(b, emulation.SetTouchEmulationEnabled, emulation.SetTouchEmulationEnabledParams{
		Enabled: as.touch, MaxTouchPoints: 5,
	})
	scheme := &emulation.MediaFeature{Name: "prefers-color-scheme", Value: "light"}
	if as.dark {
		scheme.Value = "dark"
	}
	command(b, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{scheme},
	})
}

func (b *tab) observe(event any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch event := event.(type) {
	case *runtime.EventExceptionThrown:
		b.faults = append(b.faults, "exception: "+quote(event.ExceptionDetails))
	case *runtime.EventConsoleAPICalled:
		b.faults = append(b.faults, "console: "+quote(event.Args))
	case *log.EventEntryAdded:
		// Chromium logs each refusal of the API, which is the pages' to handle.
		refusal := event.Entry.Source == "network" && strings.HasPrefix(event.Entry.URL, b.site.URL+"/v1/")
		spoiled := b.filesMayFail && strings.Contains(event.Entry.URL+event.Entry.Text, "/assets/")
		if !refusal && !spoiled && event.Entry.Level != "verbose" {
			b.faults = append(b.faults, "log: "+event.Entry.Text+" "+event.Entry.URL)
		}
	case *network.EventRequestWillBeSent:
		to, err := url.Parse(event.Request.URL)
		if err != nil || to.Host != "" && !slices.Contains(b.origins, to.Scheme+"://"+to.Host) {
			b.faults = append(b.faults, "outside request: "+event.Request.URL)
		}
	}
}

func (b *tab) takeFaults() (faults []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	faults, b.faults = b.faults, nil
	return faults
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	testbed.Must(b.t, chromedp.Do(b.ctx, steps...))
}

func command[P, R any](b *tab, name cdp.Command[P, R], params P) R {
	b.t.Helper()
	result, err := chromedp.Call(b.ctx, name, params)
	testbed.Must(b.t, err)
	return result
}

func quote[T any](value T) string {
	text, _ := json.Marshal(value) // Every value here can be encoded.
	return string(text)
}

func eval[T any](b *tab, script string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
	if err != nil {
		b.t.Fatalf("%s: %v", script, err)
	}
	return value
}

func (b *tab) run(script string) {
	b.t.Helper()
	eval[chromedp.Void](b, script)
}

func (b *tab) beforeEachPage(script string) {
	command(b, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: script})
}

// visit loads a page afresh, even one that differs only in its fragment.
func (b *tab) visit(address string) {
	b.t.Helper()
	if eval[string](b, "location.href.split('#')[0]") == strings.Split(address, "#")[0] {
		b.do(chromedp.Navigate("about:blank"))
	}
	b.do(chromedp.Navigate(address))
	b.settle()
}

func (b *tab) await(what string, met func() bool) {
	b.t.Helper()
	looks := time.NewTicker(25 * time.Millisecond)
	defer looks.Stop()
	for giveUp := time.Now().Add(patience); !met(); <-looks.C {
		if time.Now().After(giveUp) {
			b.t.Fatalf("waited in vain for %s\nThe page reads:\n%.1500s",
				what, eval[string](b, "document.body.innerText"))
		}
	}
}

// until waits for a script to be true.
func (b *tab) until(script string) {
	b.t.Helper()
	b.await(script, func() bool {
		met, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("Boolean("+script+")"))
		return err == nil && met // A page that is being replaced cannot answer.
	})
}

// settle waits until the page has every reply that it asked for.
func (b *tab) settle() {
	b.t.Helper()
	b.until("clock.busy === 0")
}

// elapse moves the service's clock and the page's together.
func (b *tab) elapse(by time.Duration) {
	b.t.Helper()
	b.settle()
	b.site.Advance(by)
	b.run(fmt.Sprintf("clock.elapse(%d)", by.Milliseconds()))
	b.settle()
}

func find(selector string) string { return "document.querySelector(" + quote(selector) + ")" }

// shown is the text that a person sees in an element, on one line.
func shown(selector string) string {
	return fmt.Sprintf(`(%[1]s?.checkVisibility() ? %[1]s.innerText.replace(/\s+/g, " ").trim() : "")`, find(selector))
}

func (b *tab) text(selector string) string {
	b.t.Helper()
	return eval[string](b, shown(selector))
}

// texts is the text of every element that matches.
func (b *tab) texts(selector string) []string {
	b.t.Helper()
	return eval[[]string](b, `[...document.querySelectorAll(`+quote(selector)+`)]
		.map((node) => node.innerText.replace(/\s+/g, " ").trim())`)
}

// sees waits until an element shows every one of parts.
func (b *tab) sees(selector string, parts ...string) {
	b.t.Helper()
	b.until(quote(parts) + ".every((part) => " + shown(selector) + ".includes(part))")
}

func (b *tab) wantHidden(selectors ...string) {
	b.t.Helper()
	for _, selector := range selectors {
		testbed.Equal(b.t, "the text of "+selector, b.text(selector), "")
	}
}

func (b *tab) wantNoSidewaysScroll() {
	b.t.Helper()
	testbed.Equal(b.t, "pixels beyond the screen",
		eval[int](b, "document.documentElement.scrollWidth - document.documentElement.clientWidth"), 0)
}

type point struct{ X, Y float64 }

// middle waits for an element, and says where it is once it is in view and no reply is on its way to move it.
func (b *tab) middle(selector string) point {
	b.t.Helper()
	b.until("clock.busy === 0 && " + find(selector) + "?.checkVisibility()")
	return eval[point](b, `{
		const node = `+find(selector)+`;
		node.scrollIntoView({ block: "nearest" });
		const box = node.getBoundingClientRect();
		({ X: box.x + box.width / 2, Y: box.y + box.height / 2 });
	}`)
}

func (b *tab) click(selector string) {
	b.t.Helper()
	at := b.middle(selector)
	b.do(chromedp.MouseClickXY(at.X, at.Y))
}

func (b *tab) press(keys ...string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(strings.Join(keys, "")))
}

// tabTo presses Tab until an element has the focus.
func (b *tab) tabTo(selector string) {
	b.t.Helper()
	b.until(find(selector) + "?.checkVisibility()")
	for range 30 {
		b.press(kb.Tab)
		if b.focusIsOn(selector) {
			return
		}
	}
	b.t.Fatalf("Tab never reaches %s", selector)
}

func (b *tab) focusIsOn(selector string) bool {
	b.t.Helper()
	return eval[bool](b, "document.activeElement.matches("+quote(selector)+")")
}

// enter replaces what a field holds, as pasting over it does.
func (b *tab) enter(selector, text string) {
	b.t.Helper()
	b.until(find(selector) + "?.checkVisibility()")
	b.run(find(selector) + ".focus(); document.activeElement.select()")
	command(b, input.InsertText, input.InsertTextParams{Text: text})
}

// set gives a value to a field whose picker belongs to the browser.
func (b *tab) set(selector, value string) {
	b.t.Helper()
	b.run(fmt.Sprintf(`%[1]s.value = %[2]s;
		%[1]s.dispatchEvent(new Event("change", { bubbles: true }))`, find(selector), quote(value)))
}
