package counter

import (
	"context"
	"iter"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"headcount/shared/platform/fault"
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
	Summaries
}

// Merged is the result of a merge.
type Merged struct {
	State
	// Repaired is true if the cache had forgotten visits that the table has.
	Repaired bool
}

// Order is an order in which the table can list a group.
type Order int

// The orders of a listing.
const (
	ByKey Order = iota
	ByTotal
)

// Listed is a counter in a listing, which can resume after its Position.
type Listed struct {
	Record
	Position string
}

// Table holds the durable counts. A conditional write reports fault.ErrStale.
type Table interface {
	// Load leaves out the counters that the table does not hold. After an error its map is nil.
	Load(ctx context.Context, ids ...ID) (map[ID]Record, error)
	// Save stores next, if the counter is still as it was read.
	Save(ctx context.Context, read, next Record) error
	// SaveWithRow is Save and SaveRow in one transaction.
	SaveWithRow(ctx context.Context, read, next Record, row Row) error
	// List gives the counters of a group, expecting to be asked for about pageSize
	// of them. In key order it gives deleted ones too.
	List(ctx context.Context, group string, order Order, after string, pageSize int) iter.Seq2[Listed, error]

	// RaiseDay raises a finished day to at least the given visits.
	RaiseDay(ctx context.Context, id ID, epoch int64, day Day) error
	// Days gives the finished days from one date to another, both included.
	Days(ctx context.Context, id ID, epoch int64, from, to Date) ([]Day, error)
	// DropDays removes the days of all epochs before the given one.
	DropDays(ctx context.Context, id ID, epoch int64) error

	Ledger
	Archive
}

// Service counts visits and answers for counters.
type Service struct {
	Cache  Cache
	Table  Table
	Now    func() time.Time
	Timing fault.Timing
	// Zone is where a day ends.
	Zone *time.Location
	Limits
	// OnLimit, if set, hears of a limit that is reached, at most once a minute for each group.
	OnLimit func(context.Context, LimitReached)
	// Keeper is set in a process that may write to the table and scan it.
	Keeper *Keeper

	seedings    singleflight.Group
	checkFailed atomic.Pointer[time.Time]
	ready       atomic.Bool
	reported    memo[LimitReached, time.Time]
	summaries   memo[string, Summary]
}

func (s *Service) today() Date { return DateOf(s.Now().In(s.Zone)) }

// OncePerDay is the token of a visitor who counts once until the deployment's next midnight.
func (s *Service) OncePerDay(visitor string) Token {
	now := s.Now().In(s.Zone)
	year, month, day := now.Date()
	// The date in the token is what ends it. The extra hour covers a midnight that a clock change skips or repeats.
	life := time.Date(year, month, day+1, 0, 0, 0, 0, s.Zone).Sub(now) + time.Hour
	return Token{Value: string(DateOf(now)) + "\n" + visitor, Life: life}
}

// load reads one counter from the table. One that is not there is all zeros.
func load(ctx context.Context, table Table, id ID) (Record, error) {
	records, err := table.Load(ctx, id)
	record := records[id]
	record.ID = id
	return record, err
}
