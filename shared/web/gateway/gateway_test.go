package gateway_test

import (
	"io"
	"net/http"
	"net/url"
	"testing"

	"pgregory.net/rapid"

	"headcount/infra/test/testbed"
	"headcount/shared/web/gateway"
)

func through(t *testing.T, handler gateway.Handler, request, body string, headers ...string) testbed.Response {
	t.Helper()
	reply, err := handler(t.Context(), testbed.GatewayEvent(t, request, body, headers...))
	testbed.Must(t, err)
	return testbed.GatewayResponse(t, request, reply)
}

func TestAnyPathQueryAndBodyReachTheHandlerUnchanged(t *testing.T) {
	var got *http.Request
	var gotBody []byte
	handler := gateway.Adapt(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		got = r
		gotBody, _ = io.ReadAll(r.Body)
	}))
	text := rapid.OneOf(rapid.String(), rapid.StringOf(rapid.RuneFrom([]rune("%25/?#&+=;, 글"))))
	rapid.Check(t, func(r *rapid.T) {
		path, keys, body := "/"+text.Draw(r, "path"), rapid.SliceOfN(text, 1, 3).Draw(r, "keys"),
			rapid.SliceOf(rapid.Byte()).Draw(r, "body")
		target := url.URL{Path: path, RawQuery: url.Values{"key": keys}.Encode()}
		through(t, handler, "PUT "+target.RequestURI(), string(body))
		if got.URL.Path != path || got.URL.RawQuery != target.RawQuery || string(gotBody) != string(body) {
			r.Fatalf("got path %q, query %q and body %q", got.URL.Path, got.URL.RawQuery, gotBody)
		}
	})
}

func TestAHashInTheQueryStaysInTheKey(t *testing.T) {
	handler := gateway.Adapt(testbed.New(t).Apps[0].Server)
	testbed.Contains(t, through(t, handler, "POST /v1/counters/blog/visits?key=c#sharp", "").Want("200").Body,
		`"key":"c#sharp"`)
}

func TestABase64BodyIsJudgedAsAPlainOneIs(t *testing.T) {
	handler := gateway.Adapt(testbed.New(t).Apps[0].Server)
	key := testbed.Bearer(testbed.APIKey)
	through(t, handler, "POST /v1/counters/blog/visits?key=a", "device=mobile").Want("422 invalid_request")
	through(t, handler, "PUT /v1/polls/p", `{"title":"t","capacity":1,"options":[{"id":"a","label":"A"}]}`,
		key...).Want("201")
	through(t, handler, "PUT /v1/polls/p/ballot?voter=v", `{"choices":["a"]}`, key...).Want("201")
	through(t, handler, "PUT /v1/polls/q", "{\"title\":\"\xb1\xe8\",\"capacity\":1}", key...).Want("400 malformed_request")
}

func TestAHeadHasTheHeadersOfAGetAndNoBody(t *testing.T) {
	handler := gateway.Adapt(testbed.New(t).Apps[0].Server)
	head := through(t, handler, "HEAD /v1/counters/blog/badge.svg?key=a", "").Want("200")
	testbed.Equal(t, "body", head.Body, "")
	testbed.Equal(t, "headers", head.Header, through(t, handler, "GET /v1/counters/blog/badge.svg?key=a", "").Header)
}

func TestABinaryReplyKeepsEveryByte(t *testing.T) {
	handler := gateway.Adapt(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/octet-stream")
		_, _ = w.Write([]byte{0xff, 0, 0xfe})
	}), "application/octet-stream")
	testbed.Equal(t, "body", through(t, handler, "GET /", "").Body, "\xff\x00\xfe")
}
