//go:build browser

package browser

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"headcount/infra/test/testbed"
	"headcount/shared/counter"
	"headcount/shared/poll"
)

// markup would show, and trip the policy, wherever text became HTML.
const markup = `A // B <b>"x"</b> & <img src=x onerror='alert(1)'>`

// site is a deployment behind a gateway that records requests and can spoil them.
type site struct {
	*testbed.Stack
	URL string

	mu       sync.Mutex
	requests []*http.Request
	mishaps  map[string][]mishap
}

// mishap answers a request in place of the service.
type mishap func(w http.ResponseWriter, r *http.Request, service http.Handler)

// loseReply lets the service do the work, and cuts the connection mid-reply.
// Chromium would itself repeat a request that got no byte back.
func loseReply(w http.ResponseWriter, r *http.Request, service http.Handler) {
	service.ServeHTTP(httptest.NewRecorder(), r)
	w.Header().Set("Content-Length", "100")
	_ = http.NewResponseController(w).Flush()
	panic(http.ErrAbortHandler)
}

// stall lets the service do the work, and never answers.
func stall(done chan<- struct{}) mishap {
	return func(_ http.ResponseWriter, r *http.Request, service http.Handler) {
		service.ServeHTTP(httptest.NewRecorder(), r)
		close(done)
		<-r.Context().Done()
	}
}

// gatewayError is API Gateway's own reply, when the service never saw the request.
func gatewayError(status int) mishap {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, `{"message":"`+http.StatusText(status)+`"}`)
	}
}

func newSite(t *testing.T, settings ...testbed.Option) *site {
	t.Helper()
	t.Parallel()
	s := &site{Stack: testbed.New(t, settings...), mishaps: map[string][]mishap{}}
	s.SetTime("2027-03-01T03:00:00Z")
	gateway := httptest.NewServer(s)
	t.Cleanup(gateway.Close)
	s.URL = gateway.URL
	return s
}

func newPollSite(t *testing.T) *site {
	t.Helper()
	return newSite(t, testbed.Settings{"HEADCOUNT_POLLS_ONLY": "true"})
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	route := r.Method + " " + r.URL.Path
	s.mu.Lock()
	s.requests = append(s.requests, r.Clone(r.Context()))
	due := s.mishaps[route]
	s.mishaps[route] = due[min(1, len(due)):]
	s.mu.Unlock()

	w.Header().Set("Date", s.Now().UTC().Format(http.TimeFormat))
	if len(due) > 0 {
		due[0](w, r, s.Apps[0].Server)
	} else {
		s.Apps[0].Server.ServeHTTP(w, r)
	}
}

// spoil sets what becomes of the next requests to "METHOD /path".
func (s *site) spoil(route string, mishaps ...mishap) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.mishaps[route] = mishaps
}

// received lists the browser's requests whose "METHOD /path" has a prefix.
func (s *site) received(prefix string) []*http.Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.requests), func(r *http.Request) bool {
		return !strings.HasPrefix(r.Method+" "+r.URL.Path, prefix)
	})
}

func (s *site) create(id, definition string) {
	s.T.Helper()
	s.Backend("PUT /v1/polls/"+id, definition).Want("201")
}

func (s *site) cast(id, voter string, choices ...string) {
	s.T.Helper()
	s.Backend("PUT /v1/polls/"+id+"/ballot?voter="+url.QueryEscape(voter), `{"choices":`+quote(append([]string{}, choices...))+`}`).Want("201")
}

func (s *site) poll(id string) poll.View {
	s.T.Helper()
	return testbed.Decode[poll.View](s.Backend("GET /v1/polls/"+id, ""))
}

// ballot is what is stored for the voter of link.
func (s *site) ballot(id string) poll.Receipt {
	s.T.Helper()
	return testbed.Decode[poll.Receipt](s.Backend("GET /v1/polls/"+id+"/ballot?voter=me", ""))
}

// link is the voting page of the voter "me".
func (s *site) link(id string) string {
	return fmt.Sprintf("%s/p/%s#token=%s", s.URL, id, s.Token("me", id))
}

func (s *site) count(key string) counter.Count {
	s.T.Helper()
	return testbed.Decode[struct{ Counters []counter.Count }](s.Backend("GET /v1/counters/blog?key="+url.QueryEscape(key), "")).Counters[0]
}

func (s *site) setBase(key string, pc int) {
	s.T.Helper()
	s.Backend("PUT /v1/counters/blog/base?key="+url.QueryEscape(key), fmt.Sprintf(`{"pc":%d}`, pc)).Want("200")
}
