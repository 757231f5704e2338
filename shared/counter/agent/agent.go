// Package agent reads a request's headers for what counting needs: the kind of
// device, and whether a person is looking at all.
//
// An agent that it does not know is a person on a PC. That covers curl and HTTP
// libraries, which is how people try a counter out.
package agent

import (
	"net/http"
	"slices"
	"strings"
)

// maxAgentBytes is far beyond any real agent, and bounds the work on a made-up one.
const maxAgentBytes = 1024

var mobileSigns = []string{
	"mobi", "android", "iphone", "ipad", "ipod", "tablet", "kindle", "silk/", "opera mini",
	"windows phone", "blackberry", "kaios", "harmonyos", "openharmony",
}

// crawlerSigns never holds a bare company name: NAVER, Daum, Google, Baidu and
// Yandex all put theirs into the apps that people read in.
var crawlerSigns = []string{
	// What crawlers call themselves, and how they say where to complain.
	"crawl", "spider", "slurp", "scrap", "fetch", "archiv", "index", "preview", "monitor", "uptime", "check",
	"validator", "scan", "feed", "http://", "https://", "www.", "sitemap", "-user/",
	// Those that do neither.
	"yeti/", "daumoa", "daum/", "facebookexternalhit", "facebookcatalog", "meta-external", "whatsapp/", "onebox",
	"embedly", "iframely", "google-", "-google", "googleother", "googleagent", "google favicon", "lighthouse",
	"pagespeed", "pingdom", "gtmetrix", "ptst/", "phantomjs", "prerender", "synthetic", "chatgpt", "claude-",
	"anthropic", "perplexity", "cohere-", "site24x7",
}

// imageProxySigns are services that fetch an image because a person is looking at it.
var imageProxySigns = []string{"github-camo", "camo asset proxy", "googleimageproxy", "yahoomailproxy"}

var prefetchSigns = []string{"prefetch", "prerender", "preview"}

// Agent is a User-Agent header, ready to be asked about.
type Agent string

// Of reads a request's agent.
func Of(header http.Header) Agent {
	text := header.Get("User-Agent")
	return Agent(strings.ToLower(text[:min(len(text), maxAgentBytes)]))
}

// Mobile is true for phones and tablets.
func (a Agent) Mobile() bool { return hasAny(string(a), mobileSigns) }

// ImageProxy is true for a service that fetches images for people.
func (a Agent) ImageProxy() bool { return hasAny(string(a), imageProxySigns) }

// Crawler is true for an agent that says it is a program.
func (a Agent) Crawler() bool {
	text := a.withoutModel()
	// An in-app browser may name the phone a second time, and Cubot makes phones.
	return hasAny(text, crawlerSigns) || strings.Contains(strings.ReplaceAll(text, "cubot", ""), "bot") ||
		hasMailAddress(text) ||
		strings.Contains(text, "compatible;") && !hasAny(text, []string{"msie", "konqueror"})
}

// hasMailAddress passes over the Ecosia browser, which writes android@150.0.
func hasMailAddress(text string) bool {
	_, domain, _ := strings.Cut(text, "@")
	return domain != "" && 'a' <= domain[0] && domain[0] <= 'z'
}

// withoutModel drops the comment in which Android names the phone, since makers
// call their models anything. A crawler that poses as a phone signs elsewhere,
// or says "compatible" there.
func (a Agent) withoutModel() string {
	before, rest, _ := strings.Cut(string(a), "(")
	comment, after, _ := strings.Cut(rest, ")")
	if strings.Contains(comment, "android") && !strings.Contains(comment, "compatible") &&
		!strings.Contains(comment, "http") {
		return before + after
	}
	return string(a)
}

// Prefetch is true if the browser is loading ahead, and nobody may ever look.
func Prefetch(header http.Header) bool {
	return slices.ContainsFunc([]string{"Sec-Purpose", "Purpose", "X-Purpose", "X-Moz"}, func(key string) bool {
		return hasAny(strings.ToLower(header.Get(key)), prefetchSigns)
	})
}

func hasAny(text string, signs []string) bool {
	return text != "" && slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(text, sign) })
}
