package app

import (
	"headcount/shared/app/host"
	"headcount/shared/app/polling"
	"headcount/shared/app/vote"
	"headcount/shared/poll/pollapi"
)

func (a *App) addPolls(h host.Host) {
	a.Polls = polling.New(h, a.Table)
	vote.AddRoutes(a.Server, a.Polls)
	pollapi.AddAdminRoutes(a.Server, vote.ForRoutes(a.Polls))
}
