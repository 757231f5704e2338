package e2e_test

import (
	"bytes"
	"encoding/json"
	"log/slog"
	"strings"
	"testing"
	"time"

	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
	"headcount/shared/platform/telemetry"
	"headcount/shared/task"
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
	testbed.Contains(t, preflight.Get("Access-Control-Allow-Headers"), "Authorization", "Content-Type", "Idempotency-Key",
		"If-Match")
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

func TestA422NamesItsField(t *testing.T) {
	t.Parallel()
	s := testbed.New(t)
	const poll = "PUT /v1/polls/p"
	for _, c := range []struct{ request, body, field string }{
		{poll, `{"capacity": 1}`, "title"},
		{poll, `{"title": "T", "capacity": "many"}`, "capacity"},
		{poll, `{"title": "T", "capacity": 1, "colour": 1}`, "colour"},
		{poll, `{"title": "T", "capacity": 1, "options": [{"id": "a", "label": 1}]}`, "options[0].label"},
		{poll, `{"title": "T", "capacity": 1, "options": [{"id": "a", "label": "A"}, {"label": "B"}]}`, "options[1].id"},
		{poll, `{"title": "T", "capacity": 1000.0}`, "capacity"},
		{poll, `[]`, ""},
		{"GET /v1/polls?limit=0", "", "limit"},
		{"GET /v1/polls?cursor=x", "", "cursor"},
		{"GET /v1/counters/blog/top?window=1h", "", "window"},
		{"POST /v1/counters/blog/visits?key=a&device=tv", "", "device"},
		{"POST /v1/counters/blog/visits?key=a&key=b", "", "key"},
	} {
		// A large body takes another way than a small one.
		for _, body := range []string{c.body, c.body + strings.Repeat(" ", 2000)} {
			var problem web.Problem
			testbed.Must(t, json.Unmarshal([]byte(s.Backend(c.request, body).Want("422 invalid_request").Body), &problem))
			testbed.Equal(t, c.request+" "+c.body, problem.Field, c.field)
		}
	}
}

func TestOnlyACallerWithoutAKeyMayAddParametersOfItsOwnToAGet(t *testing.T) {
	t.Parallel()
	s := testbed.NewPolls(t)
	s.Backend("PUT /v1/polls/p", `{"title": "T", "capacity": 1, "guests": true}`).Want("201")
	key := createKey(s, `{"name": "a", "scopes": ["polls:read"]}`).Secret
	const read = "GET /v1/polls/p?nocache=1"
	s.Do(read, "").Want("200")
	s.Do(read, "", testbed.Bearer(s.Token("v", "p"))...).Want("200")
	s.Do(read, "", testbed.Bearer(key)...).Want("422 invalid_request")
	s.Backend(read, "").Want("422 invalid_request")
}

func TestTheStatusSaysWhetherTheTableAnswersAndHowLateItsTasksAre(t *testing.T) {
	t.Parallel()
	s := testbed.NewPolls(t)
	s.SetTime("2027-03-01T12:00:00Z")
	opening := task.Task{Kind: task.OpenPoll, Due: s.Now().Add(-time.Minute), Subject: "p"}
	testbed.Must(t, s.Apps[0].Table.WriteAll(t.Context(), task.Put(opening)))
	testbed.Contains(t, s.Backend("GET /v1/status", "").Body, `"table_up":true,"task_lag_seconds":60`)
	s.RunTasks()
	testbed.Contains(t, s.Backend("GET /v1/status", "").Body, `"table_up":true,"task_lag_seconds":0`)
	s.Dynamo.Intercept(func(contention.Call) contention.Fault { return contention.Fault{Fail: true} })
	testbed.Contains(t, s.Backend("GET /v1/status", "").Want("200").Body, `"table_up":false`)
}
