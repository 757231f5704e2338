// Package gateway runs an http.Handler as a Lambda behind an HTTP API.
package gateway

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/akrylysov/algnhsa"
	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-lambda-go/lambda"

	"headcount/shared/platform/telemetry"
)

// Handler answers one event of payload format 2.0.
type Handler func(context.Context, events.APIGatewayV2HTTPRequest) (json.RawMessage, error)

// Adapt turns events into requests. Replies of the binary media types travel
// as base64, whose size, unlike that of escaped JSON, is known beforehand.
func Adapt(handler http.Handler, binaryTypes ...string) Handler {
	adapt := func(binaryTypes ...string) lambda.Handler {
		options := &algnhsa.Options{RequestType: algnhsa.RequestTypeAPIGatewayV2, BinaryContentTypes: binaryTypes}
		return algnhsa.New(asServer(handler), options)
	}
	// The adapter goes by a reply's media type alone, so every reply that may be compressed travels as base64.
	plain, compressible := adapt(binaryTypes...), adapt("*/*")
	return func(ctx context.Context, event events.APIGatewayV2HTTPRequest) (json.RawMessage, error) {
		// The gateway has decoded the path, and the adapter will do so again.
		event.RawPath = strings.ReplaceAll(event.RawPath, "%", "%25")
		// The adapter would take a # for the start of a fragment.
		event.RawQueryString = strings.ReplaceAll(event.RawQueryString, "#", "%23")
		adapter := plain
		for name, value := range event.Headers {
			if strings.EqualFold(name, "Accept-Encoding") && strings.Contains(strings.ToLower(value), "gzip") {
				adapter = compressible
			}
		}
		payload, err := json.Marshal(event)
		if err != nil {
			return nil, err
		}
		return adapter.Invoke(telemetry.WithRequestID(ctx, event.RequestContext.RequestID), payload)
	}
}

// asServer does what net/http's own server does and the adapter does not.
func asServer(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The adapter gives a base64 body the length 0, which would mean that there is none.
		if r.ContentLength == 0 && r.Body != http.NoBody {
			r.ContentLength = -1
		}
		dropGatewayHop(r)
		if r.Method == http.MethodHead {
			w = headWriter{w}
		}
		next.ServeHTTP(w, r)
	})
}

// dropGatewayHop removes the entry that the gateway adds to X-Forwarded-For, which repeats the address of the
// connection. A number of trusted proxies then means the same here as under `serve`.
func dropGatewayHop(r *http.Request) {
	const header = "X-Forwarded-For"
	hops := strings.Split(r.Header.Get(header), ",")
	if last := len(hops) - 1; strings.TrimSpace(hops[last]) == r.RemoteAddr {
		r.Header.Set(header, strings.Join(hops[:last], ","))
	}
}

type headWriter struct{ http.ResponseWriter }

func (headWriter) Write(body []byte) (int, error) { return len(body), nil }
