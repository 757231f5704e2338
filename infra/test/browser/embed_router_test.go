//go:build browser

package browser

import (
	"strings"
	"testing"

	"headcount/infra/test/testbed"
)

// withVueRouter makes the libraries part of every page of the blog.
func (b *blog) withVueRouter() *blog {
	b.beforeEachPage(packageScript(b.t, "vue/dist/vue.runtime.global.prod.js") + ";" +
		packageScript(b.t, "vue-router/dist/vue-router.global.prod.js") + ";Object.assign(globalThis, {Vue, VueRouter})")
	return b
}

// vueApp redirects its root and every unknown route to /home, and drops the query and the fragment as it does. Its
// routes draw the page's count. The script tag is added once the router has done all that.
func (b *blog) vueApp(history, attributes string) string {
	return `<div id="app"></div><script>{
		const page = { render: () => Vue.h("span", { "data-headcount": "total" }, "?") };
		globalThis.router = VueRouter.createRouter({ history: VueRouter.` + history + `(), routes: [
			{ path: "/home", component: page }, { path: "/posts/:id", component: page },
			{ path: "/:rest(.*)*", redirect: () => ({ path: "/home", query: {}, hash: "", params: {} }) },
		] });
		Vue.createApp({ render: () => Vue.h(VueRouter.RouterView) }).use(router).mount("#app");
		router.isReady().then(() => document.body.append(document.createRange().createContextualFragment(` +
		strings.ReplaceAll(quote(b.tag(attributes)), "</", `<\/`) + `)));
	}</script>`
}

func (b *blog) loadApp(path, app string) {
	b.t.Helper()
	b.load(path, app)
	b.until(`globalThis.headcount && ` + shown("span") + ` !== "?"`)
	b.settle()
}

// told is what the page has written to the browser's console since the last call.
func (b *blog) told() string { return strings.Join(b.takeFaults(), "\n") }

func TestVueRoutersRoutesAreCountedOnceEach(t *testing.T) {
	b := newBlog(t).withVueRouter()
	b.site.setBase("/posts/1", 10)
	b.loadApp("/", b.vueApp("createWebHistory", `data-spa="history"`))
	b.steps(`router.push("/posts/1").then(() => {})`, `router.push("/posts/1?tab=2#top").then(() => {})`)
	b.sees("span", "11")
	b.steps(afterPop(`router.go(-2)`))
	b.sees("span", "2")
	b.loadApp("/", b.vueApp("createWebHashHistory", `data-spa="hash"`))
	b.steps(`router.push("/posts/1").then(() => {})`)
	testbed.Equal(t, "keys", b.visitedKeys(), []string{"/home", "/posts/1", "/home", "/#/home", "/#/posts/1"})
}

func TestTheOwnerIsLeftOutWhateverTheRouterMakesOfTheAddress(t *testing.T) {
	b := newBlog(t).withVueRouter()
	byPath := b.vueApp("createWebHistory", `data-spa="history"`)
	byHash := b.vueApp("createWebHashHistory", `data-spa="hash"`)
	for address, app := range map[string]string{
		"/a#headcount=off": byPath, "/b?headcount=off": byPath, "/posts/1#top#headcount=off": byPath,
		"/c#headcount=off": byHash, "/d#/posts/1#headcount=off": byHash, "/e#/posts/1?headcount=off": byHash,
	} {
		b.loadApp(address, app)
		testbed.Equal(t, "keys after "+address, b.visitedKeys(), []string{})
		testbed.Contains(t, b.told(), "this browser is not counted")
		b.run("localStorage.clear()")
	}

	// Typed into an open page, the fragment loads nothing, and the router redirects at once.
	b.loadApp("/#/posts/1", byHash)
	b.steps(afterPop(`location.hash = "headcount=off"`))
	b.until(`location.hash === "#/home"`)
	testbed.Equal(t, "keys", b.visitedKeys(), []string{"/#/posts/1"})
	testbed.Contains(t, b.told(), "this browser is not counted")
}

