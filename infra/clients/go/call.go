package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/cenkalti/backoff/v5"

	"headcount/shared/web"
)

// maxReplyBytes is well above the largest page that the API sends.
const maxReplyBytes = 32 << 20

// Reply is the answer to a call, and what it took to get it.
type Reply[T any] struct {
	Body   T
	Status int
	// Repeats counts the sends after the first. It is set on an error too.
	Repeats int
}

// Code is the code of the API's refusal, or empty for any other error.
func Code(err error) string {
	if problem, ok := errors.AsType[*web.Problem](err); ok {
		return problem.Code
	}
	return ""
}

type request struct {
	method, path   string
	query          url.Values
	body           []byte
	idempotencyKey string
	// first is set while the URL is unproven. No answer then means a wrong URL,
	// which waiting does not cure.
	first bool
}

func get(path string) request { return request{method: http.MethodGet, path: path} }

// unknownOutcome is a failure after which the same request is sent again.
type unknownOutcome struct{ error }

func (u unknownOutcome) Unwrap() error { return u.error }

func call[T any](ctx context.Context, c *Client, r request) (Reply[T], error) {
	reply := Reply[T]{Repeats: -1}
	pauses := &backoff.ExponentialBackOff{
		InitialInterval: 200 * time.Millisecond, Multiplier: 2, MaxInterval: 4 * time.Second, RandomizationFactor: 0.5,
	}
	attempt := func() (body []byte, err error) {
		reply.Repeats++
		reply.Status, body, err = c.send(ctx, r)
		if _, unknown := errors.AsType[unknownOutcome](err); err != nil && (!unknown || c.config.RetryFor <= 0) {
			err = backoff.Permanent(err)
		}
		return body, err
	}
	notify := func(cause error, _ time.Duration) {
		if c.config.OnRetry != nil {
			c.config.OnRetry(cause)
		}
	}
	body, err := backoff.Retry(ctx, attempt,
		backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(c.config.RetryFor), backoff.WithNotify(notify))
	if raw, wantsBytes := any(&reply.Body).(*[]byte); wantsBytes {
		*raw = body
		return reply, err
	}
	if err == nil && reply.Status != http.StatusNoContent && json.Unmarshal(body, &reply.Body) != nil {
		err = c.notHeadcount("its reply is not the API's JSON")
	}
	return reply, err
}

func (c *Client) send(ctx context.Context, r request) (status int, body []byte, err error) {
	sent, err := http.NewRequestWithContext(ctx, r.method, c.URL()+r.path, bytes.NewReader(r.body))
	if err != nil {
		return 0, nil, err
	}
	sent.URL.RawQuery = r.query.Encode()
	sent.Header.Set("Authorization", "Bearer "+c.config.APIKey)
	if r.body != nil {
		sent.Header.Set("Content-Type", "application/json")
	}
	if r.idempotencyKey != "" {
		sent.Header.Set("Idempotency-Key", r.idempotencyKey)
	}
	// net/http re-sends some requests by itself when a used connection dies, and
	// Repeats would miss those. It never re-sends a body that it cannot rewind.
	if r.method != http.MethodGet {
		sent.Body, sent.GetBody = io.NopCloser(bytes.NewReader(r.body)), nil
	}
	received, err := c.http.Do(sent)
	if err == nil {
		defer received.Body.Close()
		body, err = io.ReadAll(io.LimitReader(received.Body, maxReplyBytes))
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // Without the request's URL, which may name a voter.
	}
	switch {
	case err != nil && r.first:
		return 0, nil, fmt.Errorf("cannot reach %s: %w; check the URL, and that the service is running", c.URL(), err)
	case err != nil:
		return 0, nil, unknownOutcome{fmt.Errorf("no answer from %s: %w", c.URL(), err)}
	}
	return received.StatusCode, body, c.judge(received, body)
}

// judge turns a reply that is no success into an error. It quotes no body that
// is not the API's own.
func (c *Client) judge(received *http.Response, body []byte) error {
	status := received.StatusCode
	if status < http.StatusMultipleChoices {
		return nil
	}
	problem := &web.Problem{}
	ours := json.Unmarshal(body, problem) == nil && problem.Status == status && problem.Code != ""
	answered := fmt.Sprint("it answered ", status, " ", http.StatusText(status))
	switch {
	case ours && status >= http.StatusInternalServerError && problem.RequestID != "":
		return unknownOutcome{fmt.Errorf("%w (request_id %s)", problem, problem.RequestID)}
	case ours && status >= http.StatusInternalServerError:
		return unknownOutcome{problem}
	case ours && status == http.StatusUnauthorized:
		problem.Detail = c.URL() + " refused the API key; " +
			"check that it is this deployment's HEADCOUNT_API_KEY, or a scoped key that is not revoked"
		return problem
	case ours && status == http.StatusForbidden:
		problem.Detail = c.URL() + " refused the API key: " + problem.Detail
		return problem
	case ours:
		return problem
	case status >= http.StatusInternalServerError || status == http.StatusTooManyRequests:
		return unknownOutcome{fmt.Errorf("the gateway at %s is busy or failing: %s", c.URL(), answered)}
	case status < http.StatusBadRequest:
		return c.notHeadcount(fmt.Sprintf("it redirects to %.200q", received.Header.Get("Location")))
	}
	return c.notHeadcount(answered)
}

// list yields every item of a list, and holds one page at a time.
func list[Page, Item any](
	ctx context.Context, c *Client, r request, pageSize int, open func(Page) ([]Item, string),
) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		paged := r
		paged.query = url.Values{"limit": {strconv.Itoa(pageSize)}}
		maps.Copy(paged.query, r.query)
		for {
			page, err := call[Page](ctx, c, paged)
			if err != nil {
				var none Item
				yield(none, err)
				return
			}
			items, next := open(page.Body)
			for _, item := range items {
				if !yield(item, nil) {
					return
				}
			}
			if next == "" {
				return
			}
			paged.query.Set("cursor", next)
		}
	}
}

// Collect takes a list's first items, up to limit, or all of them if that is 0.
func Collect[T any](items iter.Seq2[T, error], limit int) ([]T, error) {
	collected := []T{}
	for item, err := range items {
		if err != nil {
			return nil, err
		}
		collected = append(collected, item)
		if len(collected) == limit {
			break
		}
	}
	return collected, nil
}
