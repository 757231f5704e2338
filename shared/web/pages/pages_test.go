package pages

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path"
	"regexp"
	"strings"
	"testing"
	"time"

	"headcount/shared/platform/config"
	"headcount/shared/web"
)

func get(target, etag string) *httptest.ResponseRecorder {
	server := web.New(config.Access{}, time.Now)
	AddEmbedScript(server)
	AddVotingPage(server)
	AddConsole(server)
	request, reply := httptest.NewRequest(http.MethodGet, target, nil), httptest.NewRecorder()
	request.Header.Set("If-None-Match", etag)
	server.ServeHTTP(reply, request)
	return reply
}

func TestTheEmbedScriptIsAtMost3KB(t *testing.T) {
	if reply := get("/embed.js", ""); reply.Code != http.StatusOK || reply.Body.Len() > 3072 {
		t.Errorf("got status %d and %d bytes, want 200 and at most 3,072", reply.Code, reply.Body.Len())
	}
}

func TestEachFileHasItsTypeAStrictPolicyAndAnETag(t *testing.T) {
	for target, want := range map[string][2]string{
		"/console":         {"text/html; charset=utf-8", "no-cache"},
		"/p/any":           {"text/html; charset=utf-8", "no-cache"},
		"/assets/vote.js":  {"text/javascript; charset=utf-8", "no-cache"},
		"/assets/base.css": {"text/css; charset=utf-8", "no-cache"},
		"/assets/icon.svg": {"image/svg+xml", "no-cache"},
		"/embed.js":        {"text/javascript; charset=utf-8", "public, max-age=3600"},
	} {
		header := get(target, "").Header()
		for name, value := range map[string]string{
			"Content-Type": want[0], "Cache-Control": want[1], "X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer", "Set-Cookie": "",
		} {
			if got := header.Get(name); got != value {
				t.Errorf("%s: %s is %q, want %q", target, name, got, value)
			}
		}
		policy := header.Get("Content-Security-Policy")
		for _, rule := range []string{"default-src 'none'", "script-src 'self';", "connect-src 'self';", "frame-ancestors 'none'", "trusted-types 'none'"} {
			if !strings.Contains(policy, rule) || strings.Contains(policy, "unsafe") {
				t.Errorf("%s: the policy %q lacks %q, or allows something unsafe", target, policy, rule)
			}
		}
		if again := get(target, header.Get("ETag")); again.Code != http.StatusNotModified || again.Body.Len() > 0 {
			t.Errorf("%s with its ETag: got status %d and %d bytes, want an empty 304", target, again.Code, again.Body.Len())
		}
	}
}

func TestAnAssetThatIsNotThereIsNotFound(t *testing.T) {
	for _, target := range []string{"/assets/none.js", "/assets/..%2Fconsole.html"} {
		if reply := get(target, ""); reply.Code != http.StatusNotFound {
			t.Errorf("%s: got status %d, want 404", target, reply.Code)
		}
	}
}

func TestEveryAssetIsUsedAndEveryOneThatIsUsedIsServed(t *testing.T) {
	reference := regexp.MustCompile(`(?:src=|href=|from |import\()"([./\w-]+\.(?:js|css|svg))"`)
	used := map[string]bool{}
	var follow func(target string)
	follow = func(target string) {
		reply := get(target, "")
		if used[target] = true; reply.Code != http.StatusOK {
			t.Errorf("%s: got status %d", target, reply.Code)
		}
		for _, match := range reference.FindAllStringSubmatch(reply.Body.String(), -1) {
			next := (&url.URL{Path: target}).ResolveReference(&url.URL{Path: match[1]}).Path
			// A type that a comment imports is no request.
			if !used[next] && path.Base(next) != "types.js" {
				follow(next)
			}
		}
	}
	follow("/console")
	follow("/p/any")
	err := fs.WalkDir(files, "files/assets", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !used[strings.TrimPrefix(name, "files")] {
			t.Errorf("no page uses %s", name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
