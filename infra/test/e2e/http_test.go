package e2e_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
	"headcount/shared/platform/telemetry"
	"headcount/shared/web"
)

func TestEveryErrorIsAProblemThatAnAllowedOriginCanRead(t *testing.T) {
	t.Parallel()
	s := testbed.New(t)
	s.Backend("PUT /v1/polls/p", signUp).Want("201")
	huge := `{"title": "` + strings.Repeat("x", 128<<10) + `"}`
	for _, c := range []struct{ request, body, outcome string }{
		{"GET /nowhere", "", "404 not_found"},
		{"GET /v1/polls/p/", "", "404 not_found"},
		{"GET /assets/none.js", "", "404 not_found"},
		{"GET /v1/polls/none", "", "404 poll_not_found"},
		{"GET /v1/polls/50%25", "", "422 invalid_request"},
		{"GET /v1/counters/blog/visits?key=a", "", "405 method_not_allowed"},
		{"POST /v1/counters/blog/visits?key=a", `{"device": "pc"}`, "422 invalid_request"},
		{"POST /v1/counters/blog/visits?key=a", huge, "413 body_too_large"},
		{"PUT /v1/polls/q", huge, "413 body_too_large"},
		{"PUT /v1/polls/q", "", "400 malformed_request"},
		{"PUT /v1/polls/q", `{"title": `, "400 malformed_request"},
		{"PUT /v1/polls/q", signUp + signUp, "400 malformed_request"},
		{"PUT /v1/polls/q", "{\"title\": \"\xb1\xe8\", \"capacity\": 1}", "400 malformed_request"},
		{"PUT /v1/polls/q", "null", "422 invalid_request"},
		{"PUT /v1/polls/q", "[]", "422 invalid_request"},
		{"PUT /v1/polls/p", `{"title": "Other", "capacity": 1}`, "409 poll_exists"},
		{"PATCH /v1/polls/p", `{"public": true}`, "422 invalid_request"},
	} {
		response := s.Backend(c.request, c.body, "Origin", testbed.Origin).Want(c.outcome)
		var problem web.Problem
		testbed.Must(t, json.Unmarshal([]byte(response.Body), &problem))
		testbed.Equal(t, c.request,
			[]any{response.Header.Get("Content-Type"), response.Header.Get("Access-Control-Allow-Origin"), problem.Status,
				problem.Detail != ""},
			[]any{"application/problem+json", testbed.Origin, response.Status, true})
	}
	testbed.Equal(t, "Allow", s.Backend("POST /v1/polls/p/ballot", "").Header.Get("Allow"), "GET, HEAD, PUT, DELETE")
}

func TestABodyOfExactlyTheLimitIsTaken(t *testing.T) {
	t.Parallel()
	s := testbed.NewPolls(t)
	body := signUp + strings.Repeat(" ", 128<<10-len(signUp))
	s.Backend("PUT /v1/polls/p", body+" ").Want("413 body_too_large")
	s.Backend("PUT /v1/polls/p", body, "Content-Type", "application/x-www-form-urlencoded").Want("201")
}

func TestOnlyAllowedOriginsGetCORSHeaders(t *testing.T) {
	t.Parallel()
	s := testbed.New(t)
	for origin, want := range map[string]string{
		testbed.Origin: testbed.Origin, testbed.Origin + ".other.example": "", "null": "",
	} {
		for request, outcome := range map[string]string{
			"OPTIONS /v1/polls/p/ballot": "204", "GET /v1/counters/blog?key=unseen": "200", "GET /v1/polls": "401 unauthorized",
		} {
			header := s.Do(request, "", "Origin", origin).Want(outcome).Header
			testbed.Equal(t, request, []string{header.Get("Access-Control-Allow-Origin"), header.Get("Vary")},
				[]string{want, "Origin"})
		}
	}
	preflight := s.Do("OPTIONS /v1/polls/p/ballot", "", "Origin", testbed.Origin, "Access-Control-Request-Method",
		"PUT").Header
	testbed.Contains(t, preflight.Get("Access-Control-Allow-Methods"), "PUT", "DELETE")
	testbed.Contains(t, preflight.Get("Access-Control-Allow-Headers"), "Authorization", "Content-Type", "Idempotency-Key")
}

func TestOnlyAFailureIsLoggedAndWithoutVotersOrKeys(t *testing.T) {
	s := testbed.New(t)
	var log bytes.Buffer
	defer slog.SetDefault(slog.Default())
	telemetry.LogJSON(&log)
	s.Backend("PUT /v1/polls/p", signUp).Want("201")
	s.Do("POST /v1/counters/blog/visits?key=a", "").Want("200")
	s.Backend("PUT /v1/polls/p/ballot?voter=member-4711", "").Want("201")
	testbed.Equal(t, "the log of good requests", log.String(), "")

	s.Dynamo.Intercept(func(call contention.Call) contention.Fault { return contention.Fault{Fail: call.Writes()} })
	var problem web.Problem
	testbed.Must(t, json.Unmarshal([]byte(s.Backend("DELETE /v1/polls/p/ballot?voter=member-4711",
		"").Want("503 unavailable").Body), &problem))
	testbed.Contains(t, log.String(), `"request_id":"`+problem.RequestID+`"`, "InternalServerError")
	testbed.Lacks(t, log.String(), "member-4711", testbed.APIKey)
}

func TestADeploymentOfPollsOnlyHasNoCounterRoutes(t *testing.T) {
	t.Parallel()
	s := testbed.NewPolls(t)
	s.Backend("POST /v1/counters/blog/visits?key=a", "").Want("404 not_found")
	testbed.Lacks(t, s.Backend("GET /v1/status", "").Want("200").Body, "counters")
	s.Do("GET /healthz", "").Want("200")
}

var update = flag.Bool("update", false, "write docs/openapi.json")

func TestTheOpenAPIDocumentIsCurrent(t *testing.T) {
	t.Parallel()
	served := testbed.New(t).Do("GET /openapi.json", "").Want("200").Body + "\n"
	path := filepath.Join(testbed.Root(), "docs", "openapi.json")
	if *update {
		testbed.Must(t, os.WriteFile(path, []byte(served), 0o644))
	}
	committed, err := os.ReadFile(path)
	testbed.Must(t, err)
	if string(committed) != served {
		t.Error("docs/openapi.json differs from the routes; run make openapi")
	}
}
