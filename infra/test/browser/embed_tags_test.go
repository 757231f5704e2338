//go:build browser

package browser

import (
	"net/http"
	"strings"
	"testing"

	"headcount/infra/test/testbed"
)

func TestAPageCountsOnceHoweverItsTagsAreWritten(t *testing.T) {
	b := newBlog(t)
	module := b.tag(`type="module"`)
	for path, tags := range map[string]string{
		"/twice":        b.tag("") + b.tag("async"),
		"/options":      b.tag(`data-count="false"`) + b.tag(`data-once-per="1h"`) + b.tag(""),
		"/anchor":       b.tag("") + `<script>location.hash = "top"</script>` + b.tag(""),
		"/module":       module,
		"/async-module": b.tag(`type="module" async`),
		"/modules":      module + module + b.tag("defer"),
		"/named-div":    `<div id="headcount"></div>` + b.tag("") + b.tag(""),
	} {
		b.load(path, tags+totalSpan)
		b.until(`typeof headcount.visit === "function" && ` + shown("span") + ` !== "?"`)
		b.settle()
		testbed.Equal(t, "visits to "+path, b.site.count(path).Total, 1)
	}
	b.load("/", b.tag(`data-key="one"`)+b.tag(`data-key="two"`))
	testbed.Equal(t, "two keys", []int64{b.site.count("one").Total, b.site.count("two").Total}, []int64{1, 1})
}

func TestATagThatRunsAgainOnEachRouteCountsEach(t *testing.T) {
	b := newBlog(t)
	b.load("/a", b.tag(""))
	for _, path := range []string{"/b", "/a"} {
		b.run(`new Promise((onload) => {
			history.pushState(null, "", "` + path + `");
			const script = Object.assign(document.createElement("script"), { src: document.scripts[0].src, onload });
			script.dataset.group = "blog";
			document.head.append(script);
		}).then(() => {})`)
		b.settle()
	}
	testbed.Equal(t, "keys", b.visitedKeys(), []string{"/a", "/b", "/a"})
}

// steps runs each script, and waits for the replies that it causes.
func (b *blog) steps(scripts ...string) {
	b.t.Helper()
	for _, script := range scripts {
		b.run(script)
		b.settle()
	}
}

// afterPop waits for a move through the history, which the browser makes later.
func afterPop(script string) string {
	return `new Promise((go) => { addEventListener("popstate", () => go(), { once: true }); ` + script + ` })`
}

func TestHistoryRoutesAreCountedAsTheyChange(t *testing.T) {
	b := newBlog(t)
	b.site.setBase("/b", 10)
	b.site.setBase("/c", 20)
	b.load("/a", totalSpan+b.tag(`data-spa="history"`)+b.tag(`data-spa="history"`))
	b.steps(`history.pushState(null, "", "/b/")`)
	b.sees("span", "11")
	b.steps(`history.replaceState({ scroll: 5 }, "")`, `history.replaceState(null, "", "/b?page=2")`,
		afterPop(`location.hash = "top"`), `history.pushState(null, "", "/a")`, afterPop(`history.back()`))
	b.sees("span", "12")
	testbed.Equal(t, "keys", b.visitedKeys(), []string{"/a", "/b", "/a", "/b"})

	b.run(`document.body.insertAdjacentHTML("beforeend", ` + quote(listOf("/c/")) + `)`)
	b.sees("li", "20")
	b.run(find("li") + `.dataset.key = "/b"`)
	b.sees("li", "12")
}

func TestHashRoutesAreCountersOfTheirOwn(t *testing.T) {
	b := newBlog(t)
	b.load("/#/one", listOf("#/two")+b.tag(`data-spa="hash"`))
	for _, hash := range []string{"#/two/", "#/two?page=2", "#/", "", "#/%EA%B8%80", "#/one"} {
		b.steps(afterPop(`location.hash = ` + quote(hash)))
	}
	b.steps(`history.pushState(null, "", "/app/#/one")`)
	testbed.Equal(t, "keys", b.visitedKeys(), []string{"/#/one", "/#/two", "/", "/#/글", "/#/one", "/app#/one"})
	b.steps(`history.pushState(null, "", "/")`)
	b.sees("li", "1")
}

