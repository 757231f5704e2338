package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"strings"
	"sync"
	"time"

	"headcount/client"
	"headcount/infra/headcount/local"
)

// remote is the flags of every command that calls a deployment.
type remote struct {
	URL      string        `name:"url" group:"Deployment" env:"HEADCOUNT_URL" default:"http://127.0.0.1:8080" placeholder:"URL" help:"Its address; ${default} by default."`
	APIKey   string        `name:"api-key" group:"Deployment" env:"HEADCOUNT_API_KEY" placeholder:"KEY" help:"Its API key. For a loopback URL, .headcount/api-key by default."`
	RetryFor time.Duration `group:"Deployment" default:"1m" help:"How long to repeat a request after a 429, a 5xx or no answer."`
}

// lastSend is the time that a request's last try may take, after --retry-for is over.
const lastSend = time.Minute

// dial checks the URL and the key first, so that no later call can take another service's 200 for a success.
func (r remote) dial(ctx context.Context) (*client.Client, error) {
	c, _, err := r.check(ctx)
	return c, err
}

// dialCounters is dial, and refuses a deployment that has no counters.
func (r remote) dialCounters(ctx context.Context) (*client.Client, error) {
	c, deployment, err := r.check(ctx)
	if err == nil && deployment.Counters == nil {
		err = fmt.Errorf("%s is a deployment of polls only, and has no counters", c.URL())
	}
	return c, err
}

func (r remote) check(ctx context.Context) (*client.Client, client.Deployment, error) {
	address, err := client.ParseURL(r.URL)
	if err != nil {
		return nil, client.Deployment{}, fmt.Errorf("--url or HEADCOUNT_URL: %w", err)
	}
	key, err := r.key(address)
	if err != nil {
		return nil, client.Deployment{}, err
	}
	var warn sync.Once
	// To the client a zero means its default, and here it means no repeats.
	retryFor := max(r.RetryFor, time.Nanosecond)
	c, err := client.New(client.Config{
		URL: r.URL, APIKey: key, RetryFor: retryFor, Budget: retryFor + lastSend,
		OnRetry: func(cause error) {
			warn.Do(func() { remark(fmt.Sprintf("Repeating a request for up to %s: %v", r.RetryFor, cause)) })
		},
	})
	if err != nil {
		return nil, client.Deployment{}, err
	}
	deployment, err := c.Check(ctx)
	return c, deployment, err
}

// key never lets the key of `headcount dev` leave this machine.
func (r remote) key(address *url.URL) (string, error) {
	key := strings.TrimSpace(r.APIKey)
	if key != "" {
		return key, nil
	}
	if host := address.Hostname(); !strings.EqualFold(host, "localhost") && !net.ParseIP(host).IsLoopback() {
		return "", fmt.Errorf("%s needs its API key; set HEADCOUNT_API_KEY, or pass --api-key", address)
	}
	key, err := local.ReadSecret(local.APIKeyFile)
	if errors.Is(err, fs.ErrNotExist) {
		err = errors.New("there is no API key; set HEADCOUNT_API_KEY, pass --api-key, " +
			"or run this in the directory of `headcount dev`")
	}
	return key, err
}

// inGroup is the flags and the argument of a command on a group of counters.
type inGroup struct {
	Group string `arg:"" help:"The group of counters."`
	remote
}

func (g inGroup) open(ctx context.Context) (client.Group, error) {
	deployment, err := g.dialCounters(ctx)
	if err != nil {
		return client.Group{}, err
	}
	return deployment.Group(g.Group), nil
}

// onPoll is the flags and the argument of a command on one poll.
type onPoll struct {
	ID string `arg:"" help:"The poll's id."`
	remote
}

func (p onPoll) open(ctx context.Context) (client.Poll, error) {
	deployment, err := p.dial(ctx)
	if err != nil {
		return client.Poll{}, err
	}
	return deployment.Poll(p.ID), nil
}

// read opens the poll and reads it, so that a command fails on a poll that is not there before it writes anything.
func (p onPoll) read(ctx context.Context) (client.Poll, client.View, error) {
	poll, err := p.open(ctx)
	if err != nil {
		return poll, client.View{}, err
	}
	view, err := poll.Read(ctx)
	return poll, view, err
}
