package contention

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
)

// Direct is the model as the SDK's HTTP client. It calls a store's handler and opens no socket, so under
// testing/synctest its delays pass in virtual time and the store's own work takes none.
type Direct struct {
	*ledger
	store http.Handler
}

// NewDirect puts the whole model in front of a store. The seed fixes its delays.
func NewDirect(store http.Handler, limits Limits, seed uint64) *Direct {
	d := &Direct{ledger: newLedger(seed), store: store}
	d.limits = limits
	return d
}

// Do implements the SDK's HTTPClient. A request that has been sent is applied, whether or not its sender still waits.
func (d *Direct) Do(request *http.Request) (*http.Response, error) {
	if err := request.Context().Err(); err != nil {
		return nil, err
	}
	call, err := ReadCall(request)
	if err != nil {
		return nil, err
	}
	d.count(call)
	answer := d.apply(call, wholeModel, func() *reply {
		recorder := httptest.NewRecorder()
		d.store.ServeHTTP(recorder, request)
		return &reply{status: recorder.Code, body: recorder.Body.Bytes()}
	})
	if err := request.Context().Err(); err != nil {
		return nil, err
	}
	return &http.Response{
		StatusCode: answer.status, Header: http.Header{"Content-Type": {contentType}},
		Body: io.NopCloser(bytes.NewReader(answer.body)), ContentLength: int64(len(answer.body)),
	}, nil
}
