// Package ledger keeps the figures of a group of counters: its totals, days, rankings and change feed.
//
// Each counter has a row for each day on which it changed. A figure reads only the rows of the days in question, and
// never a counter that was idle. A day that is left alone is summed once, and old days are added up in their group.
package ledger

import (
	"time"

	"headcount/shared/counter"
)

// CarriedOver is the day that takes the part of a counter's sums which belongs to no known day. It is no real day, so
// that no ranking reads its rows.
const CarriedOver counter.Date = "1970-01-01"

// Place names a row.
type Place struct {
	counter.ID
	Date counter.Date
}

// Row is what became of one counter on one day.
//
// A row is a copy of numbers that the counter has had. Any two copies can be joined into one that has the later
// numbers of both, so rows may be written twice, late, and in any order.
type Row struct {
	Place
	// Visits is the day's visits in Epoch. A delete on that day starts them afresh.
	Epoch  int64
	Visits counter.Split
	// Change is how far the counter's sums moved during the day, as of Revision. A counter's changes add up to its
	// sums. Its visits would not: there are bases and deletes, and visits that Redis has lost.
	Revision Revision
	Change   counter.Sums
	// Stamp is when the row was last written, for the change feed.
	Stamp time.Time
}

// Revision orders the states of a counter. Step rises with every visit and base of an epoch.
type Revision struct{ Epoch, Step int64 }

func (r Revision) before(other Revision) bool {
	return r.Epoch < other.Epoch || r.Epoch == other.Epoch && r.Step < other.Step
}

// join takes the later of each part of two copies of a row.
func (r Row) join(other Row) Row {
	if r.Epoch < other.Epoch {
		r.Epoch, r.Visits = other.Epoch, other.Visits
	} else if r.Epoch == other.Epoch {
		r.Visits = r.Visits.Max(other.Visits)
	}
	if r.Revision.before(other.Revision) {
		r.Revision, r.Change = other.Revision, other.Change
	}
	r.Stamp = latest(r.Stamp, other.Stamp)
	return r
}

// covers is true if the other copy has no later numbers.
func (r Row) covers(other Row) bool {
	return !r.Revision.before(other.Revision) &&
		(r.Epoch > other.Epoch || r.Epoch == other.Epoch && r.Visits.Covers(other.Visits))
}

// changeRow is the row that takes a record's changes.
func changeRow(r counter.Record) Row {
	row := Row{
		Place: Place{r.ID, r.Baseline.Day}, Epoch: r.Epoch, Change: r.Sums().Minus(r.Baseline.Sums),
		Revision: Revision{Epoch: r.Epoch, Step: 1 + r.BaseVersion + r.Counted.Sum()},
	}
	if day := r.CurrentDay(); day.Date == row.Date {
		row.Visits = day.Split
	}
	return row
}

// visitRows is the visits of a record's days, apart from the day of its changeRow.
func visitRows(r counter.Record) (rows []Row) {
	for _, day := range r.Days {
		if day.Date != r.Baseline.Day {
			rows = append(rows, Row{Place: Place{r.ID, day.Date}, Epoch: r.Epoch, Visits: day.Split})
		}
	}
	return rows
}

// RowsOf is all that the ledger must hold of a record.
func RowsOf(r counter.Record) []Row {
	if r.Baseline.Day == "" {
		return visitRows(r)
	}
	return append(visitRows(r), changeRow(r))
}

func latest(a, b time.Time) time.Time {
	if a.Before(b) {
		return b
	}
	return a
}
