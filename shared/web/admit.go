package web

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"headcount/shared/platform/fault"
	"headcount/shared/web/auth"
)

var jsonType = []string{"application/json"}

func tooLarge(limit int64) *Problem {
	return newProblem(http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is over %d KiB; send less", limit>>10))
}

func (route *Route) authorize(r *http.Request) error {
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
func (s *Server) admit(r *http.Request, route *Route, op *huma.Operation) error {
	if err := route.authorize(r); err != nil {
		return err
	}
	if r.ContentLength > op.MaxBodyBytes {
		return tooLarge(op.MaxBodyBytes)
	}
	if op.RequestBody != nil {
		// Every body is JSON, whatever `curl -d` says it is.
		r.Header["Content-Type"] = jsonType
		s.screenBody(r, op)
	} else if r.ContentLength != 0 {
		if err := checkNoFields(r); err != nil {
			return err
		}
	}
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		const detail = "the query is not form-encoded; send % as %25, ; as %3B, & as %26 and + as %2B"
		return newProblem(http.StatusBadRequest, detail)
	}
	return checkQuery(query, r, op)
}

// checkNoFields refuses fields sent to a route that takes none, such as a
// visit's device, which belongs in the query.
func checkNoFields(r *http.Request) error {
	body, err := io.ReadAll(io.LimitReader(r.Body, maxBodyBytes+1))
	switch {
	case len(body) > maxBodyBytes:
		return tooLarge(maxBodyBytes)
	case err != nil || !slices.Contains([]string{"", "{}", "null"}, string(bytes.TrimSpace(body))):
		return fault.Invalidf("this route takes no body; send its parameters in the query")
	}
	return nil
}

// checkQuery refuses a query that would be misread in silence. A browser's GET may carry parameters of its own, such as
// one that defeats a cache. In a backend's, such a parameter is a mistake.
func checkQuery(query url.Values, r *http.Request, op *huma.Operation) error {
	for key, values := range query {
		i := slices.IndexFunc(op.Parameters, func(p *huma.Param) bool { return p.In == "query" && p.Name == key })
		if i < 0 {
			if op.Method == http.MethodGet && !From(r.Context()).Backend {
				continue
			}
			return fault.InvalidField(key, "this route has no query parameter %.80q; "+
				"remove it, or send an & within a value as %%26", key)
		}
		switch kind := op.Parameters[i].Schema.Type; {
		case len(values) > 1 && kind != huma.TypeArray:
			return fault.InvalidField(key, "the query has %s more than once; send it once", key)
		case kind != huma.TypeBoolean && slices.Contains(values, "") && isBare(r.URL.RawQuery, key):
			return fault.InvalidField(key, "the query's %s has no value; send %s=VALUE", key, key)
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
