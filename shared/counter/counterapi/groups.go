package counterapi

import (
	"context"

	"headcount/shared/counter"
	"headcount/shared/counter/ledger"
	"headcount/shared/platform/name"
	"headcount/shared/web"
	"headcount/shared/web/auth"
)

type totalsParams struct {
	Group string `path:"group"`
}

func (a api) totals(ctx context.Context, in *totalsParams) (*web.Reply[ledger.Totals], error) {
	if err := name.CheckID("group", in.Group); err != nil {
		return nil, err
	}
	totals, err := a.ledger.Totals(ctx, readerOf(ctx), in.Group)
	return &web.Reply[ledger.Totals]{Body: totals}, err
}

type groupHistoryParams struct {
	Group string `path:"group"`
	DateRange
}

func (a api) groupHistory(ctx context.Context, in *groupHistoryParams) (*web.Reply[History], error) {
	if err := name.CheckID("group", in.Group); err != nil {
		return nil, err
	}
	days, err := a.ledger.History(ctx, readerOf(ctx), in.Group, counter.Date(in.From), counter.Date(in.To))
	if err != nil {
		return nil, err
	}
	return historyPage(days, in.Paging)
}

// Group is a group in the list of groups.
type Group struct {
	ID string `json:"id" doc:"The group's id."`
}

// Groups is a page of the groups that the caller may read.
type Groups struct {
	Groups []Group `json:"groups" nullable:"false" doc:"Those that the key may read."`
	web.Next
}

func (a api) groups(ctx context.Context, in *web.Paging) (*web.Reply[Groups], error) {
	const list web.List = "groups"
	after, size, err := list.Page(*in, 100)
	if err != nil {
		return nil, err
	}
	page := Groups{Groups: []Group{}}
	for id, err := range a.ledger.Groups(ctx, after) {
		if err != nil {
			return nil, err
		}
		if !web.From(ctx).May(auth.ListCounts, id) {
			continue
		}
		if len(page.Groups) == size {
			page.Next = list.After(page.Groups[size-1].ID)
			break
		}
		page.Groups = append(page.Groups, Group{ID: id})
	}
	return &web.Reply[Groups]{Body: page}, nil
}
