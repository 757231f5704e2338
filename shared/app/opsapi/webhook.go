package opsapi

import (
	"context"
	"log/slog"
	"time"

	"headcount/shared/poll/outboxtable"
)

// WebhookStatus is what the webhook has not taken.
type WebhookStatus struct {
	OutboxUp             bool       `json:"outbox_up" doc:"If false, the other fields are unknown."`
	Pending              int        `json:"pending" doc:"Events that are still being tried. The count stops at 5,000."`
	MorePending          bool       `json:"more_pending" doc:"Whether the count stopped at its limit."`
	OldestPendingSeconds float64    `json:"oldest_pending_seconds" doc:"How long the oldest of them has waited."`
	GivenUp              int        `json:"given_up" doc:"Events that were ever given up, after three days without a 2xx."`
	GivenUpKept          int        `json:"given_up_kept" doc:"Those that nobody has resent or discarded yet. The count stops at 5,000."`
	LastGivenUpAt        *time.Time `json:"last_given_up_at" doc:"Null if none was."`
}

// ReportWebhook fills in Status.Webhook.
func ReportWebhook(outbox outboxtable.Table, now func() time.Time) Reporter {
	return func(ctx context.Context, status *Status) {
		backlog, err := outbox.Backlog(ctx)
		if err != nil {
			slog.WarnContext(ctx, "could not read the outbox", "error", err)
		}
		status.Webhook = &WebhookStatus{
			OutboxUp: err == nil, Pending: backlog.Pending, MorePending: backlog.Pending == outboxtable.CountLimit,
			OldestPendingSeconds: backlog.Wait(now()).Seconds(), GivenUp: backlog.GivenUp, GivenUpKept: backlog.Kept,
		}
		if backlog.GivenUp > 0 {
			status.Webhook.LastGivenUpAt = &backlog.LastGivenUp
		}
	}
}
