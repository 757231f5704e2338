// Package counting wires the counter protocol to the stores that the
// environment names. It is apart from app so that the visit and flush functions
// need not link the rest.
package counting

import (
	"context"
	"errors"
	"io"

	"headcount/shared/app/host"
	"headcount/shared/counter"
	"headcount/shared/counter/countercache"
	"headcount/shared/counter/countertable"
	"headcount/shared/counter/ledger"
	"headcount/shared/platform/config"
	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/telemetry"
	"headcount/shared/platform/valkey"
	"headcount/shared/task"
)

// Cache is a *countercache.Cache. The interface keeps go-redis's types away from the packages that use Stores, each of
// which would otherwise take seconds longer to compile.
type Cache interface {
	counter.Cache
	counter.FlushCache
	ledger.Summaries
	Backlog(ctx context.Context) (counter.Backlog, error)
	ShareRoundTrips() error
}

// Stores is the two places where counters are kept.
type Stores struct {
	Redis io.Closer
	Cache Cache
	Table *countertable.Table

	rows      *ledger.Writer
	tableName string
}

// Open connects to Redis lazily, so a function starts while Redis is down.
func Open(ctx context.Context, h host.Host, db *dynamo.Table) (*Stores, error) {
	settings, err := h.Env.Cache()
	if err != nil {
		return nil, err
	}
	client, err := valkey.Open(ctx, h.Cloud, settings, countercache.MaxCalls, h.Timing)
	if err != nil {
		return nil, err
	}
	cache, table := countercache.New(client, db.Name()), countertable.New(db)
	cache.Timeout, cache.Random = h.Timing.CacheCall, h.Random
	rows := &ledger.Writer{Table: table, Now: h.Now, Timing: h.Timing}
	return &Stores{Redis: client, Cache: cache, Table: table, rows: rows, tableName: db.Name()}, nil
}

// OpenUnlessPollsOnly is Open, but gives nil in a deployment without counters.
func OpenUnlessPollsOnly(ctx context.Context, h host.Host, db *dynamo.Table) (*Stores, error) {
	if pollsOnly, err := h.Env.PollsOnly(); pollsOnly || err != nil {
		return nil, err
	}
	return Open(ctx, h, db)
}

// Service counts and reads on these stores.
func (s *Stores) Service(h host.Host, settings config.Counters) *counter.Service {
	return &counter.Service{
		Cache: s.Cache, Table: s.Table, Ledger: s.rows, Now: h.Now, Timing: h.Timing, Zone: settings.Zone,
		Limits: counter.Limits{
			NewKeysPerDay: settings.NewKeysPerDay, VisitorsPerDay: settings.VisitorsPerDay,
			ColdReadsPerMinute: settings.ColdReadsPerMinute,
		},
		OnLimit: func(ctx context.Context, _ counter.LimitReached) {
			telemetry.Emit(ctx, "limit", s.tableName, telemetry.Metric{Name: "LimitsReached", Unit: "Count", Value: 1})
		},
	}
}

// Figures answers for the groups of a service's counters.
func (s *Stores) Figures(counters *counter.Service) *ledger.Reader {
	return &ledger.Reader{Table: s.Table, Summaries: s.Cache, Counters: counters}
}

// Flusher flushes between these stores.
func (s *Stores) Flusher(h host.Host) *counter.Flusher {
	return &counter.Flusher{
		Cache: s.Cache, Table: s.Table, Ledger: s.rows, Now: h.Now, Timing: h.Timing, Random: h.Random,
		Writers: counter.DefaultWriters,
	}
}

// Keeper looks after the ledgers. It needs only the table.
func Keeper(h host.Host, db *dynamo.Table) *ledger.Keeper {
	table := countertable.New(db)
	return &ledger.Keeper{Table: table, Writer: &ledger.Writer{Table: table, Now: h.Now, Timing: h.Timing}}
}

// Handlers does the tasks of counters.
func Handlers(h host.Host, db *dynamo.Table) task.Handlers {
	keeper := Keeper(h, db)
	return task.Handlers{
		task.SealDay: func(ctx context.Context, due []task.Task) error { return keeper.Seal(ctx, due[0].Subject) },
		task.FinishFlush: func(ctx context.Context, due []task.Task) (err error) {
			for _, intent := range due {
				err = errors.Join(err, keeper.FinishFlush(ctx, countertable.IntentOf(intent)))
			}
			return err
		},
	}
}

// Rebuild recomputes every group's figures from its counters. It needs only the table, and the service must be stopped.
func Rebuild(
	ctx context.Context, h host.Host, db *dynamo.Table, progress func(items int),
) (ledger.RebuildReport, error) {
	return ledger.Rebuild(ctx, countertable.New(db), h.Now(), progress)
}
