// Package contention makes a local DynamoDB behave as the real one does under contention, and bills its use.
// Proxy does so on loopback, and can also fail on request. Direct does so without sockets, for virtual time.
//
// No local DynamoDB cancels overlapping transactions or throttles a hot key, and those two decide how a poll behaves
// in a rush.
package contention

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"runtime"
	"sync/atomic"
	"testing"
)

// Fault is what to do to one call. The zero Fault lets it through.
type Fault struct {
	// Throttle, Fail and Hang refuse the call without applying it: with a
	// throttling error, with a 500, or by never answering.
	Throttle, Fail, Hang bool
	// DropReply and FailReply apply the call, and then close the connection or
	// answer 500.
	DropReply, FailReply bool
	// Only applies just this many of a batch's items, and returns the others as
	// unprocessed. In a transaction, it makes that many visible before the others.
	Only int
	// Before runs first, Between while a transaction is half visible, and After
	// once the call has been applied, before it is answered.
	Before, Between, After func()
}

// Proxy stands in front of a DynamoDB endpoint.
type Proxy struct {
	URL string

	*ledger
	server    *httptest.Server
	upstream  string
	client    *http.Client
	closed    chan struct{}
	modelled  atomic.Bool
	intercept atomic.Pointer[func(Call) Fault]
	faults    atomic.Int64
}

// Start runs a proxy, at first with neither the model nor faults.
func Start(upstream string) *Proxy {
	p := &Proxy{
		upstream: upstream,
		client:   &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 512, DisableCompression: true}},
		closed:   make(chan struct{}),
		ledger:   newLedger(0),
	}
	p.server = httptest.NewServer(p)
	p.URL = p.server.URL
	return p
}

// Close stops the proxy.
func (p *Proxy) Close() {
	close(p.closed)
	p.server.CloseClientConnections()
	p.server.Close()
	p.client.CloseIdleConnections()
}

// Model turns the delays, conflicts and throttling on or off.
func (p *Proxy) Model(on bool) { p.modelled.Store(on) }

// Intercept has decide choose each call's fault from now on; nil ends that.
// It runs before the call is applied, and may block or call the service.
func (p *Proxy) Intercept(decide func(Call) Fault) { p.intercept.Store(&decide) }

// Once gives a fault to the first call that matches, and to no other call. The
// function that it returns says whether that has happened.
func (p *Proxy) Once(match func(Call) bool, fault Fault) (happened func() bool) {
	var used atomic.Bool
	p.Intercept(func(call Call) Fault {
		if match(call) && used.CompareAndSwap(false, true) {
			return fault
		}
		return Fault{}
	})
	return used.Load
}

// Plant is Once, and fails the test if it ends without the fault having fired.
func (p *Proxy) Plant(t testing.TB, match func(Call) bool, fault Fault) (happened func() bool) {
	happened = p.Once(match, fault)
	_, file, line, _ := runtime.Caller(1)
	t.Cleanup(func() {
		if !happened() {
			t.Errorf("the fault planted at %s:%d never fired", path.Base(file), line)
		}
	})
	return happened
}

// Faults is how many calls have ever been made to fail, or been applied in part.
func (p *Proxy) Faults() int64 { return p.faults.Load() }

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	call, err := ReadCall(r)
	if err != nil {
		return // The client has gone.
	}
	p.count(call)
	var fault Fault
	if decide := p.intercept.Load(); decide != nil && *decide != nil {
		fault = (*decide)(call)
	}
	if fault.Throttle || fault.Fail || fault.Hang || fault.DropReply || fault.FailReply || fault.Only > 0 {
		p.faults.Add(1)
	}
	if fault.Before != nil {
		fault.Before()
	}

	var answer *reply
	switch {
	case fault.Hang:
		select {
		case <-r.Context().Done():
		case <-p.closed:
		}
		panic(http.ErrAbortHandler)
	case fault.Throttle:
		answer = failure(http.StatusBadRequest, "ThrottlingException")
	case !fault.Fail:
		answer = p.answer(r.Header, call, fault)
	}
	if fault.After != nil {
		fault.After()
	}
	if fault.DropReply {
		panic(http.ErrAbortHandler)
	}
	if fault.Fail || fault.FailReply {
		answer = failure(http.StatusInternalServerError, "InternalServerError")
	}
	w.Header().Set("Content-Type", contentType)
	w.WriteHeader(answer.status)
	_, _ = w.Write(answer.body)
}

func (p *Proxy) answer(header http.Header, call Call, fault Fault) *reply {
	how := billOnly
	if p.modelled.Load() {
		how = wholeModel
	} else if fault.Between != nil || call.Operation == "TransactGetItems" {
		how = withConflicts
	}
	if fault.Only == 0 || fault.Only >= len(call.Keys) {
		return p.apply(call, how, func() *reply { return p.forward(header, call.body) })
	}
	first, rest := call.split(fault.Only)
	if call.transactional() {
		return p.apply(call, how, func() *reply {
			// The later items go first: a move names its ballot before its blocks.
			if answer := p.forward(header, rest); answer.status != http.StatusOK {
				return answer
			}
			fault.Between()
			return p.forward(header, first)
		})
	}
	answer := p.apply(parseCall(call.Operation, first), how, func() *reply { return p.forward(header, first) })
	output := decode[map[string]json.RawMessage](answer.body)
	output[map[bool]string{true: "UnprocessedItems", false: "UnprocessedKeys"}[call.Writes()]] = rest
	return &reply{status: answer.status, body: encode(output)}
}

// forward does not follow the client's context: a write that has been accepted
// is applied whether or not anybody waits for the answer.
func (p *Proxy) forward(header http.Header, body []byte) *reply {
	request, err := http.NewRequestWithContext(context.Background(), http.MethodPost, p.upstream, bytes.NewReader(body))
	must(err)
	maps.Copy(request.Header, header)
	response, err := p.client.Do(request)
	if err != nil {
		return failure(http.StatusInternalServerError, "InternalServerError")
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(response.Body); err != nil {
		return failure(http.StatusInternalServerError, "InternalServerError")
	}
	return &reply{status: response.StatusCode, body: body}
}

type reply struct {
	status int
	body   []byte
}

type wireError struct {
	Type                string   `json:"__type"`
	Message             string   `json:"message"`
	CancellationReasons []reason `json:",omitempty"`
}

const (
	contentType = "application/x-amz-json-1.0"
	errorPrefix = "com.amazonaws.dynamodb.v20120810#"
)

func failure(status int, code string, reasons ...reason) *reply {
	return &reply{status: status, body: encode(wireError{errorPrefix + code, "from the contention model", reasons})}
}

func cancelled(reasons []reason) *reply {
	return failure(http.StatusBadRequest, "TransactionCanceledException", reasons...)
}
