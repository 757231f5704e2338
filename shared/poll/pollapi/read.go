package pollapi

import (
	"context"
	"errors"
	"net/http"
	"time"

	"headcount/shared/platform/fault"
	"headcount/shared/platform/name"
	"headcount/shared/poll"
	"headcount/shared/web"
	"headcount/shared/web/auth"
)

func (a api) checkReader(caller auth.Caller, r *http.Request) error {
	if caller.Reaches(r.PathValue("id")) {
		return nil
	}
	_, err := a.publicView(r.Context(), caller, r.PathValue("id"))
	return err
}

// publicView tells a stranger nothing of a private poll, not even that it exists.
func (a api) publicView(ctx context.Context, caller auth.Caller, id string) (poll.View, error) {
	if name.CheckID("poll id", id) == nil {
		if view, err := a.recent.Read(ctx, id); view.Public || err != nil && !errors.Is(err, poll.ErrNotFound) {
			return view, err
		}
	}
	return poll.View{}, caller.Deny("the API key or a voter token for this poll, as it is not public")
}

func (a api) view(ctx context.Context, id string) (poll.View, error) {
	switch caller := web.From(ctx).Caller; {
	case caller.Backend:
		return a.polls.Read(ctx, id)
	case caller.Reaches(id):
		return a.recent.Read(ctx, id)
	default:
		return a.publicView(ctx, caller, id)
	}
}

func (a api) read(ctx context.Context, in *Target) (*web.Reply[poll.View], error) {
	view, err := a.view(ctx, in.ID)
	return &web.Reply[poll.View]{Body: view}, err
}

type pageParams struct {
	Target
	web.Paging
}

// BestTimes is an appointment's best times to meet.
type BestTimes struct {
	Times []poll.Meeting `json:"times" nullable:"false"`
	web.Next
}

func (a api) bestTimes(ctx context.Context, in *pageParams) (*web.Reply[BestTimes], error) {
	view, err := a.view(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	if view.Schedule == nil {
		return nil, fault.Invalidf("only an appointment has best times, and this poll has no schedule; read the poll for its tallies")
	}
	times, next, err := web.Slice("times", in.Paging, view.BestTimes, func(m poll.Meeting) string { return m.Start.Format(time.RFC3339) })
	return &web.Reply[BestTimes]{Body: BestTimes{Times: times, Next: next}}, err
}
