package wake

import (
	"context"
	"crypto/rand"
	"net/http"
	"net/url"
	"time"
)

// Event is what the job sends to the vote function. The gateway's events have no such field, so only a caller whom IAM
// lets invoke the function can keep an instance busy.
type Event struct {
	Wake *Call `json:"wake"`
}

// Call asks an instance to get ready for a poll, and to take no other call until a time.
type Call struct {
	Poll  string    `json:"poll"`
	Until time.Time `json:"until"`
}

// Reply names the instance that answered, so that the job can count how many it has reached.
type Reply struct {
	Instance string `json:"instance"`
}

// Instance is the vote function's side of a call.
type Instance struct {
	id     string
	routes http.Handler
}

// NewInstance answers calls for the process that serves these routes.
func NewInstance(routes http.Handler) Instance { return Instance{id: rand.Text(), routes: routes} }

// Answer reads the poll as a page would, which opens the connection to the table. What it reads is of no account: a
// private poll is refused only after the same call to the table.
func (in Instance) Answer(ctx context.Context, call Call) Reply {
	busy := time.After(min(time.Until(call.Until), busyFor))
	// An instance that started late needs its connection all the same.
	reading, cancel := context.WithTimeout(ctx, busyFor)
	defer cancel()
	read := &http.Request{
		Method: http.MethodGet, URL: &url.URL{Path: "/v1/polls/" + call.Poll}, Header: http.Header{}, Body: http.NoBody,
	}
	in.routes.ServeHTTP(unread{http.Header{}}, read.WithContext(reading))
	select {
	case <-busy:
	case <-ctx.Done():
	}
	return Reply{Instance: in.id}
}

// unread is a reply that goes nowhere.
type unread struct{ header http.Header }

func (u unread) Header() http.Header          { return u.header }
func (unread) WriteHeader(int)                {}
func (unread) Write(body []byte) (int, error) { return len(body), nil }
