package client

import (
	"context"
	"encoding/json"
	"iter"
	"net/http"
	"net/url"
	"time"

	"headcount/shared/platform/name"
	"headcount/shared/poll"
	"headcount/shared/poll/pollapi"
	"headcount/shared/web"
)

const (
	maxInvitees = 1000
	// maxInviteeBytes leaves room in a body of 128 KiB for what surrounds the voters.
	maxInviteeBytes = 127 << 10
)

// Polls yields every poll, in order of id.
func (c *Client) Polls(ctx context.Context) iter.Seq2[poll.View, error] {
	return list(ctx, c, "/v1/polls", poll.MaxPollsPerPage, func(page pollapi.Polls) ([]poll.View, string) { return page.Polls, page.Next.Next })
}

// Poll is a handle on one poll, which need not exist.
type Poll struct {
	client *Client
	path   string
}

// Poll refuses a malformed id.
func (c *Client) Poll(id string) (Poll, error) {
	return Poll{client: c, path: "/v1/polls/" + id}, name.CheckID("poll id", id)
}

// Create takes a poll.Definition as JSON, so that the API can refuse a misspelt
// field that decoding would drop.
func (p Poll) Create(ctx context.Context, definition json.RawMessage) (Reply[poll.View], error) {
	return call[poll.View](ctx, p.client, request{method: http.MethodPut, path: p.path, body: definition})
}

// Read returns the poll with its tallies.
func (p Poll) Read(ctx context.Context) (poll.View, error) {
	reply, err := call[poll.View](ctx, p.client, request{method: http.MethodGet, path: p.path})
	return reply.Body, err
}

// BestTimes returns an appointment's best times to meet.
func (p Poll) BestTimes(ctx context.Context) ([]poll.Meeting, error) {
	reply, err := call[pollapi.BestTimes](ctx, p.client, request{method: http.MethodGet, path: p.path + "/best-times"})
	return reply.Body.Times, err
}

// Close ends the poll for good.
func (p Poll) Close(ctx context.Context) (poll.View, error) {
	reply, err := call[poll.View](ctx, p.client, request{method: http.MethodPost, path: p.path + "/close"})
	return reply.Body, err
}

// Delete removes the poll and its ballots.
func (p Poll) Delete(ctx context.Context) error {
	_, err := call[struct{}](ctx, p.client, request{method: http.MethodDelete, path: p.path})
	return err
}

// Cast casts or changes a voter's ballot.
func (p Poll) Cast(ctx context.Context, voter string, choices ...string) (Reply[poll.Receipt], error) {
	body, err := json.Marshal(pollapi.Cast{Choices: choices})
	if err != nil {
		return Reply[poll.Receipt]{}, err
	}
	return call[poll.Receipt](ctx, p.client, request{method: http.MethodPut, path: p.path + "/ballot", query: url.Values{"voter": {voter}}, body: body})
}

// Ballots yields every ballot.
func (p Poll) Ballots(ctx context.Context) iter.Seq2[poll.Receipt, error] {
	return list(ctx, p.client, p.path+"/ballots", web.MaxPageSize, func(page pollapi.Ballots) ([]poll.Receipt, string) { return page.Ballots, page.Next.Next })
}

// Link is one voter's way into a poll.
type Link struct {
	Voter     string    `json:"voter"`
	URL       string    `json:"link"`
	Token     string    `json:"token"`
	ExpiresAt time.Time `json:"expires_at"`
}

// Invite yields a link for each of any number of voters, in the order asked.
func (p Poll) Invite(ctx context.Context, voters []string, expires time.Time) iter.Seq2[Link, error] {
	encodedSize := func(voter string) int {
		encoded, _ := json.Marshal(voter) // Every string can be encoded.
		return len(encoded) + len(",")
	}
	return func(yield func(Link, error) bool) {
		for batch := range batches(voters, maxInvitees, maxInviteeBytes, encodedSize) {
			signed, err := p.sign(ctx, pollapi.Invitees{Voters: batch, ExpiresAt: expires})
			if err != nil {
				yield(Link{}, err)
				return
			}
			for _, one := range signed.Invitations {
				if !yield(Link{Voter: one.Voter, URL: p.client.URL() + one.Path, Token: one.Token, ExpiresAt: signed.ExpiresAt}, nil) {
					return
				}
			}
		}
	}
}

func (p Poll) sign(ctx context.Context, invitees pollapi.Invitees) (pollapi.Invitations, error) {
	body, err := json.Marshal(invitees)
	if err != nil {
		return pollapi.Invitations{}, err
	}
	reply, err := call[pollapi.Invitations](ctx, p.client, request{method: http.MethodPost, path: p.path + "/invitations", body: body})
	return reply.Body, err
}
