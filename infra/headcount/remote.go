package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"
	"unicode"

	client "headcount/infra/clients/go"
	"headcount/infra/headcount/local"
)

// remote is the flags of every command that calls a deployment.
type remote struct {
	URL      string        `name:"url" group:"Deployment" env:"HEADCOUNT_URL" default:"http://127.0.0.1:8080" placeholder:"URL" help:"Its address; ${default} by default."`
	APIKey   string        `name:"api-key" group:"Deployment" env:"HEADCOUNT_API_KEY" placeholder:"KEY" help:"Its API key. For a loopback URL, .headcount/api-key by default."`
	RetryFor time.Duration `group:"Deployment" default:"1m" help:"How long to repeat a request after a 429, a 5xx or no answer."`
}

func (r remote) dial(ctx context.Context) (*client.Client, error) {
	address, err := client.ParseURL(r.URL)
	if err != nil {
		return nil, fmt.Errorf("--url or HEADCOUNT_URL: %w", err)
	}
	key, err := r.key(address)
	if err != nil {
		return nil, err
	}
	var warn sync.Once
	return client.Dial(ctx, client.Config{URL: address, APIKey: key, RetryFor: r.RetryFor, OnRetry: func(cause error) {
		warn.Do(func() {
			fmt.Fprintf(os.Stderr, "Repeating a request for up to %s: %s\n", r.RetryFor, printable(cause.Error()))
		})
	}})
}

// key never lets the key of `headcount dev` leave this machine.
func (r remote) key(address *url.URL) (string, error) {
	key := strings.TrimSpace(r.APIKey)
	if strings.ContainsFunc(key, unicode.IsControl) {
		return "", errors.New("the API key holds a line break or another control character; copy it again")
	}
	if key != "" {
		return key, nil
	}
	if !client.IsLoopback(address) {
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
	deployment, err := g.dial(ctx)
	if err != nil {
		return client.Group{}, err
	}
	return deployment.Group(g.Group)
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
	return deployment.Poll(p.ID)
}
