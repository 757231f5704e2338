// Package client calls a deployment's API as its backend. Every call is safe to
// repeat, and is repeated until its outcome is known.
package client

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"headcount/shared/web/opsapi"
)

const (
	// sendTimeout outlasts API Gateway's 30 seconds.
	sendTimeout = 35 * time.Second
	// idleConnections lets a stampede's later requests reuse its first connections.
	idleConnections = 2000
)

// Config says which deployment to call, and how long to keep trying.
type Config struct {
	URL    *url.URL
	APIKey string
	// RetryFor is how long a call is repeated while its outcome is unknown.
	RetryFor time.Duration
	// OnRetry, if set, hears why a call is about to be repeated.
	OnRetry func(cause error)
}

// Client is a handle on one deployment, safe for concurrent use.
type Client struct {
	// Status is what the deployment said of itself when it was dialled.
	Status opsapi.Status

	config Config
	http   *http.Client
}

// ParseURL reads a deployment's address, which may have a path in front of /v1.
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

// IsLoopback is true of a URL that can lead only to this machine.
func IsLoopback(u *url.URL) bool {
	return strings.EqualFold(u.Hostname(), "localhost") || net.ParseIP(u.Hostname()).IsLoopback()
}

// Dial checks that the URL leads to Headcount and that the key is good, so that
// no later call can take another service's 200 for a success.
func Dial(ctx context.Context, config Config) (*Client, error) {
	config.APIKey = strings.TrimSpace(config.APIKey)
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost = idleConnections, idleConnections
	c := &Client{config: config, http: &http.Client{
		Transport: transport, Timeout: sendTimeout,
		// To follow one would carry the key elsewhere, or turn a write into a GET.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	status, err := call[opsapi.Status](ctx, c, request{method: http.MethodGet, path: "/v1/status", first: true})
	if Code(err) == "not_found" || err == nil && status.Body.Version == "" {
		err = c.notHeadcount("it has no status at /v1/status")
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	c.Status = status.Body
	return c, nil
}

// Close drops the connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// URL is the deployment's address, with no slash at its end.
func (c *Client) URL() string { return c.config.URL.String() }

func (c *Client) notHeadcount(sign string) error {
	return fmt.Errorf("%s does not answer as Headcount does: %s; check the URL", c.URL(), sign)
}
