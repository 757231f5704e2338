package e2e_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"headcount/infra/test/testbed"
)

// Who gets past a route's door, apart from the main key. The words are scopes, and:
//
//	everyone  any caller with good credentials, or none
//	keys      any scoped key
//	public    a caller without a key, if the group or poll is public
//	voter     a voter token for the poll
const (
	countersRead   = "counters:read counters:manage"
	countersLive   = "counters:count " + countersRead + " public"
	countersManage = "counters:manage"
	pollsRead      = "polls:read polls:manage"
	pollsView      = "polls:vote " + pollsRead + " voter public"
	pollsVote      = "polls:vote polls:manage voter"
	pollsManage    = "polls:manage"
	mainKeyOnly    = ""
)

// doors is written from the documentation, apart from the policy that it checks.
var doors = map[string]string{
	"GET /healthz":         "everyone",
	"GET /openapi.json":    "everyone",
	"GET /v1/status":       "keys",
	"POST /v1/flush":       mainKeyOnly,
	"POST /v1/keys":        mainKeyOnly,
	"GET /v1/keys":         mainKeyOnly,
	"DELETE /v1/keys/{id}": mainKeyOnly,

	"GET /v1/given-up-events":         mainKeyOnly,
	"POST /v1/given-up-events/resend": mainKeyOnly,
	"DELETE /v1/given-up-events":      mainKeyOnly,

	"POST /v1/counters/{group}/visits":        "counters:count counters:manage public",
	"POST /v1/counters/{group}/batches":       "counters:count counters:manage",
	"GET /v1/counters/{group}":                countersLive,
	"GET /v1/counters/{group}/badge.svg":      countersLive,
	"GET /v1/counters/{group}/history":        countersRead + " public",
	"GET /v1/counters/{group}/totals":         countersRead + " public",
	"GET /v1/counters/{group}/totals/history": countersRead + " public",
	"GET /v1/counters":                        countersRead,
	"GET /v1/counters/{group}/top":            countersRead,
	"GET /v1/counters/{group}/all":            countersRead,
	"GET /v1/counters/{group}/changes":        countersRead,
	"PUT /v1/counters/{group}/base":           countersManage,
	"DELETE /v1/counters/{group}":             countersManage,

	"GET /v1/polls/{id}":                pollsView,
	"GET /v1/polls/{id}/best-times":     pollsView,
	"GET /v1/polls/{id}/chosen.ics":     pollsView,
	"POST /v1/polls/{id}/guests":        pollsVote + " public",
	"GET /v1/polls/{id}/ballot":         pollsVote + " polls:read",
	"PUT /v1/polls/{id}/ballot":         pollsVote,
	"DELETE /v1/polls/{id}/ballot":      pollsVote,
	"GET /v1/polls":                     pollsRead,
	"GET /v1/polls/{id}/ballots":        pollsRead,
	"GET /v1/polls/{id}/ballots.csv":    pollsRead,
	"GET /v1/polls/{id}/waitlist":       pollsRead,
	"GET /v1/polls/{id}/attempt":        pollsRead,
	"PUT /v1/polls/{id}":                pollsManage,
	"PATCH /v1/polls/{id}":              pollsManage,
	"DELETE /v1/polls/{id}":             pollsManage,
	"POST /v1/polls/{id}/close":         pollsManage,
	"POST /v1/polls/{id}/invitations":   pollsManage,
	"POST /v1/polls/{id}/erasures":      pollsManage,
	"POST /v1/polls/{id}/revocations":   pollsManage,
	"GET /v1/polls/{id}/codes":          pollsManage,
	"POST /v1/polls/{id}/codes":         pollsManage,
	"PUT /v1/polls/{id}/chosen":         pollsManage,
	"POST /v1/polls/{id}/reopen":        pollsManage,
	"DELETE /v1/polls/{id}/codes":       pollsManage,
	"DELETE /v1/polls/{id}/revocations": pollsManage,
	"POST /v1/polls/{id}/confirmations": "polls:vote polls:manage",
	"POST /v1/polls/{id}/releases":      "polls:vote polls:manage",
	"POST /v1/erasures":                 pollsManage,
}

// files are the routes outside the API. They hold nothing of a deployment's that is private.
var files = []string{
	"GET /{$}", "GET /console", "GET /console/{$}", "GET /console/qr",
	"GET /p/{id}", "GET /p/{id}/{$}", "GET /assets/{name}", "GET /embed.js",
}

var scopes = []string{"counters:count", "counters:read", "counters:manage", "polls:vote", "polls:read", "polls:manage"}

// caller is some credentials, the group and poll at which they try, and the words of doors that let them in.
type caller struct {
	name, token, group, poll string
	// anywhere lets it in on any route, and onLists only on one that names no group or poll.
	anywhere, onLists string
	refusal           string
}

