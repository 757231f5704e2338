package app

import (
	"time"

	"headcount/shared/poll"
	"headcount/shared/web"
)

// errorCodes is every code that an error can have. A test holds it to the source.
var errorCodes = []string{
	"attempt_not_found", "ballot_changed", "ballot_final", "ballot_not_found", "body_too_large", "capacity_below_taken",
	"code_given", "cursor_expired", "export_too_large", "forbidden", "guest_limit", "hold_expired", "internal_error",
	"invalid_request", "key_exists", "malformed_request", "method_not_allowed", "migrating", "not_enough_seats",
	"not_found", "option_full", "poll_closed", "poll_exists", "poll_full", "poll_not_found", "poll_not_open",
	"poll_replaced", "rate_limited", "request_timeout", "time_not_chosen", "too_many_codes", "too_many_keys",
	"unauthorized", "unavailable", "voter_erased", "voter_revoked",
}

// event describes the body that the webhook is sent.
type event struct {
	Type      string    `json:"type" enum:"ballot.seated,ballot.waiting,ballot.held,ballot.changed,ballot.withdrawn,ballot.released,ballot.expired,ballot.revoked" doc:"What happened to the ballot."`
	Timestamp time.Time `json:"timestamp" doc:"When the change was made."`
	Data      eventData `json:"data" doc:"The ballot, and where it belongs."`
}

type eventData struct {
	Poll     string      `json:"poll" doc:"The poll's id."`
	Ballot   eventBallot `json:"ballot" doc:"As the change left it. Its voter is null after an erasure."`
	Sequence int         `json:"sequence" doc:"Rises for each ballot id. Events come in no order, so ignore a lower one than you have."`
}

// eventBallot can have ended, which a ballot in an answer cannot.
type eventBallot struct {
	poll.Receipt
	State string `json:"state" enum:"seated,waiting,held,withdrawn,released,expired,revoked" doc:"As the change left it."`
}

var (
	eventSummaries = map[string]string{
		"seated":    "A voter took a seat, was promoted to one, or had a hold confirmed",
		"waiting":   "A voter joined the waiting list",
		"held":      "A seat is held for a voter until expires_at",
		"changed":   "A voter changed the ballot, or was given a code after the seat",
		"withdrawn": "A voter gave up a seat, a hold or a place in line",
		"released":  "The backend released a ballot, and its voter may come again",
		"expired":   "A hold ran out before it was confirmed",
		"revoked":   "The backend removed a ballot, and barred its voter",
	}
	eventHeaders = [][2]string{
		{"webhook-id", "The same on each try of an event. Ignore an id that you have handled."},
		{"webhook-timestamp", "When this try was made, in Unix seconds."},
		{"webhook-signature", "As the Standard Webhooks specification says. During a rotation there are two."},
	}
)

// describe adds to the OpenAPI document what no route tells.
func describe(s *web.Server) {
	s.DescribeErrorCodes(errorCodes)
	for change, summary := range eventSummaries {
		web.DescribeWebhook[event](s, web.Webhook{
			Name: "ballot." + change, ID: "on-ballot-" + change, Summary: summary, Headers: eventHeaders,
		})
	}
}
