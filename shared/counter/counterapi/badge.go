package counterapi

import (
	"context"
	"net/http"

	"headcount/shared/counter"
	"headcount/shared/counter/badge"
	"headcount/shared/platform/name"
	"headcount/shared/web"
	"headcount/shared/web/auth"
)

const (
	svgType   = "image/svg+xml"
	noScripts = "default-src 'none'"
	// maxLabelBytes is more than a badge draws: it cuts a long label short.
	maxLabelBytes = 4096
	// neverKeep stops an image proxy from keeping the badge, which would hide the next reader.
	neverKeep = "no-cache, no-store, must-revalidate, max-age=0"
)

type badgeParams struct {
	VisitParams
	Count bool   `query:"count" doc:"Whether a GET also counts a visit, which takes the right to count. A HEAD never counts."`
	Label string `query:"label" default:"visits" doc:"The text on the left. Over 256 letters, it is cut short."`
	Color string `query:"color" default:"blue" doc:"A colour's name, or 3 or 6 hex digits."`
	Show  string `query:"show" default:"total" enum:"total,today,pc,mobile" doc:"Which of the counter's numbers is drawn."`
}

type badgeReply struct {
	ContentType  string `header:"Content-Type"`
	CacheControl string `header:"Cache-Control"`
	Policy       string `header:"Content-Security-Policy"`
	Body         []byte
}

func (a api) badge(ctx context.Context, in *badgeParams) (*badgeReply, error) {
	svg, err := a.drawBadge(ctx, in)
	if err != nil {
		return nil, err
	}
	caching := "max-age=60"
	if in.Count {
		caching = neverKeep
	}
	return &badgeReply{ContentType: svgType, CacheControl: caching, Policy: noScripts, Body: svg}, nil
}

func drawMistake(w http.ResponseWriter, detail string) {
	w.Header().Set("Content-Type", svgType)
	w.Header().Set("Cache-Control", neverKeep)
	w.Header().Set("Content-Security-Policy", noScripts)
	_, _ = w.Write(badge.Mistake(detail)) // Only the caller's connection can fail.
}

func (a api) drawBadge(ctx context.Context, in *badgeParams) ([]byte, error) {
	label, err := name.Text("label", in.Label, maxLabelBytes)
	if err != nil {
		return nil, err
	}
	color, err := badge.ParseColor(in.Color)
	if err != nil {
		return nil, err
	}
	count, err := a.badgeCount(ctx, in)
	if err != nil {
		return nil, err
	}
	figures := map[string]int64{"total": count.Total, "today": count.Today, "pc": count.PC, "mobile": count.Mobile}
	return badge.SVG(label, figures[in.Show], color), nil
}

func (a api) badgeCount(ctx context.Context, in *badgeParams) (counter.Count, error) {
	if exchange := web.From(ctx); in.Count && exchange.Request.Method == http.MethodGet {
		// The route lets in whoever may read, which is not enough to count.
		isPublic := func() (bool, error) { return a.isPublic(ctx, in.Group) }
		if err := exchange.Authorize(auth.CountVisits, in.Group, isPublic); err != nil {
			return counter.Count{}, err
		}
		visited, err := a.count(ctx, &in.VisitParams, 1, true)
		return visited.Count, err
	}
	id, err := in.id()
	if err != nil {
		return counter.Count{}, err
	}
	return a.readOne(ctx, id)
}
