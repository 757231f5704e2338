package web

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
)

// HandleDirect is Handle for a hot route with a small JSON reply, which is never compressed. In may hold only string
// parameters. A valid request is bound and answered here; huma sees only the invalid ones, so it words their errors.
func HandleDirect[In, Body any](s *Server, route Route, handler func(context.Context, *In) (*Reply[Body], error)) {
	var params []directParam
	s.mux.uncompressed[route.Pattern] = true
	op := register(s, route, handler, func(w http.ResponseWriter, r *http.Request, query url.Values) bool {
		in := new(In)
		if !s.bind(reflect.ValueOf(in).Elem(), params, r, query) {
			return false
		}
		reply, problem := call(r.Context(), route, handler, in)
		if problem != nil {
			writeProblem(w, r, problem)
			return true
		}
		w.Header()["Content-Type"] = jsonType
		encoder := json.NewEncoder(w)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(&reply.Body) // Only the caller's connection can fail.
		return true
	})
	params = directParams(reflect.TypeFor[In](), op)
}

// directParam is a parameter, and the field that takes it.
type directParam struct {
	*huma.Param
	field []int
	// key is Name as a request's maps spell it.
	key string
}

func directParams(in reflect.Type, op *huma.Operation) (params []directParam) {
	for _, field := range reflect.VisibleFields(in) {
		if field.Anonymous {
			continue
		}
		i := slices.IndexFunc(op.Parameters, func(p *huma.Param) bool {
			name, _, _ := strings.Cut(field.Tag.Get(p.In), ",")
			return name == p.Name
		})
		if i < 0 || field.Type.Kind() != reflect.String || field.Tag.Get("default") != "" {
			panic(fmt.Sprintf("%s.%s: a direct route takes only string parameters without defaults", in, field.Name))
		}
		param := directParam{Param: op.Parameters[i], field: field.Index, key: op.Parameters[i].Name}
		if param.In == "header" {
			param.key = http.CanonicalHeaderKey(param.Name)
		}
		params = append(params, param)
	}
	return params
}

// bind fills in the parameters, and reports whether they are all valid.
func (s *Server) bind(in reflect.Value, params []directParam, r *http.Request, query url.Values) bool {
	var findings huma.ValidateResult
	location := huma.NewPathBuffer(nil, 0)
	for _, param := range params {
		value := param.value(r, query)
		if value == "" {
			if param.Required {
				return false
			}
			continue
		}
		huma.Validate(s.api.OpenAPI().Components.Schemas, param.Schema, location, huma.ModeWriteToServer, value, &findings)
		in.FieldByIndex(param.field).SetString(value)
	}
	return len(findings.Errors) == 0
}

func (p directParam) value(r *http.Request, query url.Values) string {
	switch p.In {
	case "path":
		return r.PathValue(p.key)
	case "query":
		return query.Get(p.key)
	}
	if values := r.Header[p.key]; len(values) > 0 {
		return values[0]
	}
	return ""
}
