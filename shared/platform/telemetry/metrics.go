package telemetry

import (
	"context"
	"log/slog"
	"time"
)

// The namespace and the one dimension of every metric. The table tells
// deployments apart.
const (
	Namespace = "Headcount"
	Dimension = "Table"
)

// Metric is one measurement, in a CloudWatch unit such as Count or Seconds.
type Metric struct {
	Name  string  `json:"Name"`
	Unit  string  `json:"Unit"`
	Value float64 `json:"-"`
}

type directive struct {
	Namespace  string
	Dimensions [][]string
	Metrics    []Metric
}

type metadata struct {
	Timestamp         int64
	CloudWatchMetrics []directive
}

// Emit logs a line in the embedded metric format, from which CloudWatch takes
// the metrics. The function needs neither a permission nor a route for that.
func Emit(ctx context.Context, message, table string, metrics ...Metric) {
	attributes := []slog.Attr{
		slog.Any("_aws", metadata{
			Timestamp: time.Now().UnixMilli(),
			CloudWatchMetrics: []directive{
				{Namespace: Namespace, Dimensions: [][]string{{Dimension}}, Metrics: metrics},
			},
		}),
		slog.String(Dimension, table),
	}
	for _, metric := range metrics {
		attributes = append(attributes, slog.Float64(metric.Name, metric.Value))
	}
	slog.LogAttrs(ctx, slog.LevelInfo, message, attributes...)
}
