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

var mobileSigns = signsOf(
	"mobi", "android", "iphone", "ipad", "ipod", "tablet", "kindle", "silk/", "opera mini",
	"windows phone", "blackberry", "kaios", "harmonyos", "openharmony",
)

// crawlerSigns never holds a bare company name: NAVER, Daum, Google, Baidu and
// Yandex all put theirs into the apps that people read in.
var crawlerSigns = signsOf(
	// What crawlers call themselves, and how they say where to complain.
	"crawl", "spider", "slurp", "scrap", "fetch", "archiv", "index", "preview", "monitor", "uptime", "check",
	"validator", "scan", "feed", "http://", "https://", "www.", "sitemap", "-user/",
	// Those that do neither.
	"yeti/", "daumoa", "daum/", "facebookexternalhit", "facebookcatalog", "meta-external", "whatsapp/", "onebox",
	"embedly", "iframely", "google-", "-google", "googleother", "googleagent", "google favicon", "lighthouse",
	"pagespeed", "pingdom", "gtmetrix", "ptst/", "phantomjs", "prerender", "synthetic", "chatgpt", "claude-",
	"anthropic", "perplexity", "cohere-", "site24x7",
)

// imageProxySigns are services that fetch an image because a person is looking at it.
var imageProxySigns = signsOf("github-camo", "camo asset proxy", "googleimageproxy", "yahoomailproxy")

var prefetchSigns = signsOf("prefetch", "prerender", "preview")

// Agent is a User-Agent header, ready to be asked about.
type Agent string

// Of reads a request's agent.
func Of(header http.Header) Agent {
	text := header.Get("User-Agent")
	return Agent(strings.ToLower(text[:min(len(text), maxAgentBytes)]))
}

// Mobile is true for phones and tablets.
func (a Agent) Mobile() bool { return mobileSigns.in(string(a)) }

// ImageProxy is true for a service that fetches images for people.
func (a Agent) ImageProxy() bool { return imageProxySigns.in(string(a)) }

// Crawler is true for an agent that says it is a program.
func (a Agent) Crawler() bool {
	text := a.withoutModel()
	// An in-app browser may name the phone a second time, and Cubot makes phones.
	return crawlerSigns.in(text) || strings.Contains(strings.ReplaceAll(text, "cubot", ""), "bot") ||
		hasMailAddress(text) ||
		strings.Contains(text, "compatible;") && !strings.Contains(text, "msie") && !strings.Contains(text, "konqueror")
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
		return prefetchSigns.in(strings.ToLower(header.Get(key)))
	})
}

// signs is some words of two bytes or more, by their first. Each visit is checked for fifty, in one pass.
type signs [256][]string

func signsOf(words ...string) *signs {
	var s signs
	for _, word := range words {
		s[word[0]] = append(s[word[0]], word)
	}
	return &s
}

// in is true if the text holds one of the words.
func (s *signs) in(text string) bool {
	for i := range len(text) - 1 {
		for _, word := range s[text[i]] {
			if word[1] == text[i+1] && strings.HasPrefix(text[i:], word) {
				return true
			}
		}
	}
	return false
}
