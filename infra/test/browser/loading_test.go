//go:build browser

package browser

import (
	"net/http"
	"regexp"
	"testing"

	"headcount/infra/test/testbed"
)

// awaitReload moves the page's clock on until it has loaded itself again and shows a poll.
func (b *tab) awaitReload() {
	b.t.Helper()
	b.until(`(clock.elapse(60000), document.querySelector("#buttons")?.checkVisibility())`)
	b.settle()
}

func TestAFirstLoadIsFourRequestsAndTheNextIsOne(t *testing.T) {
	s := newPollSite(t)
	s.create("p", mornings)
	b := s.open(s.link("p"), device{})
	b.until(find("[data-start]"))
	if files := len(s.received("GET /assets/")); files > 3 {
		t.Errorf("the page asked for %d files", files)
	}
	b.visit(s.link("p"))
	b.until(find("[data-start]"))
	testbed.Equal(t, "requests for the script and the style", len(s.received("GET /assets/vote")), 2)
}

func TestThePageWorksWithATrailingSlashBehindAPrefix(t *testing.T) {
	s := newPollSite(t)
	s.mountAt("/team/polls")
	s.create("p", bags)
	b := s.open(s.link("p"), device{})
	b.vote("b")
	b.sees("#outcome", "You have a seat")
	b.visit(s.URL + "/p/p/#token=" + s.Token("me", "p"))
	b.sees("#receipt", "Backpack")
	b.withdraw()
}

func TestAScriptThatFailsToLoadIsSaidSoAndLoadedAgain(t *testing.T) {
	s := newPollSite(t)
	s.create("p", bags)
	script := regexp.MustCompile(`/assets/vote-\w+\.js`).FindString(s.Do("GET /p/p", "").Body)
	s.spoil("GET "+script, gatewayError(http.StatusTooManyRequests))
	b := s.newTab(device{})
	b.letFilesFail()
	b.visit(s.link("p"))
	b.sees("#broken", "did not load")
	b.wantHidden("#loading")
	b.awaitReload()
	b.vote("b")
	b.sees("#outcome", "You have a seat")
}

func TestOnlyAPublicPollsLinkHasAPreview(t *testing.T) {
	s := newPollSite(t)
	s.create("shared", `{"title":"Free coffee","description":"For the first ten.","capacity":10,"guests":true}`)
	s.create("private", `{"title":"Salaries","description":"Secret","capacity":10}`)
	testbed.Contains(t, s.Do("GET /p/shared", "").Body, `"og:title" content="Free coffee"`, `"For the first ten."`)
	testbed.Equal(t, "a private poll's page", s.Do("GET /p/private", "").Body, s.Do("GET /p/none", "").Body)
}
