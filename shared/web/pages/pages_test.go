package pages

import (
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"headcount/shared/platform/config"
	"headcount/shared/web"
)

func send(request *http.Request) *httptest.ResponseRecorder {
	server := web.New(config.Access{}, time.Now)
	AddEmbedScript(server)
	AddVotingPage(server, time.Now, samplePreview)
	AddConsole(server)
	reply := httptest.NewRecorder()
	server.ServeHTTP(reply, request)
	return reply
}

func get(target, etag string) *httptest.ResponseRecorder {
	request := httptest.NewRequest(http.MethodGet, target, nil)
	request.Header.Set("If-None-Match", etag)
	return send(request)
}

func resolve(page, link string) string {
	return (&url.URL{Path: page}).ResolveReference(&url.URL{Path: link}).Path
}

// inlineScriptHash is how a policy allows the one inline script of a page.
func inlineScriptHash(page string) string {
	hash := sha256.Sum256([]byte(regexp.MustCompile(`(?s)<script>(.*?)</script>`).FindStringSubmatch(page)[1]))
	return " 'sha256-" + base64.StdEncoding.EncodeToString(hash[:]) + "'"
}

func TestEachFileHasItsTypeAStrictPolicyAndAnETag(t *testing.T) {
	for target, want := range map[string][2]string{
		"/console":            {"text/html; charset=utf-8", "no-cache"},
		"/p/any":              {"text/html; charset=utf-8", "no-cache"},
		"/assets/console.js":  {"text/javascript; charset=utf-8", "no-cache"},
		"/assets/console.css": {"text/css; charset=utf-8", "no-cache"},
		"/assets/icon.svg":    {"image/svg+xml", "no-cache"},
		"/embed.js":           {"text/javascript; charset=utf-8", "public, max-age=3600"},
	} {
		header := get(target, "").Header()
		for name, value := range map[string]string{
			"Content-Type": want[0], "Cache-Control": want[1],
			"X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer", "Set-Cookie": "",
		} {
			if got := header.Get(name); got != value {
				t.Errorf("%s: %s is %q, want %q", target, name, got, value)
			}
		}
		policy := header.Get("Content-Security-Policy")
		if target == "/p/any" {
			policy = strings.Replace(policy, inlineScriptHash(get(target, "").Body.String()), "", 1)
		}
		for _, rule := range []string{
			"default-src 'none'", "script-src 'self';", "connect-src 'self';", "frame-ancestors 'none'",
			"trusted-types 'none'",
		} {
			if !strings.Contains(policy, rule) || strings.Contains(policy, "unsafe") {
				t.Errorf("%s: the policy %q lacks %q, or allows something unsafe", target, policy, rule)
			}
		}
		again := get(target, header.Get("ETag"))
		if again.Code != http.StatusNotModified || again.Body.Len() > 0 {
			t.Errorf("%s with its ETag: got status %d and %d bytes, want 304", target, again.Code, again.Body.Len())
		}
	}
}

func TestAnAssetThatIsNotThereIsNotFound(t *testing.T) {
	for _, target := range []string{"/assets/none.js", "/assets/vote.html", "/assets/..%2Fconsole.html"} {
		if reply := get(target, ""); reply.Code != http.StatusNotFound {
			t.Errorf("%s: got status %d, want 404", target, reply.Code)
		}
	}
}

func TestEveryFileThatTheConsoleNamesIsServed(t *testing.T) {
	for _, target := range filesOf("/console") {
		if reply := get(target, ""); reply.Code != http.StatusOK {
			t.Errorf("%s: got status %d", target, reply.Code)
		}
	}
}
