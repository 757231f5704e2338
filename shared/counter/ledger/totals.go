package ledger

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"headcount/shared/counter"
)

// Totals is a group's figures as callers see them.
type Totals struct {
	Total  int64     `json:"total" doc:"The sum of pc, mobile and other."`
	PC     int64     `json:"pc" doc:"Visits from computers, with the bases."`
	Mobile int64     `json:"mobile" doc:"Visits from phones and tablets, with the bases."`
	Other  int64     `json:"other" doc:"Visits of unknown device, which only a base has."`
	Today  int64     `json:"today" doc:"Visits since midnight in the deployment's time zone."`
	AsOf   time.Time `json:"as_of" doc:"The figures include every flush that had ended by then."`
}

// Totals adds up a group's stored counters. For an anonymous reader they may be SummaryLife old.
func (r *Reader) Totals(ctx context.Context, reader counter.Reader, group string) (Totals, error) {
	summarize := r.summarize
	if reader == counter.Anonymous {
		summarize = r.sharedSummary
	}
	summary, err := summarize(ctx, group)
	sums, today := summary.Sums, r.Counters.Today()
	totals := Totals{Total: sums.Total(), PC: sums.PC, Mobile: sums.Mobile, Other: sums.Other, AsOf: summary.AsOf}
	for _, day := range summary.Days {
		if day.Date >= today {
			totals.Today += day.Sum()
		}
	}
	return totals, err
}

// History is the days of a whole group, as of the last flush.
func (r *Reader) History(
	ctx context.Context, reader counter.Reader, group string, from, to counter.Date,
) ([]counter.Day, error) {
	days, err := counter.HistorySpan.Days(from, to, r.Counters.Today())
	if err != nil {
		return nil, err
	}
	from, to = days[0].Date, days[len(days)-1].Date
	if reader != counter.Anonymous {
		if err := r.checkComplete(ctx); err != nil {
			return nil, err
		}
		stored, err := r.summedDays(ctx, group, from, to)
		for _, day := range stored {
			counter.RaiseDay(days, counter.Day{Date: day.Date, Split: day.Visits})
		}
		return days, err
	}
	summary, err := r.sharedSummary(ctx, group)
	if err != nil {
		return nil, err
	}
	if err := r.Counters.SpendReads(ctx, group, counter.ForReads, 1); err != nil {
		return nil, err
	}
	stored, err := r.Table.GroupDays(ctx, group, from, to)
	r.Counters.AddReads(ctx, group, len(stored)-1)
	for _, day := range stored {
		shared := slices.IndexFunc(summary.Days, func(d counter.Day) bool { return d.Date == day.Date })
		if !day.Sealed && shared >= 0 {
			day.Visits = summary.Days[shared].Split
		}
		counter.RaiseDay(days, counter.Day{Date: day.Date, Split: day.Visits})
	}
	return days, err
}

// summedDays gives a group's days from one date to another, each with the sums of its rows.
func (r *Reader) summedDays(ctx context.Context, group string, from, to counter.Date) ([]Day, error) {
	days, err := r.Table.GroupDays(ctx, group, from, to)
	if err != nil {
		return nil, err
	}
	sums, ctx := errgroup.WithContext(ctx)
	sums.SetLimit(daysAtOnce)
	for i := range days {
		sums.Go(func() (err error) {
			days[i], err = sumRows(ctx, r.Table, days[i])
			return err
		})
	}
	return days, sums.Wait()
}

func (r *Reader) summarize(ctx context.Context, id string) (Summary, error) {
	if err := r.checkComplete(ctx); err != nil {
		return Summary{}, err
	}
	summary, today := Summary{AsOf: r.Counters.Now().UTC().Truncate(time.Millisecond)}, r.Counters.Today()
	group, err := r.Table.Group(ctx, id)
	if err != nil {
		return summary, err
	}
	summary.Sums = group.Change
	days, err := r.summedDays(ctx, id, group.rest(), "")
	for _, day := range days {
		summary.Sums = summary.Sums.Plus(day.Change)
		if !day.Sealed || day.Date >= today {
			summary.Days = append(summary.Days, counter.Day{Date: day.Date, Split: day.Visits})
		}
	}
	return summary, err
}
