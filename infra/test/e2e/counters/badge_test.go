//go:build !real

package counters_test

import (
	"encoding/xml"
	"net/url"
	"strings"
	"testing"

	"headcount/infra/test/testbed"
)

type drawing struct {
	Width int      `xml:"width,attr"`
	Texts []string `xml:"g>text"`
}

func (s site) badge(query string, headers ...string) (svg drawing) {
	s.T.Helper()
	response := s.Do("GET "+at("/badge.svg", "readme")+query, "", headers...).Want("200")
	testbed.Equal(s.T, "type", response.Header.Get("Content-Type"), "image/svg+xml")
	testbed.Must(s.T, xml.Unmarshal([]byte(response.Body), &svg))
	return svg
}

func TestACountingBadgeCountsPeopleBehindAnImageProxy(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for _, proxy := range []string{
		"github-camo (876de43e)",
		"Mozilla/5.0 (Windows NT 5.1; rv:11.0) Gecko Firefox/11.0 (via ggpht.com GoogleImageProxy)",
	} {
		response := s.Do("GET "+at("/badge.svg", "readme")+"&count=true", "", "User-Agent", proxy).Want("200")
		testbed.Contains(t, response.Header.Get("Cache-Control"), "no-cache")
	}
	s.Do("HEAD "+at("/badge.svg", "readme")+"&count=true", "").Want("200")
	s.badge("&count=true", "Sec-Purpose", "prefetch")
	s.badge("&count=true", "User-Agent", naverYeti)
	s.Do("GET "+at("/badge.svg", "readme")+"&count=true&color=plaid", "").Want("422 invalid_request")
	s.badge("")
	testbed.Equal(t, "texts", s.badge("&count=false").Texts, []string{"visits", "2"})
}

func TestABadgeKeepsItsLabelAsTextAndFitsIt(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	small := s.badge("&label=abc").Width
	if korean := s.badge("&label=" + url.QueryEscape("방문자")).Width; korean < small+10 {
		t.Errorf("three Korean letters get %d pixels, and three Latin ones %d", korean, small)
	}
	s.setBase("readme", `{"other": 1000000000000000}`).Want("200")
	if large := s.badge("&label=abc").Width; large < small+100 {
		t.Errorf("sixteen digits get %d pixels, and one %d", large, small)
	}
	for _, label := range []string{"A // B", `<b>"&'</b>`, "]]><script>", "%s %[1]d"} {
		drawn := s.badge("&color=f80&label=" + url.QueryEscape(label))
		testbed.Equal(t, "texts", drawn.Texts, []string{label, "1,000,000,000,000,000"})
	}
	testbed.Equal(t, "today", s.badge("&count=true&show=today&label=").Texts, []string{"visits", "1"})
}

func TestALabelIsNeitherStretchedOverSpacesNorRefusedForItsLength(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	testbed.Equal(t, "C++, whose pluses are spaces", s.badge("&label=C++"), s.badge("&label=C"))
	testbed.Equal(t, "spaces between words", s.badge("&label=+page+++views"), s.badge("&label=page%20views"))
	testbed.Equal(t, "C++, encoded", s.badge("&label=C%2B%2B").Texts[0], "C++")
	korean := strings.Repeat("글", 86)
	testbed.Equal(t, "86 Korean letters", s.badge("&label=" + url.QueryEscape(korean)).Texts[0], korean)
	testbed.Equal(t, "300 letters", s.badge("&label=" + strings.Repeat("x", 300)).Texts[0], strings.Repeat("x", 255)+"…")
}

func TestAnImageShowsTheMistakeInItsAddressAndCountsNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for query, want := range map[string]string{
		"&color=plaid": "color must be", "&label=a%09b": "label holds a control character", "&once_per=1y": "once_per must",
		"&show=everything": "query.show: expected", "&device=tv": "query.device: expected",
		"&count=true": "the query has count",
	} {
		drawn := s.badge("&count=true"+query, "Accept", "image/avif,image/webp,image/*,*/*;q=0.8")
		testbed.Contains(t, strings.Join(drawn.Texts, ": "), "badge error: "+want)
		s.Do("GET "+at("/badge.svg", "readme")+"&count=true"+query, "", "Accept", "text/html,image/avif").
			Want("422 invalid_request")
	}
	const image = "image/*"
	for _, query := range []string{"", "key=a&count=yes", "key=%"} {
		testbed.Contains(t, s.Do("GET /v1/counters/blog/badge.svg?"+query, "", "Accept", image).Want("200").Body,
			"<svg", "badge error")
	}
	s.Do("GET /v1/counters/private/badge.svg?key=a", "", "Accept", image).Want("401 unauthorized")
	testbed.Equal(t, "a badge without a mistake", s.badge("", "Accept", image).Texts, []string{"visits", "0"})
}

func TestOnlyAKeyThatMayCountCountsThroughABadge(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	reader, counting := s.keyFor("read"), s.keyFor("count")
	s.badge("", reader...)
	s.Do("GET "+at("/badge.svg", "readme")+"&count=true", "", reader...).Want("403 forbidden")
	testbed.Equal(t, "texts", s.badge("&count=true", counting...).Texts, []string{"visits", "1"})
}
