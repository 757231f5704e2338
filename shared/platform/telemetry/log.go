// Package telemetry writes JSON logs and CloudWatch embedded metrics.
package telemetry

import (
	"context"
	"io"
	"log/slog"
	"os"
)

type requestIDKey struct{}

// WithRequestID tags every line that is logged under the returned context.
func WithRequestID(ctx context.Context, id string) context.Context {
	return context.WithValue(ctx, requestIDKey{}, id)
}

// RequestID is empty if the context has none.
func RequestID(ctx context.Context) string {
	id, _ := ctx.Value(requestIDKey{}).(string)
	return id
}

// LogJSON makes the default logger write one JSON object a line.
func LogJSON(w io.Writer) {
	slog.SetDefault(slog.New(tagged{slog.NewJSONHandler(w, &slog.HandlerOptions{ReplaceAttr: lambdaNames})}))
}

// lambdaNames gives the time the name under which Lambda looks for it. Lambda
// takes any line without a "timestamp" for INFO, whatever its level.
func lambdaNames(groups []string, attribute slog.Attr) slog.Attr {
	if len(groups) == 0 && attribute.Key == slog.TimeKey {
		attribute.Key = "timestamp"
	}
	return attribute
}

// Must returns value, or logs why a function cannot start and exits.
func Must[T any](value T, err error) T {
	if err != nil {
		slog.Error("cannot start", "error", err)
		os.Exit(1)
	}
	return value
}

type tagged struct{ slog.Handler }

func (h tagged) Handle(ctx context.Context, record slog.Record) error {
	if id := RequestID(ctx); id != "" {
		record.AddAttrs(slog.String("request_id", id))
	}
	return h.Handler.Handle(ctx, record)
}

func (h tagged) WithAttrs(attributes []slog.Attr) slog.Handler {
	return tagged{h.Handler.WithAttrs(attributes)}
}

func (h tagged) WithGroup(name string) slog.Handler { return tagged{h.Handler.WithGroup(name)} }
