package web

import (
	"context"
	"log/slog"
	"net/http"
	"net/netip"

	"headcount/shared/web/auth"
)

// Exchange is the request that a handler is answering.
type Exchange struct {
	auth.Caller
	Request *http.Request

	server     *Server
	header     http.Header
	auditNotes []slog.Attr
}

type exchangeKey struct{}

// From returns the exchange of a handler's context.
func From(ctx context.Context) *Exchange {
	exchange, _ := ctx.Value(exchangeKey{}).(*Exchange)
	return exchange
}

// Header is the header of the reply, whether that is a success or an error.
func (e *Exchange) Header() http.Header { return e.header }

// Address is the caller's IP address, from behind any trusted proxies. An IPv4 address is never in its IPv6 form.
func (e *Exchange) Address() netip.Addr { return callerAddress(e.Request, e.server.proxies) }

// OriginAllowed is false if the request has an Origin header that HEADCOUNT_ALLOWED_ORIGINS does not allow. A request
// with no such header is allowed: browsers send none for an image, and other clients can send whichever they like.
func (e *Exchange) OriginAllowed() bool {
	origin := e.Request.Header.Get("Origin")
	return origin == "" || e.server.allows(origin)
}
