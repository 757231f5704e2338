package pollapi

import (
	"context"
	"errors"
	"time"

	"headcount/shared/platform/fault"
	"headcount/shared/platform/name"
	"headcount/shared/poll"
	"headcount/shared/web"
)

func (a api) isPublic(ctx context.Context, id string) (bool, error) {
	if name.CheckID("poll id", id) != nil {
		return false, nil
	}
	view, err := a.recent.Read(ctx, id)
	if errors.Is(err, poll.ErrNotFound) {
		return false, nil
	}
	return view.Public, err
}

func (a api) view(ctx context.Context, id string) (poll.View, error) {
	if web.From(ctx).Backend {
		return a.polls.Read(ctx, id)
	}
	return a.recent.Read(ctx, id)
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
