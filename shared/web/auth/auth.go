// Package auth tells the three kinds of caller apart: the backend, a voter,
// and anyone.
package auth

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/subtle"
	"slices"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"headcount/shared/platform/config"
	"headcount/shared/platform/fault"
)

// MainKeyID stands for the main key where a scoped key has its id.
const MainKeyID = "main"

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
	// Incarnation, if the token has it, ties the token to one poll among all that ever had the id.
	Incarnation string
}

func unauthenticated(detail string) error {
	return &fault.Refusal{Kind: fault.Unauthenticated, Code: "unauthorized", Detail: detail}
}

// ScopedKeyPrefix starts every scoped key, so that no other credentials lead to a read of the table.
const ScopedKeyPrefix = "hck_"

// ScopedKeys finds who holds a scoped key.
type ScopedKeys interface {
	Find(ctx context.Context, secret string) (caller Caller, found bool, err error)
}

// Keys checks credentials and signs voter tokens.
type Keys struct {
	// Scoped is nil if only the main key is accepted.
	Scoped ScopedKeys

	apiKeys      [][]byte
	voterSecrets jwt.VerificationKeySet
	now          func() time.Time
}

// NewKeys accepts every key and secret in access, and signs with the first.
func NewKeys(access config.Access, now func() time.Time) *Keys {
	keys := &Keys{now: now}
	for _, key := range access.APIKeys {
		keys.apiKeys = append(keys.apiKeys, []byte(key))
	}
	for _, secret := range access.VoterSecrets {
		keys.voterSecrets.Keys = append(keys.voterSecrets.Keys, []byte(secret))
	}
	return keys
}

// Identify reads an Authorization header that holds the main key or a voter token. Wrong credentials are refused,
// never taken for none.
func (k *Keys) Identify(authorization string) (Caller, error) {
	if authorization == "" {
		return Caller{}, nil
	}
	token, isBearer := bearer(authorization)
	if !isBearer {
		return Caller{}, unauthenticated("the Authorization header must be Bearer, a space, " +
			"and the API key or a voter token")
	}
	if k.isMain(token) {
		return Caller{Backend: true, KeyID: MainKeyID}, nil
	}
	return k.identifyVoter(token)
}

// Authenticate is Identify, and knows the scoped keys as well.
func (k *Keys) Authenticate(ctx context.Context, authorization string) (Caller, error) {
	token, isBearer := bearer(authorization)
	if !isBearer || k.Scoped == nil || !strings.HasPrefix(token, ScopedKeyPrefix) || k.isMain(token) {
		return k.Identify(authorization)
	}
	caller, found, err := k.Scoped.Find(ctx, token)
	if err == nil && !found {
		err = unauthenticated("this key is unknown or revoked; check it, or wait two seconds if it is new")
	}
	return caller, err
}

func bearer(authorization string) (token string, ok bool) {
	scheme, token, _ := strings.Cut(authorization, " ")
	return strings.TrimSpace(token), strings.EqualFold(scheme, "Bearer")
}

func (k *Keys) isMain(token string) bool {
	return slices.ContainsFunc(k.apiKeys, func(key []byte) bool {
		return subtle.ConstantTimeCompare(key, []byte(token)) == 1
	})
}

// Pseudonym stands in for text, such as an address, that a plain hash would not
// hide because there are few enough to try them all.
func (k *Keys) Pseudonym(text string) string {
	mac := hmac.New(sha256.New, k.apiKeys[0])
	mac.Write([]byte(text))
	return string(mac.Sum(nil))
}
