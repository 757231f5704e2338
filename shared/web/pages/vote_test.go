package pages

import (
	"context"
	"html"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
)

const hostileTitle = `"><script>alert(1)</script> {{description}} & 점심`

func samplePreview(_ context.Context, id string) Preview {
	if id != "public" {
		return Preview{}
	}
	return Preview{Title: hostileTitle, Description: "Two\nlines " + strings.Repeat("가", 2000)}
}

// filesOf lists the addresses that a page links to, as a browser at that page would resolve them.
func filesOf(page string) (targets []string) {
	link := regexp.MustCompile(`(?:src|href)="([^"]+)"`)
	for _, match := range link.FindAllStringSubmatch(get(page, "").Body.String(), -1) {
		targets = append(targets, resolve(page, match[1]))
	}
	return targets
}

func TestTheVotingPageIsFourRequestsAndAtMost40KBCompressed(t *testing.T) {
	for _, page := range []string{"/p/public", "/p/public/"} {
		targets, size := append(filesOf(page), page), 0
		for _, target := range targets {
			request := httptest.NewRequest(http.MethodGet, target, nil)
			request.Header.Set("Accept-Encoding", "gzip")
			reply := send(request)
			size += reply.Body.Len()
			if reply.Code != http.StatusOK {
				t.Errorf("%s: got status %d", target, reply.Code)
			}
		}
		t.Logf("%s: %d bytes", page, size)
		if len(targets) != 4 || size > 40_000 {
			t.Errorf("got %d bytes in %q, want at most 40,000 in four requests", size, targets)
		}
	}
}

func TestThePagesFilesAreNamedByTheirContentAndCachedForGood(t *testing.T) {
	for _, target := range filesOf("/p/any") {
		reply := get(target, "")
		hash := fingerprint(reply.Body.Bytes())
		if cache := reply.Header().Get("Cache-Control"); !strings.Contains(target, hash) || cache != forGood {
			t.Errorf("%s has the hash %s and Cache-Control %q", target, hash, cache)
		}
		// Another release's name must not be cached with this release's content, nor as missing.
		other := get(strings.Replace(target, hash, "0123456789abcdef", 1), "")
		if cache := other.Header().Get("Cache-Control"); other.Code != http.StatusNotFound || cache != "no-store" {
			t.Errorf("%s under another hash: got status %d and Cache-Control %q", target, other.Code, cache)
		}
	}
}

func TestAPreviewIsEscapedAndCutShort(t *testing.T) {
	for page, want := range map[string]Preview{
		"/p/public":  {hostileTitle, "Two lines " + strings.Repeat("가", previewRunes-10) + "…"},
		"/p/private": {"Headcount", ""},
	} {
		body := get(page, "").Body.String()
		tag := func(pattern string) string {
			return html.UnescapeString(regexp.MustCompile(pattern).FindStringSubmatch(body)[1])
		}
		got := Preview{tag(`"og:title" content="([^"<>]*)">`), tag(`"og:description" content="([^"<>]*)">`)}
		if title := tag(`<title>([^<>]*)</title>`); got != want || title != want.Title {
			t.Errorf("%s: got %q and the title %q, want %q", page, got, title, want)
		}
	}
}
