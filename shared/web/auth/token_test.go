package auth_test

import (
	"encoding/base64"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"headcount/shared/platform/config"
	"headcount/shared/web/auth"
)

func TestATokenIsReadAsCommonLibrariesWriteIt(t *testing.T) {
	secret := strings.Repeat("s", 32)
	keys := auth.NewKeys(config.Access{VoterSecrets: []string{secret}}, func() time.Time { return time.Unix(2e9, 0) })
	const live = `"exp": 2000000001, `
	// An empty voter is a refusal.
	for claims, voter := range map[string]string{
		live + `"sub": 7`:                    "7",
		live + `"sub": 7.0`:                  "7",
		live + `"sub": 9007199254740993`:     "9007199254740993",
		live + `"sub": 18446744073709551617`: "18446744073709551617",
		live + `"sub": 7.5`:                  "",
		live + `"sub": 1.0e+21`:              "",
		live + `"sub": true`:                 "",
		live + `"sub": ["v"]`:                "",

		live + `"sub": "v", "aud": 1, "iss": {}, "jti": 5, "iat": "today"`: "v",

		live + `"sub": "v", "nbf": 2000000060`:    "v",
		live + `"sub": "v", "nbf": 2000000061`:    "",
		live + `"sub": "v", "nbf": 2000000000000`: "v",
		live + `"sub": "v", "nbf": null`:          "v",
		live + `"sub": "v", "nbf": "soon"`:        "",

		`"sub": "v", "exp": 2000000000`:    "",
		`"sub": "v", "exp": 2000000000.5`:  "v",
		`"sub": "v", "exp": "2000000001"`:  "v",
		`"sub": "v", "exp": 2000000000001`: "v",
		`"sub": "v", "exp": 1999999999999`: "",
		`"sub": "v", "exp": 1000000000000`: "v",
		`"sub": "v", "exp": "NaN"`:         "",
		`"sub": "v", "exp": null`:          "",
	} {
		encode := base64.RawURLEncoding.EncodeToString
		text := encode([]byte(`{"alg":"HS256"}`)) + "." + encode([]byte(`{"poll": "p", `+claims+`}`))
		signature, err := jwt.SigningMethodHS256.Sign(text, []byte(secret))
		if err != nil {
			t.Fatal(err)
		}
		caller, err := keys.Identify("Bearer " + text + "." + encode(signature))
		if caller.Voter != voter || (err != nil) != (voter == "") {
			t.Errorf("%s: got %q (%v), want %q", claims, caller.Voter, err, voter)
		}
	}
}
