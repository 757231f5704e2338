package pollapi

import (
	"context"
	"fmt"

	"headcount/shared/platform/fault"
	"headcount/shared/platform/name"
	"headcount/shared/poll"
	"headcount/shared/poll/booking"
	"headcount/shared/poll/lifecycle"
	"headcount/shared/web"
	"headcount/shared/web/auth"
)

const defaultPageSize = 100

// Ballots is a page of ballots.
type Ballots struct {
	Ballots []poll.Receipt `json:"ballots" nullable:"false" doc:"One page of the list."`
	web.Next
}

func newBallots(ctx context.Context, pollID string, page []poll.Receipt, next web.Next) *web.Reply[Ballots] {
	for i := range page {
		page[i] = shown(ctx, pollID, page[i])
	}
	return &web.Reply[Ballots]{Body: Ballots{Ballots: page, Next: next}}
}

type ballotsParams struct {
	Target
	Option string     `query:"option" doc:"Only the ballots that chose this option, or this slot."`
	State  poll.State `query:"state" enum:"seated,held" doc:"Only the ballots in this state."`
	web.Paging
}

func (a api) ballots(ctx context.Context, in *ballotsParams) (*web.Reply[Ballots], error) {
	const list = web.List("ballots")
	after, size, err := list.Page(in.Paging, defaultPageSize)
	if err != nil {
		return nil, err
	}
	page, next, err := a.Desk.Listing.Page(ctx, in.ID, booking.Filter{Option: in.Option, State: in.State}, after, size)
	return newBallots(ctx, in.ID, page, list.After(next)), err
}

func (a api) waitlist(ctx context.Context, in *pageParams) (*web.Reply[Ballots], error) {
	const list = web.List("waitlist")
	after, size, err := list.Page(in.Paging, defaultPageSize)
	if err != nil {
		return nil, err
	}
	var from booking.Cursor
	if _, err := fmt.Sscan(after, &from.Number, &from.Position); after != "" && (err != nil || from.Number < 0) {
		return nil, fault.InvalidField("cursor", "cursor is not one that this list gave out; send its next unchanged")
	}
	page, next, err := a.Desk.Waitlist.List(ctx, in.ID, from, size)
	var more web.Next
	if next != nil {
		more = list.After(fmt.Sprint(next.Number, next.Position))
	}
	return newBallots(ctx, in.ID, page, more), err
}

func (a api) attempt(ctx context.Context, in *VoterParams) (*web.Reply[poll.Attempt], error) {
	voter, err := in.voter(ctx)
	if err != nil {
		return nil, err
	}
	attempt, err := a.Desk.Attempts.Find(ctx, in.ID, voter.ID)
	return &web.Reply[poll.Attempt]{Body: attempt}, err
}

func (a api) revoke(ctx context.Context, in *VoterParams) (*struct{}, error) {
	return in.do(ctx, a.Desk.Removals.Revoke)
}

func (a api) erase(ctx context.Context, in *VoterParams) (*struct{}, error) {
	return in.do(ctx, a.Desk.Erasures.Erase)
}

func (a api) unbar(ctx context.Context, in *VoterParams) (*struct{}, error) {
	return in.do(ctx, a.Desk.Removals.Unbar)
}

func (p VoterParams) do(
	ctx context.Context, act func(ctx context.Context, pollID, voter string) error,
) (*struct{}, error) {
	voter, err := p.voter(ctx)
	if err != nil {
		return nil, err
	}
	return nil, act(ctx, p.ID, voter.ID)
}

// Erasures is the result of erasing a voter from many polls.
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
	after, _, err := list.Page(in.Paging, defaultPageSize)
	if err != nil {
		return nil, err
	}
	of := lifecycle.Selection{After: after, Allowed: may(ctx, auth.ManagePoll)}
	ids, next, err := a.Desk.Erasures.EraseEverywhere(ctx, voter, of, in.Limit)
	return &web.Reply[Erasures]{Body: Erasures{Polls: ids, Next: list.After(next)}}, err
}

// may says for which polls the caller is allowed an action.
func may(ctx context.Context, action auth.Action) func(id string) bool {
	return func(id string) bool { return web.From(ctx).May(action, id) }
}
