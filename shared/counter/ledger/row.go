package counter

import (
	"context"
	"iter"
	"time"
)

// Row is what became of one counter on one day. A group's rows are its ledger: the group's totals, days, rankings
// and changes are all read from the rows of the days in question, and never from counters that were idle.
//
// A row is a copy of numbers that the counter has had. Any two copies can be joined into one that has the later
// numbers of both, so rows may be written twice, late, and in any order.
type Row struct {
	ID
	Date Date
	// Visits is the day's visits in Epoch. A delete on that day starts them afresh.
	Epoch  int64
	Visits Split
	// Change is how far the counter's sums moved during the day, as of Revision. A counter's changes add up to its
	// sums. Its visits would not: there are bases and deletes, and visits that Redis has lost.
	Revision Revision
	Change   Sums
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
	if r.Stamp.Before(other.Stamp) {
		r.Stamp = other.Stamp
	}
	return r
}

// covers is true if the other copy has no later numbers.
func (r Row) covers(other Row) bool {
	return !r.Revision.before(other.Revision) &&
		(r.Epoch > other.Epoch || r.Epoch == other.Epoch && r.Visits.covers(other.Visits))
}

// Account says which row takes a counter's changes. It is stored with the counter, so all writers agree on it.
type Account struct {
	// Day never moves back. Before it moves on, its row is brought up to date, and then never changes again.
	Day Date
	// Opening is the counter's sums as they were when the account moved to Day.
	Opening Sums
}

// row is the row of the record's account.
func (r Record) row() Row {
	row := Row{
		ID: r.ID, Date: r.Account.Day, Epoch: r.Epoch,
		Revision: r.Revision(), Change: r.Sums().minus(r.Account.Opening),
	}
	if day := r.CurrentDay(); day.Date == row.Date {
		row.Visits = day.Split
	}
	return row
}

// otherRows is the visits of the record's days, apart from that of its account.
func (r Record) otherRows() (rows []Row) {
	for _, day := range r.Days {
		if day.Date != r.Account.Day {
			rows = append(rows, Row{ID: r.ID, Date: day.Date, Epoch: r.Epoch, Visits: day.Split})
		}
	}
	return rows
}

// rows is all that the ledger must hold of the record.
func (r Record) rows() []Row {
	if r.Account.Day == "" {
		return r.otherRows()
	}
	return append(r.otherRows(), r.row())
}

// GroupDay is one day of a group's ledger. A writer opens the day before it writes a row. A day that has been left
// alone for a while is sealed: its rows are summed once, and readers take the sum until it is opened again.
type GroupDay struct {
	Group string
	Date  Date
	// Version rises with each opening, and is zero for a day that has had none.
	Version  int64
	OpenedAt time.Time
	Sealed   bool
	// Visits and Change are the sums of the rows, as of the last sealing.
	Visits Split
	Change Sums
}

// Intent says that a flush is storing counters of a group. A flush removes it once it has written their rows too,
// so one that is left behind means that rows may be missing.
type Intent struct {
	Group, ID string
	// Since is before the flush's first write, and Renewed at most renewEvery before its last.
	Since, Renewed time.Time
	// After is the key up to which the group has been checked for missing rows.
	After string
}

// Ledger holds the groups' ledgers. A conditional write reports fault.ErrStale.
type Ledger interface {
	// Rows gives a counter's rows on some days, and leaves out those that do not exist.
	Rows(ctx context.Context, id ID, dates ...Date) (map[Date]Row, error)
	// SaveRow stores a row, unless the stored one is later in any part.
	SaveRow(ctx context.Context, row Row) error
	// DayRows gives a day's rows in key order, expecting to be asked for at least about pageSize of them.
	DayRows(ctx context.Context, group string, date Date, after string, pageSize int) iter.Seq2[Row, error]
	// DayVisits gives all of a day's rows, with only their keys, epochs and visits.
	DayVisits(ctx context.Context, group string, date Date) iter.Seq2[Row, error]

	GroupDay(ctx context.Context, group string, date Date) (GroupDay, error)
	// GroupDays gives the days that have been opened, in order. An empty date sets no bound.
	GroupDays(ctx context.Context, group string, from, to Date) ([]GroupDay, error)
	// OpenDay unseals a day, and raises its OpenedAt to at.
	OpenDay(ctx context.Context, group string, date Date, at time.Time) error
	// SealDay stores a day's sums, if it is still at the same version.
	SealDay(ctx context.Context, day GroupDay) error

	AddGroup(ctx context.Context, group string) error
	Groups(ctx context.Context, after string) iter.Seq2[string, error]

	SaveIntent(ctx context.Context, intent Intent) error
	DropIntent(ctx context.Context, intent Intent) error
	// Intents gives every intent, with those of a group together.
	Intents(ctx context.Context) ([]Intent, error)
}

// sumRows fills in the sums of a day that is not sealed.
func sumRows(ctx context.Context, ledger Ledger, day GroupDay) (GroupDay, error) {
	const pageSize = 3000
	if day.Sealed {
		return day, nil
	}
	day.Visits, day.Change = Split{}, Sums{}
	for row, err := range ledger.DayRows(ctx, day.Group, day.Date, "", pageSize) {
		if err != nil {
			return day, err
		}
		day.Visits = Split{PC: day.Visits.PC + row.Visits.PC, Mobile: day.Visits.Mobile + row.Visits.Mobile}
		day.Change = day.Change.plus(row.Change)
	}
	return day, nil
}
