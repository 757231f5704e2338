//go:build browser

package browser

import (
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/cdproto/network"

	"headcount/infra/test/testbed"
)

const (
	totalSpan = `<span data-headcount="total">?</span>`
	visits    = "POST /v1/counters/blog/visits"
	reads     = "GET /v1/counters/blog"
)

// blog is somebody's site on another origin, with the same page at every path.
type blog struct {
	*tab
	url  string
	html atomic.Pointer[string]
}

func newBlog(t *testing.T) *blog {
	t.Helper()
	b := &blog{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_, _ = io.WriteString(w, `<!doctype html><link rel="icon" href="data:,">`+*b.html.Load())
	}))
	b.url = server.URL
	t.Cleanup(server.Close)
	s := newSite(t, testbed.Settings{"HEADCOUNT_ALLOWED_ORIGINS": b.url})
	b.tab = s.newTab(device{})
	b.mu.Lock()
	b.origins = append(b.origins, b.url)
	b.mu.Unlock()
	t.Cleanup(func() { testbed.Equal(t, "preflights", len(s.received("OPTIONS")), 0) })
	return b
}

func (b *blog) tag(attributes string) string {
	return fmt.Sprintf(`<script src="%s/embed.js" data-group="blog" %s></script>`, b.site.URL, attributes)
}

func (b *blog) load(path, html string) {
	b.t.Helper()
	b.html.Store(&html)
	b.visit(b.url + path)
}

func TestEverySpellingOfAPathIsOneCounter(t *testing.T) {
	b := newBlog(t)
	for key, paths := range map[string][]string{
		"/a":            {"/a", "/a/", "/a/index.html", "/a?utm_source=x#top"},
		"/":             {"/", "/index.html"},
		"/myindex.html": {"/myindex.html"},
		"/글/über":       {"/글/über", "/%EA%B8%80/u%CC%88ber/"},
		"/c++/a&b/50%":  {"/c++/a&b/50%25"},
		"/글/%E0%A4":     {"/글/%E0%A4"},
	} {
		for i, path := range paths {
			b.load(path, totalSpan+b.tag(""))
			testbed.Equal(t, "shown at "+path, b.text("span"), fmt.Sprint(i+1))
		}
		testbed.Equal(t, "stored for "+key, b.site.count(key).Total, int64(len(paths)))
	}
	for _, request := range b.site.received(visits) {
		testbed.Equal(t, "the Referer, which names no page", request.Referer(), b.url+"/")
	}
}

func TestAStrayPercentSignInThePathIsCounted(t *testing.T) {
	b := newBlog(t)
	// Go's server would refuse the path, which many others serve.
	b.load("/", `<script>history.replaceState(null, "", "/글/50%")</script>`+totalSpan+b.tag(""))
	testbed.Equal(t, "total", b.site.count("/글/50%").Total, 1)
}

func TestTheTagFillsEveryFigureFromWhereverItStands(t *testing.T) {
	b := newBlog(t)
	const base = `{"pc":18815,"mobile":20,"other":3}`
	b.site.Backend("PUT /v1/counters/blog/base?key="+url.QueryEscape(markup), base).Want("200")
	var spans string
	for _, figure := range []string{"total", "today", "pc", "mobile", "other", "key"} {
		spans += `<span data-headcount="` + figure + `">?</span>`
	}
	for i, loading := range []string{"", "async", "defer"} {
		b.load("/", "<head>"+b.tag(loading+` data-key="`+html.EscapeString(markup)+`"`)+"</head><body>"+spans)
		testbed.Equal(t, "figures with "+loading, b.texts("span"),
			[]string{fmt.Sprint("18,", 839+i), fmt.Sprint(1 + i), fmt.Sprint("18,", 816+i), "20", "3", "?"})
	}
}

func TestTheTagSendsNoCookieAndStoresNothing(t *testing.T) {
	b := newBlog(t)
	b.load("/", totalSpan+b.tag(`data-once-per="24h"`))
	kept := command(b.tab, network.GetCookies, network.GetCookiesParams{URLs: []string{b.url, b.site.URL}})
	testbed.Equal(t, "cookies", len(kept.Cookies), 0)
	testbed.Equal(t, "stored items", eval[int](b.tab, "localStorage.length + sessionStorage.length"), 0)

	// Cookies ignore the port, so the blog's own would reach the service.
	b.run(`document.cookie = "session=1"`)
	b.load("/", totalSpan+b.tag(`data-once-per="24h"`))
	testbed.Equal(t, "the cookie of the second visit", b.site.received(visits)[1].Header.Get("Cookie"), "")
	testbed.Equal(t, "shown to the same reader again", b.text("span"), "1")
}

