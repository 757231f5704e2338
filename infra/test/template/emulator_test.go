//go:build tools

package template_test

import (
	"debug/buildinfo"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-lambda-go/events"

	"headcount/infra/test/contention"
	"headcount/infra/test/template"
	"headcount/infra/test/testbed"
	"headcount/shared/counter"
)

// emulated is the real binaries under the runtime emulator, behind the template's routes.
type emulated struct {
	*testbed.Stack
	deployment *template.Deployment
	lambdas    map[string]*testbed.Lambda
}

// emulate gives each function the variables that the template declares for it,
// with the values that settings has for them.
func emulate(s *testbed.Stack, binaries map[string]string, d *template.Deployment, settings testbed.Settings) emulated {
	e := emulated{Stack: s, deployment: d, lambdas: map[string]*testbed.Lambda{}}
	for id, function := range d.Functions {
		if id == waker {
			continue // It needs Lambda's API, for which wake_test.go has a stand-in.
		}
		environ := slices.DeleteFunc(s.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "HEADCOUNT_") })
		for variable := range function.Environment.Variables {
			environ = append(environ, variable+"="+settings[variable])
		}
		// Too short for a second pass, which shared/app/upkeep tests on a fake clock.
		e.lambdas[id] = testbed.StartLambda(s.T, binaries[id], append(environ, "AWS_LAMBDA_FUNCTION_TIMEOUT=29"))
	}
	return e
}

func (e emulated) do(request, body string, headers ...string) testbed.Response {
	e.T.Helper()
	return e.lambdas[e.deployment.Route(request)].Do(request, body, headers...)
}

func (e emulated) backend(request, body string) testbed.Response {
	e.T.Helper()
	return e.do(request, body, testbed.Bearer(testbed.APIKey)...)
}

func (e emulated) sample(function string) []byte {
	event, err := os.ReadFile(filepath.Join(testbed.Root(), "functions",
		strings.ToLower(strings.TrimSuffix(function, "Function")), "event.json"))
	testbed.Must(e.T, err)
	return event
}

func (e emulated) flush() string { return string(e.lambdas[flush].Invoke(e.sample(flush))) }

// logged is a function's own lines. The emulator's are not JSON.
func (e emulated) logged(function string) (lines []map[string]any) {
	for text := range strings.Lines(e.lambdas[function].Log()) {
		var line map[string]any
		if json.Unmarshal([]byte(text), &line) == nil {
			lines = append(lines, line)
		}
	}
	return lines
}

