package webhook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"headcount/shared/platform/config"
	"headcount/shared/poll/outboxtable"
)

// maxReplyBytes is how much of a reply is read in order to use its connection again.
const maxReplyBytes = 64 << 10

// Endpoint is the backend's URL, and the keys that sign for it.
type Endpoint struct {
	url     string
	signers []*standardwebhooks.Webhook
	client  *http.Client
}

// NewEndpoint makes an endpoint without calling it.
func NewEndpoint(settings config.Webhook) (*Endpoint, error) {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = 2 * maxPromptTries
	e := &Endpoint{url: settings.URL, client: &http.Client{
		Transport: transport,
		// A redirect would take a signed body to a place that nobody chose, or turn the POST into a GET.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	for _, key := range settings.Keys {
		signer, err := standardwebhooks.NewWebhookRaw(key)
		if err != nil {
			return nil, err
		}
		e.signers = append(e.signers, signer)
	}
	return e, nil
}

// send makes one try. Anything but a 2xx is an error.
func (e *Endpoint) send(ctx context.Context, event outboxtable.Event, now time.Time) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.url, bytes.NewReader(event.Body))
	if err != nil {
		return withoutURL(err)
	}
	// During a rotation both secrets sign, so the backend can change over whenever it likes.
	signatures := make([]string, len(e.signers))
	for i, signer := range e.signers {
		if signatures[i], err = signer.Sign(event.ID, now, event.Body); err != nil {
			return err
		}
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "Headcount/"+config.Version)
	request.Header.Set(standardwebhooks.HeaderWebhookID, event.ID)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, strings.Join(signatures, " "))

	response, err := e.client.Do(request)
	if err != nil {
		return withoutURL(err)
	}
	defer response.Body.Close()
	// The status is the whole answer, so a body that breaks off changes nothing.
	_, _ = io.CopyN(io.Discard, response.Body, maxReplyBytes)
	if response.StatusCode/100 != 2 {
		return &badAnswer{status: response.StatusCode, retryAfter: response.Header.Get("Retry-After")}
	}
	return nil
}

// badAnswer is a reply that is no 2xx.
type badAnswer struct {
	status     int
	retryAfter string
}

func (a *badAnswer) Error() string { return fmt.Sprint("the endpoint answered ", a.status) }

// wait reads Retry-After, which is a number of seconds or a date. It is zero if there is none.
func (a *badAnswer) wait(now time.Time) time.Duration {
	if seconds, err := strconv.ParseUint(a.retryAfter, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(a.retryAfter); err == nil {
		return date.Sub(now)
	}
	return 0
}

// withoutURL keeps the URL out of the log, because its path or query may be a secret.
func withoutURL(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}
