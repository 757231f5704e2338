//go:build browser

package browser

import (
	"fmt"
	"io"
	"maps"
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
	"headcount/shared/web/gateway"
)

// markup would show, and trip the policy, wherever text became HTML.
const markup = `A // B <b>"x"</b> & <img src=x onerror='alert(1)'>`

// site is a deployment behind a gateway that records requests and can spoil them.
type site struct {
	*testbed.Stack
	URL string

	origin, prefix string

	mu       sync.Mutex
	requests []*http.Request
	mishaps  map[string][]mishap
	outage   mishap
	service  http.Handler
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

// loseRequest cuts the connection in the same way, before the service has seen the request.
func loseRequest(w http.ResponseWriter, r *http.Request, _ http.Handler) {
	loseReply(w, r, http.NotFoundHandler())
}

// timeOut lets the service do the work, and answers as a gateway that has stopped waiting for it.
func timeOut(w http.ResponseWriter, r *http.Request, service http.Handler) {
	service.ServeHTTP(httptest.NewRecorder(), r)
	gatewayError(http.StatusGatewayTimeout)(w, r, service)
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
	s.service = s.Apps[0].Server
	front := httptest.NewServer(s)
	t.Cleanup(front.Close)
	s.URL, s.origin = front.URL, front.URL
	return s
}

func newPollSite(t *testing.T) *site {
	t.Helper()
	return newSite(t, testbed.Settings{"HEADCOUNT_POLLS_ONLY": "true"})
}

// mountAt puts the service behind a proxy that takes a prefix off each path, and adds the prefix to s.URL. Routes
// in spoil and received stay without it. Call it before opening a tab.
func (s *site) mountAt(prefix string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.prefix, s.URL = prefix, s.origin+prefix
}

// useLambda sends each request through the Lambda adapter, as an event of an HTTP API.
func (s *site) useLambda() {
	function := gateway.Adapt(s.Apps[0].Server)
	s.serveWith(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var headers []string
		for name, values := range r.Header {
			headers = append(headers, name, strings.Join(values, ","))
		}
		body, _ := io.ReadAll(r.Body) // The function refuses a body that is cut short.
		request := r.Method + " " + r.URL.RequestURI()
		reply, err := function(r.Context(), testbed.GatewayEvent(s.T, request, string(body), headers...))
		testbed.Must(s.T, err)
		response := testbed.GatewayResponse(s.T, request, reply)
		maps.Copy(w.Header(), response.Header)
		w.WriteHeader(response.Status)
		_, _ = io.WriteString(w, response.Body)
	}))
}

// serveWith replaces what stands behind the gateway.
func (s *site) serveWith(service http.Handler) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.service = service
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	prefix := s.prefix
	s.mu.Unlock()
	http.StripPrefix(prefix, http.HandlerFunc(s.pass)).ServeHTTP(w, r)
}

func (s *site) pass(w http.ResponseWriter, r *http.Request) {
	route := r.Method + " " + r.URL.Path
	s.mu.Lock()
	s.requests = append(s.requests, r.Clone(r.Context()))
	service, instead := s.service, s.outage
	if due := s.mishaps[route]; len(due) > 0 {
		instead, s.mishaps[route] = due[0], due[1:]
	}
	s.mu.Unlock()

	w.Header().Set("Date", s.Now().UTC().Format(http.TimeFormat))
	if instead != nil {
		instead(w, r, service)
	} else {
		service.ServeHTTP(w, r)
	}
}

// spoilAll sets what becomes of every request, until it is called with nil.
func (s *site) spoilAll(outage mishap) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.outage = outage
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
	body := `{"choices":` + quote(append([]string{}, choices...)) + `}`
	s.Backend("PUT /v1/polls/"+id+"/ballot?voter="+url.QueryEscape(voter), body).Want("201")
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
func (s *site) link(id string) string { return s.linkOf("me", id) }

func (s *site) linkOf(voter, id string) string {
	return fmt.Sprintf("%s/p/%s#token=%s", s.URL, id, s.Token(voter, id))
}

func (s *site) count(key string) counter.Count {
	s.T.Helper()
	reply := s.Backend("GET /v1/counters/blog?key="+url.QueryEscape(key), "")
	return testbed.Decode[struct{ Counters []counter.Count }](reply).Counters[0]
}

func (s *site) setBase(key string, pc int) {
	s.T.Helper()
	s.Backend("PUT /v1/counters/blog/base?key="+url.QueryEscape(key), fmt.Sprintf(`{"pc":%d}`, pc)).Want("200")
}
