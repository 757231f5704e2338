package pollapi

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"headcount/shared/platform/fault"
	"headcount/shared/platform/name"
	"headcount/shared/poll"
	"headcount/shared/poll/booking"
	"headcount/shared/web"
)

// VoterParams is the parameters that name a ballot.
type VoterParams struct {
	Target
	Voter string `query:"voter" doc:"Whose ballot: required with the API key. Up to 256 bytes of UTF-8 without control characters."`
}

// bearer is the voter of the request's token, if it has one.
func bearer(ctx context.Context) poll.Voter {
	caller := web.From(ctx).Caller
	return poll.Voter{ID: caller.Voter, TokenScope: caller.Incarnation}
}

// voter is whom the backend names, or else the bearer of the token.
func (p VoterParams) voter(ctx context.Context) (poll.Voter, error) {
	if !web.From(ctx).Backend {
		return bearer(ctx), nil
	}
	id, err := name.Voter(p.Voter)
	return poll.Voter{ID: id}, err
}

// ConditionalParams is the parameters of a request that changes a ballot.
type ConditionalParams struct {
	VoterParams
	IfMatch string `header:"If-Match" doc:"The ETag of the state that the voter saw. If it has moved on, the answer is 412 ballot_changed, unless the ballot already is as asked."`
}

// Cast is the body of a ballot.
type Cast struct {
	Choices       []string  `json:"choices,omitempty" doc:"Option ids, or slot starts as RFC 3339 instants in any offset. A sign-up has none."`
	Name          *string   `json:"name,omitempty" doc:"One line of up to 80 characters. Left out, the ballot keeps its name; empty, it loses it."`
	Seats         int       `json:"seats,omitempty" minimum:"1" maximum:"10" doc:"Up to the poll's max_seats, all or none. Left out, a new ballot has one and any other keeps its seats."`
	Wait          bool      `json:"wait,omitempty" doc:"On a poll with a list, a newcomer whose option has too few seats waits for it."`
	PollCreatedAt time.Time `json:"poll_created_at,omitzero" required:"false" doc:"The created_at of the poll that the voter saw. Another poll with its id answers 409 poll_replaced."`
}

type castParams struct {
	ConditionalParams
	Body *Cast
}

// stateReply tells a voter's state.
type stateReply struct {
	Status int
	ETag   string `header:"ETag" doc:"Send it as If-Match, so as not to overwrite a later state. A 404 and a 412 have one too."`
	Body   poll.Receipt
}

func newStateReply(answer booking.Answer) *stateReply {
	reply := &stateReply{Status: http.StatusOK, ETag: answer.ETag, Body: answer.Receipt}
	if answer.Receipt.State == poll.Waiting {
		reply.Status = http.StatusAccepted
	} else if answer.Created {
		reply.Status = http.StatusCreated
	}
	return reply
}

// refuseWithTag gives a refusal the tag of the state that it rests on.
func refuseWithTag(ctx context.Context, etag string, refusal error) error {
	if _, definite := errors.AsType[*fault.Refusal](refusal); definite && etag != "" {
		web.From(ctx).Header().Set("ETag", etag)
	}
	return refusal
}

func (a api) submit(ctx context.Context, in ConditionalParams, sent poll.Submission) (booking.Answer, error) {
	voter, err := in.voter(ctx)
	if err != nil {
		return booking.Answer{}, err
	}
	sent.IfMatch = in.IfMatch
	answer, err := a.Desk.Voting.Submit(ctx, in.ID, voter, sent)
	return answer, refuseWithTag(ctx, answer.ETag, err)
}

func (a api) cast(ctx context.Context, in *castParams) (*stateReply, error) {
	body := cmp.Or(in.Body, &Cast{})
	answer, err := a.submit(ctx, in.ConditionalParams, poll.Submission{
		Choices: body.Choices, Name: body.Name, Seats: body.Seats, Wait: body.Wait, PollCreatedAt: body.PollCreatedAt,
	})
	return newStateReply(answer), err
}

type withdrawnReply struct {
	ETag string `header:"ETag" doc:"The tag of the state that the voter is left in."`
}

func (a api) withdraw(ctx context.Context, in *ConditionalParams) (*withdrawnReply, error) {
	answer, err := a.submit(ctx, *in, poll.Submission{Withdraw: true})
	return &withdrawnReply{ETag: answer.ETag}, err
}

func (a api) ballot(ctx context.Context, in *VoterParams) (*stateReply, error) {
	voter, err := in.voter(ctx)
	if err != nil {
		return nil, err
	}
	answer, err := a.Desk.Voting.Read(ctx, in.ID, voter, !web.From(ctx).Backend)
	if state := answer.Receipt.State; err == nil && !state.Live() {
		none := *poll.ErrNoBallot
		none.State = string(state)
		return nil, refuseWithTag(ctx, answer.ETag, &none)
	}
	answer.Receipt = shown(ctx, in.ID, answer.Receipt)
	return newStateReply(answer), err
}

// ReceiptParams is the parameters that name one receipt.
type ReceiptParams struct {
	Target
	Voter   string `query:"voter" required:"true" doc:"Up to 256 bytes of UTF-8 without control characters."`
	Receipt string `query:"receipt" required:"true" maxLength:"100" doc:"The id of the ballot that is meant."`
}

type confirmParams struct {
	ReceiptParams
	IfMatch string `header:"If-Match" doc:"The ETag of the hold that was paid for. If the voter has changed it since, the answer is 412 ballot_changed, and it stays held."`
}

func (a api) confirm(ctx context.Context, in *confirmParams) (*web.Reply[poll.Receipt], error) {
	voter, err := name.Voter(in.Voter)
	if err != nil {
		return nil, err
	}
	seated, err := a.Desk.Holds.Confirm(ctx, in.ID, voter, in.Receipt, in.IfMatch)
	return &web.Reply[poll.Receipt]{Body: seated}, err
}

func (a api) release(ctx context.Context, in *ReceiptParams) (*struct{}, error) {
	voter, err := name.Voter(in.Voter)
	if err != nil {
		return nil, err
	}
	return nil, a.Desk.Removals.Release(ctx, in.ID, voter, in.Receipt)
}
