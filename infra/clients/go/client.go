// Package client calls a Headcount deployment as its backend.
//
// Every call is safe to repeat, and is repeated until its outcome is known or its time is over. The calls that a page
// or a sale makes return a [Result] to switch on. Their error is for what a program must be corrected for, such as a
// wrong key or a poll that does not exist. The calls that manage a deployment return only a value or an error.
package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"
	"unicode"
)

const (
	defaultBudget   = 200 * time.Millisecond
	defaultRetryFor = time.Minute
	// sendTimeout outlasts API Gateway's 30 seconds.
	sendTimeout = 35 * time.Second
	// connectTimeout ends a dial, which outlives the call that began it. It also finds an HTTP/2 connection that has
	// died in silence, and that would otherwise take every call with it for minutes.
	connectTimeout = 10 * time.Second
	// idleConnections lets a crowd's later requests reuse its first connections.
	idleConnections = 2000
)

// Config says which deployment to call, and how long to keep trying.
type Config struct {
	// URL is the deployment's address, which may have a path in front of /v1.
	URL    string
	APIKey string
	// Budget is how long [Group.Count] and [Group.Read] may keep a page waiting: 200 ms by default.
	Budget time.Duration
	// RetryFor is how long a call is repeated while its outcome is unknown: a minute by default.
	RetryFor time.Duration
	// OnRetry, if set, hears why a call is about to be repeated.
	OnRetry func(cause error)
}

// Client is a handle on one deployment, safe for concurrent use.
type Client struct {
	config Config
	http   *http.Client
}

// New checks the form of the URL and the key, and calls nothing.
func New(config Config) (*Client, error) {
	address, err := ParseURL(config.URL)
	if err != nil {
		return nil, err
	}
	config.URL, config.APIKey = address.String(), strings.TrimSpace(config.APIKey)
	if config.APIKey == "" || strings.ContainsFunc(config.APIKey, unicode.IsControl) {
		return nil, errors.New("the API key is empty, or holds a line break or another control character; copy it again")
	}
	config.Budget, config.RetryFor = cmp.Or(config.Budget, defaultBudget), cmp.Or(config.RetryFor, defaultRetryFor)
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSHandshakeTimeout: connectTimeout, ForceAttemptHTTP2: true,
		HTTP2:               &http.HTTP2Config{SendPingTimeout: connectTimeout, PingTimeout: connectTimeout},
		MaxIdleConnsPerHost: idleConnections, IdleConnTimeout: time.Minute,
	}
	return &Client{config: config, http: &http.Client{
		Transport: transport, Timeout: sendTimeout,
		// To follow one would carry the key elsewhere, or turn a write into a GET.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// ParseURL reads a deployment's address.
func ParseURL(text string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimRight(strings.TrimSpace(text), "/"))
	isWeb := err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != ""
	if !isWeb || u.User != nil || strings.ContainsAny(text, "?#") {
		// The text is not quoted: a link to the console holds the key.
		return nil, errors.New("the URL must look like https://counts.example.com or http://127.0.0.1:8080, " +
			"with no user, query or fragment")
	}
	return u, nil
}

// URL is the deployment's address, with no slash at its end.
func (c *Client) URL() string { return c.config.URL }

// Close drops the idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// Deployment is what a deployment offers.
type Deployment struct {
	Version string `json:"version"`
	// Counters is nil on a deployment of polls only.
	Counters *struct{} `json:"counters"`
}

// Check finds out whether the URL leads to Headcount and the key is good. It does not wait for an address that gives
// no answer, since that is most often a wrong one.
func (c *Client) Check(ctx context.Context) (Deployment, error) {
	r := c.root().get("/status", nil)
	r.probe = true
	deployment, err := fetch[Deployment](ctx, r)
	if CodeOf(err) == "not_found" || err == nil && deployment.Version == "" {
		err = c.notHeadcount("it has no status at /v1/status")
	}
	return deployment, err
}

func (c *Client) notHeadcount(sign string) error {
	return fmt.Errorf("%s does not answer as Headcount does: %s; check the URL", c.URL(), sign)
}

// resource is a path of the API, under which its routes lie.
type resource struct {
	client *Client
	path   string
	// invalid is set if the path holds a malformed id, which could lead to another route.
	invalid error
}

func (c *Client) root() resource { return resource{client: c, path: "/v1"} }

var validID = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$`)

func (c *Client) member(collection, what, id string) resource {
	r := resource{client: c, path: "/v1/" + collection + "/" + id}
	if !validID.MatchString(id) {
		r.invalid = fmt.Errorf("%s %.80q must be 1 to 64 of A-Z a-z 0-9 _ . - and start with a letter or digit", what, id)
	}
	return r
}

func (r resource) request(method, route string, q query) request {
	r.path += route
	return request{resource: r, method: method, query: q, retryFor: r.client.config.RetryFor}
}

func (r resource) get(route string, q query) request { return r.request(http.MethodGet, route, q) }

func (r resource) post(route string, q query) request { return r.request(http.MethodPost, route, q) }

func (r resource) put(route string, q query) request { return r.request(http.MethodPut, route, q) }

func (r resource) delete(route string, q query) request {
	return r.request(http.MethodDelete, route, q)
}
