package e2e_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
	"headcount/shared/app/visit"
	"headcount/shared/app/vote"
	"headcount/shared/platform/telemetry"
	"headcount/shared/web"
	"headcount/shared/web/apikey"
	"headcount/shared/web/apikey/keyapi"
	"headcount/shared/web/apikey/keytable"
	"headcount/shared/web/auth"
	"headcount/shared/web/gateway"
)

func counting(name string) string {
	return fmt.Sprintf(`{"name": %q, "scopes": ["counters:count"]}`, name)
}

// createKey moves the clock on by the second after which every instance knows the key.
func createKey(s *testbed.Stack, body string) apikey.Created {
	s.T.Helper()
	defer s.Advance(time.Second)
	return testbed.Decode[apikey.Created](s.Backend("POST /v1/keys", body).Want("201"))
}

// onBoth tries a key on each instance, and counts the outcomes.
func onBoth(s *testbed.Stack, key string) map[string]int {
	send := func() testbed.Response { return s.Do("GET /v1/status", "", testbed.Bearer(key)...) }
	return testbed.Outcomes([]testbed.Response{send(), send()})
}

func TestAKeyIsShownOnceAndStoredAsAHash(t *testing.T) {
	t.Parallel()
	s := testbed.NewPolls(t)
	blog := createKey(s, `{"name": "블로그", "scopes": ["counters:count", "counters:count"], "groups": ["blog*"]}`)
	shop := createKey(s, `{"name": "shop", "scopes": ["polls:vote"], "groups": []}`)
	testbed.Equal(t, "reach", [][]string{blog.Groups, blog.Polls, shop.Groups}, [][]string{{"blog*"}, {"*"}, {}})
	listed := s.Backend("GET /v1/keys", "")
	testbed.Equal(t, "list", testbed.Decode[keyapi.Keys](listed).Keys, []apikey.Key{shop.Key, blog.Key})
	stored, err := json.Marshal(s.Items())
	testbed.Must(t, err)
	testbed.Contains(t, string(stored), blog.ID)
	testbed.Lacks(t, listed.Body+string(stored), blog.Secret[4:], shop.Secret[4:])

	first := testbed.Decode[keyapi.Keys](s.Backend("GET /v1/keys?limit=1", ""))
	second := testbed.Decode[keyapi.Keys](s.Backend("GET /v1/keys?limit=1&cursor="+first.Next.Next, ""))
	testbed.Equal(t, "pages", slices.Concat(first.Keys, second.Keys), []apikey.Key{shop.Key, blog.Key})
	testbed.Equal(t, "after the last page", second.Next.Next, "")
}

func TestABadKeyRequestIsRefusedByName(t *testing.T) {
	t.Parallel()
	s := testbed.NewPolls(t)
	for body, cause := range map[string]string{
		`{"scopes": ["polls:read"]}`:                                "name",
		`{"name": " ", "scopes": ["polls:read"]}`:                   "name",
		`{"name": "a\nb", "scopes": ["polls:read"]}`:                "name",
		`{"name": "a", "scopes": []}`:                               "scopes",
		`{"name": "a", "scopes": null}`:                             "scopes",
		`{"name": "a", "scopes": ["polls:*"]}`:                      "scopes",
		`{"name": "a", "scopes": ["polls:read"], "polls": ["a*b"]}`: "polls",
		`{"name": "a", "scopes": ["polls:read"], "groups": [""]}`:   "groups",
		`{"name": "a", "scopes": ["polls:read"], "poll": ["a"]}`:    "poll",
	} {
		testbed.Contains(t, s.Backend("POST /v1/keys", body).Want("422 invalid_request").Body, cause)
	}
	testbed.Equal(t, "items", len(s.Items()), 0)
	s.Backend("DELETE /v1/keys/"+createKey(s, counting("a")).Secret, "").Want("422 invalid_request")
}

func TestNamesStayUniqueAndKeysStayWithinTheLimitInARace(t *testing.T) {
	t.Parallel()
	s := testbed.NewPolls(t)
	race := func(name func(i int) string) map[string]int {
		return testbed.Outcomes(testbed.AtOnce(6, func(i int) testbed.Response {
			return s.Backend("POST /v1/keys", counting(name(i)))
		}))
	}
	testbed.Equal(t, "one name", race(func(int) string { return "same" }), map[string]int{"201": 1, "409 key_exists": 5})
	store := keytable.New(s.Apps[0].Table)
	for revision := 1; revision < apikey.MaxKeys-2; revision++ {
		var key apikey.Stored
		key.ID, key.Name, key.Scopes = fmt.Sprint(revision), fmt.Sprint(revision), []auth.Scope{auth.PollsRead}
		testbed.Must(t, store.Add(t.Context(), key, revision))
	}
	testbed.Equal(t, "the last two places", race(func(i int) string { return fmt.Sprint("last", i) }),
		map[string]int{"201": 2, "409 too_many_keys": 4})
}

