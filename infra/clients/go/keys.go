package client

import (
	"context"
	"fmt"
	"time"
)

// KeyRequest is what a scoped key may do. Groups and Polls hold ids, or prefixes that end in *, and nil means all.
type KeyRequest struct {
	Name   string   `json:"name"`
	Scopes []string `json:"scopes"`
	Groups []string `json:"groups,omitzero"`
	Polls  []string `json:"polls,omitzero"`
}

// Key is a scoped key, without its secret.
type Key struct {
	ID string `json:"id"`
	KeyRequest
	CreatedAt time.Time `json:"created_at"`
}

// CreatedKey is a new key with its secret, which cannot be read again.
type CreatedKey struct {
	Key
	Secret string `json:"key"`
}

// CreateKey makes a scoped key. It needs the main key, as Keys and RevokeKey do.
func (c *Client) CreateKey(ctx context.Context, wanted KeyRequest) (CreatedKey, error) {
	result, err := call[CreatedKey](ctx, withBody(c.root().post("/keys", nil), wanted))
	if CodeOf(err) == "key_exists" && result.Repeats > 0 {
		err = fmt.Errorf("an earlier attempt got no answer, and may have made the key: %w", err)
	}
	return result.Value, err
}

// Keys lists the scoped keys by name.
func (c *Client) Keys(ctx context.Context) ([]Key, error) {
	return Collect(list[Key](ctx, c.root().get("/keys", nil), "keys", maxPageSize), 0)
}

// RevokeKey ends the key with this id, if there is one.
func (c *Client) RevokeKey(ctx context.Context, id string) error {
	return do(ctx, c.member("keys", "key id", id).delete("", nil))
}
