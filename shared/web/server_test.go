package web_test

import (
	"compress/gzip"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"headcount/infra/test/testbed"
	"headcount/shared/platform/config"
	"headcount/shared/web"
	"headcount/shared/web/auth"
	"headcount/shared/web/gateway"
)

func newServer(t *testing.T, proxies string) *web.Server {
	access, err := config.Env(testbed.Settings{
		"HEADCOUNT_API_KEY": testbed.APIKey + "\r\n", "HEADCOUNT_VOTER_SECRET": testbed.VoterSecret,
		"HEADCOUNT_ALLOWED_ORIGINS": testbed.Origin, "HEADCOUNT_TRUSTED_PROXIES": proxies,
	}.Get).Access()
	testbed.Must(t, err)
	return web.New(access, time.Now)
}

// send comes from 192.0.2.1, as throughLambda does.
func send(s *web.Server, request string, headers ...string) *httptest.ResponseRecorder {
	method, target, _ := strings.Cut(request, " ")
	r, w := httptest.NewRequest(method, target, nil), httptest.NewRecorder()
	for i := 0; i < len(headers); i += 2 {
		r.Header.Add(headers[i], headers[i+1])
	}
	s.ServeHTTP(w, r)
	return w
}

func throughLambda(t *testing.T, s *web.Server, headers ...string) testbed.Response {
	const request = "GET /a"
	reply, err := gateway.Adapt(s)(t.Context(), testbed.GatewayEvent(t, request, "", headers...))
	testbed.Must(t, err)
	return testbed.GatewayResponse(t, request, reply)
}

// answering serves GET /a with what reply makes of the exchange.
func answering[T any](s *web.Server, reply func(*web.Exchange) T) *web.Server {
	web.Handle(s, web.Route{Pattern: "GET /a", Action: auth.ReadPublic},
		func(ctx context.Context, _ *struct{}) (*web.Reply[T], error) {
			return &web.Reply[T]{Body: reply(web.From(ctx))}, nil
		})
	return s
}

func TestAnAPIKeyMayEndInALineBreak(t *testing.T) {
	s := answering(newServer(t, ""), func(e *web.Exchange) string { return e.KeyID })
	testbed.Equal(t, "key", send(s, "GET /a", testbed.Bearer(testbed.APIKey)...).Body.String(), "\"main\"\n")
}

func TestOnlyTrustedProxiesCanNameTheCaller(t *testing.T) {
	const peer = "192.0.2.1"
	for _, c := range [][3]string{
		{"", "198.51.100.7", peer},
		{"0", "198.51.100.7", peer},
		{"10.0.0.0/8", "198.51.100.7", peer},
		{"192.0.2.0/24", "203.0.113.9, 198.51.100.7", "198.51.100.7"},
		{"192.0.2.1, 10.0.0.0/8", "203.0.113.9, 198.51.100.7:4711, 10.1.1.1", "198.51.100.7"},
		{"192.0.2.0/24", "203.0.113.9, unknown", peer},
		{"192.0.2.0/24", "", peer},
		{"1", "203.0.113.9, ::ffff:198.51.100.7", "198.51.100.7"},
		{"2", "203.0.113.9, 2001:DB8::1, 198.51.100.7", "2001:db8::1"},
		{"2", "198.51.100.7", peer},
	} {
		proxies, header, want := c[0], c[1], `"`+c[2]+"\"\n"
		s := answering(newServer(t, proxies), func(e *web.Exchange) string { return e.Address().String() })
		testbed.Equal(t, proxies+" / "+header, send(s, "GET /a", "X-Forwarded-For", header).Body.String(), want)
		testbed.Equal(t, proxies+" / "+header+" on Lambda",
			throughLambda(t, s, "X-Forwarded-For", header+", "+peer).Body, want)
	}
}

func TestAnOriginIsAllowedIfItIsListedOrAbsent(t *testing.T) {
	s := answering(newServer(t, ""), (*web.Exchange).OriginAllowed)
	for origin, want := range map[string]string{"": "true", testbed.Origin: "true", "null": "false"} {
		testbed.Equal(t, origin, send(s, "GET /a", "Origin", origin).Body.String(), want+"\n")
	}
}

func TestOnlyALargeReplyIsCompressedAndItSurvivesLambda(t *testing.T) {
	text := strings.Repeat("글", 1000)
	large := answering(newServer(t, ""), func(*web.Exchange) string { return text })
	packed := throughLambda(t, large, "Accept-Encoding", "gzip, deflate, br, zstd")
	testbed.Equal(t, "encoding", packed.Header.Get("Content-Encoding"), "gzip")
	testbed.Contains(t, packed.Header.Get("Vary"), "Origin", "Accept-Encoding")
	unpacker, err := gzip.NewReader(strings.NewReader(packed.Body))
	testbed.Must(t, err)
	unpacked, err := io.ReadAll(unpacker)
	testbed.Must(t, err)
	testbed.Equal(t, "body", string(unpacked), `"`+text+"\"\n")
	for _, accepted := range []string{"", "br", "gzip;q=0"} {
		testbed.Equal(t, accepted, throughLambda(t, large, "Accept-Encoding", accepted).Body, string(unpacked))
	}
	small := answering(newServer(t, ""), func(*web.Exchange) int { return 1 })
	testbed.Equal(t, "small", throughLambda(t, small, "Accept-Encoding", "gzip").Body, "1\n")
}

func TestAConditionalRouteAnswers304UntilItsBodyChanges(t *testing.T) {
	s, seats := newServer(t, ""), 1
	web.Handle(s, web.Route{Pattern: "GET /a", Action: auth.ReadPublic, Conditional: true},
		func(ctx context.Context, _ *struct{}) (*web.Tagged[int], error) {
			return web.NewTagged(ctx, seats)
		})
	first := send(s, "GET /a", "Origin", testbed.Origin).Header()
	testbed.Contains(t, first.Get("Access-Control-Expose-Headers"), "ETag")
	testbed.Equal(t, "caching", first.Get("Cache-Control"), "private, no-cache")
	testbed.Contains(t, strings.Join(first.Values("Vary"), " "), "Authorization", "Origin")
	preflight := send(s, "OPTIONS /a", "Origin", testbed.Origin).Header()
	testbed.Contains(t, preflight.Get("Access-Control-Allow-Headers"), "If-None-Match")
	etag := first.Get("ETag")
	for _, known := range []string{etag, `"other", ` + strings.TrimPrefix(etag, "W/"), "*"} {
		unchanged := throughLambda(t, s, "If-None-Match", known).Want("304")
		testbed.Equal(t, known, []string{unchanged.Body, unchanged.Header.Get("ETag")}, []string{"", etag})
	}
	seats++
	testbed.Equal(t, "status", send(s, "GET /a", "If-None-Match", etag).Code, http.StatusOK)
	document, err := s.OpenAPI()
	testbed.Must(t, err)
	testbed.Contains(t, string(document), `"304"`, `"name": "If-None-Match"`)
}