func TestOptOutOverridesAChoiceThatStaysInTheAddress(t *testing.T) {
	b := newBlog(t)
	b.load("/a#/inbox#headcount=off", b.tag(`data-spa="hash"`))
	b.steps(`headcount.optOut(false)`, `headcount.visit()`, `headcount.optOut(true)`, `headcount.visit()`)
	b.takeFaults()
	b.load("/b", b.tag(""))
	testbed.Contains(t, b.told(), "this browser is not counted")
	b.load("/c?x=1&headcount=on", b.tag(""))
	testbed.Contains(t, b.told(), "this browser is counted")
	b.load("/d?headcount=office", b.tag(""))
	testbed.Equal(t, "keys", b.visitedKeys(), []string{"/a#/inbox", "/c", "/d"})
}

func TestARouterThatTookPushStateFirstIsCounted(t *testing.T) {
	b := newBlog(t)
	const router = `<script>globalThis.go = history.pushState.bind(history, null, "")</script>`
	b.load("/a", router+b.tag(`data-spa="history"`))
	b.steps(`go("/b")`)
	// Without the Navigation API, the route is noticed when the router draws it.
	b.load("/c", `<script>globalThis.navigation = undefined</script>`+router+b.tag(`data-spa="history"`))
	b.steps(`go("/d"); document.documentElement.append("The new page")`)
	testbed.Equal(t, "keys", b.visitedKeys(), []string{"/a", "/b", "/c", "/d"})
}

func TestARouteWhoseReadFailsShowsThePlaceholder(t *testing.T) {
	b := newBlog(t)
	b.site.setBase("/a", 10)
	b.load("/a", `<span data-headcount="total"><i>…</i></span>`+listOf("/a")+b.tag(`data-spa="history"`))
	testbed.Equal(t, "shown", b.texts("span, li"), []string{"11", "11"})
	b.site.spoilAll(gatewayError(502))
	b.steps(`history.pushState(null, "", "/b")`)
	testbed.Equal(t, "the route's count, and one that is still right", b.texts("span i, li"), []string{"…", "11"})
	b.steps(find("li") + `.dataset.key = "/c"`)
	testbed.Equal(t, "the count of a new key", b.text("li"), "?")
	testbed.Contains(t, b.told(), "Headcount:")
}

func TestTheCanonicalLinkNamesThePage(t *testing.T) {
	b := newBlog(t)
	const link = `<link rel="canonical" href="https://blog.example/posts//one/">`
	b.load("/amp/1", b.tag("data-canonical")+link+totalSpan+listOf("https://blog.example/posts/one"))
	testbed.Equal(t, "the page, and a link to its canonical address", b.texts("span, li"), []string{"1", "1"})
	b.load("/unasked", link+b.tag(""))
	b.load("/no-link", b.tag("data-canonical"))
	// An app changes the link some time after the route.
	b.load("/app", link+b.tag(`data-canonical data-spa="history"`))
	b.steps(`history.pushState(null, "", "/app/2")`, find("[rel=canonical]")+`.href = "/posts/two"`)
	testbed.Equal(t, "keys", b.visitedKeys(), []string{"/posts/one", "/unasked", "/no-link", "/posts/one", "/posts/two"})
}

func TestAnotherSitesAddressShowsNothing(t *testing.T) {
	b := newBlog(t)
	b.site.setBase("/a", 5)
	b.site.setBase("https://kept.example/a", 7)
	b.load("/", b.tag("")+listOf("https://other.example/a", "//other.example/a", "https://kept.example/a", b.url+"/a/"))
	testbed.Equal(t, "the list", b.texts("li"), []string{"?", "?", "7", "5"})
}

func TestABadgeWithAMistakeIsStillAnImage(t *testing.T) {
	b := newBlog(t)
	b.load("/", `<img src="`+b.site.URL+`/v1/counters/blog/badge.svg?key=a&show=everything">`)
	b.until(find("img") + ".complete")
	testbed.Equal(t, "it is drawn", eval[bool](b.tab, find("img")+".naturalWidth > 0"), true)
}
