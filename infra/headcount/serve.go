package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"runtime/debug"
	"sync"
	"time"

	"headcount/infra/headcount/internal/metrics"
	"headcount/shared/app"
	"headcount/shared/app/host"
	"headcount/shared/platform/config"
	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/telemetry"
	"headcount/shared/web"
)

// lastFlushTimeout bounds the flush on the way out. What it leaves is safe in Redis.
const lastFlushTimeout = 20 * time.Second

type serveCmd struct {
	Listen        string        `required:"" placeholder:"ADDR" help:"Address to listen on, such as :8080."`
	FlushEvery    time.Duration `default:"30s" help:"Time between flushes; 0 never flushes."`
	CreateTable   bool          `help:"Create the table, unless it exists."`
	MetricsListen string        `placeholder:"ADDR" help:"Serve Prometheus metrics at /metrics on this address. It asks for no key."`
}

func (serveCmd) Help() string {
	return `It needs HEADCOUNT_TABLE, HEADCOUNT_API_KEY, HEADCOUNT_VOTER_SECRET, the AWS SDK's usual variables, and
HEADCOUNT_REDIS_URL or HEADCOUNT_POLLS_ONLY=true. It speaks plain HTTP, so put TLS in front of it.

A table that is missing or has the wrong schema stops the start; a store that is out of reach does not. On SIGTERM or
Ctrl-C it finishes the requests in flight, and flushes. Holds expire and webhook events go out whatever --flush-every
is.

Example:

  headcount serve --listen :8080 --create-table`
}

func (c serveCmd) Run(ctx context.Context) error {
	if c.FlushEvery < 0 {
		return errors.New("--flush-every must be 0 or more")
	}
	telemetry.LogJSON(os.Stderr)
	if os.Getenv("GOGC") == "" {
		// The live heap is a few megabytes, so the default collects all the time.
		debug.SetGCPercent(400)
	}
	h, cloudErr := host.FromEnvironment(ctx)
	service, err := app.Open(ctx, h)
	if err := errors.Join(err, cloudErr); err != nil {
		return err
	}
	defer service.Close()
	if err := errors.Join(service.ShareRoundTrips(), c.prepare(ctx, service.Table)); err != nil {
		return err
	}
	sites, err := c.open(service)
	if err != nil {
		return err
	}
	slog.Info("listening", "address", sites[0].listener.Addr().String(), "version", config.Version)
	return serve(ctx, service, c.FlushEvery, sites...)
}

// site is a handler, and where it listens.
type site struct {
	listener net.Listener
	handler  http.Handler
}

// open returns the API's site, and then that of the metrics if they are asked for.
func (c serveCmd) open(service *app.App) ([]site, error) {
	api, err := listenAnywhere("--listen", c.Listen)
	if err != nil || c.MetricsListen == "" {
		return []site{{api, service.Server}}, err
	}
	scrapes, err := listenAnywhere("--metrics-listen", c.MetricsListen)
	if err != nil {
		return nil, errors.Join(err, api.Close())
	}
	slog.Info("serving metrics", "address", scrapes.Addr().String())
	measured, figures := metrics.Instrument(service.Server, service.Reporters)
	return []site{{api, measured}, {scrapes, figures}}, nil
}

func listenAnywhere(flag, address string) (net.Listener, error) {
	at, err := resolveAnywhere(flag, address)
	if err != nil {
		return nil, err
	}
	return listen(flag, at)
}

// prepare stops the start for a table that is wrong, but not for one that is out
// of reach: counters that are in Redis go on counting without it.
func (c serveCmd) prepare(ctx context.Context, table *dynamo.Table) error {
	if c.CreateTable {
		if err := table.Create(ctx); err != nil {
			return fmt.Errorf("--create-table: %w", err)
		}
	}
	switch err := table.Verify(ctx); {
	case errors.Is(err, dynamo.ErrNoTable):
		return fmt.Errorf("HEADCOUNT_TABLE %s: %w; check the name and the region, or pass --create-table",
			table.Name(), err)
	case errors.Is(err, dynamo.ErrWrongSchema):
		return fmt.Errorf("HEADCOUNT_TABLE %s: %w", table.Name(), err)
	case err != nil:
		slog.Warn("could not check the table", "error", err)
	}
	return nil
}

// serve answers until ctx ends. It then finishes the requests in flight, and
// flushes what they counted.
func serve(ctx context.Context, service *app.App, flushEvery time.Duration, sites ...site) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var servers []*http.Server
	for _, site := range sites {
		server := &http.Server{
			Handler: site.handler, ReadHeaderTimeout: 10 * time.Second, ReadTimeout: web.RequestTimeout,
			IdleTimeout: 2 * time.Minute,
		}
		servers = append(servers, server)
		go func() { stop(server.Serve(site.listener)) }()
	}
	var background sync.WaitGroup
	defer background.Wait()
	for _, work := range service.Background {
		background.Go(func() { work(ctx) })
	}
	every(ctx, flushEvery, func() {
		report, err := service.Upkeep.Pass(ctx)
		if err != nil && ctx.Err() == nil || report.Repaired > 0 {
			slog.Warn("flush", "stored", report.Stored, "repaired", report.Repaired, "error", err)
		}
	})

	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), web.RequestTimeout+writeTimeout)
	defer cancel()
	var err error
	for _, server := range servers {
		err = errors.Join(err, server.Shutdown(draining))
	}
	if failure, failed := errors.AsType[*net.OpError](context.Cause(ctx)); failed {
		err = failure
	}
	if flushEvery > 0 && service.Upkeep.Flusher != nil {
		flushing, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastFlushTimeout)
		defer cancel()
		_, flushErr := service.Upkeep.Flusher.Flush(flushing)
		err = errors.Join(err, flushErr)
	}
	return err
}

// every runs work at each interval until ctx ends. At an interval of 0 it only waits.
func every(ctx context.Context, interval time.Duration, work func()) {
	for ticks := time.Tick(interval); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			work()
		}
	}
}
