package web

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"headcount/shared/web/auth"
)

// Route describes one operation of the API.
type Route struct {
	// Pattern is "METHOD /path".
	Pattern     string
	ID, Summary string
	Description string
	// Tag is the route's heading in the OpenAPI document, if that is not the one of its Action's resource.
	Tag Tag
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
	// Conditional is set if it answers 304 as well, with a Tagged reply.
	Conditional bool
	// Status is that of every success, if it is neither 200 nor 204.
	Status int
	// MaxBodyBytes replaces the usual limit of 128 KiB.
	MaxBodyBytes int64
	// SmallReply spares a busy route the check for whether to compress its reply.
	SmallReply bool
	// Produces is the media type of a reply that is not JSON.
	Produces string
	// DrawMistake, if set, answers an <img> whose address is wrong, in place of the 400 or 422.
	DrawMistake func(w http.ResponseWriter, detail string)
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
	op := route.operation()
	s.mux.uncompressed[route.Pattern] = route.SmallReply
	if route.DrawMistake != nil {
		op.Middlewares = append(op.Middlewares, route.drawMistakes)
	}
	op.Middlewares = append(op.Middlewares, func(ctx huma.Context, next func(huma.Context)) {
		r, w := humago.Unwrap(ctx)
		if route.Conditional {
			w.Header().Add("Vary", "Authorization")
		}
		if err := s.admit(r, &route, ctx.Operation()); err != nil {
			writeProblem(w, r, err)
			return
		}
		next(ctx)
	})
	huma.Register(s.api, op, func(ctx context.Context, in *In) (*Out, error) {
		var problem *Problem
		out, err := handler(ctx, in)
		if err != nil {
			problem = asProblem(ctx, route.Pattern, err)
		}
		if route.Audited {
			audit(ctx, route, problem)
		}
		if problem != nil {
			return nil, huma.ErrorWithHeaders(problem, problem.header())
		}
		return out, nil
	})
	s.patterns = append(s.patterns, route.Pattern)
	route.document(s.lastOperation)
}

func (route Route) operation() huma.Operation {
	method, path, _ := strings.Cut(route.Pattern, " ")
	op := huma.Operation{
		Method: method, Path: path, OperationID: route.ID, Summary: route.Summary,
		Description: strings.TrimSpace(route.Description + "\n\n" + callers(route.Action)),
		Security:    security(route.Action), MaxBodyBytes: cmp.Or(route.MaxBodyBytes, maxBodyBytes),
		Tags:          []string{string(cmp.Or(route.Tag, tagOf[route.Action.Resource]))},
		DefaultStatus: route.Status, Responses: map[string]*huma.Response{},
	}
	if route.Produces != "" {
		op.Responses["200"] = &huma.Response{Description: "OK", Content: map[string]*huma.MediaType{route.Produces: {}}}
	}
	return op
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