func everyKindOfCaller(s *testbed.Stack) []caller {
	const unknown, forbidden = "401 unauthorized", "403 forbidden"
	revoked := createKey(s, `{"name": "revoked", "scopes": ["counters:manage", "polls:manage"]}`)
	s.Backend("DELETE /v1/keys/"+revoked.ID, "").Want("204")
	callers := []caller{
		{"anyone", "", "blog", "open", "everyone public", "", unknown},
		{"anyone, in private", "", "private", "mine", "everyone", "", unknown},
		{"anyone, at nothing", "", "private", "missing", "everyone", "", unknown},
		{"a wrong key", "wrong", "blog", "open", "", "", unknown},
		{"a revoked key", revoked.Secret, "blog", "open", "", "", unknown},
		{"the poll's voter", s.Token("v", "mine"), "private", "mine", "everyone voter", "", forbidden},
		{"every poll's voter", s.Token("v", "*"), "private", "mine", "everyone voter", "", forbidden},
		{"another poll's voter", s.Token("v", "other"), "private", "mine", "everyone", "", forbidden},
		{"another poll's voter, in public", s.Token("v", "other"), "blog", "open", "everyone public", "", forbidden},
	}
	for _, scope := range scopes {
		const body = `{"name": "%s %s", "scopes": ["%[1]s"]%[3]s}`
		wide := createKey(s, fmt.Sprintf(body, scope, "wide", "")).Secret
		narrow := createKey(s, fmt.Sprintf(body, scope, "narrow", `, "groups": ["pri*", "b"], "polls": ["mine"]`)).Secret
		callers = append(callers,
			caller{scope, wide, "blog", "open", "everyone keys " + scope, "", forbidden},
			caller{scope + " within reach", narrow, "private", "mine", "everyone keys " + scope, "", forbidden},
			caller{scope + " beyond reach", narrow, "blog", "open", "everyone keys", scope, forbidden},
			caller{scope + " with its lists swapped", narrow, "mine", "private", "everyone keys", scope, forbidden},
		)
	}
	return callers
}

// The query is malformed throughout, so a caller who is let in gets 400 and changes nothing, and one who is not must
// hear of the credentials first.
func TestEveryRouteLetsInJustItsCallers(t *testing.T) {
	t.Parallel()
	s := testbed.New(t)
	s.Backend("PUT /v1/polls/mine", signUp).Want("201")
	s.Backend("PUT /v1/polls/open", `{"title": "T", "capacity": 1, "guests": true}`).Want("201")
	callers := everyKindOfCaller(s)
	routes := slices.Sorted(slices.Values(s.Apps[0].Server.Patterns()))
	testbed.Equal(t, "the routes, against those that this test knows",
		routes, slices.Sorted(slices.Values(slices.AppendSeq(slices.Clone(files), maps.Keys(doors)))))

	const letIn = "400 malformed_request"
	for pattern, door := range doors {
		s.Backend(strings.NewReplacer("{group}", "private", "{id}", "mine").Replace(pattern)+"?bad=%", "").Want(letIn)
		for _, c := range callers {
			words, want := strings.Fields(c.anywhere), c.refusal
			if !strings.Contains(pattern, "{") {
				words = append(words, c.onLists)
			}
			if slices.ContainsFunc(strings.Fields(door), func(word string) bool { return slices.Contains(words, word) }) {
				want = letIn
			}
			var headers []string
			if c.token != "" {
				headers = testbed.Bearer(c.token)
			}
			request := strings.NewReplacer("{group}", c.group, "{id}", c.poll).Replace(pattern) + "?bad=%"
			if got := s.Do(request, "", headers...).Outcome(); got != want {
				t.Errorf("%s, as %s: got %s, want %s", request, c.name, got, want)
			}
		}
	}
}

func TestAKeyThatOnlyReadsCannotCountThroughABadge(t *testing.T) {
	t.Parallel()
	s := testbed.New(t)
	reader := testbed.Bearer(createKey(s, `{"name": "reader", "scopes": ["counters:read"]}`).Secret)
	s.Do("GET /v1/counters/private/badge.svg?key=a&count=true", "", reader...).Want("403 forbidden")
	testbed.Contains(t, s.Backend("GET /v1/counters/private?key=a", "").Body, `"total":0`)
}

func TestListsAndTheStatusShowAKeyOnlyWhatItReaches(t *testing.T) {
	t.Parallel()
	s := testbed.New(t)
	for _, id := range []string{"shop-1", "secret"} {
		s.Backend("PUT /v1/polls/"+id, signUp).Want("201")
		s.Backend("POST /v1/counters/"+id+"/visits?key=a", "").Want("200")
	}
	s.Backend("POST /v1/flush", "").Want("200")
	key := createKey(s, `{"name": "shop", "scopes": ["counters:read", "polls:read"], "groups": ["s*"], "polls": []}`)
	s.Do("GET /v1/polls/shop-1", "", testbed.Bearer(key.Secret)...).Want("403 forbidden")
	key = createKey(s, `{"name": "b", "scopes": ["counters:read", "polls:read"], "groups": ["sh*"], "polls": ["sh*"]}`)
	for _, list := range []string{"GET /v1/polls", "GET /v1/counters"} {
		body := s.Do(list, "", testbed.Bearer(key.Secret)...).Want("200").Body
		testbed.Contains(t, body, `"shop-1"`)
		testbed.Lacks(t, body, "secret")
	}
	testbed.Contains(t, s.Do("GET /v1/status", "", testbed.Bearer(key.Secret)...).Body, `"key":{"id":"`+key.ID)
	testbed.Lacks(t, s.Backend("GET /v1/status", "").Body, `"key"`)
}
