// Package metrics gives Prometheus the figures of a `serve` process.
package metrics

import (
	"cmp"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"headcount/shared/app/opsapi"
	"headcount/shared/web"
)

// noRoute labels preflights and unknown paths, so that a stranger cannot add labels.
const noRoute = "none"

// Instrument returns a handler that measures the server's requests, and one that serves /metrics.
func Instrument(server *web.Server, reporters opsapi.Reporters) (measured, metrics http.Handler) {
	requests := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "headcount_requests_total", Help: "Requests that were answered.",
	}, []string{"route", "status"})
	latency := prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "headcount_request_duration_seconds", Help: "Time taken to answer.",
		Buckets: []float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 25},
	}, []string{"route"})
	registry := prometheus.NewRegistry()
	registry.MustRegister(requests, latency, statusCollector{reporters},
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))

	measured = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		began, reply := time.Now(), &statusRecorder{ResponseWriter: w, status: http.StatusOK}
		server.ServeHTTP(reply, r)
		route := cmp.Or(server.RouteOf(r), noRoute)
		requests.WithLabelValues(route, strconv.Itoa(reply.status)).Inc()
		latency.WithLabelValues(route).Observe(time.Since(began).Seconds())
	})
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	return measured, mux
}

type statusRecorder struct {
	http.ResponseWriter
	status int
}

func (r *statusRecorder) WriteHeader(status int) {
	r.status = status
	r.ResponseWriter.WriteHeader(status)
}

// Unwrap lets a handler reach the connection's deadlines.
func (r *statusRecorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }
