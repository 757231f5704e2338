package pollapi

import (
	"context"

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
	Choices []string `json:"choices,omitempty" doc:"Option ids, or slot starts as RFC 3339 instants in any offset. A sign-up has none."`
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
	var choices []string
	if in.Body != nil {
		choices = in.Body.Choices
	}
	receipt, created, err := a.polls.Cast(ctx, in.ID, voter, choices)
	return web.NewPut(receipt, created), err
}

func (a api) ballot(ctx context.Context, in *VoterParams) (*web.Reply[poll.Receipt], error) {
	voter, err := in.voter(ctx)
	if err != nil {
		return nil, err
	}
	receipt, err := a.polls.Receipt(ctx, in.ID, voter)
	return &web.Reply[poll.Receipt]{Body: receipt}, err
}

func (a api) withdraw(ctx context.Context, in *VoterParams) (*struct{}, error) {
	return in.do(ctx, a.polls.Withdraw)
}

func (a api) erase(ctx context.Context, in *VoterParams) (*struct{}, error) {
	return in.do(ctx, a.polls.Erase)
}

func (p VoterParams) do(ctx context.Context, act func(ctx context.Context, pollID, voter string) error) (*struct{}, error) {
	voter, err := p.voter(ctx)
	if err != nil {
		return nil, err
	}
	return nil, act(ctx, p.ID, voter)
}
