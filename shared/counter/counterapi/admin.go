package counterapi

import (
	"context"

	"headcount/shared/counter"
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
