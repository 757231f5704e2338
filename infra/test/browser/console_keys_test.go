//go:build browser

package browser

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"headcount/infra/test/testbed"
)

// newKey returns a scoped key that every instance knows.
func (s *site) newKey(grant string) string {
	s.T.Helper()
	key := testbed.Decode[struct{ Key string }](s.Backend("POST /v1/keys", grant).Want("201")).Key
	s.Advance(2 * time.Second)
	return key
}

// consoleWithKey opens the console with a new scoped key. The test fails if the console then asks for anything that
// the key does not reach.
func (s *site) consoleWithKey(grant string) *tab {
	s.T.Helper()
	key := s.newKey(grant)
	s.serveWith(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			rehearsal := httptest.NewRecorder()
			s.Apps[0].Server.ServeHTTP(rehearsal, r)
			if rehearsal.Code == http.StatusForbidden {
				s.T.Errorf("the console asked for %s, which its key does not reach", r.URL)
			}
		}
		s.Apps[0].Server.ServeHTTP(w, r)
	}))
	return s.open(s.URL+"/console#key="+key, device{})
}

func TestAKeyIsShownOnceListedAndRevoked(t *testing.T) {
	s := newPollSite(t)
	b := s.console("&view=keys", device{})
	b.sees("#keys", "No scoped keys")
	b.enter("[name=name]", "shop <b>")
	b.press(kb.Enter)
	b.sees("#create-key", "Choose at least one scope.")
	b.click(named("polls:read"))
	b.enter(named("polls"), "shop-*")
	b.click("#create-key .primary")
	b.sees("#secret", "never shown again")
	b.sees("#keys", "shop <b>", "polls:read", "Polls: shop-*")
	key := b.text("#secret pre")
	s.Advance(2 * time.Second)
	s.Do("GET /v1/polls", "", testbed.Bearer(key)...).Want("200")
	b.reload()
	b.sees("#keys", "shop <b>")
	testbed.Lacks(t, eval[string](b, "document.body.innerHTML + JSON.stringify(sessionStorage)"), key)

	b.enter("[name=name]", "lost")
	b.click(named("polls:vote"))
	b.click(named("all-polls"))
	s.spoil("POST /v1/keys", loseReply)
	b.click("#create-key .primary")
	b.sees("#create-key", "may have been made")
	b.sees("#keys", "lost")
	b.click("#create-key .primary")
	b.seesAtField("name", "Another key has that name.")

	b.act(labelled("Revoke shop <b>"))
	b.until(`document.querySelectorAll("#keys li").length === 1`)
	s.Advance(time.Minute)
	s.Do("GET /v1/polls", "", testbed.Bearer(key)...).Want("401 unauthorized")
}

func TestAKeyReachesEverythingOnlyByChoiceAndEachNewSecretStaysInView(t *testing.T) {
	s := newSite(t)
	b := s.console("&view=keys", device{})
	b.enter(named("name"), "shop")
	b.click(named("polls:manage"))
	b.click("#create-key .primary")
	b.seesAtField("polls", "Fill this in.")
	testbed.Equal(t, "fields for groups", len(b.texts(named("groups"))), 0)
	b.enter(named("polls"), "shop*-")
	b.press(kb.Enter)
	b.seesAtField("polls", "shop*-")
	b.enter(named("polls"), "shop-*")
	b.press(kb.Enter)
	b.sees("#secret", "“shop”")

	b.enter(named("name"), "blog")
	b.click(named("counters:count"))
	b.click(named("all-groups"))
	b.click("#create-key .primary")
	b.sees("#secret", "“shop”", "“blog”")
	b.screenshot("console-keys")
	type reach struct{ Groups, Polls []string }
	testbed.Equal(t, "the keys", testbed.Decode[struct{ Keys []reach }](s.Backend("GET /v1/keys", "")).Keys,
		[]reach{{[]string{"*"}, []string{}}, {[]string{}, []string{"shop-*"}}})
}

func TestAScopedKeyLandsOnItsOwnGroup(t *testing.T) {
	s := newSite(t)
	key := s.newKey(`{"name":"shop","scopes":["counters:read"],"groups":["shop"]}`)
	b := s.console("&group=blog", device{})
	b.sees("#snippets", "blog")
	b.run(`location.hash = "key=` + key + `"`)
	b.sees("#snippets", "/counters/shop/")
	b.run(`location.hash = "group=blog"`)
	b.sees("#view", "lacks permission for the group “blog”", "/counters/shop/")
}

func TestAScopedKeyIsShownOnlyWhatItReaches(t *testing.T) {
	s := newSite(t)
	s.create("shop-1", `{"title":"Our drop","capacity":5,"codes":true}`)
	s.create("hr-1", `{"title":"Their vote","capacity":5}`)
	s.cast("shop-1", "ann")
	s.Backend("POST /v1/counters/shop/visits?key=cart", "").Want("200")
	s.visit("/a", "pc", 1)
	s.flushGroups()

	b := s.consoleWithKey(`{"name":"support","scopes":["counters:read","polls:read"],
		"groups":["s*"],"polls":["shop-*"]}`)
	b.sees("#top", "cart 1")
	testbed.Equal(t, "the sections", b.text("#sections"), "Counters Polls")
	testbed.Equal(t, "the groups", b.texts("#groups option"), []string{"shop", "Another…"})
	b.sees("#version", "the key “support”")
	b.click("#to-polls")
	b.sees(".poll-list", "Our drop")
	testbed.Lacks(t, b.text("#view"), "Their vote", "New poll")
	b.click(".poll-list a")
	b.sees("#ballots", "ann")
	b.wantHidden("#manage", "#invite", "#codes", "#ballots li button")

	b = s.consoleWithKey(`{"name":"backend","scopes":["counters:count","polls:vote"],"groups":["shop"]}`)
	b.enter("[name=counter]", "cart")
	b.press(kb.Enter)
	b.sees("#counter", "cart", "Total 1")
	b.wantHidden("#top")
	b.click("#to-polls")
	b.enter("[name=id]", "hr-1")
	b.press(kb.Enter)
	b.sees("#tally", "5 seats left")
	b.wantHidden("#ballots", "#lookup")
}

func TestAVoterIsErasedFromEveryPollThatTheKeyManages(t *testing.T) {
	s := newPollSite(t)
	for _, id := range []string{"shop-1", "shop-2", "hr-1"} {
		s.create(id, `{"title":"Tour","capacity":5}`)
		s.cast(id, "ann")
	}
	b := s.consoleWithKey(`{"name":"shop","scopes":["polls:manage"],"polls":["shop-*"]}`)
	b.click("#to-erase")
	b.enter(named("voter"), "Ann")
	b.act("#erase .primary")
	b.sees("#erase [data-tone=warn]", "Searched the polls that this key reaches (shop-*)", "no “Ann”", "Ids are exact")
	b.enter(named("voter"), "ann")
	b.press(kb.Enter)
	b.sees("dialog", "shop-*")
	b.agree()
	b.sees("#view", "(shop-*), and erased “ann” from 2 polls", "shop-1 shop-2")
	s.Backend("GET /v1/polls/shop-2/ballot?voter=ann", "").Want("404 ballot_not_found")
	s.Backend("GET /v1/polls/hr-1/ballot?voter=ann", "").Want("200")
	b.click("#erased a")
	b.sees("#ballots", "Erased voter")
}
