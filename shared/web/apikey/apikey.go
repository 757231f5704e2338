// Package apikey is the rules of scoped keys: making and revoking them, and finding the holder of one without a read
// of the table for each request.
package apikey

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"headcount/shared/platform/fault"
	"headcount/shared/platform/name"
	"headcount/shared/web/auth"
)

// MaxKeys keeps one read of all the keys cheap.
const MaxKeys = 200

const maxNameBytes = 128

// Hash is the SHA-256 of a key. A key is 260 random bits, so a salt or a slow hash would add nothing.
type Hash [sha256.Size]byte

func hashOf(secret string) Hash { return sha256.Sum256([]byte(secret)) }

// Key is a scoped key without its secret.
type Key struct {
	auth.Grant
	CreatedAt time.Time `json:"created_at" doc:"When it was made."`
}

// Stored is a key as the table keeps it.
type Stored struct {
	Key
	Hash Hash
}

// Request asks for a key.
type Request struct {
	Name   string       `json:"name" doc:"Says whose key it is. Up to 128 bytes, and no other key's."`
	Scopes []auth.Scope `json:"scopes" minItems:"1" nullable:"false" enum:"counters:count,counters:read,counters:manage,polls:vote,polls:read,polls:manage" doc:"What it may do. Each route names the scopes that reach it."`
	Groups []string     `json:"groups,omitzero" required:"false" maxItems:"100" doc:"Ids, or prefixes that end in *. Left out, it means all."`
	Polls  []string     `json:"polls,omitzero" required:"false" maxItems:"100" doc:"Ids, or prefixes that end in *. Left out, it means all."`
}

// Created is a new key with its secret.
type Created struct {
	Key
	Secret string `json:"key" doc:"Send it as Authorization: Bearer. It is never shown again."`
}

// Store keeps the keys.
type Store interface {
	// All returns the keys by name, and a revision that the next Add changes.
	All(ctx context.Context) (keys []Stored, revision int, err error)
	// Add is fault.ErrStale unless the revision is still the one that All returned.
	Add(ctx context.Context, key Stored, revision int) error
	// Remove leaves a later key of the same name alone.
	Remove(ctx context.Context, key Key) error
}

// Service manages a deployment's scoped keys.
type Service struct {
	Store  Store
	Now    func() time.Time
	Timing fault.Timing

	cache cache
}

var (
	errExists = &fault.Refusal{
		Kind: fault.Conflict, Code: "key_exists", Field: "name",
		Detail: "a key has this name already; choose another name, or revoke that key if its secret is lost",
	}
	errTooMany = &fault.Refusal{
		Kind: fault.Conflict, Code: "too_many_keys",
		Detail: fmt.Sprintf("a deployment has at most %d keys; revoke one first", MaxKeys),
	}
)

// Create makes a key, which works on this instance at once.
func (s *Service) Create(ctx context.Context, request Request) (Created, error) {
	grant, err := request.grant()
	if err != nil {
		return Created{}, err
	}
	grant.ID = strings.ToLower(rand.Text()[:16])
	secret := auth.ScopedKeyPrefix + strings.ToLower(rand.Text()+rand.Text())
	key := Stored{Key: Key{Grant: grant, CreatedAt: s.Now().UTC().Truncate(time.Millisecond)}, Hash: hashOf(secret)}
	if err := fault.RetryDo(ctx, s.Timing, func() error { return s.add(ctx, key) }); err != nil {
		return Created{}, err
	}
	s.cache.amend(func(grants grants) { grants[key.Hash] = &key.Grant })
	return Created{Key: key.Key, Secret: secret}, nil
}

func (s *Service) add(ctx context.Context, key Stored) error {
	keys, revision, err := s.Store.All(ctx)
	switch {
	case err != nil:
		return err
	case slices.ContainsFunc(keys, func(other Stored) bool { return other.ID == key.ID }):
		return nil // An earlier attempt was applied, and its reply was lost.
	case slices.ContainsFunc(keys, func(other Stored) bool { return other.Name == key.Name }):
		return errExists
	case len(keys) >= MaxKeys:
		return errTooMany
	}
	return s.Store.Add(ctx, key, revision)
}

// List reads the keys from the table, by name.
func (s *Service) List(ctx context.Context) ([]Key, error) {
	stored, _, err := s.Store.All(ctx)
	keys := make([]Key, len(stored))
	for i, key := range stored {
		keys[i] = key.Key
	}
	return keys, err
}

// Revoke ends a key, on this instance at once. An id that no key has is no error, so that a call can be repeated.
func (s *Service) Revoke(ctx context.Context, id string) error {
	keys, _, err := s.Store.All(ctx)
	i := slices.IndexFunc(keys, func(key Stored) bool { return key.ID == id })
	if err != nil || i < 0 {
		return err
	}
	if err := fault.RetryDo(ctx, s.Timing, func() error { return s.Store.Remove(ctx, keys[i].Key) }); err != nil {
		return err
	}
	s.cache.amend(func(grants grants) { delete(grants, keys[i].Hash) })
	return nil
}

func (r Request) grant() (grant auth.Grant, err error) {
	if grant.Name, err = name.Text("name", strings.TrimSpace(r.Name), maxNameBytes); err != nil {
		return grant, err
	}
	for _, scope := range r.Scopes {
		if !slices.Contains(grant.Scopes, scope) {
			grant.Scopes = append(grant.Scopes, scope)
		}
	}
	if grant.Groups, err = checkPatterns("groups", r.Groups); err != nil {
		return grant, err
	}
	grant.Polls, err = checkPatterns("polls", r.Polls)
	return grant, err
}

// checkPatterns spells out "all", so that a list that is lost or empty never comes to mean it.
func checkPatterns(field string, patterns []string) ([]string, error) {
	if patterns == nil {
		return []string{"*"}, nil
	}
	for _, pattern := range patterns {
		if pattern != "*" && name.CheckID(field, strings.TrimSuffix(pattern, "*")) != nil {
			return nil, fault.InvalidField(field,
				"%s holds %.80q, which is neither an id nor the start of one followed by *", field, pattern)
		}
	}
	return patterns, nil
}
