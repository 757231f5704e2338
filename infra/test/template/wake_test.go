//go:build tools

package template_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"headcount/infra/test/testbed"
)

// standIn is Lambda's API, as far as the wake function uses it.
type standIn struct {
	quota int
	// together is how many calls must have come before any is answered. A function that sent fewer at once would
	// reach the same instance again.
	together int
	full     chan struct{}

	mu       sync.Mutex
	payloads [][]byte
}

func (l *standIn) routes(t *testing.T) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("wake calls %s %s, which its role does not allow", r.Method, r.URL.Path)
		w.WriteHeader(http.StatusForbidden)
	})
	mux.HandleFunc("GET /2016-08-19/account-settings", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"AccountLimit": {"ConcurrentExecutions": 5000, "UnreservedConcurrentExecutions": %d}}`, l.quota)
	})
	mux.HandleFunc("POST /2015-03-31/functions/VoteFunction/invocations", func(w http.ResponseWriter, r *http.Request) {
		payload, _ := io.ReadAll(r.Body)
		l.mu.Lock()
		l.payloads = append(l.payloads, payload)
		instance := len(l.payloads)
		l.mu.Unlock()
		if instance == l.together {
			close(l.full)
		}
		select {
		case <-l.full:
			fmt.Fprintf(w, `{"instance": "%d"}`, instance)
		case <-r.Context().Done():
		}
	})
	return mux
}

// runWake runs the real binary once, and returns what it sent to the vote function, and its log.
func runWake(t *testing.T, s *testbed.Stack, binary string, quota, together int) (payloads [][]byte, log string) {
	api := &standIn{quota: quota, together: together, full: make(chan struct{})}
	server := httptest.NewServer(api.routes(t))
	defer server.Close()
	function := testbed.StartLambda(t, binary, append(s.Environ(), "AWS_ENDPOINT_URL_LAMBDA="+server.URL,
		"HEADCOUNT_VOTE_FUNCTION="+vote, "HEADCOUNT_WAKE_INSTANCES=200", "AWS_LAMBDA_FUNCTION_TIMEOUT=59"))
	testbed.Equal(t, "reply", string(function.Invoke(emulated{Stack: s}.sample(waker))), "null")
	api.mu.Lock()
	defer api.mu.Unlock()
	return api.payloads, function.Log()
}

func testWake(t *testing.T, binaries map[string]string) {
	const poll = "/v1/polls/drop"
	opensIn := func(wait time.Duration) string {
		return `"opens_at": "` + time.Now().Add(wait).Format(time.RFC3339) + `"`
	}
	announce := func(t *testing.T, wait time.Duration) *testbed.Stack {
		s := testbed.NewPolls(t)
		s.Backend("PUT "+poll, `{"title": "t", "capacity": 5, `+opensIn(wait)+`}`).Want("201")
		return s
	}
	const soon, later = 115 * time.Second, time.Hour

	t.Run("it calls vote 200 times at once, and vote reads the poll", func(t *testing.T) {
		s := announce(t, soon)
		payloads, log := runWake(t, s, binaries[waker], 1000, 200)
		if len(payloads) != 200 {
			t.Fatalf("%d calls: %s", len(payloads), log)
		}
		testbed.Contains(t, log, `"msg":"woke instances"`, `"poll":"drop"`, `"awake":200`)

		s.Dynamo.TakeUsage()
		reply := testbed.StartLambda(t, binaries[vote], s.Environ()).Invoke(payloads[0])
		testbed.Contains(t, string(reply), `{"instance":"`)
		usage := s.Dynamo.TakeUsage()
		testbed.Equal(t, "vote's reads and writes", []int{usage.ReadUnits, usage.WriteCalls}, []int{1, 0})
	})

	t.Run("it uses half of a quota of ten, and says so", func(t *testing.T) {
		payloads, log := runWake(t, announce(t, soon), binaries[waker], 10, 5)
		testbed.Equal(t, "calls", len(payloads), 5)
		testbed.Contains(t, log, `"level":"WARN"`, "fewer instances than WakeInstances", `"awake":5`)
	})

	for name, c := range map[string]struct {
		wait          time.Duration
		request, body string
		calls         int
	}{
		"is far off":       {later, "GET " + poll, "", 0},
		"was put off":      {soon, "PATCH " + poll, "{" + opensIn(later) + "}", 0},
		"was taken away":   {soon, "PATCH " + poll, `{"opens_at": null}`, 0},
		"was deleted":      {soon, "DELETE " + poll, "", 0},
		"was moved closer": {later, "PATCH " + poll, "", 5},
	} {
		t.Run("an opening that "+name, func(t *testing.T) {
			s := announce(t, c.wait)
			if c.calls > 0 {
				c.body = "{" + opensIn(soon) + "}"
			}
			if response := s.Backend(c.request, c.body); response.Status >= http.StatusMultipleChoices {
				t.Fatal(response.Body)
			}
			payloads, _ := runWake(t, s, binaries[waker], 10, 5)
			testbed.Equal(t, "calls", len(payloads), c.calls)
		})
	}
}
