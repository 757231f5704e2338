// Package webhook_test follows events from the outbox to a backend.
package webhook_test

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"headcount/infra/test/testbed"
	"headcount/shared/app/notify"
	"headcount/shared/app/opsapi"
	"headcount/shared/platform/dynamo"
	"headcount/shared/poll/outboxtable"
	"headcount/shared/poll/webhook"
)

const (
	secret    = "whsec_Y3VycmVudC13ZWJob29rLXNlY3JldC0wMTIzNDU2Nzg5"
	oldSecret = "whsec_cHJldmlvdXMtd2ViaG9vay1zZWNyZXQtMDEyMzQ1Njc4"
	// hang is the answer that never comes.
	hang = 0
)

// delivery is one request that reached the backend.
type delivery struct {
	header http.Header
	body   string
}

// backend is a stack, and the endpoint that its webhook names.
type backend struct {
	*testbed.Stack
	answer atomic.Pointer[func(id string) int]
	// retryAfter, if it holds a string, goes with every answer.
	retryAfter atomic.Value

	mu sync.Mutex
	// tries counts the requests under each id, and taken holds the last one that got a 2xx.
	tries map[string]int
	taken map[string]delivery
}

func start(t *testing.T, options ...testbed.Option) *backend {
	t.Parallel()
	b := &backend{tries: map[string]int{}, taken: map[string]delivery{}}
	b.answerAll(http.StatusNoContent)
	endpoint := httptest.NewServer(b)
	t.Cleanup(endpoint.Close)
	b.Stack = testbed.NewPolls(t, append(options,
		testbed.Settings{"HEADCOUNT_WEBHOOK_URL": endpoint.URL + "/hook", "HEADCOUNT_WEBHOOK_SECRET": secret})...)
	return b
}

func (b *backend) answerEach(answer func(id string) int) { b.answer.Store(&answer) }

func (b *backend) answerAll(status int) { b.answerEach(func(string) int { return status }) }

func (b *backend) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // The deliverer has gone.
	}
	if r.Method != http.MethodPost || r.URL.Path != "/hook" {
		b.T.Errorf("got %s %s", r.Method, r.URL)
	}
	if err := verify(secret, delivery{r.Header, string(body)}); err != nil {
		b.T.Errorf("signature: %v", err)
	}
	id := r.Header.Get("webhook-id")
	status := (*b.answer.Load())(id)
	b.mu.Lock()
	b.tries[id]++
	if status/100 == 2 {
		b.taken[id] = delivery{r.Header, string(body)}
	}
	b.mu.Unlock()
	if status == hang {
		<-r.Context().Done()
		return
	}
	w.Header().Set("Location", "/elsewhere")
	if wait, ok := b.retryAfter.Load().(string); ok {
		w.Header().Set("Retry-After", wait)
	}
	w.WriteHeader(status)
}

// verify ignores the timestamp, because tests move the clock.
func verify(secret string, d delivery) error {
	verifier, err := standardwebhooks.NewWebhook(secret)
	if err != nil {
		return err
	}
	return verifier.VerifyIgnoringTimestamp([]byte(d.body), d.header)
}

func (b *backend) seen() (tries map[string]int, taken map[string]delivery) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return maps.Clone(b.tries), maps.Clone(b.taken)
}

func (b *backend) triesOf(id string) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.tries[id]
}

func (b *backend) awaitTaken(id string) {
	b.T.Helper()
	testbed.Eventually(b.T, "the backend to take "+id, func() bool {
		_, taken := b.seen()
		return taken[id].header != nil
	})
}

// job is a deliverer of its own, with so much patience that no try times out on a busy machine.
func (b *backend) job() *notify.Job {
	job, err := notify.Open(b.Host())
	testbed.Must(b.T, err)
	job.Timeouts = webhook.Timeouts{FirstTry: time.Minute, Retry: time.Minute}
	return job
}

func (b *backend) drain() { testbed.Must(b.T, b.job().Drain(b.T.Context())) }

// background runs work until the test ends, or until the returned function is called.
func (b *backend) background(work func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(b.T.Context())
	var running sync.WaitGroup
	running.Go(func() { work(ctx) })
	stop = func() {
		cancel()
		running.Wait()
	}
	b.T.Cleanup(stop)
	return stop
}

// put adds events as if moves had been made now.
func (b *backend) put(ids ...string) (writes []dynamo.Write) {
	for _, id := range ids {
		writes = append(writes, outboxtable.Put(id, b.Now(), fmt.Appendf(nil, `{"of":%q}`, id)))
	}
	testbed.Must(b.T, b.Apps[0].Table.WriteAll(b.T.Context(), writes...))
	return writes
}

func numbered(prefix string, n int) (ids []string) {
	for i := range n {
		ids = append(ids, fmt.Sprint(prefix, i))
	}
	return ids
}

func (b *backend) status() opsapi.WebhookStatus {
	return *testbed.Decode[opsapi.Status](b.Backend("GET /v1/status", "")).Webhook
}