func TestAnIPadThatCallsItselfAMacIsMobile(t *testing.T) {
	b := newBlog(t)
	const windows = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 Chrome/140.0.0.0 Safari/537.36"
	laptop := device{agent: windows, touch: true}
	for name, c := range map[string]struct {
		as     device
		mobile int64
	}{"ipad": {device{touch: true}, 1}, "mac": {device{}, 0}, "touch-laptop": {laptop, 0}, "phone": {phone, 1}} {
		b.poseAs(c.as)
		b.load("/"+name, b.tag(""))
		count := b.site.count("/" + name)
		testbed.Equal(t, name+": total and mobile", []int64{count.Total, count.Mobile}, []int64{1, c.mobile})
	}
}

func TestAPrerenderedPageCountsOnlyOnceItIsShown(t *testing.T) {
	b := newBlog(t)
	// Chromium does not prerender for a tab that is being driven.
	b.beforeEachPage(`Object.defineProperty(document, "prerendering", { value: true })`)
	b.load("/", totalSpan+b.tag(""))
	testbed.Equal(t, "visits while prerendered", len(b.site.received(visits)), 0)
	b.run(`document.dispatchEvent(new Event("prerenderingchange"))`)
	b.sees("span", "1")
}

func listOf(keys ...string) (page string) {
	for _, key := range keys {
		page += `<li data-headcount="total" data-key="` + html.EscapeString(key) + `">?</li>`
	}
	return page
}

func TestAListOfPostsTakesOneReadAndCountsOnlyThePage(t *testing.T) {
	b := newBlog(t)
	keys := []string{"/글/über", "50%", "c++", "a&b", "{tag}", markup, "e\u0301", "__proto__"}
	for i, key := range keys {
		b.site.setBase(key, i+10)
	}
	const otherGroup = `<li data-headcount="total" data-group="shop">?</li>`
	b.load("/list", b.tag("")+listOf(keys...)+listOf("c++", "/unseen", "/list")+otherGroup)
	testbed.Equal(t, "the list", b.texts("li"), strings.Fields("10 11 12 13 14 15 16 17 12 0 1 ?"))
	testbed.Equal(t, "reads and visits", []int{len(b.site.received(reads)), len(b.site.received(visits))}, []int{1, 1})
	testbed.Equal(t, "a listed post", b.site.count("c++").Total, 12)
}

func TestALongListIsReadWithinTheLimitsOfARequest(t *testing.T) {
	b := newBlog(t)
	var keys []string
	for i := range 240 {
		keys = append(keys, fmt.Sprint("/", i, strings.Repeat("글", 160*(i/210))))
	}
	b.site.setBase(keys[239], 7)
	b.load("/", b.tag(`data-count="false"`)+listOf(keys...))
	testbed.Equal(t, "the list", strings.Join(b.texts("li"), ""), strings.Repeat("0", 239)+"7")
	for _, request := range b.site.received(reads) {
		var whole strings.Builder
		testbed.Must(t, request.Header.Write(&whole))
		if size := len(request.RequestURI) + whole.Len(); size > 10_000 {
			t.Errorf("a read has %d bytes of URL and headers", size)
		}
	}
}

func TestDataCountFalseShowsWithoutCounting(t *testing.T) {
	b := newBlog(t)
	b.site.setBase("/a", 5)
	b.load("/a/", totalSpan+b.tag(`data-count="false"`))
	testbed.Equal(t, "shown", b.text("span"), "5")
	testbed.Equal(t, "visits", len(b.site.received(visits)), 0)
}

func TestAMistakeInThePageIsNamedInTheConsoleAndSpoilsNothingElse(t *testing.T) {
	b := newBlog(t)
	b.load("/", totalSpan+strings.Replace(b.tag(""), "blog", "private", 1))
	testbed.Contains(t, strings.Join(b.takeFaults(), ""), "HEADCOUNT_PUBLIC_GROUPS")
	testbed.Equal(t, "the placeholder", b.text("span"), "?")

	b.load("/", strings.Replace(b.tag(""), `data-group="blog"`, "", 1))
	testbed.Contains(t, strings.Join(b.takeFaults(), ""), "needs data-group")

	b.load("/", b.tag("")+listOf(strings.Repeat("글", 171), "a\tb", "/good"))
	testbed.Contains(t, strings.Join(b.takeFaults(), ""), "over 512 bytes")
	testbed.Equal(t, "the list", b.texts("li"), []string{"?", "?", "0"})
}