func TestWithoutDataSPARoutesAreCountedOnlyByHand(t *testing.T) {
	b := newBlog(t)
	b.site.setBase("signup", 40)
	b.load("/a", totalSpan+listOf("/c")+b.tag(""))
	b.steps(`history.pushState(null, "", "/b")`, afterPop(`location.hash = "#/x"`))
	testbed.Equal(t, "keys", b.visitedKeys(), []string{"/a"})

	b.steps(`headcount.visit()`, `headcount.visit()`)
	testbed.Equal(t, "shown for /b", b.text("span"), "2")
	b.steps(`headcount.visit("signup")`)
	b.site.setBase("/c", 7)
	b.steps(`headcount.refresh()`)
	testbed.Equal(t, "shown after a refresh", b.texts("span, li"), []string{"41", "7"})
	testbed.Equal(t, "keys", b.visitedKeys(), []string{"/a", "/b", "/b", "signup"})
}

func TestASlowReplyDoesNotOverwriteALaterRoutesCount(t *testing.T) {
	b := newBlog(t)
	b.site.setBase("/b", 10)
	b.load("/a", totalSpan+b.tag(`data-spa="history" data-count="false"`))
	arrived, release := make(chan struct{}), make(chan struct{})
	b.site.spoil(reads, func(w http.ResponseWriter, r *http.Request, service http.Handler) {
		close(arrived)
		<-release
		service.ServeHTTP(w, r)
	})
	b.run(`history.pushState(null, "", "/slow")`)
	<-arrived
	b.run(`history.pushState(null, "", "/b")`)
	b.sees("span", "10")
	close(release)
	b.settle()
	testbed.Equal(t, "shown", b.text("span"), "10")
}

func TestTheOwnerCanStopTheirBrowserFromBeingCounted(t *testing.T) {
	b := newBlog(t)
	page := totalSpan + b.tag(`data-spa="history"`)
	b.site.setBase("/a", 5)
	b.load("/#headcount=off", page)
	b.load("/a", page)
	b.sees("span", "5")
	b.steps(`history.pushState(null, "", "/b")`, `headcount.visit()`)
	testbed.Equal(t, "keys while off", b.visitedKeys(), []string{})

	b.load("/c#headcount=on", page)
	testbed.Equal(t, "stored items", eval[int](b.tab, "localStorage.length"), 0)
	b.load("/d", b.tag(""))
	// Adding the fragment to an open page loads nothing.
	b.run(`location.hash = "headcount=off"`)
	b.until("localStorage.length")
	b.load("/e", page)
	testbed.Equal(t, "keys", b.visitedKeys(), []string{"/c", "/d"})
	testbed.Contains(t, b.told(), "this browser is not counted")
}

func TestABrowserThatBlocksStorageIsStillCounted(t *testing.T) {
	b := newBlog(t)
	b.beforeEachPage(`Object.defineProperty(window, "localStorage", { get() { throw new DOMException("denied") } })`)
	b.load("/a#headcount=off", b.tag(""))
	b.load("/b", b.tag(""))
	testbed.Equal(t, "keys", b.visitedKeys(), []string{"/b"})
	testbed.Contains(t, b.told(), "this browser is not counted")
}

func TestAnUnknownKindOfRouteIsNamedInTheConsole(t *testing.T) {
	b := newBlog(t)
	b.load("/", totalSpan+b.tag(`data-spa="true"`))
	testbed.Contains(t, strings.Join(b.takeFaults(), ""), "data-spa must be")
	testbed.Equal(t, "shown", b.text("span"), "1")
}
