package ledger

import (
	"context"
	"errors"
	"iter"
	"log/slog"
	"sync/atomic"
	"time"

	"headcount/shared/counter"
	"headcount/shared/platform/fault"
	"headcount/shared/platform/recent"
)

// completeBudget is how long a request works on incomplete ledgers before it gives up.
const completeBudget = 3 * time.Second

var errMigrating = &fault.Refusal{
	Kind: fault.NotReady, Code: "migrating", RetryAfter: 5 * time.Second,
	Detail: "group figures are being built from the stored counters; try again shortly, or run `headcount migrate`",
}

// ReaderTable is what a Reader needs of the table.
type ReaderTable interface {
	DayTable
	// DayVisits gives all of a day's rows, with only their keys, epochs and visits.
	DayVisits(ctx context.Context, group string, date counter.Date) iter.Seq2[Row, error]
	Groups(ctx context.Context, after string) iter.Seq2[string, error]
	Load(ctx context.Context, ids ...counter.ID) (map[counter.ID]counter.Record, error)
	// Complete is true once the ledgers hold every stored counter.
	Complete(ctx context.Context) (bool, error)
}

// Reader answers for groups.
type Reader struct {
	Table     ReaderTable
	Summaries Summaries
	// Counters gives the clock, the lists of counters and the limits on anonymous callers.
	Counters *counter.Service
	// Migrate works on completing the ledgers. It is set in a process that may write to the table and scan it.
	Migrate func(context.Context) error

	complete  atomic.Bool
	summaries recent.Cache[Summary]
}

// Groups gives the groups that have had a stored counter, in order.
func (r *Reader) Groups(ctx context.Context, after string) iter.Seq2[string, error] {
	if err := r.checkComplete(ctx); err != nil {
		return func(yield func(string, error) bool) { yield("", err) }
	}
	return r.Table.Groups(ctx, after)
}

// Migrating is true until the ledgers can be read.
func (r *Reader) Migrating(ctx context.Context) (bool, error) {
	if r.complete.Load() {
		return false, nil
	}
	complete, err := r.Table.Complete(ctx)
	if complete {
		r.complete.Store(true)
	}
	return err == nil && !complete, err
}

// checkComplete refuses to read ledgers that may lack counters. Where it can, it first works on them for a moment,
// which is enough for a new or a small table.
func (r *Reader) checkComplete(ctx context.Context) error {
	migrating, err := r.Migrating(ctx)
	if migrating {
		r.MigrateBriefly(ctx)
		migrating, err = r.Migrating(ctx)
	}
	if migrating {
		return errMigrating
	}
	return err
}

// MigrateBriefly gives a moment of a request's time to Migrate.
func (r *Reader) MigrateBriefly(ctx context.Context) {
	if r.Migrate == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, completeBudget)
	defer cancel()
	if err := r.Migrate(ctx); err != nil && !errors.Is(err, context.DeadlineExceeded) {
		slog.WarnContext(ctx, "the migration failed, and will be tried again", "error", err)
	}
}
