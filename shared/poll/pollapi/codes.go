package pollapi

import (
	"context"

	"headcount/shared/poll"
	"headcount/shared/web"
	"headcount/shared/web/auth"
)

// maxCodesBodyBytes holds 1,000 of the longest codes, however they are escaped.
const maxCodesBodyBytes = 1 << 20

// CodeUpload is codes to add to a poll.
type CodeUpload struct {
	Codes []string `json:"codes" nullable:"false" maxItems:"1000" doc:"Each of 1 to 128 bytes, without control characters."`
}

type addCodesParams struct {
	Target
	Body CodeUpload
}

type addedReply struct {
	Added int `header:"Codes-Added" doc:"How many of the codes were new to the poll."`
}

func (a api) addCodes(ctx context.Context, in *addCodesParams) (*addedReply, error) {
	added, err := a.Desk.Codes.Add(ctx, in.ID, in.Body.Codes)
	if err == nil {
		a.Desk.CatchUpBriefly(ctx, in.ID)
	}
	return &addedReply{Added: added}, err
}

type codeParams struct {
	Target
	Code string `query:"code" required:"true" doc:"As it was uploaded."`
}

func (a api) removeCode(ctx context.Context, in *codeParams) (*struct{}, error) {
	return nil, a.Desk.Codes.Remove(ctx, in.ID, in.Code)
}

// Codes is a page of a poll's codes.
type Codes struct {
	Codes []poll.Code `json:"codes" nullable:"false" doc:"One page of the list."`
	web.Next
}

func (a api) codes(ctx context.Context, in *pageParams) (*web.Reply[Codes], error) {
	const list = web.List("codes")
	after, size, err := list.Page(in.Paging, defaultPageSize)
	if err != nil {
		return nil, err
	}
	page, next, err := a.Desk.Codes.List(ctx, in.ID, after, size)
	return &web.Reply[Codes]{Body: Codes{Codes: page, Next: list.After(next)}}, err
}

// shown leaves the code out for a caller who may only read. Whoever may cast a voter's ballot is told the code anyway.
func shown(ctx context.Context, pollID string, receipt poll.Receipt) poll.Receipt {
	if web.From(ctx).May(auth.CastBallot, pollID) {
		return receipt
	}
	return receipt.WithoutCode()
}
