package counter

import (
	"cmp"
	"context"
	"slices"
	"time"

	"headcount/shared/platform/fault"
)

// span is how many days a range of dates has by default, and at most.
type span struct{ usual, most int }

var (
	historySpan = span{usual: 30, most: 366}
	rankingSpan = span{usual: 7, most: 31}
)

// History returns every day from one date to another, both included. Left
// empty, they give the 30 days that end today.
//
// A day's visits travel from the cache to the counter's record to the day's
// own item, and leave a place only after reaching a later one. Reading in that
// same order cannot miss them.
func (s *Service) History(ctx context.Context, reader Reader, id ID, from, to Date) ([]Day, error) {
	days, err := historySpan.days(from, to, s.today())
	if err != nil {
		return nil, err
	}
	states, cacheUp := s.cached(ctx, id)
	limited := reader == Anonymous && cacheUp
	if limited {
		if err := s.spendReads(ctx, id.Group, ForReads, 1); err != nil {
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
		s.addReads(ctx, id.Group, len(finished))
	}
	known := slices.Concat(stored.Days, finished)
	if live := states[id]; live.Epoch >= stored.Epoch {
		known = append(known, live.Days...)
	}
	for _, day := range known {
		raiseDay(days, day)
	}
	return days, nil
}

// raiseDay raises a day in a list that is in date order, if it is there.
func raiseDay(days []Day, day Day) {
	if i, found := slices.BinarySearchFunc(days, day, func(a, b Day) int { return cmp.Compare(a.Date, b.Date) }); found {
		days[i].Split = days[i].Max(day.Split)
	}
}

// days lists the days of a range, each without visits.
func (s span) days(from, to, today Date) ([]Day, error) {
	to = cmp.Or(to, today)
	last, err := time.Parse(time.DateOnly, string(to))
	if err != nil {
		return nil, fault.InvalidField("to", "to must be a date such as 2027-03-31")
	}
	from = cmp.Or(from, DateOf(last.AddDate(0, 0, 1-s.usual)))
	first, err := time.Parse(time.DateOnly, string(from))
	switch {
	case err != nil:
		return nil, fault.InvalidField("from", "from must be a date such as 2027-03-01")
	case first.After(last):
		return nil, fault.InvalidField("from", "from (%s) is after to (%s); swap them", from, to)
	case !first.AddDate(0, 0, s.most).After(last):
		return nil, fault.InvalidField("from", "%s to %s is more than %d days; ask for it in parts", from, to, s.most)
	}
	var days []Day
	for day := first; !day.After(last); day = day.AddDate(0, 0, 1) {
		days = append(days, Day{Date: DateOf(day)})
	}
	return days, nil
}
