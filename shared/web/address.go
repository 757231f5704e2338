package web

import (
	"net"
	"net/http"
	"net/netip"
	"slices"

	"github.com/realclientip/realclientip-go"

	"headcount/shared/platform/config"
)

const forwardedFor = "X-Forwarded-For"

// callerAddress believes X-Forwarded-For only as far as trusted proxies wrote it. A header that they cannot have
// written, such as one with too few entries, leaves the address of the connection.
func callerAddress(r *http.Request, proxies config.Proxies) netip.Addr {
	peer := parseAddress(realclientip.RemoteAddrStrategy{}.ClientIP(nil, r.RemoteAddr))
	var strategy realclientip.Strategy
	switch {
	case proxies.Hops > 0:
		strategy = realclientip.Must(realclientip.NewRightmostTrustedCountStrategy(forwardedFor, proxies.Hops))
	case slices.ContainsFunc(proxies.Ranges, func(n net.IPNet) bool { return n.Contains(peer.AsSlice()) }):
		strategy = realclientip.Must(realclientip.NewRightmostTrustedRangeStrategy(forwardedFor, proxies.Ranges))
	default:
		return peer
	}
	if forwarded := parseAddress(strategy.ClientIP(r.Header, r.RemoteAddr)); forwarded.IsValid() {
		return forwarded
	}
	return peer
}

// parseAddress gives each address one spelling.
func parseAddress(text string) netip.Addr {
	address, _ := netip.ParseAddr(text)
	return address.Unmap().WithZone("")
}
