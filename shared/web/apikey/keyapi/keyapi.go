// Package keyapi is the HTTP routes of scoped keys.
package keyapi

import (
	"context"
	"net/http"
	"strings"

	"headcount/shared/platform/fault"
	"headcount/shared/web"
	"headcount/shared/web/apikey"
	"headcount/shared/web/auth"
)

// Keys is a page of keys.
type Keys struct {
	Keys []apikey.Key `json:"keys" nullable:"false" doc:"In order of name."`
	web.Next
}

type api struct{ keys *apikey.Service }

// AddRoutes adds the routes, which only the main key reaches.
func AddRoutes(s *web.Server, keys *apikey.Service) {
	web.NameSchema[auth.Grant](s, "KeyGrant")
	web.NameSchema[apikey.Key](s, "ScopedKey")
	web.NameSchema[apikey.Request](s, "KeyRequest")
	web.NameSchema[apikey.Created](s, "CreatedKey")
	web.NameSchema[Keys](s, "KeyList")
	a := api{keys: keys}
	web.Handle(s, web.Route{
		Pattern: "POST /v1/keys", ID: "create-key", Summary: "Create a scoped key",
		Action: auth.Operate, Tag: web.Keys, Audited: true, Status: http.StatusCreated,
		Description: "The key is shown once, and works everywhere within two seconds. If the reply is lost, " +
			"a repeat gets 409 key_exists: revoke that key, and create it again.",
	}, a.create)
	web.Handle(s, web.Route{
		Pattern: "GET /v1/keys", ID: "list-keys", Summary: "List the scoped keys", Action: auth.Operate, Tag: web.Keys,
		Description: "By name, without their secrets. They all fit on one page.",
	}, a.list)
	web.Handle(s, web.Route{
		Pattern: "DELETE /v1/keys/{id}", ID: "revoke-key", Summary: "Revoke a scoped key",
		Action: auth.Operate, Tag: web.Keys, Audited: true,
		Description: "It stops working everywhere within a minute. An id that no key has gets 204 too.",
	}, a.revoke)
}

func (a api) create(ctx context.Context, in *struct{ Body apikey.Request }) (*web.Reply[apikey.Created], error) {
	created, err := a.keys.Create(ctx, in.Body)
	web.From(ctx).Audit("target_key_id", created.ID)
	return &web.Reply[apikey.Created]{Body: created}, err
}

func (a api) list(ctx context.Context, in *web.Paging) (*web.Reply[Keys], error) {
	const list = web.List("keys")
	after, size, err := list.Page(*in, apikey.MaxKeys)
	if err != nil {
		return nil, err
	}
	all, err := a.keys.List(ctx)
	page := Keys{Keys: []apikey.Key{}}
	for _, key := range all {
		if len(page.Keys) == size {
			page.Next = list.After(page.Keys[size-1].Name)
		} else if key.Name > after {
			page.Keys = append(page.Keys, key)
		}
	}
	return &web.Reply[Keys]{Body: page}, err
}

type target struct {
	ID string `path:"id" doc:"The key's id, as the list gives it, and not its secret."`
}

func (a api) revoke(ctx context.Context, in *target) (*struct{}, error) {
	// A 204 would tell the caller that a leaked key is gone, and the audit line would log its secret.
	if in.ID == auth.MainKeyID || strings.HasPrefix(in.ID, auth.ScopedKeyPrefix) {
		return nil, fault.InvalidField("id",
			"this takes the id of a scoped key, as GET /v1/keys lists it, and not the key itself; "+
				"the main key is replaced through HEADCOUNT_API_KEY")
	}
	web.From(ctx).Audit("target_key_id", in.ID)
	return nil, a.keys.Revoke(ctx, in.ID)
}
