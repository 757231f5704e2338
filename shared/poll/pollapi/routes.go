// Package pollapi is the HTTP routes of polls.
package pollapi

import (
	"net/http"

	"headcount/shared/platform/name"
	"headcount/shared/poll"
	"headcount/shared/poll/booking"
	"headcount/shared/poll/lifecycle"
	"headcount/shared/poll/tally"
	"headcount/shared/web"
	"headcount/shared/web/auth"
)

// Services is what the routes call.
type Services struct {
	Polls *lifecycle.Polls
	Desk  *booking.Desk
	Views *tally.Views
}

type api struct {
	Services
	keys *auth.Keys
}

func newAPI(s *web.Server, polls Services) api {
	web.NameSchema[poll.View](s, "Poll")
	web.NameSchema[poll.Definition](s, "PollDefinition")
	web.NameSchema[poll.Option](s, "OptionDefinition")
	web.NameSchema[poll.Chosen](s, "ChosenTime")
	web.NameSchema[poll.Receipt](s, "Ballot")
	web.NameSchema[poll.Attempt](s, "VoterAttempt")
	web.NameSchema[poll.Code](s, "UploadedCode")
	web.NameSchema[Cast](s, "BallotRequest")
	web.NameSchema[Amendment](s, "PollChanges")
	web.NameSchema[Polls](s, "PollPage")
	web.NameSchema[Ballots](s, "BallotPage")
	web.NameSchema[Codes](s, "CodePage")
	web.NameSchema[Invitees](s, "InvitationRequest")
	return api{Services: polls, keys: s.Keys}
}

// AddVoteRoutes adds the routes that a crowd reaches, in person or through the backend.
func AddVoteRoutes(s *web.Server, polls Services) {
	a := newAPI(s, polls)
	web.Handle(s, web.Route{
		Pattern: "GET /v1/polls/{id}", ID: "read-poll", Summary: "Read a poll and its tallies",
		Action: auth.ReadPoll, IsPublic: a.isPublic, Check: checkID, Conditional: true,
		Description: "What the backend reads is never stale. What others read may be one second old.",
	}, a.read)
	web.Handle(s, web.Route{
		Pattern: "GET /v1/polls/{id}/best-times", ID: "read-best-times", Summary: "Find an appointment's best times",
		Action: auth.ReadPoll, IsPublic: a.isPublic, Check: checkID, Conditional: true,
		Description: "The ten windows that most voters can attend whole, earliest first on ties. " +
			"Those that have begun come last.",
	}, a.bestTimes)
	web.Handle(s, web.Route{
		Pattern: "GET /v1/polls/{id}/chosen.ics", ID: "read-calendar", Summary: "Get the chosen time as a calendar event",
		Action: auth.ReadPoll, IsPublic: a.isPublic, Check: checkID, Produces: "text/calendar",
		Description: "404 time_not_chosen until a time has been chosen.",
	}, a.calendar)
	web.Handle(s, web.Route{
		Pattern: "PUT /v1/polls/{id}/ballot", ID: "cast-ballot", Summary: "Cast or change a ballot",
		Action: auth.CastBallot, Check: checkVoter, Creates: true, Queues: true,
		Description: "201 took seats and 200 already had them; on a poll with holds, state says whether they are " +
			"confirmed. 202 is a place on the waiting list. Refusals, in order of precedence: 409 poll_replaced; " +
			"412 ballot_changed; 409 voter_revoked or voter_erased, ballot_final, poll_closed, poll_not_open, poll_full " +
			"or not_enough_seats, option_full. A refused change keeps the old ballot. In a crowd far beyond the seats, " +
			"429 rate_limited says when to send it again.",
	}, a.cast)
	web.Handle(s, web.Route{
		Pattern: "GET /v1/polls/{id}/ballot", ID: "read-ballot", Summary: "Read a voter's ballot",
		Action: auth.ReadBallot, Check: checkVoter, Queues: true,
		Description: "200 for a seated or held ballot, and 202 for one who waits. The 404 of a voter whose ballot has " +
			"ended says how, in state.",
	}, a.ballot)
	web.Handle(s, web.Route{
		Pattern: "DELETE /v1/polls/{id}/ballot", ID: "withdraw-ballot", Summary: "Withdraw a ballot",
		Action: auth.CastBallot, Check: checkVoter,
		Description: "204 also when there is none. A place on the list and a hold can be given up in any status.",
	}, a.withdraw)
	web.Handle(s, web.Route{
		Pattern: "POST /v1/polls/{id}/guests", ID: "admit-guest", Summary: "Get a voter token as a guest",
		Action: auth.JoinAsGuest, IsPublic: a.takesGuests, Check: checkID, Status: http.StatusCreated,
		Description: "Only on a poll with guests. 429 guest_limit for too many from one address. " +
			"A poll that takes nobody more answers as it would a ballot.",
	}, a.admitGuest)
	web.Handle(s, web.Route{
		Pattern: "POST /v1/polls/{id}/confirmations", ID: "confirm-hold", Summary: "Turn a hold into a seat",
		Action: auth.SettleSeat, Check: checkID,
		Description: "Works in any status, and is harmless to repeat. 409 hold_expired if that receipt expired, and " +
			"404 ballot_not_found if it holds no seat for another reason.",
	}, a.confirm)
	web.Handle(s, web.Route{
		Pattern: "POST /v1/polls/{id}/releases", ID: "release-seat", Summary: "Give back the seats of one receipt",
		Action: auth.SettleSeat, Check: checkID, Audited: true,
		Description: "A revocation without the bar. It does nothing if the voter now has another receipt, or none.",
	}, a.release)
}

