package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"time"

	"github.com/sivchari/kumo"

	"headcount/infra/headcount/local"
	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/fault"
)

type storesCmd struct {
	DynamoDB string `name:"dynamodb" default:"127.0.0.1:18000" placeholder:"ADDR" help:"Address of the table (${default})."`
	Redis    string `default:"127.0.0.1:16379" placeholder:"ADDR" help:"Address of the cache (${default})."`
}

func (storesCmd) Help() string {
	return `They start with an empty table named "headcount", and keep nothing. ` +
		`They ask for no password, so each address must be on loopback or private, as Docker's bridge is.

Example:

  headcount stores &
  make sam-start-api`
}

func privateAddress(flag, address string) (*net.TCPAddr, error) {
	at, err := resolve(flag, address)
	if err == nil && !at.IP.IsLoopback() && !at.IP.IsPrivate() {
		return nil, fmt.Errorf("%s must be a loopback or private address, since the stores ask for no password", flag)
	}
	return at, err
}

func (c storesCmd) Run(ctx context.Context) error {
	tableAt, tableErr := privateAddress("--dynamodb", c.DynamoDB)
	cacheAt, cacheErr := privateAddress("--redis", c.Redis)
	if err := errors.Join(tableErr, cacheErr); err != nil {
		return err
	}
	table := kumo.NewServer()
	defer table.Close()
	if err := dynamo.Open(local.Cloud(table.URL), local.TableName, fault.DefaultTiming).Create(ctx); err != nil {
		return err
	}
	cache, err := local.StartRedis(ctx, cacheAt.String())
	if err != nil {
		return fmt.Errorf("%w; choose another port with --redis", err)
	}
	// kumo chooses its own port, so a proxy gives it the one asked for.
	target, err := url.Parse(table.URL)
	if err != nil {
		return err
	}
	listener, err := listen("--dynamodb", tableAt)
	if err != nil {
		return err
	}
	proxy := &http.Server{Handler: httputil.NewSingleHostReverseProxy(target), ReadHeaderTimeout: 10 * time.Second}
	context.AfterFunc(ctx, func() { _ = proxy.Close() })
	fmt.Printf("export AWS_ENDPOINT_URL_DYNAMODB=http://%s HEADCOUNT_TABLE=%s HEADCOUNT_REDIS_URL=redis://%s\n",
		listener.Addr(), local.TableName, cache.Addr())
	if err := proxy.Serve(listener); ctx.Err() == nil {
		return err
	}
	return nil
}
