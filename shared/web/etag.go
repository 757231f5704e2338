package web

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// Tagged is the JSON reply of a Conditional route.
type Tagged[T any] struct {
	Status int
	ETag   string `header:"ETag" doc:"Send it back as If-None-Match, to get 304 while nothing has changed."`
	// CacheControl lets a browser keep the reply and send its ETag by itself, which no-store would not.
	CacheControl string `header:"Cache-Control"`
	Body         T
}

// NewTagged replies with body, or with 304 if the caller has it already. The ETag is a hash of the body's JSON.
func NewTagged[T any](ctx context.Context, body T) (*Tagged[T], error) {
	hash := sha256.New()
	if err := json.NewEncoder(hash).Encode(body); err != nil {
		return nil, err
	}
	// The tag is weak because it stands for the compressed reply too.
	etag := fmt.Sprintf(`W/"%.12x"`, hash.Sum(nil))
	reply := &Tagged[T]{Status: http.StatusOK, ETag: etag, CacheControl: "private, no-cache", Body: body}
	if NotModified(From(ctx).Request, reply.ETag) {
		reply.Status = http.StatusNotModified
	}
	return reply, nil
}

// NotModified is true if the request's If-None-Match has this ETag, by the weak comparison of RFC 9110.
func NotModified(r *http.Request, etag string) bool {
	for _, line := range r.Header.Values("If-None-Match") {
		if line == "*" || strings.Contains(line, strings.TrimPrefix(etag, "W/")) {
			return true
		}
	}
	return false
}
