package metrics

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"headcount/shared/app/opsapi"
)

// scrapeTimeout is within the 10 seconds that Prometheus waits by default.
const scrapeTimeout = 8 * time.Second

// statusCollector reads /v1/status at each scrape. A figure that a failed store leaves unknown is left out, since a
// zero would silence the alert that watches it.
type statusCollector struct{ reporters opsapi.Reporters }

// Describe lists nothing, because the metrics depend on what the deployment has and on which stores answer.
func (statusCollector) Describe(chan<- *prometheus.Desc) {}

func (c statusCollector) Collect(metrics chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	status := c.reporters.Status(ctx)
	if gauges(metrics).addUp("table_up", "Whether DynamoDB answered.", status.TableUp) {
		gauges(metrics).add("task_lag_seconds", "How long the earliest task has been due.", status.TaskLagSeconds, nil)
	}
	if status.Counters != nil {
		gauges(metrics).addCounters(status.Counters)
	}
	if status.Webhook != nil {
		gauges(metrics).addWebhook(status.Webhook)
	}
}

type gauges chan<- prometheus.Metric

func (g gauges) addCounters(status *opsapi.CounterStatus) {
	if !g.addUp("cache_up", "Whether Redis answered.", status.CacheUp) {
		return
	}
	g.add("pending_counters", "Counters with visits that are not stored yet.", float64(status.Pending), nil)
	g.add("flush_lag_seconds", "How long the oldest unstored visit has waited.", status.FlushLagSeconds, nil)
	for _, reached := range status.LimitsReached {
		labels := prometheus.Labels{"group": reached.Group, "limit": string(reached.Limit)}
		g.add("limit_reached", "A limit on anonymous callers that was reached in the last 24 hours.", 1, labels)
		g.add("limit_reached_timestamp_seconds", "When it last was.", float64(reached.At.Unix()), labels)
	}
}

func (g gauges) addWebhook(status *opsapi.WebhookStatus) {
	if !g.addUp("outbox_up", "Whether the table's outbox could be read.", status.OutboxUp) {
		return
	}
	g.add("pending_events", "Webhook events that have had no 2xx yet.", float64(status.Pending), nil)
	g.add("oldest_pending_event_seconds", "How long the oldest event has waited.", status.OldestPendingSeconds, nil)
	g.add("given_up_events", "Events that were ever given up.", float64(status.GivenUp), nil)
	g.add("kept_events", "Given-up events that await a resend or a discard.", float64(status.GivenUpKept), nil)
}

func (g gauges) addUp(name, help string, up bool) bool {
	value := 0.0
	if up {
		value = 1
	}
	g.add(name, help, value, nil)
	return up
}

func (g gauges) add(name, help string, value float64, labels prometheus.Labels) {
	description := prometheus.NewDesc("headcount_"+name, help, nil, labels)
	g <- prometheus.MustNewConstMetric(description, prometheus.GaugeValue, value)
}