func TestTheRealBinariesUnderTheRuntimeEmulator(t *testing.T) {
	t.Parallel()
	binaries := map[string]string{}
	for id := range template.Deploy(t, template.Options["webhook"]).Functions {
		binaries[id] = testbed.BuildFunction(t, id)
	}
	for name, test := range map[string]func(*testing.T, emulated){
		"visits are counted, flushed and read back": visitFlushRead,
		"a poll is created, fills and refuses":      createFillRefuse,
		"HEAD, OPTIONS and odd paths are answered":  oddRequests,
		"failures are logged under the request id":  failures,
	} {
		t.Run(name, func(t *testing.T) {
			s := testbed.New(t)
			test(t, emulate(s, binaries, template.Deploy(t, nil), s.Settings))
		})
	}

	t.Run("polls only needs no cache, and frees a hold that expires during a run", func(t *testing.T) {
		s := testbed.NewPolls(t)
		e := emulate(s, binaries, template.Deploy(t, template.Options["polls only"]), s.Settings)
		createFillRefuse(t, e)
		e.do("POST /v1/counters/blog/visits?key=a", "").Want("404 not_found")
		e.backend("PUT /v1/polls/sale", `{"title":"t","capacity":1,"hold_seconds":1}`).Want("201")
		e.backend("PUT /v1/polls/sale/ballot?voter=1", "{}").Want("201")
		testbed.Equal(t, "a run", e.flush(), "null")
		testbed.Contains(t, e.backend("GET /v1/polls/sale", "").Body, `"taken":0`)
		testbed.Contains(t, e.lambdas[flush].Log(), `"TaskLag":0`)
	})

	t.Run("wake", func(t *testing.T) { testWake(t, binaries) })

	t.Run("events are sent when the stream or the schedule wakes notify", func(t *testing.T) {
		s, heard := withWebhook(t)
		d := template.Deploy(t, template.Options["webhook"])
		e := emulate(s, binaries, d, s.Settings)
		e.backend("PUT /v1/polls/p",
			`{"title":"t","capacity":2,"notify":true,"options":[{"id":"a","label":"A"}]}`).Want("201")
		e.backend("PUT /v1/polls/p/ballot?voter=1", `{"choices":["a"]}`).Want("201")
		records := streamOf(s)
		e.backend("PUT /v1/polls/p/ballot?voter=2", `{"choices":["a"]}`).Want("201")
		for i, wakeUp := range [][]byte{records, e.sample(notifier)} {
			testbed.Equal(t, "reply", string(e.lambdas[notifier].Invoke(wakeUp)), "null")
			testbed.Equal(t, "events heard", heard.Load(), int64(i+1))
		}
		testbed.Contains(t, e.lambdas[notifier].Log(), `"EventsPending":0`)
		for _, id := range []string{visit, admin} {
			keepAlive := d.Functions[id].Events["KeepAlive"].Properties.Input
			testbed.GatewayResponse(t, keepAlive, e.lambdas[id].Invoke([]byte(keepAlive))).Want("200")
		}
	})

	t.Run("the sample events work with the settings of sam local", func(t *testing.T) {
		s := testbed.New(t)
		settings, _ := samLocal(t, admin)
		settings["AWS_ENDPOINT_URL_DYNAMODB"], settings["HEADCOUNT_TABLE"], settings["HEADCOUNT_REDIS_URL"] =
			s.Dynamo.URL, s.Table(), s.Redis.URL
		e := emulate(s, binaries, template.Deploy(t, nil), settings)
		for _, step := range [][2]string{{visit, "200"}, {admin, "201"}, {vote, "201"}} {
			var event events.APIGatewayV2HTTPRequest
			testbed.Must(t, json.Unmarshal(e.sample(step[0]), &event))
			request := event.RequestContext.HTTP.Method + " " + event.RawPath
			testbed.Equal(t, request, e.deployment.Route(request), step[0])
			testbed.GatewayResponse(t, request, e.lambdas[step[0]].Invoke(e.sample(step[0]))).Want(step[1])
		}
		testbed.Equal(t, "pending before the flush", s.Pending(), 1)
		testbed.Equal(t, "flush", e.flush(), "null")
		testbed.Equal(t, "pending after it", s.Pending(), 0)
	})

	t.Run("a bad setting stops the start and is named", func(t *testing.T) {
		s := testbed.New(t)
		s.Settings["HEADCOUNT_TIME_ZONE"] = "Asia/Nowhere"
		function := testbed.StartLambda(t, binaries[visit], s.Environ())
		function.Invoke([]byte("{}"))
		testbed.Contains(t, function.Log(), `"level":"ERROR"`, "cannot start", "HEADCOUNT_TIME_ZONE")
	})

	t.Run("no binary links what it does not use", func(t *testing.T) {
		unused := map[string][]string{
			vote: {"go-redis", "elasticache", "standard-webhooks", "service/lambda"}, flush: {"huma", "jwt"},
			notifier: {"go-redis", "elasticache", "huma", "jwt"}, waker: {"go-redis", "elasticache", "huma", "jwt"},
		}
		for id, binary := range binaries {
			info, err := buildinfo.ReadFile(binary)
			testbed.Must(t, err)
			var modules string
			for _, module := range info.Deps {
				modules += module.Path + " "
			}
			testbed.Contains(t, modules, "aws-lambda-go")
			for _, module := range append(unused[id], "kumo", "miniredis", "kong", "prometheus") {
				testbed.Equal(t, id+" links "+module, strings.Contains(modules, module), false)
			}
		}
	})
}

func visitFlushRead(t *testing.T, e emulated) {
	keys := []string{"/글/über", "50%", "c++", "a&b", "{tag}", "a,b"}
	for i, key := range keys {
		for range i + 1 {
			e.do("POST /v1/counters/blog/visits?key="+url.QueryEscape(key), "").Want("200")
		}
	}
	testbed.Equal(t, "flush", e.flush(), "null")
	e.Redis.Empty()
	read := testbed.Decode[struct{ Counters []counter.Count }](
		e.do("GET /v1/counters/blog?"+url.Values{"key": keys}.Encode(), ""))
	var want []counter.Count
	for i, key := range keys {
		want = append(want, counter.Count{Key: key, Total: int64(i + 1), PC: int64(i + 1)})
	}
	for i := range read.Counters {
		read.Counters[i].Today = 0 // The binaries' clock may pass midnight.
	}
	testbed.Equal(t, "stored counts", read.Counters, want)
	testbed.Contains(t, e.backend("GET /v1/counters/blog/top?limit=1", "").Want("200").Body, `"a,b"`)

	testbed.Equal(t, "log lines for good visits", len(e.logged(visit)), 0)
	lines := e.logged(flush)
	line := lines[slices.IndexFunc(lines, func(line map[string]any) bool { return line["msg"] == "flush" })]
	testbed.Equal(t, "metrics",
		fmt.Sprint(line["Table"], line["FlushesCompleted"], line["CountersStored"], line["Repairs"]),
		fmt.Sprint(e.Table(), 1, 6, 0))
	testbed.Contains(t, e.lambdas[flush].Log(), fmt.Sprint("END RequestId: ", line["request_id"]))
}

