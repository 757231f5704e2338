// Package keytable keeps scoped keys in one partition of the table, so that one query reads them all.
package keytable

import (
	"context"
	"errors"
	"time"

	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/fault"
	"headcount/shared/web/apikey"
	"headcount/shared/web/auth"
)

const partition = "keys"

// headKey sorts before every key. A query is no snapshot, but it reads the revision first, so a key that it misses
// has changed that revision.
var headKey = dynamo.Key{PK: partition, SK: "head"}

func keyNamed(name string) dynamo.Key { return dynamo.Key{PK: partition, SK: "name#" + name} }

type headItem struct {
	Revision int `dynamodbav:"revision"`
}

type keyItem struct {
	ID        string         `dynamodbav:"key_id"`
	Name      string         `dynamodbav:"key_name"`
	Hash      []byte         `dynamodbav:"secret_hash"`
	Scopes    []auth.Scope   `dynamodbav:"scopes"`
	Groups    []string       `dynamodbav:"group_patterns,omitempty"`
	Polls     []string       `dynamodbav:"poll_patterns,omitempty"`
	CreatedAt dynamo.Instant `dynamodbav:"created_at"`
}

var (
	headKind = dynamo.NewKind[headItem]("revision of the keys", 1)
	keyKind  = dynamo.NewKind[keyItem]("key", 1)
)

// Table implements apikey.Store.
type Table struct{ db *dynamo.Table }

// New keeps keys in db.
func New(db *dynamo.Table) *Table { return &Table{db: db} }

// All implements apikey.Store.
func (t *Table) All(ctx context.Context) (keys []apikey.Stored, revision int, err error) {
	var head headItem
	for item, err := range t.db.Query(ctx, dynamo.Range{Partitions: []string{partition}, Expect: apikey.MaxKeys + 1}) {
		var key apikey.Stored
		switch {
		case err != nil:
		case item.Key() == headKey:
			head, err = headKind.Decode(item)
		default:
			key, err = decodeKey(item)
			keys = append(keys, key)
		}
		if err != nil {
			return nil, 0, err
		}
	}
	return keys, head.Revision, nil
}

func decodeKey(item dynamo.Item) (key apikey.Stored, err error) {
	stored, err := keyKind.Decode(item)
	key.Grant = auth.Grant{
		ID: stored.ID, Name: stored.Name, Scopes: stored.Scopes,
		Groups: append([]string{}, stored.Groups...), Polls: append([]string{}, stored.Polls...),
	}
	key.CreatedAt = time.Time(stored.CreatedAt)
	copy(key.Hash[:], stored.Hash)
	return key, err
}

// Add implements apikey.Store.
func (t *Table) Add(ctx context.Context, key apikey.Stored, revision int) error {
	head := new(dynamo.Edit).RequireCount("revision", revision).On(headKey)
	head.Put = headKind.Encode(headItem{Revision: revision + 1})
	return t.db.Transact(ctx, head, dynamo.Write{Key: keyNamed(key.Name), Put: keyKind.Encode(keyItem{
		ID: key.ID, Name: key.Name, Hash: key.Hash[:], Scopes: key.Scopes, Groups: key.Groups, Polls: key.Polls,
		CreatedAt: dynamo.Instant(key.CreatedAt),
	})})
}

// Remove implements apikey.Store.
func (t *Table) Remove(ctx context.Context, key apikey.Key) error {
	err := t.db.Delete(ctx, new(dynamo.Edit).RequireEqual("key_id", dynamo.S(key.ID)).On(keyNamed(key.Name)))
	if errors.Is(err, fault.ErrStale) {
		return nil // It is gone already.
	}
	return err
}
