package counter

import (
	"context"
	"iter"
	"time"

	"headcount/shared/platform/fault"
)

// Cache holds the live counts. Each method is atomic for each counter, and
// harmless to repeat.
type Cache interface {
	// Visit counts a visit on the given day, unless it reports another outcome.
	Visit(ctx context.Context, visit Visit, today Date) (Outcome, State, error)
	// Admit lets a new counter into its group unless limit others came in today.
	Admit(ctx context.Context, id ID, today Date, limit int) (bool, error)
	// Read leaves out the counters that the cache does not hold.
	Read(ctx context.Context, ids ...ID) (map[ID]State, error)
	// Merge raises the cached counter to at least the stored one.
	Merge(ctx context.Context, id ID, stored State) (Merged, error)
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
	// Load leaves out the counters that the table does not hold.
	Load(ctx context.Context, ids ...ID) (map[ID]Record, error)
	// Save stores the visits and the current day of a record, unless the table
	// is ahead of it in anything, or its current day is not within covered.
	Save(ctx context.Context, record Record, covered Day) error
	// SaveBase stores next if the counter is still as it was read.
	SaveBase(ctx context.Context, read State, next Record) error
	// Tombstone ends an epoch, if it is still the current one.
	Tombstone(ctx context.Context, id ID, epoch int64) error
	// List gives the counters of a group that exist, expecting to be asked for
	// about pageSize of them.
	List(ctx context.Context, group string, order Order, after string, pageSize int) iter.Seq2[Listed, error]

	// RaiseDay raises a finished day to at least the given visits.
	RaiseDay(ctx context.Context, id ID, epoch int64, day Day) error
	// Days gives the finished days from one date to another, both included.
	Days(ctx context.Context, id ID, epoch int64, from, to Date) ([]Day, error)
	// DropDays removes the days of all epochs before the given one.
	DropDays(ctx context.Context, id ID, epoch int64) error
}

// Service counts visits and answers for counters.
type Service struct {
	Cache  Cache
	Table  Table
	Now    func() time.Time
	Timing fault.Timing
	// Zone is where a day ends.
	Zone *time.Location
	// NewKeysPerDay bounds the counters that anonymous callers add to a group.
	NewKeysPerDay int
}

func (s *Service) today() Date { return DateOf(s.Now().In(s.Zone)) }

// load reads one counter from the table. One that is not there is all zeros.
func load(ctx context.Context, table Table, id ID) (Record, error) {
	records, err := table.Load(ctx, id)
	record := records[id]
	record.ID = id
	return record, err
}
