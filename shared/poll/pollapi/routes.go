// Package pollapi is the HTTP routes of polls.
package pollapi

import (
	"net/http"

	"headcount/shared/platform/name"
	"headcount/shared/poll"
	"headcount/shared/web"
	"headcount/shared/web/auth"
)

type api struct {
	polls  *poll.Service
	recent *poll.Recent
	keys   *auth.Keys
}

// AddVoteRoutes adds the routes that voters reach.
func AddVoteRoutes(s *web.Server, polls *poll.Service) {
	a := api{polls: polls, recent: poll.NewRecent(polls)}
	web.Handle(s, web.Route{
		Pattern: "GET /v1/polls/{id}", ID: "read-poll", Summary: "Read a poll and its tallies",
		Action: auth.ReadPoll, IsPublic: a.isPublic, Check: checkID,
		Description: "What the backend reads is never stale. What others read may be one second old.",
	}, a.read)
	web.Handle(s, web.Route{
		Pattern: "GET /v1/polls/{id}/best-times", ID: "read-best-times", Summary: "Find an appointment's best times",
		Action: auth.ReadPoll, IsPublic: a.isPublic, Check: checkID,
		Description: "The ten windows that most voters can attend whole, earliest first on ties.",
	}, a.bestTimes)
	web.Handle(s, web.Route{
		Pattern: "PUT /v1/polls/{id}/ballot", ID: "cast-ballot", Summary: "Cast or change a ballot",
		Action: auth.CastBallot, Check: checkVoter, Creates: true,
		Description: "201 took a seat and 200 already had one: both mean seated. Refusals are 409, in this order of precedence: " +
			"poll_closed, poll_not_open, poll_full, option_full. A refused change keeps the old ballot.",
	}, a.cast)
	web.Handle(s, web.Route{
		Pattern: "GET /v1/polls/{id}/ballot", ID: "read-ballot", Summary: "Read a voter's ballot",
		Action: auth.ReadBallot, Check: checkVoter,
	}, a.ballot)
	web.Handle(s, web.Route{
		Pattern: "DELETE /v1/polls/{id}/ballot", ID: "withdraw-ballot", Summary: "Withdraw a ballot",
		Action: auth.CastBallot, Check: checkVoter,
		Description: "204 also when there is none.",
	}, a.withdraw)
}

// AddAdminRoutes adds the routes that only the backend reaches.
func AddAdminRoutes(s *web.Server, polls *poll.Service) {
	a := api{polls: polls, keys: s.Keys}
	web.Handle(s, web.Route{
		Pattern: "GET /v1/polls", ID: "list-polls", Summary: "List polls",
		Action:      auth.ListBallots,
		Description: "In order of id, 100 to a page at most.",
	}, a.list)
	web.Handle(s, web.Route{
		Pattern: "PUT /v1/polls/{id}", ID: "create-poll", Summary: "Create a poll",
		Action: auth.ManagePoll, Check: checkID, Creates: true,
		Description: "200 for the original definition again, and 409 poll_exists for another.",
	}, a.create)
	web.Handle(s, web.Route{
		Pattern: "PATCH /v1/polls/{id}", ID: "amend-poll", Summary: "Change a poll's title, times or capacity",
		Action: auth.ManagePoll, Check: checkID, Audited: true,
		Description: "409 capacity_below_taken if seats would be lost. The capacity and times of a poll that was closed by hand " +
			"(poll_closed) or ended by filling (poll_full) are final.",
	}, a.amend)
	web.Handle(s, web.Route{
		Pattern: "POST /v1/polls/{id}/close", ID: "close-poll", Summary: "Close a poll for good",
		Action: auth.ManagePoll, Check: checkID, Audited: true,
		Description: "Once it has answered, no ballot is added, changed or withdrawn.",
	}, a.close)
	web.Handle(s, web.Route{
		Pattern: "DELETE /v1/polls/{id}", ID: "delete-poll", Summary: "Remove a poll and its ballots",
		Action: auth.ManagePoll, Check: checkID, Audited: true,
		Description: "204 also when there is none. Ballots that take more than 15 seconds to remove go with the next scheduled flushes.",
	}, a.delete)
	web.Handle(s, web.Route{
		Pattern: "POST /v1/polls/{id}/erasures", ID: "erase-voter", Summary: "Forget who cast a ballot",
		Action: auth.ManagePoll, Check: checkID, Audited: true,
		Description: "Works in any status, and keeps the seat and the tally. 204 also when the voter has no ballot.",
	}, a.erase)
	web.Handle(s, web.Route{
		Pattern: "GET /v1/polls/{id}/ballots", ID: "list-ballots", Summary: "List ballots",
		Action: auth.ListBallots, Check: checkID,
		Description: "In no meaningful order, 100 to a page by default. A ballot that is erased while you page may come twice, with one id.",
	}, a.ballots)
	web.Handle(s, web.Route{
		Pattern: "GET /v1/polls/{id}/ballots.csv", ID: "export-ballots", Summary: "Download the ballots",
		Action: auth.ListBallots, Check: checkID, Produces: "text/csv",
		Description: "Over 4 MiB it is refused with 409 export_too_large: use `headcount polls export`.",
	}, a.export)
	web.Handle(s, web.Route{
		Pattern: "POST /v1/polls/{id}/invitations", ID: "invite-voters", Summary: "Sign voter tokens",
		Action: auth.ManagePoll, Check: checkID,
		Description: "Stores nothing. A backend that has the voter secret can sign the same tokens itself.",
	}, a.invite)
}

// Target is the parameter that names a poll.
type Target struct {
	ID string `path:"id"`
}

func checkID(_ auth.Caller, r *http.Request) error { return name.CheckID("poll id", r.PathValue("id")) }

func checkVoter(caller auth.Caller, r *http.Request) error {
	if named := r.URL.Query().Get("voter"); named != "" && !caller.Backend {
		if voter, _ := name.Voter(named); voter != caller.Voter {
			return caller.Deny("the API key to name another voter")
		}
	}
	return checkID(caller, r)
}
