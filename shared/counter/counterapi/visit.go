package counterapi

import (
	"context"
	"time"

	"headcount/shared/counter"
	"headcount/shared/counter/agent"
	"headcount/shared/platform/fault"
	"headcount/shared/platform/name"
	"headcount/shared/web"
	"headcount/shared/web/auth"
)

const (
	maxVisitorBytes = 256
	// strangers starts the idempotency keys and visitors of anonymous callers. The backend's cannot hold a line break,
	// so the two never meet.
	strangers = "anonymous\n"
)

// VisitParams is the parameters that say how to count a visit.
type VisitParams struct {
	Target
	Device         string `query:"device" enum:"pc,mobile" doc:"Overrides the User-Agent."`
	Visitor        string `query:"visitor" doc:"Who is visiting, for once_per. Only a hash is kept. Without a key it may be left out, and is then the address and the User-Agent."`
	OncePer        string `query:"once_per" example:"24h" doc:"Counts a visitor once in this time, from 1s to 168h. With day, once until midnight."`
	Filter         string `query:"filter" enum:"bots" doc:"Applies the crawler and prefetch rules to a caller with a key."`
	IdempotencyKey string `header:"Idempotency-Key" maxLength:"512" doc:"A repeat within ten minutes counts once."`
}

// Visited is the reply to a visit.
type Visited struct {
	counter.Count
	Counted bool            `json:"counted" doc:"Whether the visit is in the count. It is also true for a repeat of an Idempotency-Key that counted."`
	Reason  counter.Outcome `json:"reason,omitempty" enum:"repeat,bot,prefetch,key_limit,origin" doc:"Why it was not counted: a visitor within once_per, a crawler, a page loaded ahead, the day's limit on new counters, or an origin that is not allowed."`
}

type visitParams struct {
	VisitParams
	By int64 `query:"by" minimum:"1" maximum:"1000000" doc:"So many visits at once; 1 by default. It needs a key."`
}

// countInBulk is CountVisits without its anonymous callers, who count one visit at a time.
var countInBulk = auth.Action{Resource: auth.Group, Scopes: auth.CountVisits.Scopes}

func (a api) visit(ctx context.Context, in *visitParams) (*web.Reply[Visited], error) {
	if in.By != 0 {
		if err := web.From(ctx).Authorize(countInBulk, in.Group, nil); err != nil {
			return nil, err
		}
	}
	visited, err := a.count(ctx, &in.VisitParams, max(in.By, 1), false)
	return &web.Reply[Visited]{Body: visited}, err
}

// count counts a visit unless nobody is looking, and returns the live count
// either way. The backend is trusted to have judged that for itself, unless it asks.
func (a api) count(ctx context.Context, in *VisitParams, by int64, isImage bool) (Visited, error) {
	exchange := web.From(ctx)
	browser := agent.Of(exchange.Request.Header)
	visit, err := a.parseVisit(in, by, exchange, browser)
	if err != nil {
		return Visited{}, err
	}
	var reply Visited
	switch filtered := visit.Anonymous || in.Filter != ""; {
	case visit.Anonymous && a.StrictOrigins && !exchange.OriginAllowed():
		reply.Reason = counter.Origin
	case filtered && agent.Prefetch(exchange.Request.Header):
		reply.Reason = counter.Prefetch
	case filtered && browser.Crawler() && (!isImage || !browser.ImageProxy()):
		reply.Reason = counter.Bot
	default:
		result, err := a.counters.Visit(ctx, visit)
		if result.Outcome == counter.Counted {
			return Visited{Count: result.Count, Counted: true}, err
		}
		return Visited{Count: result.Count, Reason: result.Outcome}, err
	}
	reply.Count, err = a.readOne(ctx, visit.ID)
	return reply, err
}

func (a api) parseVisit(
	in *VisitParams, by int64, exchange *web.Exchange, browser agent.Agent,
) (counter.Visit, error) {
	id, err := in.id()
	if err != nil {
		return counter.Visit{}, err
	}
	visit := counter.Visit{
		ID: id, By: counter.PC.Visits(by), Anonymous: !exchange.Backend,
		Request: counter.Token{Value: in.IdempotencyKey, Life: counter.IdempotencyWindow},
	}
	if in.Device == string(counter.Mobile) || in.Device == "" && browser.Mobile() {
		visit.By = counter.Mobile.Visits(by)
	}
	if visit.Anonymous && in.IdempotencyKey != "" {
		visit.Request.Value = strangers + in.IdempotencyKey
	}
	if in.OncePer != "" {
		visit.Visitor, err = a.parseVisitor(in, exchange, browser)
	}
	return visit, err
}

func (a api) parseVisitor(in *VisitParams, exchange *web.Exchange, browser agent.Agent) (counter.Token, error) {
	daily := in.OncePer == "day"
	window, err := time.ParseDuration(in.OncePer)
	if !daily && (err != nil || window < time.Second || window > counter.MaxOncePer) {
		return counter.Token{}, fault.InvalidField("once_per",
			"once_per must be day, or a time from 1s to 168h (a week) such as 30m")
	}
	visitor, err := name.Text("visitor", in.Visitor, maxVisitorBytes)
	switch {
	case !exchange.Backend && in.Visitor == "":
		// Nobody can spell a pseudonym without the key, so it needs no prefix.
		visitor, err = a.keys.Pseudonym(exchange.Address().String()+" "+string(browser)), nil
	case !exchange.Backend:
		visitor = strangers + visitor
	}
	if daily {
		return a.counters.OncePerDay(visitor), err
	}
	return counter.Token{Value: visitor, Life: window}, err
}
