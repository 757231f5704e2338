package simulation

import (
	"context"
	"net/http"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"headcount/infra/test/contention"
)

// link is an instance's way to the table. Cutting it is how an instance dies: nothing that it does afterwards, such
// as tidying up, reaches the table.
type link struct {
	next dynamodb.HTTPClient
	// doom, if set, ends the current request, and cuts the link, once the instance has taken a ticket.
	doom atomic.Pointer[context.CancelFunc]
	dead atomic.Bool
}

func (l *link) Do(request *http.Request) (*http.Response, error) {
	if l.dead.Load() {
		return nil, context.Canceled
	}
	cancel := l.doom.Load()
	if cancel == nil {
		return l.next.Do(request)
	}
	call, err := contention.ReadCall(request)
	if err != nil {
		return nil, err
	}
	response, err := l.next.Do(request)
	if err != nil || call.Operation != "UpdateItem" || !call.Touches("lane#") || response.StatusCode != http.StatusOK {
		return response, err
	}
	l.dead.Store(true)
	(*cancel)()
	_ = response.Body.Close()
	return nil, context.Canceled
}
