package counter

import (
	"cmp"
	"context"
	"slices"
	"time"

	"headcount/shared/platform/fault"
)

const (
	maxHistoryDays     = 366
	defaultHistoryDays = 30
)

// History returns every day from one date to another, both included. Left
// empty, they give the 30 days that end today.
//
// A day's visits travel from the cache to the counter's record to the day's
// own item, and leave a place only after reaching a later one. Reading in that
// same order cannot miss them.
func (s *Service) History(ctx context.Context, id ID, from, to Date) ([]Day, error) {
	days, err := calendar(from, cmp.Or(to, s.today()))
	if err != nil {
		return nil, err
	}
	states, _ := s.cached(ctx, id)
	stored, err := load(ctx, s.Table, id)
	if err != nil {
		return nil, err
	}
	finished, err := s.Table.Days(ctx, id, stored.Epoch, days[0].Date, days[len(days)-1].Date)
	if err != nil {
		return nil, err
	}
	known := slices.Concat(stored.Days, finished)
	if live := states[id]; live.Epoch >= stored.Epoch {
		known = append(known, live.Days...)
	}
	for _, day := range known {
		if i, ok := slices.BinarySearchFunc(days, day.Date, func(d Day, date Date) int { return cmp.Compare(d.Date, date) }); ok {
			days[i].Split = days[i].Max(day.Split)
		}
	}
	return days, nil
}

// calendar lists the days of a range, each without visits.
func calendar(from, to Date) ([]Day, error) {
	last, err := time.Parse(time.DateOnly, string(to))
	if err != nil {
		return nil, fault.Invalidf("to must be a date such as 2027-03-31")
	}
	from = cmp.Or(from, DateOf(last.AddDate(0, 0, 1-defaultHistoryDays)))
	first, err := time.Parse(time.DateOnly, string(from))
	switch {
	case err != nil:
		return nil, fault.Invalidf("from must be a date such as 2027-03-01")
	case first.After(last):
		return nil, fault.Invalidf("from (%s) is after to (%s); swap them", from, to)
	case !first.AddDate(0, 0, maxHistoryDays).After(last):
		return nil, fault.Invalidf("%s to %s is more than %d days; ask for it in parts", from, to, maxHistoryDays)
	}
	var days []Day
	for day := first; !day.After(last); day = day.AddDate(0, 0, 1) {
		days = append(days, Day{Date: DateOf(day)})
	}
	return days, nil
}
