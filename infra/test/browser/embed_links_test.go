//go:build browser

package browser

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/unicode/norm"

	"headcount/infra/test/testbed"
)

var ownSite = regexp.MustCompile(`^(?i)(https?:)?//site\.example(:\d+)?`)

type addressCase struct{ Address, Key string }

// addressCases is the table that `counters import --paths` is tested against too.
func addressCases(t *testing.T) (cases []addressCase) {
	table, err := os.ReadFile(filepath.Join(testbed.Root(), "infra/headcount/internal/userfile/testdata/addresses.json"))
	testbed.Must(t, err)
	testbed.Must(t, json.Unmarshal(table, &cases))
	return cases
}

// visitedKeys lists the keys that the browser has sent visits for.
func (b *blog) visitedKeys() []string {
	b.settle()
	keys := []string{}
	for _, request := range b.site.received(visits) {
		keys = append(keys, norm.NFC.String(request.URL.Query().Get("key")))
	}
	return keys
}

func TestEachAddressIsCountedUnderTheKeyThatTheImportGivesIt(t *testing.T) {
	b := newBlog(t)
	b.load("/", b.tag(`data-count="false"`))
	var want []string
	for _, c := range addressCases(t) {
		b.run(`{
			const { pathname, search, hash } = new URL(` + quote(c.Address) + `, location.origin);
			history.replaceState(null, "", location.origin + pathname + search + hash);
			headcount.visit();
		}`)
		want = append(want, c.Key)
	}
	testbed.Equal(t, "keys", b.visitedKeys(), want)
}

func TestALinkShowsTheCountOfThePageAtItsAddress(t *testing.T) {
	b := newBlog(t)
	cases, counts := addressCases(t), map[string]int{}
	var links, want []string
	for _, c := range cases {
		if counts[c.Key] == 0 {
			counts[c.Key] = len(counts) + 1
			b.site.setBase(c.Key, counts[c.Key])
		}
	}
	for _, c := range cases {
		// The table's site is this one.
		address := ownSite.ReplaceAllString(c.Address, b.url)
		links, want = append(links, address), append(want, fmt.Sprint(counts[c.Key]))
	}
	b.load("/", b.tag(`data-count="false"`)+listOf(links...))
	testbed.Equal(t, "the list", b.texts("li"), want)
	testbed.Equal(t, "reads", len(b.site.received(reads)), 1)
}

func TestAnExactKeyWithVisitsOutranksThePageThatItLinksTo(t *testing.T) {
	b := newBlog(t)
	long := strings.Repeat("글", 100)
	for key, count := range map[string]int{"/a": 5, "/a/": 7, "/notes/b": 3, "/readme": 9, "/" + long: 4} {
		b.site.setBase(key, count)
	}
	b.load("/notes/", b.tag("")+listOf("/a/", "/a/index.html", "b/", "../a/", "/notes/", "readme",
		"/"+strings.Repeat("%EA%B8%80", 100)+"/"))
	testbed.Equal(t, "the list", b.texts("li"), []string{"7", "5", "3", "5", "1", "0", "4"})

	b.load("/", totalSpan+b.tag(`data-key="/notes/b/"`))
	testbed.Equal(t, "the tag's own key, which stays exact", b.text("span"), "1")
	testbed.Equal(t, "keys", b.visitedKeys(), []string{"/notes", "/notes/b/"})
}

func TestTheSitesFiguresTakeOneRead(t *testing.T) {
	b := newBlog(t)
	b.site.setBase("/a", 1200)
	b.site.Backend("POST /v1/counters/blog/visits?key=/b&device=mobile", "").Want("200")
	b.site.Backend("POST /v1/flush", "").Want("200")
	const site = `<b data-headcount="total" data-scope="site">?</b><b data-headcount="mobile" data-scope="site">?</b>`
	b.load("/a", site+totalSpan+b.tag(`data-count="false"`))
	testbed.Equal(t, "the site's, then the page's", b.texts("b, span"), []string{"1,201", "1", "1,200"})
	testbed.Equal(t, "reads of the totals", len(b.site.received(reads+"/totals")), 1)
}
