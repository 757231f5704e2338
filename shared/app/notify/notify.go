// Package notify wires the delivery of events, and is the notify function.
package notify

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"strings"
	"time"

	"github.com/aws/aws-lambda-go/lambdacontext"

	"headcount/shared/app/host"
	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/telemetry"
	"headcount/shared/poll/outboxtable"
	"headcount/shared/poll/webhook"
)

// reportTime is kept from the function's time, to count the backlog and return in.
const reportTime = 3 * time.Second

// Job is the delivery of one deployment's events.
type Job struct{ *webhook.Deliverer }

// Open checks the settings, and calls neither the table nor the endpoint. It gives nil if there is no webhook.
func Open(h host.Host) (*Job, error) {
	settings, err := h.Env.Webhook()
	if err != nil || settings.URL == "" {
		return nil, err
	}
	// A handle of its own has its own limit on calls in flight, so under `serve` no voter waits behind a delivery.
	db, tableErr := h.Table()
	endpoint, endpointErr := webhook.NewEndpoint(settings)
	return &Job{&webhook.Deliverer{
		Outbox: outboxtable.Table{DB: db, Timing: h.Timing}, Endpoint: endpoint,
		Now: h.Now, Timing: h.Timing, Timeouts: webhook.DefaultTimeouts, Random: h.Random,
	}}, errors.Join(tableErr, endpointErr)
}

// Handle is one run of the notify function. Woken by the table's stream, it sends the events that the records name.
// Woken in any other way, it sends all that is due and reports the backlog.
func (j *Job) Handle(ctx context.Context, wakeUp json.RawMessage) error {
	if j == nil {
		return nil
	}
	if invocation, ok := lambdacontext.FromContext(ctx); ok {
		ctx = telemetry.WithRequestID(ctx, invocation.AwsRequestID)
	}
	sending := ctx
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		sending, cancel = context.WithDeadline(ctx, deadline.Add(-reportTime))
		defer cancel()
	}
	var err error
	if keys := newEvents(wakeUp); len(keys) > 0 {
		err = j.Deliver(sending, keys)
	} else {
		err = errors.Join(j.Drain(sending), j.report(ctx))
	}
	if err != nil {
		slog.ErrorContext(ctx, "could not read the outbox", "error", err)
	}
	return err
}

// newEvents lists the new events among a stream's records.
func newEvents(wakeUp json.RawMessage) (keys []dynamo.Key) {
	var stream struct {
		Records []struct {
			DynamoDB struct {
				Keys struct{ PK, SK struct{ S string } }
			}
		}
	}
	_ = json.Unmarshal(wakeUp, &stream) // A payload of any other shape has no records.
	for _, record := range stream.Records {
		key := dynamo.Key{PK: record.DynamoDB.Keys.PK.S, SK: record.DynamoDB.Keys.SK.S}
		if strings.HasPrefix(key.PK, outboxtable.New.Prefix) {
			keys = append(keys, key)
		}
	}
	return keys
}

func (j *Job) report(ctx context.Context) error {
	backlog, err := j.Outbox.Backlog(ctx)
	if err == nil {
		Measure(ctx, j.Outbox.DB.Name(), backlog, j.Now())
	}
	return err
}

// Measure emits the metrics that the alarm and the dashboard watch.
func Measure(ctx context.Context, table string, backlog outboxtable.Backlog, now time.Time) {
	telemetry.Emit(ctx, "outbox", table,
		telemetry.Metric{Name: "EventsPending", Unit: "Count", Value: float64(backlog.Pending)},
		telemetry.Metric{Name: "EventWait", Unit: "Seconds", Value: backlog.Wait(now).Seconds()},
		telemetry.Metric{Name: "EventsGivenUp", Unit: "Count", Value: float64(backlog.GivenUp)},
		telemetry.Metric{Name: "EventsKept", Unit: "Count", Value: float64(backlog.Kept)},
	)
}
