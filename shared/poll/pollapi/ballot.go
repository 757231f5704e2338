package pollapi

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"headcount/shared/platform/name"
	"headcount/shared/poll"
	"headcount/shared/web"
)

// VoterParams is the parameters that name a ballot.
type VoterParams struct {
	Target
	Voter string `query:"voter" doc:"Whose ballot: required with the API key. Up to 256 bytes of UTF-8 without control characters."`
}

// voter is whom the backend names, or else the bearer of the token.
func (p VoterParams) voter(ctx context.Context) (string, error) {
	if caller := web.From(ctx).Caller; !caller.Backend {
		return caller.Voter, nil
	}
	return name.Voter(p.Voter)
}

// Cast is the body of a ballot.
type Cast struct {
	Choices       []string  `json:"choices,omitempty" doc:"Option ids, or slot starts as RFC 3339 instants in any offset. A sign-up has none."`
	Name          *string   `json:"name,omitempty" doc:"One line of up to 80 characters. Left out, the ballot keeps its name; empty, it loses it."`
	PollCreatedAt time.Time `json:"poll_created_at,omitzero" required:"false" doc:"The created_at of the poll that the voter saw. Another poll with its id answers 409 poll_replaced."`
}

type castParams struct {
	VoterParams
	Body *Cast
}

func (a api) cast(ctx context.Context, in *castParams) (*web.Put[poll.Receipt], error) {
	voter, err := in.voter(ctx)
	if err != nil {
		return nil, err
	}
	body := cmp.Or(in.Body, &Cast{})
	receipt, created, err := a.polls.Submit(ctx, in.ID, poll.Submission{
		Voter: voter, Choices: body.Choices, Name: body.Name, PollCreatedAt: body.PollCreatedAt,
	})
	return ballotReply(receipt, created), err
}

// ballotReply keeps 200 and 201 for a seat, which is what they have always meant.
func ballotReply(receipt poll.Receipt, created bool) *web.Put[poll.Receipt] {
	if receipt.State == poll.Waiting {
		return &web.Put[poll.Receipt]{Status: http.StatusAccepted, Body: receipt}
	}
	return web.NewPut(receipt, created)
}

func (a api) ballot(ctx context.Context, in *VoterParams) (*web.Put[poll.Receipt], error) {
	voter, err := in.voter(ctx)
	if err != nil {
		return nil, err
	}
	receipt, err := a.polls.Receipt(ctx, in.ID, voter)
	return ballotReply(shown(ctx, in.ID, receipt), false), err
}

func (a api) withdraw(ctx context.Context, in *VoterParams) (*struct{}, error) {
	return in.do(ctx, a.polls.Withdraw)
}

func (p VoterParams) do(
	ctx context.Context, act func(ctx context.Context, pollID, voter string) error,
) (*struct{}, error) {
	voter, err := p.voter(ctx)
	if err != nil {
		return nil, err
	}
	return nil, act(ctx, p.ID, voter)
}
