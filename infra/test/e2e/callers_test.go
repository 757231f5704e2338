// Package e2e_test holds what all routes share: callers, CORS, limits and
// errors, the OpenAPI document, and the stored format.
package e2e_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"headcount/infra/test/testbed"
)

const signUp = `{"title": "T", "capacity": 10}`

func sign(t *testing.T, method jwt.SigningMethod, secret string, claims jwt.MapClaims) string {
	t.Helper()
	token, err := jwt.NewWithClaims(method, claims).SignedString([]byte(secret))
	testbed.Must(t, err)
	return token
}

// The query is malformed throughout, so a caller who is let in gets 400, and
// one who is not must hear of the credentials first.
func TestEveryRouteChecksItsCallerFirst(t *testing.T) {
	s := testbed.New(t)
	s.Backend("PUT /v1/polls/mine", signUp).Want("201")
	s.Backend("PUT /v1/polls/open", `{"title": "T", "capacity": 1, "public": true}`).Want("201")
	const visits, reads, ballots = "visits history badge.svg {group}", "best-times {id}", "ballot"
	for _, pattern := range s.Apps[0].Server.Patterns() {
		if !strings.Contains(pattern, " /v1/") {
			continue
		}
		among := func(names string) bool {
			last := pattern[strings.LastIndex(pattern, "/")+1:]
			return strings.Contains(" "+names+" ", " "+last+" ") && (last[0] != '{' || strings.HasPrefix(pattern, "GET"))
		}
		for _, c := range []struct {
			token, group, poll, refusal string
			reaches                     bool
		}{
			{"", "blog", "open", "401 unauthorized", among(visits) || among(reads)},
			{"", "private", "mine", "401 unauthorized", false},
			{"", "private", "missing", "401 unauthorized", false},
			{"wrong", "blog", "open", "401 unauthorized", false},
			{s.Token("v", "mine"), "private", "mine", "403 forbidden", among(reads) || among(ballots)},
			{s.Token("v", "*"), "private", "mine", "403 forbidden", among(reads) || among(ballots)},
			{s.Token("v", "other"), "private", "mine", "403 forbidden", false},
			{s.Token("v", "other"), "blog", "open", "403 forbidden", among(visits) || among(reads)},
			{testbed.APIKey, "private", "mine", "", true},
		} {
			var headers []string
			if c.token != "" {
				headers = testbed.Bearer(c.token)
			}
			request := strings.NewReplacer("{group}", c.group, "{id}", c.poll).Replace(pattern) + "?bad=%"
			if c.reaches {
				c.refusal = "400 malformed_request"
			}
			s.Do(request, "", headers...).Want(c.refusal)
		}
	}
}

func TestAVoterHandlesOnlyTheirOwnBallot(t *testing.T) {
	s := testbed.NewPolls(t)
	s.Backend("PUT /v1/polls/p", signUp).Want("201")
	token := testbed.Bearer(sign(t, jwt.SigningMethodHS256, testbed.VoterSecret, jwt.MapClaims{"sub": "cafe\u0301", "poll": "p", "exp": time.Now().Add(time.Hour).Unix()}))
	s.Do("PUT /v1/polls/p/ballot?voter=other", "", token...).Want("403 forbidden")
	s.Do("PUT /v1/polls/p/ballot?voter=other", "{", token...).Want("403 forbidden")
	s.Do("PUT /v1/polls/p/ballot", "", token...).Want("201")
	s.Do("GET /v1/polls/p/ballot?voter=caf%C3%A9", "", token...).Want("200")
	s.Backend("GET /v1/polls/p/ballot?voter=caf%C3%A9", "").Want("200")
	testbed.Lacks(t, s.Do("GET /v1/polls/p", "", token...).Want("200").Body, "caf")
	s.Do("DELETE /v1/polls/p/ballot", "", token...).Want("204")
}

func TestATokenThatIsWrongInAnyWayGets401(t *testing.T) {
	s := testbed.NewPolls(t)
	s.Backend("PUT /v1/polls/p", signUp).Want("201")
	soon := time.Now().Add(time.Hour).Unix()
	good := jwt.MapClaims{"sub": "v", "poll": "p", "exp": soon}
	unsigned, err := jwt.NewWithClaims(jwt.SigningMethodNone, good).SignedString(jwt.UnsafeAllowNoneSignatureType)
	testbed.Must(t, err)
	tokens := []string{unsigned, testbed.VoterSecret, testbed.APIKey + "x", sign(t, jwt.SigningMethodHS512, testbed.VoterSecret, good), sign(t, jwt.SigningMethodHS256, testbed.APIKey, good)}
	for _, claims := range []jwt.MapClaims{
		{"poll": "p", "exp": soon}, {"sub": "v", "exp": soon}, {"sub": "v", "poll": "p"}, {"sub": "v", "poll": "p", "exp": soon - 7200},
		{"sub": 7.5, "poll": "p", "exp": soon}, {"sub": "a\nb", "poll": "p", "exp": soon}, {"sub": "v", "poll": "p*", "exp": soon},
	} {
		tokens = append(tokens, sign(t, jwt.SigningMethodHS256, testbed.VoterSecret, claims))
	}
	for i, token := range tokens {
		refused := s.Do(fmt.Sprint("PUT /v1/polls/p/ballot?voter=v#", i), "", testbed.Bearer(token)...).Want("401 unauthorized")
		testbed.Equal(t, "challenge", refused.Header.Get("WWW-Authenticate"), "Bearer")
	}
	s.Do("GET /v1/polls/p", "", "Authorization", "Basic "+testbed.APIKey).Want("401 unauthorized")
	s.Do("GET /v1/polls/p", "", "Authorization", "bearer "+testbed.APIKey).Want("200")
}

func TestThePreviousKeysWorkDuringARotation(t *testing.T) {
	oldKey, oldSecret := strings.Repeat("k", 32), strings.Repeat("s", 32)
	s := testbed.New(t, testbed.Settings{"HEADCOUNT_API_KEY_PREVIOUS": oldKey, "HEADCOUNT_VOTER_SECRET_PREVIOUS": oldSecret})
	s.Do("PUT /v1/polls/p", signUp, testbed.Bearer(oldKey)...).Want("201")
	for _, secret := range []string{oldSecret, testbed.VoterSecret} {
		token := sign(t, jwt.SigningMethodHS256, secret, jwt.MapClaims{"sub": secret, "poll": "p", "exp": time.Now().Add(time.Hour).Unix()})
		s.Do("PUT /v1/polls/p/ballot", "", testbed.Bearer(token)...).Want("201")
	}
}
