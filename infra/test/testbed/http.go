package testbed

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"headcount/shared/web/auth"
)

// Response is a whole reply. One that never came has status 0.
type Response struct {
	Status int
	Header http.Header
	Body   string

	t       testing.TB
	request string
}

// Do sends "METHOD /path?query" with no credentials. Headers come as name,
// value, name, value. It is safe to call from any goroutine.
func (s *Stack) Do(request, body string, headers ...string) Response {
	s.T.Helper()
	method, path, _ := strings.Cut(request, " ")
	response := Response{t: s.T, request: request}
	base := s.URLs[s.turn.Add(1)%int64(len(s.URLs))]
	sent, err := http.NewRequestWithContext(s.T.Context(), method, base+path, strings.NewReader(body))
	if err != nil {
		s.T.Errorf("%s: %v", request, err)
		return response
	}
	for i := 0; i < len(headers); i += 2 {
		sent.Header.Set(headers[i], headers[i+1])
	}
	received, err := s.client.Do(sent)
	if err != nil {
		s.T.Errorf("%s: %v", request, err)
		return response
	}
	defer received.Body.Close()
	text, err := io.ReadAll(received.Body)
	if err != nil {
		s.T.Errorf("%s: %v", request, err)
	}
	response.Status, response.Header, response.Body = received.StatusCode, received.Header, string(text)
	return response
}

// Backend is Do with the API key.
func (s *Stack) Backend(request, body string, headers ...string) Response {
	s.T.Helper()
	return s.Do(request, body, append(Bearer(APIKey), headers...)...)
}

// Bearer is the header that carries a key or a token.
func Bearer(token string) []string { return []string{"Authorization", "Bearer " + token} }

// Token signs a voter token that lasts a day.
func (s *Stack) Token(voter, poll string) string {
	token, err := s.Apps[0].Server.Keys.Sign(auth.Claims{Voter: voter, Poll: poll, Expires: s.Now().Add(24 * time.Hour)})
	Must(s.T, err)
	return token
}

// Outcome is the status, and the code of an error: "201", or "409 poll_full".
func (r Response) Outcome() string {
	var problem struct{ Code string }
	if r.Status >= http.StatusBadRequest {
		_ = json.Unmarshal([]byte(r.Body), &problem) // Without a code, the outcome matches none that is wanted.
	}
	return strings.TrimSpace(fmt.Sprint(r.Status, " ", problem.Code))
}

// Want fails the test unless the reply has this outcome.
func (r Response) Want(outcome string) Response {
	r.t.Helper()
	if r.Outcome() != outcome {
		r.t.Errorf("%.200s: got %s, want %s: %.400s", r.request, r.Outcome(), outcome, r.Body)
	}
	return r
}

// Decode reads a JSON reply that must be a success.
func Decode[T any](r Response) (value T) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.Body), &value); err != nil || r.Status >= http.StatusMultipleChoices {
		r.t.Errorf("%.200s: got %s: %.400s (%v)", r.request, r.Outcome(), r.Body, err)
	}
	return value
}

// AtOnce releases n calls together, and returns their results in order.
func AtOnce[T any](n int, call func(i int) T) []T {
	results := make([]T, n)
	start := make(chan struct{})
	var calls sync.WaitGroup
	for i := range n {
		calls.Go(func() {
			<-start
			results[i] = call(i)
		})
	}
	close(start)
	calls.Wait()
	return results
}

// Together runs several things at once, and waits for them all.
func Together(work ...func()) {
	AtOnce(len(work), func(i int) struct{} {
		work[i]()
		return struct{}{}
	})
}

// Outcomes counts replies by outcome.
func Outcomes(responses []Response) map[string]int {
	counts := map[string]int{}
	for _, response := range responses {
		counts[response.Outcome()]++
	}
	return counts
}
