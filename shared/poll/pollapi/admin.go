package pollapi

import (
	"context"
	"errors"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"headcount/shared/poll"
	"headcount/shared/poll/lifecycle"
	"headcount/shared/poll/tally"
	"headcount/shared/web"
	"headcount/shared/web/auth"
)

type createParams struct {
	Target
	Body poll.Definition
}

func (a api) create(ctx context.Context, in *createParams) (*web.Put[poll.View], error) {
	for {
		p, created, err := a.Polls.Create(ctx, in.ID, in.Body)
		if err != nil {
			return nil, err
		}
		if created {
			return web.NewPut(a.Views.OfNew(p), true), nil
		}
		// The poll that was there may have been deleted since.
		if view, err := a.Views.ReadChanged(ctx, p); !errors.Is(err, poll.ErrNotFound) {
			return web.NewPut(view, false), err
		}
	}
}

// Amendment is a change to a poll. A field that is left out stays.
type Amendment struct {
	Title         *string       `json:"title,omitempty" doc:"One line of up to 500 characters."`
	Description   *string       `json:"description,omitempty" doc:"An empty one removes it."`
	Capacity      *int          `json:"capacity,omitempty" minimum:"1" maximum:"1000000" doc:"No fewer than the seats that are taken."`
	OpensAt       timeLimit     `json:"opens_at" required:"false" doc:"Null removes the limit."`
	ClosesAt      timeLimit     `json:"closes_at" required:"false" doc:"Null removes the limit."`
	Waitlist      *int          `json:"waitlist,omitempty" minimum:"0" maximum:"10000" doc:"A longer list, or a first one."`
	Options       []poll.Option `json:"options,omitempty" maxItems:"50" doc:"A known id gets the label or the higher capacity that is sent, and a new id is added at the end. Those left out stay."`
	Schedule      *MoreDays     `json:"schedule,omitempty" doc:"More days for an appointment."`
	PollCreatedAt time.Time     `json:"poll_created_at,omitzero" required:"false" doc:"The created_at of the poll that is meant. Another poll with its id answers 409 poll_replaced."`
}

// MoreDays extends an appointment.
type MoreDays struct {
	To string `json:"to" example:"2027-03-13" doc:"A later last day. Every stored choice keeps its time."`
}

// timeLimit tells a field that is absent (nil) from one that is null (the zero time).
type timeLimit struct{ to *time.Time }

func (l *timeLimit) UnmarshalJSON(data []byte) error {
	l.to = new(time.Time)
	return l.to.UnmarshalJSON(data)
}

func (*timeLimit) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeString, Format: "date-time", Nullable: true}
}

type amendParams struct {
	Target
	Body Amendment
}

func (a api) amend(ctx context.Context, in *amendParams) (*web.Reply[poll.View], error) {
	body := in.Body
	patch := poll.Patch{
		Title: body.Title, Description: body.Description, Capacity: body.Capacity, Waitlist: body.Waitlist,
		OpensAt: body.OpensAt.to, ClosesAt: body.ClosesAt.to, Options: body.Options,
	}
	if body.Schedule != nil {
		patch.LastDay = &body.Schedule.To
	}
	p, err := a.Polls.Amend(ctx, in.ID, body.PollCreatedAt, patch)
	return a.changed(ctx, p, err)
}

// changed answers a change of a poll, after giving any new room to those who wait.
func (a api) changed(ctx context.Context, p poll.Poll, err error) (*web.Reply[poll.View], error) {
	if err != nil {
		return nil, err
	}
	a.Desk.CatchUpBriefly(ctx, p.ID)
	view, err := a.Views.ReadChanged(ctx, p)
	return &web.Reply[poll.View]{Body: view}, err
}

func (a api) close(ctx context.Context, in *Target) (*web.Reply[poll.View], error) {
	p, err := a.Polls.Close(ctx, in.ID)
	return a.changed(ctx, p, err)
}

func (a api) reopen(ctx context.Context, in *Target) (*web.Reply[poll.View], error) {
	p, err := a.Polls.Reopen(ctx, in.ID)
	return a.changed(ctx, p, err)
}

func (a api) delete(ctx context.Context, in *Target) (*struct{}, error) {
	defer a.Views.Forget(in.ID)
	return nil, a.Polls.Delete(ctx, in.ID)
}

// Polls is a page of polls.
type Polls struct {
	Polls []poll.View `json:"polls" nullable:"false" doc:"Those that the key may read."`
	web.Next
}

type listParams struct {
	Prefix string      `query:"prefix" maxLength:"64" doc:"Only the polls whose id starts with this."`
	Status poll.Status `query:"status" enum:"scheduled,open,full,closed" doc:"Only the polls with this status."`
	web.Paging
}

func (a api) list(ctx context.Context, in *listParams) (*web.Reply[Polls], error) {
	const list = web.List("polls")
	after, size, err := list.Page(in.Paging, tally.MaxPollsPerPage)
	if err != nil {
		return nil, err
	}
	of := lifecycle.Selection{Prefix: in.Prefix, After: after, Allowed: may(ctx, auth.ListBallots)}
	page, next, err := a.Views.List(ctx, of, in.Status, min(size, tally.MaxPollsPerPage))
	return &web.Reply[Polls]{Body: Polls{Polls: page, Next: list.After(next)}}, err
}
