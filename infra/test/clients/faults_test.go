//go:build tools

package clients

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"headcount/infra/test/testbed"
)

// loseTwoRepliesInThree passes every request on. It cuts the connection after the first, and answers the second as a
// gateway that timed out, in turn with each status that such a gateway may give.
func loseTwoRepliesInThree(t *testing.T, api string) string {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: api})
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch n := requests.Add(1); n % 3 {
		case 1:
			proxy.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		case 2:
			proxy.ServeHTTP(httptest.NewRecorder(), r)
			http.Error(w, "Timeout", []int{http.StatusGatewayTimeout, http.StatusRequestTimeout}[n%2])
		default:
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(func() {
		server.Close()
		testbed.Equal(t, "replies were lost", requests.Load() > 3, true)
	})
	return server.URL
}

// freeze answers nothing until the sale is over.
func freeze(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-t.Context().Done() }))
	t.Cleanup(server.Close)
	return server.URL
}

// alterEventsFirst passes each event on, after copies of it that the program must refuse.
func alterEventsFirst(t *testing.T, endpoint string) string {
	signer, err := standardwebhooks.NewWebhook(webhookSecret)
	testbed.Must(t, err)
	post := func(header http.Header, body []byte) int {
		request := httptest.NewRequest(http.MethodPost, "http://"+endpoint, bytes.NewReader(body))
		request.RequestURI, request.Header, request.Close = "", header, true
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return http.StatusBadGateway
		}
		defer response.Body.Close()
		return response.StatusCode
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // A body that was cut short fails the last post.
		old, anHourAgo := r.Header.Clone(), time.Now().Add(-time.Hour)
		signature, _ := signer.Sign(old.Get("webhook-id"), anHourAgo, body) // Signing has no way to fail.
		old.Set("webhook-timestamp", fmt.Sprint(anHourAgo.Unix()))
		old.Set("webhook-signature", signature)
		for what, status := range map[string]int{
			"a changed event":   post(r.Header, append(bytes.Clone(body), ' ')),
			"an old event":      post(old, body),
			"an unsigned event": post(http.Header{}, body),
		} {
			// A program that has heard enough is gone, and the event then fails as a whole.
			if status != http.StatusBadGateway {
				testbed.Equal(t, "answer to "+what, status, http.StatusUnauthorized)
			}
		}
		w.WriteHeader(post(r.Header, body))
	}))
	t.Cleanup(server.Close)
	return server.URL
}
