package template_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"headcount/infra/headcount/doctor"
	"headcount/infra/test/template"
	"headcount/infra/test/testbed"
	"headcount/shared/app/counting"
	"headcount/shared/app/host"
	"headcount/shared/app/notify"
	"headcount/shared/app/upkeep"
	"headcount/shared/counter"
	"headcount/shared/platform/config"
	"headcount/shared/platform/telemetry"
	"headcount/shared/poll/outboxtable"
)

type alarm struct {
	Namespace, MetricName, TreatMissingData string
	Dimensions                              []struct{ Name, Value string }
	Metrics                                 []struct {
		ID, Expression string
		MetricStat     struct {
			Metric struct{ Dimensions []struct{ Value string } }
		}
	}
	Threshold    float64
	AlarmActions []string
}

type dashboard struct {
	Widgets []struct{ Properties struct{ Metrics [][]any } }
}

func spell(words ...any) string { return strings.TrimSpace(fmt.Sprintln(words...)) }

// emitted lists the metrics that emit logs, as "namespace name dimension value".
func emitted(t *testing.T, emit func()) (metrics []string) {
	var out bytes.Buffer
	defer slog.SetDefault(slog.Default())
	telemetry.LogJSON(&out)
	emit()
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
		metrics = append(metrics, spell(directive.Namespace, metric.Name, dimension, fields[dimension]))
	}
	return metrics
}

// reachLimit does what the visit function does when anonymous callers reach a limit.
func reachLimit(t *testing.T, variables testbed.Settings) {
	variables["HEADCOUNT_REDIS_URL"] = "rediss://127.0.0.1:1"
	h := host.New(variables.Get, aws.Config{})
	db, err := h.Table()
	testbed.Must(t, err)
	stores, err := counting.Open(t.Context(), h, db)
	testbed.Must(t, err)
	defer stores.Redis.Close()
	stores.Service(h, config.Counters{}).OnLimit(t.Context(), counter.LimitReached{})
}

func TestAlarmsAndTheDashboardWatchTheMetricsThatTheFunctionsEmit(t *testing.T) {
	for option, parameters := range template.Options {
		d := template.Deploy(t, parameters)
		var shown []string
		table := d.Environment(flush, template.OldVersion)["HEADCOUNT_TABLE"]
		job := &upkeep.Job{Table: table}
		want := emitted(t, func() { job.MeasureTasks(t.Context(), 0) })
		if parameters["PollsOnly"] == "" {
			want = append(want, emitted(t, func() { job.Measure(t.Context(), counter.Report{}, nil) })...)
			want = append(want, emitted(t, func() { reachLimit(t, d.Environment(visit, template.OldVersion)) })...)
		}
		if parameters["WebhookUrl"] != "" {
			want = append(want, emitted(t, func() {
				notify.Measure(t.Context(), table, outboxtable.Backlog{}, time.Now())
			})...)
		}
		slices.Sort(want)
		resources := d.Nested["Alarms"].Resources
		var board dashboard
		body := properties[struct{ DashboardBody string }](t, resources["Dashboard"]).DashboardBody
		testbed.Must(t, json.Unmarshal([]byte(body), &board))
		for _, widget := range board.Widgets {
			for _, m := range widget.Properties.Metrics {
				if !strings.HasPrefix(m[0].(string), "AWS/") {
					shown = append(shown, spell(m[:4]...))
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
				!slices.Contains(want, spell(a.Namespace, a.MetricName, a.Dimensions[0].Name, a.Dimensions[0].Value)) {
				t.Errorf("%s: %s watches %s, and the functions emit %q", option, name, a.MetricName, want)
			}
			if len(a.Metrics) > 0 && a.Metrics[0].Expression != "SUM(METRICS())" {
				var ids []string
				for _, metric := range a.Metrics[1:] {
					ids = append(ids, metric.ID)
				}
				testbed.Equal(t, option+": terms of "+name,
					regexp.MustCompile(`[a-z]+`).FindAllString(a.Metrics[0].Expression, -1), ids)
			}
		}
	}
}

func TestTheAlarmOnThrottlesWatchesEveryFunction(t *testing.T) {
	for option, parameters := range template.Options {
		d := template.Deploy(t, parameters)
		throttles := properties[alarm](t, d.Nested["Alarms"].Resources["FunctionThrottles"]).Metrics
		var watched []string
		for _, term := range throttles[1:] {
			watched = append(watched, term.MetricStat.Metric.Dimensions[0].Value)
		}
		testbed.Equal(t, option, slices.Sorted(slices.Values(watched)), slices.Sorted(maps.Keys(d.Functions)))
		testbed.Equal(t, option+": terms", throttles[0].Expression, "SUM(METRICS())")
	}
}

func TestASilentFunctionAlarmsAndDoctorAgreesOnWhatIsLate(t *testing.T) {
	resources := template.Deploy(t, template.Options["webhook"]).Nested["Alarms"].Resources
	events := properties[alarm](t, resources["EventsWaiting"])
	testbed.Equal(t, "silence of notify", events.TreatMissingData, "breaching")
	testbed.Equal(t, "wait", events.Threshold, doctor.MaxEventWait.Seconds())
	testbed.Equal(t, "silence", properties[alarm](t, resources["FlushStopped"]).TreatMissingData, "breaching")
	pollsOnly := template.Deploy(t, template.Options["polls only"]).Nested["Alarms"].Resources
	testbed.Equal(t, "silence without counters",
		properties[alarm](t, pollsOnly["TasksLate"]).TreatMissingData, "breaching")
	testbed.Equal(t, "lag", properties[alarm](t, resources["FlushLag"]).Threshold, doctor.MaxLag.Seconds())
}
