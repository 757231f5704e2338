package pollapi

import (
	"context"
	"fmt"

	"headcount/shared/platform/fault"
	"headcount/shared/platform/name"
	"headcount/shared/poll"
	"headcount/shared/web"
	"headcount/shared/web/auth"
)

const defaultPageSize = 100

// Ballots is a page of ballots.
type Ballots struct {
	Ballots []poll.Receipt `json:"ballots" nullable:"false"`
	web.Next
}

func newBallots(ctx context.Context, pollID string, page []poll.Receipt, next web.Next) *web.Reply[Ballots] {
	for i := range page {
		page[i] = shown(ctx, pollID, page[i])
	}
	return &web.Reply[Ballots]{Body: Ballots{Ballots: page, Next: next}}
}

func (a api) ballots(ctx context.Context, in *pageParams) (*web.Reply[Ballots], error) {
	const list = web.List("ballots")
	after, size, err := list.Page(in.Paging, defaultPageSize)
	if err != nil {
		return nil, err
	}
	page, next, err := a.polls.Receipts(ctx, in.ID, after, size)
	return newBallots(ctx, in.ID, page, list.After(next)), err
}

func (a api) waitlist(ctx context.Context, in *pageParams) (*web.Reply[Ballots], error) {
	const list = web.List("waitlist")
	after, size, err := list.Page(in.Paging, defaultPageSize)
	if err != nil {
		return nil, err
	}
	var from poll.ListCursor
	if _, err := fmt.Sscan(after, &from.Place, &from.Position); after != "" && (err != nil || from.Place < 0) {
		return nil, fault.Invalidf("cursor is not one that this list gave out; send its next unchanged")
	}
	page, next, err := a.polls.Waitlist(ctx, in.ID, from, size)
	var more web.Next
	if next != nil {
		more = list.After(fmt.Sprint(next.Place, next.Position))
	}
	return newBallots(ctx, in.ID, page, more), err
}

func (a api) attempt(ctx context.Context, in *VoterParams) (*web.Reply[poll.Attempt], error) {
	voter, err := in.voter(ctx)
	if err != nil {
		return nil, err
	}
	attempt, err := a.polls.Attempt(ctx, in.ID, voter)
	return &web.Reply[poll.Attempt]{Body: attempt}, err
}

func (a api) revoke(ctx context.Context, in *VoterParams) (*struct{}, error) {
	return in.do(ctx, a.polls.Revoke)
}

func (a api) erase(ctx context.Context, in *VoterParams) (*struct{}, error) {
	return in.do(ctx, a.polls.Erase)
}

// Erasures is the result of erasing a voter from a page of polls.
type Erasures struct {
	Polls []string `json:"polls" nullable:"false" doc:"The polls that knew the voter."`
	web.Next
}

type erasureParams struct {
	Voter string `query:"voter" required:"true" doc:"Up to 256 bytes of UTF-8 without control characters."`
	web.Paging
}

func (a api) eraseEverywhere(ctx context.Context, in *erasureParams) (*web.Reply[Erasures], error) {
	const list = web.List("erasures")
	voter, err := name.Voter(in.Voter)
	if err != nil {
		return nil, err
	}
	after, size, err := list.Page(in.Paging, poll.MaxPollsPerPage)
	if err != nil {
		return nil, err
	}
	size = min(size, poll.MaxPollsPerPage)
	ids, next, err := a.polls.EraseEverywhere(ctx, voter, after, size, may(ctx, auth.ManagePoll))
	return &web.Reply[Erasures]{Body: Erasures{Polls: ids, Next: list.After(next)}}, err
}

// may says for which polls the caller is allowed an action.
func may(ctx context.Context, action auth.Action) func(id string) bool {
	return func(id string) bool { return web.From(ctx).May(action, id) }
}
