package telemetry_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"headcount/shared/platform/telemetry"
)

// logged returns what write logs, with the clock at the start of 2000.
func logged(t *testing.T, write func()) (line map[string]json.RawMessage) {
	var out bytes.Buffer
	defer slog.SetDefault(slog.Default())
	telemetry.LogJSON(&out)
	synctest.Test(t, func(*testing.T) { write() })
	if err := json.Unmarshal(out.Bytes(), &line); err != nil || bytes.Count(out.Bytes(), []byte("\n")) != 1 {
		t.Fatalf("not one line of JSON: %s", &out)
	}
	return line
}

func expect(t *testing.T, line map[string]json.RawMessage, want map[string]string) {
	t.Helper()
	for field, value := range want {
		if string(line[field]) != value {
			t.Errorf("%s is %s, want %s", field, line[field], value)
		}
	}
}

func TestALineHasTheFieldsThatLambdaFiltersOnAndTheRequestID(t *testing.T) {
	line := logged(t, func() { slog.WarnContext(telemetry.WithRequestID(t.Context(), "r-1"), "two\nlines") })
	expect(t, line, map[string]string{"level": `"WARN"`, "msg": `"two\nlines"`, "request_id": `"r-1"`})
	var at time.Time
	if err := json.Unmarshal(line["timestamp"], &at); err != nil || at.UTC().Year() != 2000 {
		t.Errorf("timestamp is %s", line["timestamp"])
	}
}

func TestADerivedLoggerKeepsTheRequestID(t *testing.T) {
	line := logged(t, func() { slog.With("poll", "p").InfoContext(telemetry.WithRequestID(t.Context(), "r-1"), "hello") })
	expect(t, line, map[string]string{"poll": `"p"`, "request_id": `"r-1"`})
}

func TestMetricsAreInTheEmbeddedMetricFormat(t *testing.T) {
	line := logged(t, func() {
		telemetry.Emit(t.Context(), "flush", "counts", telemetry.Metric{Name: "FlushLag", Unit: "Seconds", Value: 1.5})
	})
	expect(t, line, map[string]string{
		"Table": `"counts"`, "FlushLag": "1.5",
		"_aws": fmt.Sprintf(`{"Timestamp":%d,"CloudWatchMetrics":[{"Namespace":"Headcount","Dimensions":[["Table"]],`+
			`"Metrics":[{"Name":"FlushLag","Unit":"Seconds"}]}]}`,
			time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC).UnixMilli()),
	})
}
