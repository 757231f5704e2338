package counter

import (
	"cmp"
	"context"
	"slices"
	"time"

	"headcount/shared/platform/fault"
)

// Span is how many days a range of dates has by default, and at most.
type Span struct{ Usual, Most int }

// HistorySpan is the span of a history.
var HistorySpan = Span{Usual: 30, Most: 366}

// History returns every day from one date to another, both included. Left
// empty, they give the 30 days that end today.
//
// A day's visits travel from the cache to the counter's record to the day's
// own item, and leave a place only after reaching a later one. Reading in that
// same order cannot miss them.
func (s *Service) History(ctx context.Context, reader Reader, id ID, from, to Date) ([]Day, error) {
	days, err := HistorySpan.Days(from, to, s.Today())
	if err != nil {
		return nil, err
	}
	states, cacheUp := s.cached(ctx, id)
	limited := reader == Anonymous && cacheUp
	if limited {
		if err := s.SpendReads(ctx, id.Group, ForReads, 1); err != nil {
			return nil, err
		}
	}
	stored, err := load(ctx, s.Table, id)
	if err != nil {
		return nil, err
	}
	finished, err := s.Table.Days(ctx, id, stored.Epoch, days[0].Date, days[len(days)-1].Date)
	if err != nil {
		return nil, err
	}
	if limited {
		s.AddReads(ctx, id.Group, len(finished))
	}
	known := slices.Concat(stored.Days, finished)
	if live := states[id]; live.Epoch >= stored.Epoch {
		known = append(known, live.Days...)
	}
	for _, day := range known {
		RaiseDay(days, day)
	}
	return days, nil
}

// RaiseDay raises a day in a list that is in date order, if it is there.
func RaiseDay(days []Day, day Day) {
	if i, found := slices.BinarySearchFunc(days, day, func(a, b Day) int { return cmp.Compare(a.Date, b.Date) }); found {
		days[i].Split = days[i].Max(day.Split)
	}
}

// Days lists the days of a range, each without visits.
func (s Span) Days(from, to, today Date) ([]Day, error) {
	to = cmp.Or(to, today)
	last, err := time.Parse(time.DateOnly, string(to))
	if err != nil {
		return nil, fault.InvalidField("to", "to must be a date such as 2027-03-31")
	}
	from = cmp.Or(from, DateOf(last.AddDate(0, 0, 1-s.Usual)))
	first, err := time.Parse(time.DateOnly, string(from))
	switch {
	case err != nil:
		return nil, fault.InvalidField("from", "from must be a date such as 2027-03-01")
	case first.After(last):
		return nil, fault.InvalidField("from", "from (%s) is after to (%s); swap them", from, to)
	case !first.AddDate(0, 0, s.Most).After(last):
		return nil, fault.InvalidField("from", "%s to %s is more than %d days; ask for it in parts",
			from, to, s.Most)
	}
	var days []Day
	for day := first; !day.After(last); day = day.AddDate(0, 0, 1) {
		days = append(days, Day{Date: DateOf(day)})
	}
	return days, nil
}
