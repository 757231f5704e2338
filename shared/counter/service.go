package counter

import (
	"context"
	"iter"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"headcount/shared/platform/fault"
	"headcount/shared/platform/recent"
)

// Cache holds the live counts. Each method is atomic for each counter, and
// harmless to repeat.
type Cache interface {
	// Count counts each visit, unless its result has another outcome. Several visits must be to different counters,
	// with one Request and no Visitor.
	Count(ctx context.Context, at Moment, visits ...Visit) ([]Result, error)
	// Read leaves out the counters that the cache does not hold.
	Read(ctx context.Context, ids ...ID) (map[ID]Cached, error)
	// Merge raises each cached counter to at least the stored one, and notes that it was checked.
	Merge(ctx context.Context, loadedAt time.Time, stored ...Record) ([]Merged, error)

	Allowances
}

// Merged is the result of a merge.
type Merged struct {
	State
	// Repaired is true if the cache had forgotten visits that the table has.
	Repaired bool
}

// Loader reads counters from the table.
type Loader interface {
	// Load leaves out the counters that the table does not hold.
	Load(ctx context.Context, ids ...ID) (map[ID]Record, error)
}

// Table holds the durable counts.
type Table interface {
	Loader
	// Save stores next, or reports fault.ErrStale if the counter is no longer as it was read.
	Save(ctx context.Context, read, next Record) error
	// List gives the counters of a group, expecting to be asked for about pageSize
	// of them. In key order it gives deleted ones too.
	List(ctx context.Context, group string, order Order, after string, pageSize int) iter.Seq2[Listed, error]
	// Days gives the finished days from one date to another, both included.
	Days(ctx context.Context, id ID, epoch int64, from, to Date) ([]Day, error)
	// DropDays removes the days of all epochs before the given one.
	DropDays(ctx context.Context, id ID, epoch int64) error
}

// Ledger keeps the groups' figures in step with their counters.
type Ledger interface {
	// Prepare comes before a stored counter is replaced by next on the given day. It writes the rows whose numbers the
	// counter will then no longer hold, and returns the baseline to store with it.
	Prepare(ctx context.Context, stored Record, next State, today Date) (DayBaseline, error)
	// Post writes the rows of a counter that has been stored.
	Post(ctx context.Context, stored Record) error
	// SaveAndPost is Table.Save and Post in one transaction.
	SaveAndPost(ctx context.Context, read, next Record) error
}

// Service counts visits and answers for counters.
type Service struct {
	Cache  Cache
	Table  Table
	Ledger Ledger
	Now    func() time.Time
	Timing fault.Timing
	// Zone is where a day ends.
	Zone *time.Location
	Limits
	// OnLimit, if set, hears of a limit that is reached, at most once a minute for each group.
	OnLimit func(context.Context, LimitReached)

	seedings    singleflight.Group
	checkFailed atomic.Pointer[time.Time]
	reported    recent.Cache[struct{}]
}

// Today is the date in the deployment's zone.
func (s *Service) Today() Date { return DateOf(s.Now().In(s.Zone)) }

// OncePerDay is the token of a visitor who counts once until the deployment's next midnight.
func (s *Service) OncePerDay(visitor string) Token {
	now := s.Now().In(s.Zone)
	year, month, day := now.Date()
	// The date in the token is what ends it. The extra hour covers a midnight that a clock change skips or repeats.
	life := time.Date(year, month, day+1, 0, 0, 0, 0, s.Zone).Sub(now) + time.Hour
	return Token{Value: string(DateOf(now)) + "\n" + visitor, Life: life}
}

// load reads one counter from the table. One that is not there is all zeros.
func load(ctx context.Context, table Loader, id ID) (Record, error) {
	records, err := table.Load(ctx, id)
	record := records[id]
	record.ID = id
	return record, err
}

// loadAll reads counters in the order asked. One that the table does not hold is all zeros.
func loadAll(ctx context.Context, table Loader, ids []ID) ([]Record, error) {
	stored, err := table.Load(ctx, ids...)
	if err != nil {
		return nil, err
	}
	records := make([]Record, len(ids))
	for i, id := range ids {
		records[i] = stored[id]
		records[i].ID = id
	}
	return records, nil
}