// AddAdminRoutes adds the routes that only the backend reaches.
func AddAdminRoutes(s *web.Server, polls Services) {
	a := newAPI(s, polls)
	a.addPollRoutes(s)
	a.addVoterRoutes(s)
}

func (a api) addPollRoutes(s *web.Server) {
	web.Handle(s, web.Route{
		Pattern: "GET /v1/polls", ID: "list-polls", Summary: "List polls", Action: auth.ListBallots,
		Description: "In order of id, 100 to a page at most.",
	}, a.list)
	web.Handle(s, web.Route{
		Pattern: "PUT /v1/polls/{id}", ID: "create-poll", Summary: "Create a poll",
		Action: auth.ManagePoll, Check: checkID, Creates: true,
		Description: "200 for the original definition again, and 409 poll_exists for another.",
	}, a.create)
	web.Handle(s, web.Route{
		Pattern: "PATCH /v1/polls/{id}", ID: "amend-poll", Summary: "Correct a poll",
		Action: auth.ManagePoll, Check: checkID, Audited: true,
		Description: "New seats go to those who wait. 409 capacity_below_taken if seats would be lost. On a poll that was " +
			"closed by hand only texts can change (poll_closed). One that ended by filling takes a higher capacity, " +
			"which opens it again, and refuses any other capacity or times (poll_full).",
	}, a.amend)
	web.Handle(s, web.Route{
		Pattern: "POST /v1/polls/{id}/close", ID: "close-poll", Summary: "Close a poll",
		Action: auth.ManagePoll, Check: checkID, Audited: true,
		Description: "Once it has answered, no voter can add, change or withdraw a seated ballot. " +
			"Whoever waits for a seat that is free is promoted.",
	}, a.close)
	web.Handle(s, web.Route{
		Pattern: "POST /v1/polls/{id}/reopen", ID: "reopen-poll", Summary: "Undo a close by hand",
		Action: auth.ManagePoll, Check: checkID, Audited: true,
		Description: "Also clears a chosen time, and is harmless to repeat. A closes_at that has passed still holds.",
	}, a.reopen)
	web.Handle(s, web.Route{
		Pattern: "PUT /v1/polls/{id}/chosen", ID: "choose-time", Summary: "Settle an appointment",
		Action: auth.ManagePoll, Check: checkID, Audited: true,
		Description: "Closes the poll. The time can be set again.",
	}, a.choose)
	web.Handle(s, web.Route{
		Pattern: "DELETE /v1/polls/{id}", ID: "delete-poll", Summary: "Remove a poll and its ballots",
		Action: auth.ManagePoll, Check: checkID, Audited: true,
		Description: "204 also when there is none. " +
			"Ballots that take more than 15 seconds to remove go in the background.",
	}, a.delete)
	web.Handle(s, web.Route{
		Pattern: "POST /v1/polls/{id}/codes", ID: "add-codes", Summary: "Upload codes",
		Action: auth.ManagePoll, Check: checkID, MaxBodyBytes: maxCodesBodyBytes,
		Description: "A code that the poll has already is ignored. Seated voters who lack a code get one.",
	}, a.addCodes)
	web.Handle(s, web.Route{
		Pattern: "GET /v1/polls/{id}/codes", ID: "list-codes", Summary: "List codes, and who has them",
		Action: auth.ManagePoll, Check: checkID,
		Description: "In no meaningful order, 100 to a page by default.",
	}, a.codes)
	web.Handle(s, web.Route{
		Pattern: "DELETE /v1/polls/{id}/codes", ID: "remove-code", Summary: "Take a code off offer",
		Action: auth.ManagePoll, Check: checkID, Audited: true,
		Description: "204 also when the poll does not have it. 409 code_given if a receipt holds it.",
	}, a.removeCode)
}

