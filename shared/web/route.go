package web

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"headcount/shared/platform/fault"
	"headcount/shared/web/auth"
)

const (
	apiKeyScheme = "apiKey"
	voterScheme  = "voterToken"
)

// Route describes one operation of the API.
type Route struct {
	// Pattern is "METHOD /path".
	Pattern     string
	ID, Summary string
	Description string
	// Action says who may call. It is done to the path's {group} or {id}.
	Action auth.Action
	// IsPublic says whether a group or a poll is open to anyone. An action that is Public on one needs it.
	IsPublic func(ctx context.Context, id string) (bool, error)
	// Check, if set, may refuse a caller who was let in, before the request is parsed.
	Check func(auth.Caller, *http.Request) error
	// Audited is set if the route destroys something or changes who may do what, so that each call is logged.
	Audited bool
	// Creates is set if the route answers 201 as well as 200.
	Creates bool
	// Queues is set if it answers 202 as well.
	Queues bool
	// Produces is the media type of a reply that is not JSON.
	Produces string
}

// Reply is a JSON reply with status 200.
type Reply[T any] struct{ Body T }

// Put is a JSON reply that says whether its request created something.
type Put[T any] struct {
	Status int
	Body   T
}

// NewPut replies 201 if created, and 200 otherwise.
func NewPut[T any](body T, created bool) *Put[T] {
	if created {
		return &Put[T]{Status: http.StatusCreated, Body: body}
	}
	return &Put[T]{Status: http.StatusOK, Body: body}
}

// Handle adds a route, which is described and validated by the types In and
// Out. If the handler returns an error, its reply is ignored.
func Handle[In, Out any](s *Server, route Route, handler func(context.Context, *In) (*Out, error)) {
	method, path, _ := strings.Cut(route.Pattern, " ")
	op := huma.Operation{
		Method: method, Path: path, OperationID: route.ID, Summary: route.Summary, Description: route.Description,
		Security:     security(route.Action),
		MaxBodyBytes: maxBodyBytes,
		Responses:    map[string]*huma.Response{},
		Middlewares: huma.Middlewares{func(ctx huma.Context, next func(huma.Context)) {
			r, w := humago.Unwrap(ctx)
			if err := admit(r, route, ctx.Operation()); err != nil {
				writeProblem(w, r, err)
				return
			}
			next(ctx)
		}},
	}
	if route.Produces != "" {
		op.Responses["200"] = &huma.Response{Description: "OK", Content: map[string]*huma.MediaType{route.Produces: {}}}
	}
	huma.Register(s.api, op, func(ctx context.Context, in *In) (*Out, error) {
		out, err := handler(ctx, in)
		if err != nil {
			problem := asProblem(ctx, route.Pattern, err)
			return nil, huma.ErrorWithHeaders(problem, problem.header())
		}
		return out, nil
	})
	if route.Creates {
		op.Responses[strconv.Itoa(http.StatusCreated)] = &huma.Response{Description: "Created", Content: op.Responses["200"].Content}
	}
	if route.Queues {
		op.Responses[strconv.Itoa(http.StatusAccepted)] = &huma.Response{Description: "Accepted", Content: op.Responses["200"].Content}
	}
	s.patterns = append(s.patterns, route.Pattern)
}

// HandleFile adds a route that serves anyone a file, and is no part of the API.
// The handler reports whether it has the file.
func (s *Server) HandleFile(pattern string, serve func(http.ResponseWriter, *http.Request) bool) {
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		if !serve(w, r) {
			writeProblem(w, r, newProblem(http.StatusNotFound, "there is no such file; check the link"))
		}
	})
	s.patterns = append(s.patterns, pattern)
}

func security(a auth.Action) []map[string][]string {
	security := []map[string][]string{{apiKeyScheme: {}}}
	if a.Voters {
		security = append(security, map[string][]string{voterScheme: {}})
	}
	if a.Public {
		security = append(security, map[string][]string{})
	}
	return security
}

var (
	jsonType    = []string{"application/json"}
	errTooLarge = newProblem(http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is over %d KiB; send less", maxBodyBytes>>10))
)

func (route Route) authorize(r *http.Request) error {
	caller, id := From(r.Context()).Caller, cmp.Or(r.PathValue("group"), r.PathValue("id"))
	err := caller.Authorize(route.Action, id, func() (bool, error) {
		if route.Action.Resource == auth.Deployment {
			return true, nil
		}
		return route.IsPublic(r.Context(), id)
	})
	if err != nil || route.Check == nil {
		return err
	}
	return route.Check(caller, r)
}

// admit checks the caller, and then what the schemas cannot.
func admit(r *http.Request, route Route, op *huma.Operation) error {
	if err := route.authorize(r); err != nil {
		return err
	}
	if r.ContentLength > maxBodyBytes {
		return errTooLarge
	}
	if op.RequestBody != nil {
		// Every body is JSON, whatever `curl -d` says it is.
		r.Header["Content-Type"] = jsonType
	} else if r.ContentLength != 0 {
		if err := checkNoFields(r); err != nil {
			return err
		}
	}
	return checkQuery(r, op)
}

// checkNoFields refuses fields sent to a route that takes none, such as a
// visit's device, which belongs in the query.
func checkNoFields(r *http.Request) error {
	body, err := io.ReadAll(io.LimitReader(r.Body, maxBodyBytes+1))
	switch {
	case len(body) > maxBodyBytes:
		return errTooLarge
	case err != nil || !slices.Contains([]string{"", "{}", "null"}, string(bytes.TrimSpace(body))):
		return fault.Invalidf("this route takes no body; send its parameters in the query")
	}
	return nil
}

// checkQuery refuses a query that would be misread in silence. A GET may carry
// parameters of the caller's own, such as one that defeats a cache.
func checkQuery(r *http.Request, op *huma.Operation) error {
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return newProblem(http.StatusBadRequest, "the query is not form-encoded; send % as %25, ; as %3B, & as %26 and + as %2B")
	}
	for key, values := range query {
		i := slices.IndexFunc(op.Parameters, func(p *huma.Param) bool { return p.In == "query" && p.Name == key })
		switch {
		case i < 0 && op.Method != http.MethodGet:
			return fault.Invalidf("this route has no query parameter %.80q; remove it, or send an & within a value as %%26", key)
		case i >= 0 && len(values) > 1 && op.Parameters[i].Schema.Type != huma.TypeArray:
			return fault.Invalidf("the query has %s more than once; send it once", key)
		case i >= 0 && op.Parameters[i].Schema.Type != huma.TypeBoolean && slices.Contains(values, "") && isBare(r.URL.RawQuery, key):
			return fault.Invalidf("the query's %s has no value; send %s=VALUE", key, key)
		}
	}
	return nil
}

// isBare finds a parameter without "=", which huma would read as the text "true".
func isBare(query, key string) bool {
	return slices.ContainsFunc(strings.Split(query, "&"), func(part string) bool {
		name, _ := url.QueryUnescape(part)
		return name == key
	})
}
