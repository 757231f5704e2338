package counterapi

import (
	"cmp"
	"context"

	"headcount/shared/counter"
	"headcount/shared/counter/ledger"
	"headcount/shared/platform/fault"
	"headcount/shared/platform/name"
	"headcount/shared/web"
)

// Listing is a page of a group's counters.
type Listing struct {
	Counters []counter.Entry `json:"counters" nullable:"false" doc:"In the order of the list. Deleted ones are left out."`
	web.Next
}

type allParams struct {
	Group string `path:"group"`
	web.Paging
}

func (a api) all(ctx context.Context, in *allParams) (*web.Reply[Listing], error) {
	return listPage("all", in.Group, in.Paging, 100, func(after string, size int) ([]counter.Entry, string, error) {
		return a.counters.List(ctx, in.Group, counter.ByKey, after, size)
	})
}

type topParams struct {
	Group  string `path:"group"`
	From   string `query:"from" example:"2027-03-01" doc:"The first of 31 days at most; by default 6 days before to."`
	To     string `query:"to" example:"2027-03-07" doc:"The last day, which is included; today by default."`
	Device string `query:"device" enum:"pc,mobile" doc:"With from or to, ranks by this device's visits alone."`
	web.Paging
}

func (a api) top(ctx context.Context, in *topParams) (*web.Reply[Listing], error) {
	if in.From != "" || in.To != "" {
		period := ledger.Period{From: counter.Date(in.From), To: counter.Date(in.To), Device: counter.Device(in.Device)}
		list := web.List("top " + in.From + " " + in.To + " " + in.Device)
		return listPage(list, in.Group, in.Paging, 10, func(after string, size int) ([]counter.Entry, string, error) {
			return a.ledger.Rank(ctx, in.Group, period, after, size)
		})
	}
	if in.Device != "" {
		return nil, fault.InvalidField("device", "only a period is ranked by device; add from or to, or leave device out")
	}
	return listPage("top", in.Group, in.Paging, 10, func(after string, size int) ([]counter.Entry, string, error) {
		return a.counters.List(ctx, in.Group, counter.ByTotal, after, size)
	})
}

func listPage(
	list web.List, group string, paging web.Paging, defaultSize int,
	read func(after string, size int) ([]counter.Entry, string, error),
) (*web.Reply[Listing], error) {
	after, size, err := list.Page(paging, defaultSize)
	if err := cmp.Or(name.CheckID("group", group), err); err != nil {
		return nil, err
	}
	page, next, err := read(after, size)
	return &web.Reply[Listing]{Body: Listing{Counters: page, Next: list.After(next)}}, err
}

type changesParams struct {
	Group  string `path:"group"`
	Cursor string `query:"cursor" doc:"The cursor of the last reply."`
	Limit  int    `query:"limit" minimum:"1" doc:"The most counters to return. A page may hold fewer: go by more."`
}

// Changes is a page of the change feed.
type Changes struct {
	Counters []ledger.Change `json:"counters" nullable:"false" doc:"Each as it is stored now."`
	Cursor   string          `json:"cursor" doc:"Keep it once the counters are applied, and send it next time."`
	More     bool            `json:"more" doc:"Whether to ask again at once."`
}

func (a api) changes(ctx context.Context, in *changesParams) (*web.Reply[Changes], error) {
	feed := web.List("changes " + in.Group)
	position, size, err := feed.Page(web.Paging{Limit: in.Limit, Cursor: in.Cursor}, web.MaxPageSize)
	if err := cmp.Or(name.CheckID("group", in.Group), err); err != nil {
		return nil, err
	}
	page, err := a.ledger.Changes(ctx, in.Group, position, size)
	changes := Changes{Counters: page.Counters, Cursor: feed.After(page.Position).Next, More: page.More}
	return &web.Reply[Changes]{Body: changes}, err
}
