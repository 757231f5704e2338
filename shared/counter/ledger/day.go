package ledger

import (
	"context"
	"iter"
	"time"

	"headcount/shared/counter"
)

const (
	// recentDays is how long a day stays out of its group's sums. The feed's cursors last as long, and so seldom need a
	// day that is in them.
	recentDays = 7
	// daysAtOnce is how many days' rows are read at once.
	daysAtOnce = 3
)

// Day is one day of a group's ledger. A writer opens the day before it writes a row. A day that has been left alone
// for a while is sealed: its rows are summed once, and readers take the sum until it is opened again.
type Day struct {
	Group string
	Date  counter.Date
	// Version rises with each opening, and is zero for a day that has had none.
	Version  int64
	OpenedAt time.Time
	Sealed   bool
	// Visits and Change are the sums of the rows, as of the last sealing.
	Visits counter.Split
	Change counter.Sums
}

func (d Day) plus(row Row) Day {
	d.Visits, d.Change = d.Visits.Plus(row.Visits), d.Change.Plus(row.Change)
	return d
}

// Group adds up a group's old days, so that reading its figures costs the same at any age. Every day up to Through is
// sealed: whoever opens one empties the Group in the same transaction, and the next sealing fills it again.
type Group struct {
	ID string
	// Version rises with each write, and whenever a new or a sealed day is opened.
	Version int64
	Through counter.Date
	// Change is the sum over those days, and OpenedAt is the last opening of any of them.
	Change   counter.Sums
	OpenedAt time.Time
}

// rest is the first date that the group does not cover, or empty if it covers none.
func (g Group) rest() counter.Date {
	through, err := time.Parse(time.DateOnly, string(g.Through))
	if err != nil {
		return ""
	}
	return counter.DateOf(through.AddDate(0, 0, 1))
}

// absorb takes in the days that follow the group's, in order, up to a date or to the first that is open.
func (g Group) absorb(days []Day, through counter.Date) Group {
	for _, day := range days {
		if !day.Sealed || day.Date > through {
			break
		}
		g.Through, g.Change, g.OpenedAt = day.Date, g.Change.Plus(day.Change), latest(g.OpenedAt, day.OpenedAt)
	}
	return g
}

func lastOldDay(now time.Time) counter.Date {
	return counter.DateOf(now.UTC().AddDate(0, 0, -recentDays-1))
}

// DayTable reads a group's days.
type DayTable interface {
	// Group gives a Group with only its ID if there is none.
	Group(ctx context.Context, id string) (Group, error)
	// GroupDays gives the days that have been opened, in order. An empty date sets no bound.
	GroupDays(ctx context.Context, group string, from, to counter.Date) ([]Day, error)
	// DayRows gives a day's rows in key order, expecting to be asked for at least about pageSize of them.
	DayRows(ctx context.Context, group string, date counter.Date, after string, pageSize int) iter.Seq2[Row, error]
}

// sumRows fills in the sums of a day that is not sealed.
func sumRows(ctx context.Context, table DayTable, day Day) (Day, error) {
	const pageSize = 3000
	if day.Sealed {
		return day, nil
	}
	day.Visits, day.Change = counter.Split{}, counter.Sums{}
	for row, err := range table.DayRows(ctx, day.Group, day.Date, "", pageSize) {
		if err != nil {
			return day, err
		}
		day = day.plus(row)
	}
	return day, nil
}
