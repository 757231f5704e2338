package userfile

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"strings"
	"unicode/utf8"
)

var (
	// origin matches what comes before an address's path. Without a scheme it takes a dotted name for a host.
	origin = regexp.MustCompile(`^(?i)(?:https?://[^/]*|(?://)?(?:[a-z\d-]+\.)+[a-z]{2,}(?::\d+)?/)`)
	// script tells index.php/a, which has no host, from example.org/a.
	script    = regexp.MustCompile(`^[^/]*\.(?:php|html?|aspx?|jsp)/`)
	escapes   = regexp.MustCompile(`(?i)(?:%[\da-f]{2})+`)
	unescaped = regexp.MustCompile("[^!-~]|[\"<>`{}]")
)

// PageKey returns the key under which embed.js counts the page at an address: its decoded path, without index.html,
// or a doubled or trailing slash. An address with no host and no leading slash starts at the site's root.
func PageKey(address string) string {
	if end := strings.IndexAny(address, "?#"); end >= 0 {
		address = address[:end]
	}
	page := strings.ReplaceAll(address, `\`, "/")
	if !strings.HasPrefix(page, "/") || strings.HasPrefix(page, "//") {
		if prefix := origin.FindString(page); !script.MatchString(prefix) {
			page = page[len(prefix):]
		}
		page = "/" + page
	}
	if strings.Contains(page, "%") {
		page = decodeRuns(page)
	}
	return cmp.Or(strings.TrimSuffix(path.Clean(page), "/index.html"), "/")
}

// decodeRuns decodes each run of escapes apart, and keeps one that is not UTF-8. It first escapes what a browser
// would, since that decides where the runs end.
func decodeRuns(page string) string {
	page = unescaped.ReplaceAllStringFunc(page, func(letter string) string {
		return "%" + strings.ReplaceAll(fmt.Sprintf("% X", letter), " ", "%")
	})
	return escapes.ReplaceAllStringFunc(page, func(run string) string {
		if decoded, err := url.PathUnescape(run); err == nil && utf8.ValidString(decoded) {
			return decoded
		}
		return run
	})
}

// isUncounted is true of a key that is written like an address, but not as embed.js writes one. Other keys, such as
// ids, are a backend's or a data-key's, and /#/a is a route under data-spa="hash".
func isUncounted(key string) bool {
	isAddress := strings.HasPrefix(key, "/") || strings.HasSuffix(key, "/") || strings.HasSuffix(key, ".html") ||
		strings.Contains(key, "/") && origin.MatchString(key)
	isRoute := strings.HasPrefix(key, "/") && strings.Contains(key, "#/")
	return isAddress && !isRoute && PageKey(key) != key
}