func TestAKeyWhoseWriteLosesItsReplyIsStillHandedOut(t *testing.T) {
	t.Parallel()
	s := testbed.NewPolls(t)
	s.Dynamo.Plant(t, contention.Call.Writes, contention.Fault{FailReply: true})
	key := createKey(s, counting("a"))
	testbed.Equal(t, "outcomes", onBoth(s, key.Secret), map[string]int{"200": 2})
}

func TestARevokedKeyEndsHereAtOnceAndEverywhereWithinAMinute(t *testing.T) {
	t.Parallel()
	s := testbed.NewPolls(t)
	old := createKey(s, counting("a"))
	testbed.Equal(t, "before", onBoth(s, old.Secret), map[string]int{"200": 2})
	s.Backend("DELETE /v1/keys/"+old.ID, "").Want("204")
	testbed.Equal(t, "at once", onBoth(s, old.Secret), map[string]int{"200": 1, "401 unauthorized": 1})
	s.Advance(time.Minute)
	testbed.Equal(t, "later", onBoth(s, old.Secret), map[string]int{"401 unauthorized": 2})

	namesake := createKey(s, counting("a"))
	s.Backend("DELETE /v1/keys/"+old.ID, "").Want("204")
	testbed.Equal(t, "its namesake", onBoth(s, namesake.Secret), map[string]int{"200": 2})
}

func TestKeysAddNoReadToAVisitAndAStrangerCausesOneASecond(t *testing.T) {
	t.Parallel()
	s := testbed.New(t)
	const aVisit = "POST /v1/counters/private/visits?key=a"
	key := createKey(s, counting("a")).Secret
	calls := func(token, outcome string) map[string]int {
		s.Dynamo.TakeUsage()
		testbed.AtOnce(20, func(int) testbed.Response { return s.Do(aVisit, "", testbed.Bearer(token)...).Want(outcome) })
		return s.Dynamo.TakeUsage().Calls
	}
	s.Backend(aVisit, "").Want("200")
	testbed.Equal(t, "the main key", calls(testbed.APIKey, "200"), map[string]int{})
	testbed.Equal(t, "a voter", calls(s.Token("v", "p"), "403 forbidden"), map[string]int{})
	testbed.Equal(t, "a wrong main key", calls(testbed.APIKey+"x", "401 unauthorized"), map[string]int{})
	testbed.Equal(t, "the first visits", calls(key, "200"), map[string]int{"Query": 2})
	testbed.Equal(t, "a guess within the second", calls(key+"x", "401 unauthorized"), map[string]int{})
	s.Advance(29 * time.Second)
	testbed.Equal(t, "later visits", calls(key, "200"), map[string]int{})
	testbed.Equal(t, "a later guess", calls(key+"x", "401 unauthorized"), map[string]int{"Query": 2})
}

func TestAKeyCountsOnThroughAnHourOfTableOutageAndThenGets503(t *testing.T) {
	t.Parallel()
	s := testbed.New(t, testbed.Timing{PauseScale: 0.01})
	key := createKey(s, counting("a")).Secret
	visits := func(token string) map[string]int {
		send := func() testbed.Response {
			return s.Do("POST /v1/counters/private/visits?key=a", "", testbed.Bearer(token)...)
		}
		return testbed.Outcomes([]testbed.Response{send(), send()})
	}
	testbed.Equal(t, "before", visits(key), map[string]int{"200": 2})
	s.Dynamo.Intercept(func(contention.Call) contention.Fault { return contention.Fault{Fail: true} })
	s.Advance(61 * time.Second)
	testbed.Equal(t, "after a minute", visits(key), map[string]int{"200": 2})
	testbed.Equal(t, "a key that may be new", visits(key+"x"), map[string]int{"503 unavailable": 2})
	s.Advance(59 * time.Minute)
	testbed.Equal(t, "after an hour", visits(key), map[string]int{"200": 2})
	s.Advance(time.Minute)
	testbed.Equal(t, "later", visits(key), map[string]int{"503 unavailable": 2})
	s.Dynamo.Intercept(nil)
	s.Advance(time.Second)
	testbed.Equal(t, "once the table is back", visits(key), map[string]int{"200": 2})
}

