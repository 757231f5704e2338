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

func TestAVoterHandlesOnlyTheirOwnBallot(t *testing.T) {
	t.Parallel()
	s := testbed.NewPolls(t)
	s.Backend("PUT /v1/polls/p", signUp).Want("201")
	claims := jwt.MapClaims{"sub": "cafe\u0301", "poll": "p", "exp": time.Now().Add(time.Hour).Unix()}
	token := testbed.Bearer(sign(t, jwt.SigningMethodHS256, testbed.VoterSecret, claims))
	s.Do("PUT /v1/polls/p/ballot?voter=other", "", token...).Want("403 forbidden")
	s.Do("PUT /v1/polls/p/ballot?voter=other", "{", token...).Want("403 forbidden")
	s.Do("PUT /v1/polls/p/ballot", "", token...).Want("201")
	s.Do("GET /v1/polls/p/ballot?voter=caf%C3%A9", "", token...).Want("200")
	s.Backend("GET /v1/polls/p/ballot?voter=caf%C3%A9", "").Want("200")
	testbed.Lacks(t, s.Do("GET /v1/polls/p", "", token...).Want("200").Body, "caf")
	s.Do("DELETE /v1/polls/p/ballot", "", token...).Want("204")
}

func TestATokenThatIsWrongInAnyWayGets401(t *testing.T) {
	t.Parallel()
	s := testbed.NewPolls(t)
	s.Backend("PUT /v1/polls/p", signUp).Want("201")
	soon := time.Now().Add(time.Hour).Unix()
	good := jwt.MapClaims{"sub": "v", "poll": "p", "exp": soon}
	unsigned, err := jwt.NewWithClaims(jwt.SigningMethodNone, good).SignedString(jwt.UnsafeAllowNoneSignatureType)
	testbed.Must(t, err)
	tokens := []string{unsigned, testbed.VoterSecret, testbed.APIKey + "x",
		sign(t, jwt.SigningMethodHS512, testbed.VoterSecret, good), sign(t, jwt.SigningMethodHS256, testbed.APIKey, good)}
	for _, claims := range []jwt.MapClaims{
		{"poll": "p", "exp": soon}, {"sub": "v", "exp": soon}, {"sub": "v", "poll": "p"},
		{"sub": "v", "poll": "p", "exp": soon - 7200},
		{"sub": 7.5, "poll": "p", "exp": soon}, {"sub": "a\nb", "poll": "p", "exp": soon},
		{"sub": "v", "poll": "p*", "exp": soon},
	} {
		tokens = append(tokens, sign(t, jwt.SigningMethodHS256, testbed.VoterSecret, claims))
	}
	for i, token := range tokens {
		refused := s.Do(fmt.Sprint("PUT /v1/polls/p/ballot?voter=v#", i), "",
			testbed.Bearer(token)...).Want("401 unauthorized")
		testbed.Equal(t, "challenge", refused.Header.Get("WWW-Authenticate"), "Bearer")
	}
	s.Do("GET /v1/polls/p", "", "Authorization", "Basic "+testbed.APIKey).Want("401 unauthorized")
	s.Do("GET /v1/polls/p", "", "Authorization", "bearer "+testbed.APIKey).Want("200")
}

func TestThePreviousKeysWorkDuringARotation(t *testing.T) {
	t.Parallel()
	oldKey, oldSecret := strings.Repeat("k", 32), strings.Repeat("s", 32)
	s := testbed.New(t,
		testbed.Settings{"HEADCOUNT_API_KEY_PREVIOUS": oldKey, "HEADCOUNT_VOTER_SECRET_PREVIOUS": oldSecret})
	s.Do("PUT /v1/polls/p", signUp, testbed.Bearer(oldKey)...).Want("201")
	for _, secret := range []string{oldSecret, testbed.VoterSecret} {
		claims := jwt.MapClaims{"sub": secret, "poll": "p", "exp": time.Now().Add(time.Hour).Unix()}
		token := sign(t, jwt.SigningMethodHS256, secret, claims)
		s.Do("PUT /v1/polls/p/ballot", "", testbed.Bearer(token)...).Want("201")
	}
}
