package counterapi

import (
	"context"

	"headcount/shared/counter"
	"headcount/shared/platform/fault"
	"headcount/shared/web"
)

const maxKeysPerRead = 100

type readParams struct {
	Group string   `path:"group"`
	Keys  []string `query:"key,explode" required:"true" doc:"Repeat it for up to 100 keys."`
}

// Counts is the reply to a read.
type Counts struct {
	Counters []counter.Count `json:"counters" nullable:"false" doc:"One for each key, in the order sent."`
}

func (a api) read(ctx context.Context, in *readParams) (*web.Reply[Counts], error) {
	if len(in.Keys) > maxKeysPerRead {
		return nil, fault.InvalidField("key", "the query has %d keys; ask for %d at most at a time",
			len(in.Keys), maxKeysPerRead)
	}
	ids := make([]counter.ID, len(in.Keys))
	for i, key := range in.Keys {
		var err error
		if ids[i], err = counter.NewID(in.Group, key); err != nil {
			return nil, err
		}
	}
	counts, err := a.counters.Read(ctx, readerOf(ctx), ids...)
	return &web.Reply[Counts]{Body: Counts{Counters: counts}}, err
}

func readerOf(ctx context.Context) counter.Reader {
	if web.From(ctx).Backend {
		return counter.Backend
	}
	return counter.Anonymous
}

func (a api) readOne(ctx context.Context, id counter.ID) (counter.Count, error) {
	counts, err := a.counters.Read(ctx, readerOf(ctx), id)
	if err != nil {
		return counter.Count{}, err
	}
	return counts[0], nil
}

// DateRange is the parameters of a history.
type DateRange struct {
	From string `query:"from" example:"2027-03-01" doc:"The first day; by default 29 days before to."`
	To   string `query:"to" example:"2027-03-31" doc:"The last day, which is included; today by default."`
	web.Paging
}

type historyParams struct {
	Target
	DateRange
}

// History is the days of a counter or a group.
type History struct {
	Days []DayCount `json:"days" nullable:"false" doc:"Every day of the range, earliest first."`
	web.Next
}

// DayCount is one day's visits.
type DayCount struct {
	Date   counter.Date `json:"date" format:"date" doc:"In the deployment's time zone."`
	Total  int64        `json:"total" doc:"The sum of pc and mobile. A base belongs to no day."`
	PC     int64        `json:"pc" doc:"Visits from computers."`
	Mobile int64        `json:"mobile" doc:"Visits from phones and tablets."`
}

func (a api) history(ctx context.Context, in *historyParams) (*web.Reply[History], error) {
	id, err := in.id()
	if err != nil {
		return nil, err
	}
	days, err := a.counters.History(ctx, readerOf(ctx), id, counter.Date(in.From), counter.Date(in.To))
	if err != nil {
		return nil, err
	}
	return historyPage(days, in.Paging)
}

func historyPage(days []counter.Day, paging web.Paging) (*web.Reply[History], error) {
	days, next, err := web.Slice("days", paging, days, func(day counter.Day) string { return string(day.Date) })
	history := History{Days: make([]DayCount, len(days)), Next: next}
	for i, day := range days {
		history.Days[i] = DayCount{Date: day.Date, Total: day.Sum(), PC: day.PC, Mobile: day.Mobile}
	}
	return &web.Reply[History]{Body: history}, err
}