func createFillRefuse(t *testing.T, e emulated) {
	// Without a content type, these bodies travel as base64.
	e.backend("PUT /v1/polls/bags", `{"title":"어느 가방?","capacity":3,"options":[{"id":"a","label":"토트"}]}`).Want("201")
	for i, outcome := range []string{"201", "201", "201", "409 poll_full"} {
		headers := testbed.Bearer(e.Token(fmt.Sprint("김민수", i), "bags"))
		if i == 0 {
			headers = append(headers, "Content-Type", "application/json")
		}
		e.do("PUT /v1/polls/bags/ballot", `{"choices":["a"]}`, headers...).Want(outcome)
	}
	testbed.Contains(t, e.backend("GET /v1/polls/bags", "").Want("200").Body, "어느 가방?", `"status":"full"`, `"taken":3`)
	testbed.Contains(t, e.backend("GET /v1/polls/bags/ballots.csv", "").Want("200").Body, "\ufeff", "김민수2")
	e.do("PUT /v1/polls/other", "{}", testbed.Bearer(e.Token("voter", "*"))...).Want("403 forbidden")
	e.backend("PUT /v1/polls/bags/ballot?voter=v", strings.Repeat(" ", 129<<10)).Want("413 body_too_large")
}

func oddRequests(t *testing.T, e emulated) {
	for _, path := range []string{"/v1/counters/blog/badge.svg?key=a&count=true", "/v1/counters/blog?key=a",
		"/embed.js", "/p/bags", "/console"} {
		testbed.Equal(t, "body of HEAD "+path, e.do("HEAD "+path, "").Want("200").Body, "")
	}
	testbed.Equal(t, "counters that a HEAD changed", e.Pending(), 0)
	for _, path := range []string{"/v1/counters/blog/visits", "/v1/counters/blog", "/v1/polls/bags/ballot",
		"/v1/polls/bags", "/v1/polls"} {
		preflight := e.do("OPTIONS "+path, "", "Origin", testbed.Origin).Want("204")
		testbed.Equal(t, "origin allowed on "+path, preflight.Header.Get("Access-Control-Allow-Origin"), testbed.Origin)
	}
	for request, outcome := range map[string]string{
		"POST /v1/counters/50%25/visits?key=a":    "422 invalid_request",
		"POST /v1/counters/%2562log/visits?key=a": "422 invalid_request",
		"GET /v1/polls/100%25":                    "422 invalid_request",
		"GET /100%25":                             "404 not_found",
		"POST /v1/counters/blog/visits?key=50%":   "400 malformed_request",
		"GET /v1/counters/blog/visits?key=a":      "405 method_not_allowed",
	} {
		e.backend(request, "").Want(outcome)
	}
}

func failures(t *testing.T, e emulated) {
	e.do("POST /v1/counters/blog/visits?key=a", "").Want("200")
	e.Dynamo.Intercept(func(contention.Call) contention.Fault { return contention.Fault{Fail: true} })
	testbed.Contains(t, e.do("POST /v1/counters/blog/visits?key=cold", "").Want("503 unavailable").Body,
		testbed.GatewayRequestID)
	line := e.logged(visit)[0]
	testbed.Equal(t, "log", fmt.Sprint(line["level"], " ", line["request_id"]), "ERROR "+testbed.GatewayRequestID)

	testbed.Contains(t, e.flush(), "errorMessage")
	testbed.Contains(t, e.lambdas[flush].Log(), `"msg":"flush failed"`, `"FlushesCompleted":0`)
	e.Dynamo.Intercept(nil)
	testbed.Equal(t, "the next flush", e.flush(), "null")
	testbed.Equal(t, "pending", e.Pending(), 0)
}
