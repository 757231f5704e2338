package pollapi

import (
	"context"
	"slices"
	"time"

	"headcount/shared/platform/fault"
	"headcount/shared/platform/name"
	"headcount/shared/poll"
	"headcount/shared/web"
	"headcount/shared/web/auth"
)

// public tells a stranger nothing of a private poll, not even that it exists.
func (a api) public(ctx context.Context, id string) (poll.Definition, bool, error) {
	if name.CheckID("poll id", id) != nil {
		return poll.Definition{}, false, nil
	}
	return a.Polls.Public(ctx, id)
}

func (a api) isPublic(ctx context.Context, id string) (bool, error) {
	_, public, err := a.public(ctx, id)
	return public, err
}

func (a api) view(ctx context.Context, id string) (poll.View, error) {
	caller := web.From(ctx).Caller
	if caller.Backend {
		return a.Views.Read(ctx, id)
	}
	view, err := a.Views.Watch(ctx, id)
	if err == nil && bearer(ctx).CheckToken(view.TokenScope) != nil {
		// What this instance shows may be a second old, and so of the poll before the token's.
		a.Polls.Forget(id)
		a.Views.Forget(id)
		if view, err = a.Views.Watch(ctx, id); err == nil {
			err = bearer(ctx).CheckToken(view.TokenScope)
		}
	}
	if err != nil {
		return view, err
	}
	// A private namesake may have replaced the poll since the caller was let in.
	return view, caller.Authorize(auth.ReadPoll, id, func() (bool, error) { return view.Public, nil })
}

func (a api) read(ctx context.Context, in *Target) (*web.Tagged[poll.View], error) {
	view, err := a.view(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	return web.NewTagged(ctx, view)
}

type pageParams struct {
	Target
	web.Paging
}

// BestTimes is an appointment's best times to meet.
type BestTimes struct {
	Times []poll.BestTime `json:"times" nullable:"false" doc:"The best first."`
	web.Next
}

func (a api) bestTimes(ctx context.Context, in *pageParams) (*web.Tagged[BestTimes], error) {
	view, err := a.view(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	if view.Schedule == nil {
		return nil, fault.Invalidf("only an appointment has best times, and this poll has no schedule; " +
			"read the poll for its tallies")
	}
	times := slices.Clone(view.BestTimes)
	for i := 0; i < len(times) && !web.From(ctx).May(auth.ListBallots, in.ID); i++ {
		times[i].Voters = nil
	}
	var page BestTimes
	page.Times, page.Next, err = web.Slice("times", in.Paging, times, func(t poll.BestTime) string {
		return t.Start.Format(time.RFC3339)
	})
	if err != nil {
		return nil, err
	}
	return web.NewTagged(ctx, page)
}
