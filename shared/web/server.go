// Package web is what every route shares: callers, CORS, limits, errors and
// paging. The routes themselves are in the packages whose names end in api, and in pages.
package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"headcount/shared/platform/config"
	"headcount/shared/web/auth"
)

// RequestTimeout leaves room to answer within API Gateway's 30 seconds.
const RequestTimeout = 25 * time.Second

const (
	maxBodyBytes = 128 << 10
	catchAll     = "/"
)

// Server is an http.Handler that routes are added to.
type Server struct {
	// Keys checks callers, and signs for them.
	Keys *auth.Keys

	mux           compressingMux
	api           huma.API
	origins       []string
	proxies       config.Proxies
	patterns      []string
	lastOperation *huma.Operation
	schemaNames   map[reflect.Type]string
}

// New makes a server with no routes.
func New(access config.Access, now func() time.Time) *Server {
	s := &Server{
		Keys: auth.NewKeys(access, now), mux: newCompressingMux(), origins: access.AllowedOrigins,
		proxies: access.Proxies, schemaNames: map[reflect.Type]string{},
	}
	config := apiConfig()
	config.Components.Schemas = huma.NewMapRegistry("#/components/schemas/", s.schemaName)
	config.OnAddOperation = append(config.OnAddOperation, func(_ *huma.OpenAPI, op *huma.Operation) {
		s.lastOperation = op
	})
	s.api = humago.New(s.mux, config)
	s.mux.HandleFunc(catchAll, s.noRoute)
	return s
}

func apiConfig() huma.Config {
	c := huma.DefaultConfig("Headcount", "1")
	c.Info.Description = "Exact visit counters and first-come polls. A 4xx changed nothing. " +
		"After a 5xx or a timeout the outcome is unknown: repeat the request."
	c.Tags = tags
	// No $schema links in replies, and no pages that load from elsewhere.
	c.CreateHooks, c.OpenAPIPath, c.DocsPath, c.SchemasPath = nil, "", "", ""
	c.Components.SecuritySchemes = map[string]*huma.SecurityScheme{
		apiKeyScheme: {
			Type: "http", Scheme: "bearer",
			Description: "The main API key, which may do everything, or a scoped key that reaches the route.",
		},
		voterScheme: {
			Type: "http", Scheme: "bearer", BearerFormat: "JWT",
			Description: "HS256 with the voter secret. Claims: sub, exp, and poll (an id, or *).",
		},
	}
	format := huma.Format{Marshal: huma.DefaultJSONFormat.Marshal, Unmarshal: unmarshal}
	c.Formats = map[string]huma.Format{"application/json": format, "json": format}
	return c
}

func unmarshal(data []byte, v any) error {
	// The decoder would replace the bad bytes and say nothing.
	if !utf8.Valid(data) {
		return errors.New("the body is not UTF-8")
	}
	err := json.Unmarshal(data, v)
	// A schema takes 1000.0 and 1e3 for integers, and the decoder does not.
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && strings.HasPrefix(wrong.Value, "number") {
		return fmt.Errorf(notPlainDigits, wrong.Field)
	}
	return err
}

// Patterns lists the routes that have been added, as "METHOD /path".
func (s *Server) Patterns() []string { return s.patterns }

var (
	noStore = []string{"no-store"}
	noSniff = []string{"nosniff"}
)

// ServeHTTP checks credentials before anything else, even the route.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	defer func() {
		if cause := recover(); cause != nil {
			writeProblem(w, r, fmt.Errorf("panic: %v\n%s", cause, debug.Stack()))
		}
	}()
	w.Header()["Cache-Control"], w.Header()["X-Content-Type-Options"] = noStore, noSniff
	if s.cors(w, r) {
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), RequestTimeout)
	defer cancel()
	caller, err := s.Keys.Authenticate(ctx, r.Header.Get("Authorization"))
	if err != nil {
		writeProblem(w, r, err)
		return
	}
	exchange := &Exchange{Caller: caller, server: s, header: w.Header()}
	exchange.Request = r.WithContext(context.WithValue(ctx, exchangeKey{}, exchange))
	s.mux.ServeHTTP(w, exchange.Request)
}

// RouteOf is the pattern of the route that a request is for, or empty if there is none.
func (s *Server) RouteOf(r *http.Request) string {
	if _, pattern := s.mux.Handler(r); slices.Contains(s.patterns, pattern) {
		return pattern
	}
	return ""
}

func (s *Server) noRoute(w http.ResponseWriter, r *http.Request) {
	var allowed []string
	for _, method := range methods {
		if s.RouteOf(&http.Request{Method: method, URL: r.URL}) != "" {
			allowed = append(allowed, method)
		}
	}
	if allowed == nil {
		writeProblem(w, r, newProblem(http.StatusNotFound, "there is no such route; /openapi.json lists them"))
		return
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	writeProblem(w, r, newProblem(http.StatusMethodNotAllowed, "this route takes "+strings.Join(allowed, ", ")))
}
