package app

import (
	"headcount/shared/app/host"
	"headcount/shared/app/notify"
	"headcount/shared/app/opsapi"
	"headcount/shared/poll/outboxtable"
)

func (a *App) addWebhook(h host.Host) error {
	// Events that were given up outlast the setting.
	opsapi.AddEventRoutes(a.Server, outboxtable.Table{DB: a.Table, Timing: h.Timing}, h.Now)
	job, err := notify.Open(h)
	if err != nil || job == nil {
		return err
	}
	a.Polls.Polls.HasWebhook = true
	a.Background = append(a.Background, job.Run)
	a.Reporters = append(a.Reporters, opsapi.ReportWebhook(job.Outbox, h.Now))
	return nil
}
