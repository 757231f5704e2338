package template_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"testing"

	"headcount/infra/headcount/doctor"
	"headcount/infra/test/template"
	"headcount/infra/test/testbed"
	"headcount/shared/app/upkeep"
	"headcount/shared/counter"
	"headcount/shared/platform/telemetry"
)

type alarm struct {
	Namespace, MetricName, TreatMissingData string
	Dimensions                              []struct{ Name, Value string }
	Metrics                                 []struct{ ID, Expression string }
	Threshold                               float64
	AlarmActions                            []string
}

type dashboard struct {
	Widgets []struct{ Properties struct{ Metrics [][]any } }
}

// emitted lists the metrics of a pass, as "namespace name dimension value".
func emitted(t *testing.T, table string) (metrics []string) {
	var out bytes.Buffer
	defer slog.SetDefault(slog.Default())
	telemetry.LogJSON(&out)
	(&upkeep.Job{Table: table}).Measure(t.Context(), counter.Report{}, nil)
	var line struct {
		AWS struct {
			CloudWatchMetrics []struct {
				Namespace  string
				Dimensions [][]string
				Metrics    []struct{ Name string }
			}
		} `json:"_aws"`
	}
	var fields map[string]any
	testbed.Must(t, errors.Join(json.Unmarshal(out.Bytes(), &line), json.Unmarshal(out.Bytes(), &fields)))
	directive := line.AWS.CloudWatchMetrics[0]
	for _, metric := range directive.Metrics {
		dimension := directive.Dimensions[0][0]
		metrics = append(metrics, strings.Join([]string{directive.Namespace, metric.Name, dimension, fields[dimension].(string)}, " "))
	}
	slices.Sort(metrics)
	return metrics
}

func TestAlarmsAndTheDashboardWatchTheMetricsThatTheFlushEmits(t *testing.T) {
	for option, parameters := range template.Options {
		d := template.Deploy(t, parameters)
		var want, shown []string
		if option != "polls only" {
			want = emitted(t, d.Environment(flush, template.OldVersion)["HEADCOUNT_TABLE"])
		}
		resources := d.Nested["Alarms"].Resources
		var board dashboard
		testbed.Must(t, json.Unmarshal([]byte(properties[struct{ DashboardBody string }](t, resources["Dashboard"]).DashboardBody), &board))
		for _, widget := range board.Widgets {
			for _, m := range widget.Properties.Metrics {
				if !strings.HasPrefix(m[0].(string), "AWS/") {
					shown = append(shown, strings.Join([]string{m[0].(string), m[1].(string), m[2].(string), m[3].(string)}, " "))
				}
			}
		}
		slices.Sort(shown)
		testbed.Equal(t, option+": dashboard", shown, want)

		for name, resource := range resources {
			if resource.Type != "AWS::CloudWatch::Alarm" {
				continue
			}
			a := properties[alarm](t, resource)
			testbed.Equal(t, name+" goes to", a.AlarmActions, []string{"Topic"})
			if a.Namespace != "" && !strings.HasPrefix(a.Namespace, "AWS/") &&
				!slices.Contains(want, strings.Join([]string{a.Namespace, a.MetricName, a.Dimensions[0].Name, a.Dimensions[0].Value}, " ")) {
				t.Errorf("%s: %s watches %s, and the flush emits %q", option, name, a.MetricName, want)
			}
			if len(a.Metrics) > 0 {
				var ids []string
				for _, metric := range a.Metrics[1:] {
					ids = append(ids, metric.ID)
				}
				testbed.Equal(t, option+": terms of "+name, regexp.MustCompile(`[a-z]+`).FindAllString(a.Metrics[0].Expression, -1), ids)
			}
		}
	}
}

func TestASilentFlushAlarmsAndDoctorAgreesOnWhatIsLate(t *testing.T) {
	resources := template.Deploy(t, nil).Nested["Alarms"].Resources
	testbed.Equal(t, "silence", properties[alarm](t, resources["FlushStopped"]).TreatMissingData, "breaching")
	testbed.Equal(t, "lag", properties[alarm](t, resources["FlushLag"]).Threshold, doctor.MaxLag.Seconds())
}