func (a api) addVoterRoutes(s *web.Server) {
	web.Handle(s, web.Route{
		Pattern: "GET /v1/polls/{id}/ballots", ID: "list-ballots", Summary: "List the seated and held ballots",
		Action: auth.ListBallots, Check: checkID,
		Description: "In no meaningful order, 100 to a page by default. " +
			"A ballot that is erased while you page may come twice, with one id.",
	}, a.ballots)
	web.Handle(s, web.Route{
		Pattern: "GET /v1/polls/{id}/ballots.csv", ID: "export-ballots", Summary: "Download the seated and held ballots",
		Action: auth.ListBallots, Check: checkID, Produces: "text/csv",
		Description: "Over 4 MiB it is refused with 409 export_too_large: use `headcount polls export`.",
	}, a.export)
	web.Handle(s, web.Route{
		Pattern: "GET /v1/polls/{id}/waitlist", ID: "list-waiting", Summary: "List those who wait",
		Action: auth.ListBallots, Check: checkID,
		Description: "Next in line first, 100 to a page by default.",
	}, a.waitlist)
	web.Handle(s, web.Route{
		Pattern: "GET /v1/polls/{id}/attempt", ID: "read-attempt", Summary: "Look up what became of a voter",
		Action: auth.ListBallots, Check: checkID,
		Description: "404 attempt_not_found for a voter who never had a ballot, a bar or a recorded refusal.",
	}, a.attempt)
	web.Handle(s, web.Route{
		Pattern: "POST /v1/polls/{id}/invitations", ID: "invite-voters", Summary: "Sign voter tokens",
		Action: auth.ManagePoll, Check: checkID,
		Description: "Stores nothing. The tokens get 403 on a later poll with the same id.",
	}, a.invite)
	web.Handle(s, web.Route{
		Pattern: "POST /v1/polls/{id}/revocations", ID: "revoke-voter", Summary: "Remove a voter, and bar them",
		Action: auth.ManagePoll, Check: checkID, Audited: true,
		Description: "Works in any status, and is harmless to repeat. The seat goes to the first who waits.",
	}, a.revoke)
	web.Handle(s, web.Route{
		Pattern: "DELETE /v1/polls/{id}/revocations", ID: "unbar-voter", Summary: "Let a barred or erased voter come again",
		Action: auth.ManagePoll, Check: checkID, Audited: true,
		Description: "204 also when the voter is neither. It gives no seat back.",
	}, a.unbar)
	web.Handle(s, web.Route{
		Pattern: "POST /v1/polls/{id}/erasures", ID: "erase-voter", Summary: "Forget a voter",
		Action: auth.ManagePoll, Check: checkID, Audited: true,
		Description: "Works in any status. A ballot keeps its seats, its votes and its code. The id and the name go, also " +
			"from events that are not delivered yet, and so do a place on the list and a recorded refusal. One who had a " +
			"seat or a bar cannot come again. 204 also when the poll knows nothing of the voter.",
	}, a.erase)
	web.Handle(s, web.Route{
		Pattern: "POST /v1/erasures", ID: "erase-voter-everywhere", Summary: "Forget a voter in every poll",
		Action: auth.ManagePoll, Audited: true,
		Description: "Goes through the polls that the key may manage for 15 seconds, or through limit of them, and lists " +
			"those that knew the voter. If the answer has next, repeat it with that as the cursor.",
	}, a.eraseEverywhere)
}

// Target is the parameter that names a poll.
type Target struct {
	ID string `path:"id"`
}

func checkID(_ auth.Caller, r *http.Request) error { return name.CheckID("id", r.PathValue("id")) }

func checkVoter(caller auth.Caller, r *http.Request) error {
	if named := r.URL.Query().Get("voter"); named != "" && !caller.Backend {
		if voter, _ := name.Voter(named); voter != caller.Voter {
			return caller.Deny("the API key to name another voter")
		}
	}
	return checkID(caller, r)
}
