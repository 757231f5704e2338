package counterapi

import (
	"context"
	"net"
	"net/http"
	"time"

	"headcount/shared/counter"
	"headcount/shared/counter/agent"
	"headcount/shared/platform/fault"
	"headcount/shared/platform/name"
	"headcount/shared/web"
)

const maxVisitorBytes = 256

// VisitParams is the parameters that say how to count a visit.
type VisitParams struct {
	Target
	Device         string `query:"device" enum:"pc,mobile" doc:"Overrides the User-Agent."`
	Visitor        string `query:"visitor" doc:"Who is visiting, for once_per. Only a hash is kept."`
	OncePer        string `query:"once_per" example:"24h" doc:"Counts a visitor once in this time, from 1s to 168h. Without the API key, the visitor is by default the caller's address and agent."`
	IdempotencyKey string `header:"Idempotency-Key" maxLength:"512" doc:"A repeat within ten minutes counts once."`
}

// Visited is the reply to a visit.
type Visited struct {
	counter.Count
	Counted bool            `json:"counted"`
	Reason  counter.Outcome `json:"reason,omitempty" enum:"repeat,bot,prefetch,key_limit" doc:"Why the visit was not counted."`
}

func (a api) visit(ctx context.Context, in *VisitParams) (*web.Reply[Visited], error) {
	visited, err := a.count(ctx, in, false)
	return &web.Reply[Visited]{Body: visited}, err
}

// count counts a visit unless nobody is looking, and returns the live count
// either way. The backend is trusted to have judged that for itself.
func (a api) count(ctx context.Context, in *VisitParams, isImage bool) (Visited, error) {
	exchange := web.From(ctx)
	browser := agent.Of(exchange.Request.Header)
	visit, err := a.parseVisit(in, exchange, browser)
	if err != nil {
		return Visited{}, err
	}
	var reply Visited
	switch {
	case visit.Anonymous && agent.Prefetch(exchange.Request.Header):
		reply.Reason = counter.Prefetch
	case visit.Anonymous && browser.Crawler() && (!isImage || !browser.ImageProxy()):
		reply.Reason = counter.Bot
	default:
		outcome, count, err := a.counters.Visit(ctx, visit)
		if outcome == counter.Counted {
			return Visited{Count: count, Counted: true}, err
		}
		return Visited{Count: count, Reason: outcome}, err
	}
	reply.Count, err = a.readOne(ctx, visit.ID)
	return reply, err
}

func (a api) parseVisit(in *VisitParams, exchange *web.Exchange, browser agent.Agent) (counter.Visit, error) {
	id, err := in.id()
	if err != nil {
		return counter.Visit{}, err
	}
	visit := counter.Visit{
		ID: id, Device: counter.PC, Anonymous: !exchange.Backend,
		Request: counter.Token{Value: in.IdempotencyKey, Life: counter.IdempotencyWindow},
	}
	if in.Device == string(counter.Mobile) || in.Device == "" && browser.Mobile() {
		visit.Device = counter.Mobile
	}
	if in.OncePer == "" {
		return visit, nil
	}
	window, err := time.ParseDuration(in.OncePer)
	if err != nil || window < time.Second || window > counter.MaxOncePer {
		return visit, fault.Invalidf("once_per must be a time from 1s to 168h (a week), such as 30m or 24h")
	}
	visit.Visitor.Life = window
	if in.Visitor == "" && visit.Anonymous {
		visit.Visitor.Value = a.keys.Pseudonym(address(exchange.Request) + " " + string(browser))
	} else {
		visit.Visitor.Value, err = name.Text("visitor", in.Visitor, maxVisitorBytes)
	}
	return visit, err
}

// address is the caller's IP address. API Gateway gives it without a port.
func address(r *http.Request) string {
	if host, _, err := net.SplitHostPort(r.RemoteAddr); err == nil {
		return host
	}
	return r.RemoteAddr
}
