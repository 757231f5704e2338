package app

import (
	"context"
	"log/slog"

	"headcount/shared/app/host"
	"headcount/shared/app/notify"
	"headcount/shared/app/opsapi"
	"headcount/shared/poll/outboxtable"
)

func (a *App) addWebhook(h host.Host) error {
	job, err := notify.Open(h)
	if err != nil || job == nil {
		return err
	}
	a.Polls.HasWebhook = true
	a.Background = append(a.Background, job.Run)
	a.Reporters = append(a.Reporters, func(ctx context.Context, status *opsapi.Status) {
		backlog, err := job.Outbox.Backlog(ctx)
		if err != nil {
			slog.WarnContext(ctx, "could not read the outbox", "error", err)
		}
		status.Webhook = &opsapi.WebhookStatus{
			OutboxUp: err == nil, Pending: backlog.Pending, MorePending: backlog.Pending == outboxtable.CountLimit,
			OldestPendingSeconds: backlog.Wait(h.Now()).Seconds(), GivenUp: backlog.GivenUp,
		}
		if backlog.GivenUp > 0 {
			status.Webhook.LastGivenUpAt = &backlog.LastGivenUp
		}
	})
	return nil
}
