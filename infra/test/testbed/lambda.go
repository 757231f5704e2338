package testbed

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/aws/aws-lambda-go/events"
)

// GatewayRequestID is the request id of every GatewayEvent.
const GatewayRequestID = "gateway-request-1"

// GatewayEvent is what an HTTP API makes of "METHOD /path?query", in payload
// format 2.0. Headers come as name, value, name, value.
func GatewayEvent(t testing.TB, request, body string, headers ...string) events.APIGatewayV2HTTPRequest {
	t.Helper()
	method, target, _ := strings.Cut(request, " ")
	path, query, _ := strings.Cut(target, "?")
	path, err := url.PathUnescape(path)
	Must(t, err)
	event := events.APIGatewayV2HTTPRequest{
		Version: "2.0", RawPath: path, RawQueryString: query, Body: body,
		Headers: map[string]string{"host": "api.example"}, QueryStringParameters: map[string]string{},
	}
	event.RequestContext.RequestID, event.RequestContext.Stage = GatewayRequestID, "$default"
	event.RequestContext.HTTP = events.APIGatewayV2HTTPRequestContextHTTPDescription{Method: method, Path: path,
		SourceIP: "192.0.2.1"}
	values, _ := url.ParseQuery(query) // The gateway passes a malformed query on.
	for key, repeats := range values {
		event.QueryStringParameters[key] = strings.Join(repeats, ",")
	}
	for i := 0; i < len(headers); i += 2 {
		event.Headers[strings.ToLower(headers[i])] = headers[i+1]
	}
	// Only a body that says it is text arrives as text. That of `curl -d` does not.
	if body != "" && event.Headers["content-type"] != "application/json" {
		event.Body, event.IsBase64Encoded = base64.StdEncoding.EncodeToString([]byte(body)), true
	}
	return event
}

// GatewayResponse is what an HTTP API makes of a function's reply.
func GatewayResponse(t testing.TB, request string, reply []byte) Response {
	t.Helper()
	var decoded events.APIGatewayV2HTTPResponse
	if err := json.Unmarshal(reply, &decoded); err != nil || decoded.StatusCode == 0 {
		t.Fatalf("%.200s: the gateway would answer 500 to %.400s", request, reply)
	}
	response := Response{Status: decoded.StatusCode, Header: http.Header{}, Body: decoded.Body, t: t, request: request}
	for name, value := range decoded.Headers {
		response.Header.Set(name, value)
	}
	if decoded.IsBase64Encoded {
		body, err := base64.StdEncoding.DecodeString(decoded.Body)
		Must(t, err)
		response.Body = string(body)
	}
	return response
}

// BuildFunction builds a function of the template, such as VisitFunction, as
// `sam build` does but for this machine. It returns the path of the binary.
func BuildFunction(t testing.TB, logicalID string) string {
	t.Helper()
	artifacts := t.TempDir()
	Make(t, "build-"+logicalID, "LAMBDA_ARCH="+runtime.GOARCH, "ARTIFACTS_DIR="+artifacts)
	return filepath.Join(artifacts, "bootstrap")
}

// Lambda is one instance of a function under AWS's runtime emulator. It takes
// one event at a time, and the first one starts the binary.
type Lambda struct {
	// Emulator is the binary's parent.
	Emulator *os.Process

	t        testing.TB
	url, log string
}

// StartLambda runs a binary with just this environment until the test ends.
// AWS_LAMBDA_FUNCTION_TIMEOUT in it sets the timeout, in seconds.
func StartLambda(t testing.TB, bootstrap string, environ []string) *Lambda {
	t.Helper()
	address := FreeAddress(t)
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	Must(t, err)
	defer log.Close()
	emulator := exec.Command(Tool(t, "HEADCOUNT_TEST_EMULATOR"), "--log-level", "error",
		"--runtime-interface-emulator-address", address, "--runtime-api-address", FreeAddress(t), bootstrap)
	emulator.Env, emulator.Dir, emulator.Stdout, emulator.Stderr = environ, filepath.Dir(bootstrap), log, log
	// The binary exits by itself once the emulator is gone.
	Start(t, emulator)
	Eventually(t, "the emulator to listen", func() bool {
		connection, err := net.Dial("tcp", address)
		return err == nil && connection.Close() == nil
	})
	return &Lambda{Emulator: emulator.Process, t: t,
		url: "http://" + address + "/2015-03-31/functions/function/invocations", log: log.Name()}
}

// Invoke sends an event, and returns the function's reply or Lambda's error.
func (l *Lambda) Invoke(event []byte) []byte {
	l.t.Helper()
	response, err := http.Post(l.url, "application/json", bytes.NewReader(event))
	Must(l.t, err)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	Must(l.t, err)
	return reply
}

// Do is Stack.Do, as it would go through an HTTP API.
func (l *Lambda) Do(request, body string, headers ...string) Response {
	l.t.Helper()
	event, err := json.Marshal(GatewayEvent(l.t, request, body, headers...))
	Must(l.t, err)
	return GatewayResponse(l.t, request, l.Invoke(event))
}

// Log is what the binary and the emulator have printed so far.
func (l *Lambda) Log() string {
	l.t.Helper()
	log, err := os.ReadFile(l.log)
	Must(l.t, err)
	return string(log)
}
