//go:build browser

package browser

import (
	"os"
	"path/filepath"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"headcount/infra/test/testbed"
)

// touch puts fingers down or moves them. With no points, it lifts them.
func (b *tab) touch(phase input.DispatchTouchEventType, at ...point) {
	b.t.Helper()
	fingers := []*input.TouchPoint{}
	for _, p := range at {
		fingers = append(fingers, &input.TouchPoint{X: p.X, Y: p.Y})
	}
	command(b, input.DispatchTouchEvent, input.DispatchTouchEventParams{Type: phase, TouchPoints: fingers})
}

func (b *tab) tapAt(at point) {
	b.t.Helper()
	b.touch("touchStart", at)
	b.touch("touchEnd")
}

func (b *tab) tap(selector string) {
	b.t.Helper()
	b.tapAt(b.middle(selector))
}

// setOffline cuts or restores the tab's network. The page gets its offline and online events.
func (b *tab) setOffline(offline bool) {
	b.t.Helper()
	command(b, network.EmulateNetworkConditionsByRule, network.EmulateNetworkConditionsByRuleParams{
		MatchedNetworkConditions: []*network.Conditions{
			{Offline: offline, DownloadThroughput: -1, UploadThroughput: -1},
		},
	})
	command(b, network.OverrideNetworkState, network.OverrideNetworkStateParams{
		Offline: offline, DownloadThroughput: -1, UploadThroughput: -1,
	})
	b.until("navigator.onLine !== " + quote(offline))
}

// reload loads the page again, and keeps what the tab has stored.
func (b *tab) reload() {
	b.t.Helper()
	b.do(chromedp.Reload())
	b.settle()
}

// letFilesFail stops a script or a style that does not load from failing the test.
func (b *tab) letFilesFail() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.filesMayFail = true
}

// screenshot saves the whole page as name.png in the folder that HEADCOUNT_TEST_SCREENSHOTS names, if it is set.
func (b *tab) screenshot(name string) {
	b.t.Helper()
	dir := os.Getenv("HEADCOUNT_TEST_SCREENSHOTS")
	if dir == "" {
		return
	}
	size := eval[point](b, "({ X: innerWidth, Y: document.documentElement.scrollHeight })")
	shot := command(b, page.CaptureScreenshot, page.CaptureScreenshotParams{
		CaptureBeyondViewport: new(true), Clip: &page.Viewport{Width: size.X, Height: size.Y, Scale: 1},
	})
	testbed.Must(b.t, os.WriteFile(filepath.Join(dir, name+".png"), shot.Data, 0o644))
}
