package client

import (
	"errors"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

const minSecretBytes = 32

// SignVoterToken makes the token with which a voter's browser handles their own ballot. secret is the deployment's
// HEADCOUNT_VOTER_SECRET, and poll is an id, or * for every poll. The token also opens a later poll with that id; one
// from [Poll.Invite] does not.
func SignVoterToken(secret, voter, poll string, expires time.Time) (string, error) {
	if len(secret) < minSecretBytes {
		return "", errors.New("the voter secret is shorter than 32 bytes, so it is not the deployment's")
	}
	claims := jwt.MapClaims{"sub": voter, "poll": poll, "exp": expires.Unix()}
	return jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte(secret))
}
