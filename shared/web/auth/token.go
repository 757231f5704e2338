package auth

import (
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"headcount/shared/platform/name"
)

const (
	// notBeforeLeeway allows for a signer whose clock is ahead of ours.
	notBeforeLeeway = time.Minute
	// maxSeconds is in the year 33658. A larger time is in milliseconds, as JavaScript and Java give it.
	maxSeconds = 1e12
)

// tokenParser checks the signature only. The library's own checks of the claims would refuse a token for the type of
// a claim that is of no use here, and would give exp the same leeway as nbf.
var tokenParser = jwt.NewParser(
	jwt.WithValidMethods([]string{"HS256"}), jwt.WithoutClaimsValidation(), jwt.WithJSONNumber(),
)

func (k *Keys) identifyVoter(token string) (Caller, error) {
	claims := jwt.MapClaims{}
	_, err := tokenParser.ParseWithClaims(token, claims, func(*jwt.Token) (any, error) { return k.voterSecrets, nil })
	if err != nil {
		return Caller{}, unauthenticated("this is neither the API key nor an HS256 token signed with the voter secret; " +
			"check the credentials")
	}
	if err := checkTimes(claims, k.now()); err != nil {
		return Caller{}, err
	}
	voter, err := subject(claims)
	if err != nil {
		return Caller{}, unauthenticated("the voter token's sub claim is no voter id: " + err.Error())
	}
	poll, _ := claims["poll"].(string)
	if poll != AnyPoll && name.CheckID("poll", poll) != nil {
		return Caller{}, unauthenticated("the voter token's poll claim must be a poll id or *, as a string; sign a new one")
	}
	incarnation, _ := claims["inc"].(string)
	return Caller{Voter: voter, Poll: poll, Incarnation: incarnation}, nil
}

func checkTimes(claims jwt.MapClaims, now time.Time) error {
	seconds := float64(now.UnixMilli()) / 1000
	expires, hasExpiry := unixSeconds(claims, "exp")
	starts, hasStart := unixSeconds(claims, "nbf")
	switch {
	case !hasExpiry:
		return unauthenticated("the voter token has no exp claim that is a Unix time; sign a new one")
	case seconds >= expires:
		return unauthenticated("the voter token has expired; get a new one")
	case !hasStart && claims["nbf"] != nil:
		return unauthenticated("the voter token's nbf claim is not a Unix time; sign a new one")
	case hasStart && starts > seconds+notBeforeLeeway.Seconds():
		return unauthenticated("the voter token's nbf is still to come; wait, or check the clock of the signer")
	}
	return nil
}

// unixSeconds reads a time, which may be a number or a string of one.
func unixSeconds(claims jwt.MapClaims, claim string) (seconds float64, ok bool) {
	number, _ := claims[claim].(json.Number)
	if text, isText := claims[claim].(string); isText && json.Valid([]byte(text)) {
		number = json.Number(text)
	}
	seconds, err := number.Float64()
	if seconds > maxSeconds {
		seconds /= 1000
	}
	return seconds, err == nil
}

// subject keeps every digit of a numeric id. As a float, two long ids could become one voter.
func subject(claims jwt.MapClaims) (string, error) {
	switch sub := claims["sub"].(type) {
	case string:
		return name.Voter(sub)
	case json.Number:
		digits, fraction, _ := strings.Cut(sub.String(), ".")
		if !strings.ContainsAny(digits, "eE") && strings.Trim(fraction, "0") == "" {
			return name.Voter(digits)
		}
	}
	return "", errors.New("it must be a string, or a whole number in plain digits")
}

// Claims is what a voter token says. Incarnation is optional.
type Claims struct {
	Voter, Poll, Incarnation string
	Expires                  time.Time
}

// Sign makes a voter token.
func (k *Keys) Sign(c Claims) (string, error) {
	claims := jwt.MapClaims{"sub": c.Voter, "poll": c.Poll, "exp": c.Expires.Unix()}
	if c.Incarnation != "" {
		claims["inc"] = c.Incarnation
	}
	return jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString(k.voterSecrets.Keys[0])
}
