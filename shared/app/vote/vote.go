// Package vote wires the vote function. It links nothing of Redis.
package vote

import (
	"errors"

	"headcount/shared/app/host"
	"headcount/shared/app/polling"
	"headcount/shared/app/serving"
	"headcount/shared/poll/pollapi"
	"headcount/shared/web"
	"headcount/shared/web/pages"
)

// Open checks every setting, and does not call the table.
func Open(h host.Host) (*web.Server, error) {
	db, tableErr := h.Table()
	server, serverErr := serving.New(h, db)
	if err := errors.Join(tableErr, serverErr); err != nil {
		return nil, err
	}
	AddRoutes(server, polling.New(h, db))
	return server, nil
}

// AddRoutes adds all that voters reach.
func AddRoutes(server *web.Server, polls polling.Services) {
	pollapi.AddVoteRoutes(server, ForRoutes(polls))
	pages.AddVotingPage(server, polls.Polls.Now, previews(polls.Polls))
}

// ForRoutes leaves out the table, which routes do not know.
func ForRoutes(s polling.Services) pollapi.Services {
	return pollapi.Services{Polls: s.Polls, Desk: s.Desk, Views: s.Views}
}
