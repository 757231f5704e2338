package simulation

import (
	"bytes"
	"context"
	"encoding/json"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"time"

	"headcount/infra/test/template"
)

// patience is for how long a caller repeats a request.
const patience = 5 * time.Minute

// Request is one request to the API.
type Request struct {
	Method, Target string
	// Bearer is a key or a token, or empty for a stranger.
	Bearer string
	Body   []byte
	// Doomed makes the instance go silent as soon as it has taken the caller's ticket.
	Doomed bool
}

// Reply is the answer to a request. Its status is 0 if the instance died.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
}

// Decode reads a reply's JSON.
func Decode[T any](reply Reply) (value T) {
	if err := json.Unmarshal(reply.Body, &value); err != nil {
		panic("the reply is not the JSON that its status promises: " + string(reply.Body))
	}
	return value
}

// Encode is the JSON of a request's body.
func Encode[T any](value T) []byte {
	body, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return body
}

// Traffic counts what the platform has seen.
type Traffic struct {
	Casts, Reads int
	// ThrottledCasts and ThrottledReads got the gateway's 429, and LambdaThrottles got a 5xx for want of an instance.
	ThrottledCasts, ThrottledReads, LambdaThrottles int
	// SentAway got the service's own 429, and Failures its own 5xx.
	SentAway, Failures int
	ColdStarts         int
	// Instances is the most that were busy at once.
	Instances int
}

// TakeTraffic returns the traffic since it was last taken.
func (f *Fleet) TakeTraffic() (traffic Traffic) {
	f.mu.Lock()
	defer f.mu.Unlock()
	traffic, f.traffic = f.traffic, Traffic{Instances: f.lambda.busy}
	return traffic
}

// gateway is the throttles of the template's routes. The fleet's lock guards it.
type gateway struct {
	// routes remembers the route of each method and path.
	routes  map[string]template.Route
	buckets map[string]*bucket
}

func newGateway() gateway {
	return gateway{routes: map[string]template.Route{}, buckets: map[string]*bucket{}}
}

// passGateway reports whether the request's route has a token left for it.
func (f *Fleet) passGateway(r Request) bool {
	path, _, _ := strings.Cut(r.Method+" "+r.Target, "?")
	f.mu.Lock()
	defer f.mu.Unlock()
	route, known := f.gateway.routes[path]
	if !known {
		route = f.stack.RouteOf(path)
		f.gateway.routes[path] = route
	}
	if f.gateway.buckets[route.Key] == nil {
		f.gateway.buckets[route.Key] = &bucket{perSecond: float64(route.Throttle.Rate), size: float64(route.Throttle.Burst)}
	}
	sent, throttled := &f.traffic.Casts, &f.traffic.ThrottledCasts
	if r.Method == http.MethodGet {
		sent, throttled = &f.traffic.Reads, &f.traffic.ThrottledReads
	}
	*sent++
	passes := f.platform.Instant || f.gateway.buckets[route.Key].take()
	if !passes {
		*throttled++
	}
	return passes
}

// Send takes a request through the gateway and Lambda to the vote function, once.
func (f *Fleet) Send(r Request) Reply {
	if !f.passGateway(r) {
		return Reply{Status: http.StatusTooManyRequests}
	}
	reply := Reply{Status: http.StatusServiceUnavailable}
	f.invoke(func(in *Instance) { reply = in.Send(r) })
	return reply
}

// repeat sends a request as the clients do, until it has an answer that is neither 429 nor 5xx.
func (f *Fleet) repeat(r Request, dice *rand.Rand) Reply {
	for giveUp := time.Now().Add(patience); ; {
		reply := f.Send(r)
		if !reply.asksForRepeat() || time.Now().After(giveUp) {
			return reply
		}
		if seconds, err := strconv.Atoi(reply.Header.Get("Retry-After")); err == nil {
			time.Sleep(time.Duration(seconds) * time.Second)
		} else {
			time.Sleep(between(dice, 500*time.Millisecond, 1500*time.Millisecond))
		}
	}
}

func (r Reply) asksForRepeat() bool {
	return r.Status == http.StatusTooManyRequests || r.Status >= http.StatusInternalServerError
}

// Send has this very instance answer a request.
func (in *Instance) Send(r Request) Reply {
	f := in.fleet
	ctx, cancel := context.WithCancel(f.T.Context())
	defer cancel()
	if r.Doomed {
		in.link.doom.Store(&cancel)
		defer in.link.doom.Store(nil)
	}
	reply := serve(ctx, in.routes, r)
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case in.link.cut.Load():
		return Reply{}
	case reply.Status == http.StatusTooManyRequests:
		f.traffic.SentAway++
	case reply.Status >= http.StatusInternalServerError:
		f.traffic.Failures++
	}
	return reply
}

func serve(ctx context.Context, routes http.Handler, r Request) Reply {
	request, err := http.NewRequestWithContext(ctx, r.Method, r.Target, bytes.NewReader(r.Body))
	if err != nil {
		panic(err)
	}
	if r.Bearer != "" {
		request.Header.Set("Authorization", "Bearer "+r.Bearer)
	}
	recorder := httptest.NewRecorder()
	routes.ServeHTTP(recorder, request)
	return Reply{Status: recorder.Code, Header: recorder.Header(), Body: recorder.Body.Bytes()}
}
