package client

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"

	"headcount/shared/web/apikey"
	"headcount/shared/web/apikey/keyapi"
)

// CreateKey makes a scoped key. It needs the main key, as Keys and RevokeKey do.
func (c *Client) CreateKey(ctx context.Context, wanted apikey.Request) (apikey.Created, error) {
	body, err := json.Marshal(wanted)
	if err != nil {
		return apikey.Created{}, err
	}
	reply, err := call[apikey.Created](ctx, c, request{method: http.MethodPost, path: "/v1/keys", body: body})
	if Code(err) == "key_exists" && reply.Repeats > 0 {
		err = fmt.Errorf("an earlier attempt got no answer, and may have made the key: %w", err)
	}
	return reply.Body, err
}

// Keys lists the scoped keys by name.
func (c *Client) Keys(ctx context.Context) ([]apikey.Key, error) {
	open := func(page keyapi.Keys) ([]apikey.Key, string) { return page.Keys, page.Next.Next }
	return Collect(list(ctx, c, get("/v1/keys"), apikey.MaxKeys, open), 0)
}

// RevokeKey ends the key with this id, if there is one.
func (c *Client) RevokeKey(ctx context.Context, id string) error {
	_, err := call[struct{}](ctx, c, request{method: http.MethodDelete, path: "/v1/keys/" + url.PathEscape(id)})
	return err
}
