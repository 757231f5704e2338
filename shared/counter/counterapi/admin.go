package counterapi

import (
	"cmp"
	"context"

	"headcount/shared/counter"
	"headcount/shared/platform/name"
	"headcount/shared/web"
)

type baseParams struct {
	Target
	Body counter.Base
}

func (a api) setBase(ctx context.Context, in *baseParams) (*web.Reply[counter.Count], error) {
	id, err := in.id()
	if err != nil {
		return nil, err
	}
	count, err := a.counters.SetBase(ctx, id, in.Body)
	return &web.Reply[counter.Count]{Body: count}, err
}

func (a api) delete(ctx context.Context, in *Target) (*struct{}, error) {
	id, err := in.id()
	if err != nil {
		return nil, err
	}
	return nil, a.counters.Delete(ctx, id)
}

type listParams struct {
	Group string `path:"group"`
	web.Paging
}

// Listing is a page of a group's counters.
type Listing struct {
	Counters []counter.Entry `json:"counters" nullable:"false"`
	web.Next
}

func (a api) list(list web.List, order counter.Order, defaultSize int) func(context.Context, *listParams) (*web.Reply[Listing], error) {
	return func(ctx context.Context, in *listParams) (*web.Reply[Listing], error) {
		after, size, err := list.Page(in.Paging, defaultSize)
		if err := cmp.Or(name.CheckID("group", in.Group), err); err != nil {
			return nil, err
		}
		page, next, err := a.counters.List(ctx, in.Group, order, after, size)
		return &web.Reply[Listing]{Body: Listing{Counters: page, Next: list.After(next)}}, err
	}
}
