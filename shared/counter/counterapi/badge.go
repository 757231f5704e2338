package counterapi

import (
	"context"
	"net/http"

	"headcount/shared/counter"
	"headcount/shared/counter/badge"
	"headcount/shared/platform/name"
	"headcount/shared/web"
)

const (
	svgType       = "image/svg+xml"
	maxLabelBytes = 256
)

type badgeParams struct {
	VisitParams
	Count bool   `query:"count" doc:"Whether a GET counts as a visit. A HEAD never does."`
	Label string `query:"label" default:"visits"`
	Color string `query:"color" default:"blue" doc:"A colour's name, or 3 or 6 hex digits."`
	Show  string `query:"show" default:"total" enum:"total,today,pc,mobile"`
}

type badgeReply struct {
	ContentType  string `header:"Content-Type"`
	CacheControl string `header:"Cache-Control"`
	Policy       string `header:"Content-Security-Policy"`
	Body         []byte
}

func (a api) badge(ctx context.Context, in *badgeParams) (*badgeReply, error) {
	label, err := name.Text("label", in.Label, maxLabelBytes)
	if err != nil {
		return nil, err
	}
	color, err := badge.ParseColor(in.Color)
	if err != nil {
		return nil, err
	}
	count, err := a.badgeCount(ctx, in)
	number := map[string]int64{"total": count.Total, "today": count.Today, "pc": count.PC, "mobile": count.Mobile}[in.Show]
	reply := &badgeReply{ContentType: svgType, CacheControl: "max-age=60", Policy: "default-src 'none'", Body: badge.SVG(label, number, color)}
	if in.Count {
		// An image proxy that kept the badge would hide the next reader.
		reply.CacheControl = "no-cache, no-store, must-revalidate, max-age=0"
	}
	return reply, err
}

func (a api) badgeCount(ctx context.Context, in *badgeParams) (counter.Count, error) {
	if in.Count && web.From(ctx).Request.Method == http.MethodGet {
		visited, err := a.count(ctx, &in.VisitParams, true)
		return visited.Count, err
	}
	id, err := in.id()
	if err != nil {
		return counter.Count{}, err
	}
	return a.readOne(ctx, id)
}
