package client

import (
	"context"
	"iter"
	"net/http"
	"net/url"

	"headcount/shared/poll"
	"headcount/shared/poll/pollapi"
	"headcount/shared/web"
)

func (p Poll) requestFor(voter, method, subpath string) request {
	r := p.request(method, subpath)
	r.query = url.Values{"voter": {voter}}
	return r
}

// Cast casts or changes a voter's ballot. On a poll with a waiting list, a success may be a place in line.
func (p Poll) Cast(ctx context.Context, voter string, choices ...string) (Reply[poll.Receipt], error) {
	return p.CastBallot(ctx, voter, pollapi.Cast{Choices: choices})
}

// CastBallot is Cast, for a ballot that has more than its choices.
func (p Poll) CastBallot(ctx context.Context, voter string, ballot pollapi.Cast) (Reply[poll.Receipt], error) {
	return callWith[poll.Receipt](ctx, p.client, p.requestFor(voter, http.MethodPut, "/ballot"), ballot)
}

// Ballot returns a voter's ballot, seated or waiting.
func (p Poll) Ballot(ctx context.Context, voter string) (poll.Receipt, error) {
	return bodyOf(call[poll.Receipt](ctx, p.client, p.requestFor(voter, http.MethodGet, "/ballot")))
}

// Withdraw gives up a voter's seat or place in line, if they have one.
func (p Poll) Withdraw(ctx context.Context, voter string) error {
	return errorOf(call[struct{}](ctx, p.client, p.requestFor(voter, http.MethodDelete, "/ballot")))
}

// Revoke removes a voter's ballot in any status, and bars them from the poll.
func (p Poll) Revoke(ctx context.Context, voter string) error {
	return errorOf(call[struct{}](ctx, p.client, p.requestFor(voter, http.MethodPost, "/revocations")))
}

// Attempt tells what became of a voter.
func (p Poll) Attempt(ctx context.Context, voter string) (poll.Attempt, error) {
	return bodyOf(call[poll.Attempt](ctx, p.client, p.requestFor(voter, http.MethodGet, "/attempt")))
}

// Erase forgets a voter, and keeps their seat and votes.
func (p Poll) Erase(ctx context.Context, voter string) error {
	return errorOf(call[struct{}](ctx, p.client, p.requestFor(voter, http.MethodPost, "/erasures")))
}

// Erase forgets a voter in every poll that the key may manage, and yields the ids of those that knew the voter. It
// is done only once the sequence has been read to its end.
func (c *Client) Erase(ctx context.Context, voter string) iter.Seq2[string, error] {
	r := request{method: http.MethodPost, path: "/v1/erasures", query: url.Values{"voter": {voter}}}
	open := func(page pollapi.Erasures) ([]string, string) { return page.Polls, page.Next.Next }
	return list(ctx, c, r, poll.MaxPollsPerPage, open)
}

// Ballots yields every seated ballot.
func (p Poll) Ballots(ctx context.Context) iter.Seq2[poll.Receipt, error] {
	return p.receipts(ctx, "/ballots")
}

// Waitlist yields the ballots of those who wait, next in line first.
func (p Poll) Waitlist(ctx context.Context) iter.Seq2[poll.Receipt, error] {
	return p.receipts(ctx, "/waitlist")
}

func (p Poll) receipts(ctx context.Context, subpath string) iter.Seq2[poll.Receipt, error] {
	open := func(page pollapi.Ballots) ([]poll.Receipt, string) { return page.Ballots, page.Next.Next }
	return list(ctx, p.client, p.request(http.MethodGet, subpath), web.MaxPageSize, open)
}

// AddCodes uploads any number of codes. The poll ignores one that it has, so after a failure the same call finishes
// the job. sent, if set, hears the size of each batch that is stored.
func (p Poll) AddCodes(ctx context.Context, codes []string, sent func(n int)) error {
	// A poll counts its codes in one item, so batches that were sent together would only cancel each other.
	for batch := range batches(codes, maxBatch, maxBatchBytes, encodedSize) {
		r, body := p.request(http.MethodPost, "/codes"), pollapi.CodeUpload{Codes: batch}
		if err := errorOf(callWith[struct{}](ctx, p.client, r, body)); err != nil {
			return err
		}
		if sent != nil {
			sent(len(batch))
		}
	}
	return nil
}

// Codes yields every code, with the receipt that holds it.
func (p Poll) Codes(ctx context.Context) iter.Seq2[poll.Code, error] {
	open := func(page pollapi.Codes) ([]poll.Code, string) { return page.Codes, page.Next.Next }
	return list(ctx, p.client, p.request(http.MethodGet, "/codes"), web.MaxPageSize, open)
}
