package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/cenkalti/backoff/v5"
)

const (
	// maxReplyBytes is well above the largest page that the API sends.
	maxReplyBytes = 32 << 20
	// maxCountRetry ends the repeats of a visit before the API forgets its Idempotency-Key, after ten minutes.
	maxCountRetry = 8 * time.Minute
)

// query is a request's parameters. An empty one is left out.
type query map[string]string

type request struct {
	resource
	method string
	query  query
	// keys is the one parameter that is repeated.
	keys                    []string
	body                    []byte
	idempotencyKey, ifMatch string
	retryFor                time.Duration
	// probe is set if no answer means a wrong URL, which waiting does not cure.
	probe bool
}

// withBody gives a request a JSON body.
func withBody[T any](r request, body T) request {
	var err error
	r.body, err = json.Marshal(body)
	r.invalid = errors.Join(r.invalid, err)
	return r
}

type reply struct {
	status int
	header http.Header
	body   []byte
}

// call sends a request until its outcome is known, and decodes the reply.
func call[T any](ctx context.Context, r request) (Result[T], error) {
	last, repeats, err := r.repeat(ctx)
	result := Result[T]{Created: last.status == http.StatusCreated, ETag: last.header.Get("ETag"), Repeats: repeats}
	if err != nil {
		return result, err
	}
	if last.status != http.StatusNoContent && json.Unmarshal(last.body, &result.Value) != nil {
		return result, r.client.notHeadcount("its reply is not the API's JSON")
	}
	result.Outcome = OK
	return result, nil
}

// fetch is call, for a caller who needs only the value.
func fetch[T any](ctx context.Context, r request) (T, error) { return Value(call[T](ctx, r)) }

// do is call, for a reply with nothing to read.
func do(ctx context.Context, r request) error {
	_, err := call[struct{}](ctx, r)
	return err
}

func (r request) repeat(ctx context.Context) (last reply, repeats int, err error) {
	if r.invalid != nil {
		return reply{}, 0, r.invalid
	}
	// net/http would refuse such a header on each try, and that would pass for no answer.
	if strings.ContainsFunc(r.idempotencyKey+r.ifMatch, unicode.IsControl) {
		return reply{}, 0, errors.New("a visit's ID or an ETag holds a line break or another control character")
	}
	if r.idempotencyKey != "" {
		r.retryFor = min(r.retryFor, maxCountRetry)
	}
	// A pause that would end after the deadline is not begun, so a page does not wait for nothing.
	if deadline, ok := ctx.Deadline(); ok {
		r.retryFor = min(r.retryFor, time.Until(deadline))
	}
	repeats = -1
	attempt := func() (struct{}, error) {
		repeats++
		last, err = r.send(ctx)
		if !errors.Is(err, ErrUnknown) {
			return struct{}{}, nil
		}
		// The jitter keeps a crowd that was sent away together from coming back together.
		if seconds, _ := strconv.Atoi(last.header.Get("Retry-After")); seconds > 0 {
			return struct{}{}, &backoff.RetryAfterError{Duration: time.Duration(seconds)*time.Second + rand.N(time.Second/2)}
		}
		return struct{}{}, err
	}
	notify := func(error, time.Duration) {
		if r.client.config.OnRetry != nil {
			r.client.config.OnRetry(err)
		}
	}
	pauses := &backoff.ExponentialBackOff{
		InitialInterval: 25 * time.Millisecond, Multiplier: 3, MaxInterval: 4 * time.Second, RandomizationFactor: 0.5,
	}
	// The last attempt's own error says more than why the repeats ended.
	_, _ = backoff.Retry(ctx, attempt,
		backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(max(r.retryFor, 1)), backoff.WithNotify(notify))
	if errors.Is(err, ErrUnknown) && ctx.Err() != nil && !errors.Is(err, context.Cause(ctx)) {
		err = fmt.Errorf("%w: %w", context.Cause(ctx), err)
	}
	return last, repeats, err
}

func (r request) send(ctx context.Context) (reply, error) {
	c := r.client
	sent, err := http.NewRequestWithContext(ctx, r.method, c.URL()+r.path, bytes.NewReader(r.body))
	if err != nil {
		return reply{}, err
	}
	values := url.Values{"key": r.keys}
	for name, value := range r.query {
		if value != "" {
			values.Set(name, value)
		}
	}
	sent.URL.RawQuery = values.Encode()
	for name, value := range map[string]string{
		"Authorization": "Bearer " + c.config.APIKey, "Content-Type": "application/json",
		"Idempotency-Key": r.idempotencyKey, "If-Match": r.ifMatch,
	} {
		if value != "" {
			sent.Header.Set(name, value)
		}
	}
	var body []byte
	received, err := c.http.Do(sent)
	if err == nil {
		defer received.Body.Close()
		body, err = io.ReadAll(io.LimitReader(received.Body, maxReplyBytes))
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // Without the request's URL, which may name a voter.
	}
	switch {
	case err != nil && r.probe:
		return reply{}, fmt.Errorf("cannot reach %s: %w; check the URL, and that the service is running", c.URL(), err)
	case err != nil:
		return reply{}, unknownOutcome{fmt.Errorf("no answer from %s: %w", c.URL(), err)}
	}
	answer := reply{received.StatusCode, received.Header, body}
	return answer, c.judge(answer)
}

// judge turns a reply that is no success into an error. It quotes no body that is not the API's own.
func (c *Client) judge(r reply) error {
	if r.status < http.StatusMultipleChoices {
		return nil
	}
	problem := &Problem{}
	ours := json.Unmarshal(r.body, problem) == nil && problem.Status == r.status && problem.Code != ""
	answered := fmt.Sprint("it answered ", r.status, " ", http.StatusText(r.status))
	// An address that has used up its guests gets no more by waiting.
	passing := r.status >= http.StatusInternalServerError || r.status == http.StatusRequestTimeout ||
		r.status == http.StatusTooManyRequests && problem.Code != "guest_limit"
	switch {
	case passing && !ours:
		return unknownOutcome{fmt.Errorf("the gateway at %s is busy or failing: %s", c.URL(), answered)}
	case passing && problem.RequestID != "":
		return unknownOutcome{fmt.Errorf("%w (request_id %s)", problem, problem.RequestID)}
	case passing:
		return unknownOutcome{problem}
	case r.status < http.StatusBadRequest:
		return c.notHeadcount(fmt.Sprintf("it redirects to %.200q", r.header.Get("Location")))
	case !ours:
		return c.notHeadcount(answered)
	case r.status == http.StatusUnauthorized:
		problem.Detail = c.URL() + " refused the API key; " +
			"check that it is this deployment's HEADCOUNT_API_KEY, or a scoped key that is not revoked"
	case r.status == http.StatusForbidden:
		problem.Detail = c.URL() + " refused the API key: " + problem.Detail
	}
	return problem
}
