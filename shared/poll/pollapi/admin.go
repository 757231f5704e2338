package pollapi

import (
	"context"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"headcount/shared/poll"
	"headcount/shared/web"
	"headcount/shared/web/auth"
)

type createParams struct {
	Target
	Body poll.Definition
}

func (a api) create(ctx context.Context, in *createParams) (*web.Put[poll.View], error) {
	view, created, err := a.polls.Create(ctx, in.ID, in.Body)
	return web.NewPut(view, created), err
}

// Amendment is a change to a poll. A field that is left out stays.
type Amendment struct {
	Title       *string   `json:"title,omitempty"`
	Description *string   `json:"description,omitempty" doc:"An empty one removes it."`
	Capacity    *int      `json:"capacity,omitempty" minimum:"1" maximum:"1000000"`
	OpensAt     timeLimit `json:"opens_at" required:"false" doc:"Null removes the limit."`
	ClosesAt    timeLimit `json:"closes_at" required:"false" doc:"Null removes the limit."`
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
	view, err := a.polls.Amend(ctx, in.ID, poll.Patch{
		Title: in.Body.Title, Description: in.Body.Description, Capacity: in.Body.Capacity,
		OpensAt: in.Body.OpensAt.to, ClosesAt: in.Body.ClosesAt.to,
	})
	return &web.Reply[poll.View]{Body: view}, err
}

func (a api) close(ctx context.Context, in *Target) (*web.Reply[poll.View], error) {
	view, err := a.polls.Close(ctx, in.ID)
	return &web.Reply[poll.View]{Body: view}, err
}

func (a api) delete(ctx context.Context, in *Target) (*struct{}, error) {
	return nil, a.polls.Delete(ctx, in.ID)
}

// Polls is a page of polls.
type Polls struct {
	Polls []poll.View `json:"polls" nullable:"false"`
	web.Next
}

func (a api) list(ctx context.Context, in *web.Paging) (*web.Reply[Polls], error) {
	const list = web.List("polls")
	after, size, err := list.Page(*in, poll.MaxPollsPerPage)
	if err != nil {
		return nil, err
	}
	page, next, err := a.polls.List(ctx, after, min(size, poll.MaxPollsPerPage), may(ctx, auth.ListBallots))
	return &web.Reply[Polls]{Body: Polls{Polls: page, Next: list.After(next)}}, err
}
