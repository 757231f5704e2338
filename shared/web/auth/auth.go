// Package auth tells the three kinds of caller apart: the backend, a voter,
// and anyone.
package auth

import (
	"crypto/hmac"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"headcount/shared/platform/config"
	"headcount/shared/platform/fault"
	"headcount/shared/platform/name"
)

// AnyPoll as a token's poll claim reaches every poll.
const AnyPoll = "*"

// Caller is who sent a request. The zero Caller is anyone.
type Caller struct {
	// Backend is true for the main key and for a scoped one. KeyID says which, and Grant is nil for the main key.
	Backend bool
	KeyID   string
	Grant   *Grant
	// Voter and Poll are a voter token's claims.
	Voter, Poll string
}

func unauthenticated(detail string) error {
	return &fault.Refusal{Kind: fault.Unauthenticated, Code: "unauthorized", Detail: detail}
}

// Keys checks credentials and signs voter tokens.
type Keys struct {
	apiKeys      [][]byte
	voterSecrets jwt.VerificationKeySet
	parser       *jwt.Parser
}

// NewKeys accepts every key and secret in access, and signs with the first.
func NewKeys(access config.Access, now func() time.Time) *Keys {
	keys := &Keys{parser: jwt.NewParser(jwt.WithValidMethods([]string{"HS256"}), jwt.WithExpirationRequired(), jwt.WithTimeFunc(now))}
	for _, key := range access.APIKeys {
		keys.apiKeys = append(keys.apiKeys, []byte(key))
	}
	for _, secret := range access.VoterSecrets {
		keys.voterSecrets.Keys = append(keys.voterSecrets.Keys, []byte(secret))
	}
	return keys
}

type claims struct {
	jwt.RegisteredClaims
	Poll string `json:"poll"`
}

// Identify reads an Authorization header. Wrong credentials are refused, never
// taken for none.
func (k *Keys) Identify(authorization string) (Caller, error) {
	if authorization == "" {
		return Caller{}, nil
	}
	scheme, token, _ := strings.Cut(authorization, " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return Caller{}, unauthenticated("the Authorization header must be Bearer, a space, and the API key or a voter token")
	}
	token = strings.TrimSpace(token)
	for _, key := range k.apiKeys {
		if subtle.ConstantTimeCompare(key, []byte(token)) == 1 {
			return Caller{Backend: true, KeyID: "main"}, nil
		}
	}
	return k.identifyVoter(token)
}

func (k *Keys) identifyVoter(token string) (Caller, error) {
	var signed claims
	_, err := k.parser.ParseWithClaims(token, &signed, func(*jwt.Token) (any, error) { return k.voterSecrets, nil })
	voter, voterErr := name.Voter(signed.Subject)
	switch {
	case errors.Is(err, jwt.ErrTokenExpired):
		return Caller{}, unauthenticated("the voter token has expired; get a new one")
	case errors.Is(err, jwt.ErrTokenInvalidClaims):
		return Caller{}, unauthenticated("the voter token has no exp claim, or its nbf is still to come; sign a new one")
	case err != nil:
		return Caller{}, unauthenticated("this is neither the API key nor an HS256 token signed with the voter secret, with sub and poll as strings; check the credentials")
	case voterErr != nil:
		return Caller{}, unauthenticated("the voter token's sub claim is no voter id: " + voterErr.Error())
	case signed.Poll != AnyPoll && name.CheckID("poll", signed.Poll) != nil:
		return Caller{}, unauthenticated("the voter token's poll claim must be a poll id or *; sign a new one")
	}
	return Caller{Voter: voter, Poll: signed.Poll}, nil
}

// Sign makes a voter token, as a backend would.
func (k *Keys) Sign(voter, poll string, expires time.Time) (string, error) {
	return jwt.NewWithClaims(jwt.SigningMethodHS256, claims{
		RegisteredClaims: jwt.RegisteredClaims{Subject: voter, ExpiresAt: jwt.NewNumericDate(expires)},
		Poll:             poll,
	}).SignedString(k.voterSecrets.Keys[0])
}

// Pseudonym stands in for text, such as an address, that a plain hash would not
// hide because there are few enough to try them all.
func (k *Keys) Pseudonym(text string) string {
	mac := hmac.New(sha256.New, k.apiKeys[0])
	mac.Write([]byte(text))
	return string(mac.Sum(nil))
}