func TestOneRequestRenewsTheKeysWhileTheOthersGoOn(t *testing.T) {
	t.Parallel()
	s := testbed.NewPolls(t)
	key := createKey(s, counting("a"))
	find := func() bool {
		_, found, err := s.Apps[1].Server.Keys.Scoped.Find(t.Context(), key.Secret)
		return found && err == nil
	}
	testbed.Equal(t, "found at first", find(), true)
	testbed.Must(t, keytable.New(s.Apps[0].Table).Remove(t.Context(), key.Key))
	s.Advance(30 * time.Second)
	var meanwhile atomic.Bool
	s.Dynamo.Plant(t, func(contention.Call) bool { return true },
		contention.Fault{Before: func() { meanwhile.Store(find()) }})
	testbed.Equal(t, "found by the request that renews, and by one beside it", []bool{find(), meanwhile.Load()},
		[]bool{false, true})
}

func TestAKeyIsToldWhichPermissionItLacks(t *testing.T) {
	t.Parallel()
	s := testbed.NewPolls(t)
	key := testbed.Bearer(createKey(s, `{"name": "a", "scopes": ["polls:read"], "polls": ["shop-*"]}`).Secret)
	for request, detail := range map[string]string{
		"GET /v1/polls/other":     "this key lacks permission for that poll",
		"DELETE /v1/polls/shop-1": "use a key with the scope polls:manage",
		"GET /v1/keys":            "use the main API key",
	} {
		testbed.Contains(t, s.Do(request, "", key...).Want("403 forbidden").Body, detail)
	}
}

func TestTheVisitAndVoteFunctionsTakeScopedKeys(t *testing.T) {
	t.Parallel()
	s := testbed.New(t)
	s.Backend("PUT /v1/polls/p", signUp).Want("201")
	key := testbed.Bearer(createKey(s, `{"name": "a", "scopes": ["counters:count", "polls:vote"]}`).Secret)
	visits, visitErr := visit.Open(t.Context(), s.Host())
	votes, voteErr := vote.Open(s.Host())
	testbed.Must(t, errors.Join(visitErr, voteErr))
	invoke := func(server *web.Server, request string) testbed.Response {
		reply, err := gateway.Adapt(server)(t.Context(), testbed.GatewayEvent(t, request, "", key...))
		testbed.Must(t, err)
		return testbed.GatewayResponse(t, request, reply)
	}
	invoke(visits, "POST /v1/counters/private/visits?key=a").Want("200")
	invoke(votes, "PUT /v1/polls/p/ballot?voter=v").Want("201")
}

// The log is the process's own, so this test runs alone.
func TestEachDestructiveCallLogsOneLineWithTheKeysIDAndNoVoter(t *testing.T) {
	s := testbed.New(t)
	var log bytes.Buffer
	defer slog.SetDefault(slog.Default())
	telemetry.LogJSON(&log)
	logged := func(parts ...string) {
		t.Helper()
		testbed.Equal(t, "lines in "+log.String(), strings.Count(log.String(), `"msg":"audit"`), 1)
		testbed.Contains(t, log.String(), parts...)
		testbed.Lacks(t, log.String(), "member-4711", testbed.APIKey, auth.ScopedKeyPrefix)
		log.Reset()
	}
	key := createKey(s, `{"name": "a", "scopes": ["counters:manage", "polls:manage"]}`)
	logged(`"key_id":"main"`, `"target_key_id":"`+key.ID)
	s.Backend("PUT /v1/polls/p", signUp).Want("201")
	s.Backend("PUT /v1/polls/p/ballot?voter=member-4711", "").Want("201")
	for _, c := range [][3]string{
		{"PUT /v1/counters/blog/base?key=/a", `{"pc": 1}`, `"group":"blog","counter":"/a","outcome":"done"`},
		{"DELETE /v1/counters/blog?key=/a", "", `"group":"blog","counter":"/a","outcome":"done"`},
		{"PATCH /v1/polls/p", `{"capacity": 20}`, `"poll":"p","outcome":"done"`},
		{"POST /v1/polls/p/revocations?voter=member-4711", "", `"poll":"p","outcome":"done"`},
		{"POST /v1/polls/p/erasures?voter=member-4711", "", `"poll":"p","outcome":"done"`},
		{"POST /v1/erasures?voter=member-4711", "", `"outcome":"done"`},
		{"POST /v1/polls/p/close", "", `"poll":"p","outcome":"done"`},
		{"DELETE /v1/polls/p", "", `"poll":"p","outcome":"done"`},
		{"POST /v1/polls/p/close", "", `"outcome":"poll_not_found"`},
	} {
		s.Do(c[0], c[1], testbed.Bearer(key.Secret)...)
		logged(`"key_id":"`+key.ID, c[2])
	}
	s.Backend("DELETE /v1/keys/"+key.ID, "").Want("204")
	logged(`"key_id":"main"`, `"target_key_id":"`+key.ID)
}
