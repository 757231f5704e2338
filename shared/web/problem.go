package web

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/validation"

	"headcount/shared/platform/fault"
	"headcount/shared/platform/telemetry"
)

const (
	problemType = "application/problem+json"
	// maxFindings keeps the refusal of a very wrong body short.
	maxFindings    = 5
	notPlainDigits = "%s must be a whole number in plain digits"
	sendAgain      = "; correct the request and send it again"
)

// Problem is an error reply, as in RFC 9457.
type Problem struct {
	Title     string `json:"title" doc:"The name of the HTTP status."`
	Status    int    `json:"status" doc:"The HTTP status."`
	Code      string `json:"code" doc:"Stable, for programs to switch on."`
	Detail    string `json:"detail" doc:"What went wrong, and what to do."`
	Field     string `json:"field,omitempty" doc:"On a 422, the JSON path or the parameter that is wrong, if there is one."`
	State     string `json:"state,omitempty" doc:"How the voter's ballot ended, where that is why there is none."`
	RequestID string `json:"request_id,omitempty" doc:"On a 5xx, the id under which the cause is logged."`

	retryAfter time.Duration
}

func (p *Problem) Error() string { return p.Detail }

// GetStatus implements huma.StatusError.
func (p *Problem) GetStatus() int { return p.Status }

// ContentType implements huma.ContentTypeFilter.
func (p *Problem) ContentType(string) string { return problemType }

func (p *Problem) header() http.Header {
	switch {
	case p.retryAfter > 0:
		return http.Header{"Retry-After": {strconv.Itoa(int(math.Ceil(p.retryAfter.Seconds())))}}
	case p.Status == http.StatusUnauthorized:
		return http.Header{"Www-Authenticate": {"Bearer"}}
	case p.Status == http.StatusServiceUnavailable:
		return http.Header{"Retry-After": {"1"}}
	}
	return nil
}

var statusOf = map[fault.Kind]int{
	fault.Invalid:         http.StatusUnprocessableEntity,
	fault.Unauthenticated: http.StatusUnauthorized,
	fault.Forbidden:       http.StatusForbidden,
	fault.NotFound:        http.StatusNotFound,
	fault.Conflict:        http.StatusConflict,
	fault.Gone:            http.StatusGone,
	fault.Limited:         http.StatusTooManyRequests,
	fault.Changed:         http.StatusPreconditionFailed,
	fault.NotReady:        http.StatusServiceUnavailable,
}

// codeOf names the errors that arise in HTTP itself, and not in the rules.
var codeOf = map[int]string{
	http.StatusBadRequest:            "malformed_request",
	http.StatusNotFound:              "not_found",
	http.StatusMethodNotAllowed:      "method_not_allowed",
	http.StatusRequestTimeout:        "request_timeout",
	http.StatusRequestEntityTooLarge: "body_too_large",
	http.StatusUnprocessableEntity:   "invalid_request",
	http.StatusInternalServerError:   "internal_error",
	http.StatusServiceUnavailable:    "unavailable",
}

func newProblem(status int, detail string) *Problem {
	return &Problem{Title: http.StatusText(status), Status: status, Code: codeOf[status], Detail: detail}
}

// passingErrors are those that a repeat of the request may not meet.
var passingErrors = []error{
	fault.ErrUnavailable, fault.ErrContended, fault.ErrStale, context.DeadlineExceeded, context.Canceled,
}

// asProblem shows a refusal as it is. Any other error is only logged, since it
// may name hosts and tables.
func asProblem(ctx context.Context, route string, err error) *Problem {
	if problem, ok := errors.AsType[*Problem](err); ok {
		return problem
	}
	if refusal, ok := errors.AsType[*fault.Refusal](err); ok {
		problem := newProblem(statusOf[refusal.Kind], refusal.Detail)
		problem.Code, problem.retryAfter = refusal.Code, refusal.RetryAfter
		problem.Field, problem.State = fmt.Sprintf("%.100s", refusal.Field), refusal.State
		return problem
	}
	problem := newProblem(http.StatusInternalServerError,
		"something broke, and the outcome is unknown; repeat the request, and report its request_id if this goes on")
	if slices.ContainsFunc(passingErrors, func(passing error) bool { return errors.Is(err, passing) }) {
		problem = newProblem(http.StatusServiceUnavailable,
			"a store is failing or busy, and the outcome is unknown; repeat the same request shortly")
	}
	problem.RequestID = cmp.Or(telemetry.RequestID(ctx), rand.Text())
	// A caller who hangs up is no fault of ours.
	if !errors.Is(ctx.Err(), context.Canceled) {
		ctx = telemetry.WithRequestID(ctx, problem.RequestID)
		slog.ErrorContext(ctx, "request failed", "route", route, "status", problem.Status, "error", err)
	}
	return problem
}

func writeProblem(w http.ResponseWriter, r *http.Request, err error) {
	problem := asProblem(r.Context(), r.Pattern, err)
	maps.Copy(w.Header(), problem.header())
	w.Header().Set("Content-Type", problemType)
	w.WriteHeader(problem.Status)
	_ = json.NewEncoder(w).Encode(problem) // Only the caller's connection can fail.
}

// huma takes these settings as package variables only.
func init() {
	huma.ValidateStrictCasing = true
	huma.NewError = schemaProblem
	huma.NewErrorWithContext = func(ctx huma.Context, status int, message string, findings ...error) huma.StatusError {
		if status == http.StatusRequestEntityTooLarge {
			return tooLarge(ctx.Operation().MaxBodyBytes)
		}
		return schemaProblem(status, message, findings...)
	}
}

// schemaProblem words what huma finds wrong before a handler runs. All of that
// is the request's fault, a body that breaks off included.
func schemaProblem(status int, message string, findings ...error) huma.StatusError {
	if codeOf[status] == "" || status >= http.StatusInternalServerError {
		status = http.StatusBadRequest
	}
	problem := newProblem(status, "")
	var parts []string
	for _, finding := range findings[:min(len(findings), maxFindings)] {
		if screened, ok := errors.AsType[*Problem](finding); ok {
			return screened
		}
		if detail, ok := errors.AsType[*huma.ErrorDetail](finding); ok {
			parts = append(parts, fmt.Sprintf("%.100s: %.200s", detail.Location, detail.Message))
			if status == http.StatusUnprocessableEntity {
				problem.Field = cmp.Or(problem.Field, fmt.Sprintf("%.100s", fieldOf(detail)))
			}
		}
	}
	problem.Detail = cmp.Or(strings.Join(parts, "; "), message) + sendAgain
	return problem
}

// fieldOf turns a location such as body.options[2].label or query.limit into a field. Two findings are reported at
// the object, and name the property only in their message.
func fieldOf(detail *huma.ErrorDetail) string {
	location := detail.Location
	for _, message := range []string{validation.MsgExpectedRequiredProperty, notPlainDigits} {
		var property string
		if _, err := fmt.Sscanf(detail.Message, message, &property); err == nil {
			location += "." + property
		}
	}
	_, field, _ := strings.Cut(location, ".")
	return field
}
