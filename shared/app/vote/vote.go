// Package vote wires the vote function. It links nothing of Redis.
package vote

import (
	"errors"

	"headcount/shared/app/host"
	"headcount/shared/app/polling"
	"headcount/shared/app/serving"
	"headcount/shared/poll"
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
	AddRoutes(server, polling.Service(h, db))
	return server, nil
}

// AddRoutes adds all that voters reach.
func AddRoutes(server *web.Server, polls *poll.Service) {
	pollapi.AddVoteRoutes(server, polls)
	pages.AddVotingPage(server, polls.Now, previews(polls))
}
