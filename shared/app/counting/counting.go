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
	"headcount/shared/platform/config"
	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/telemetry"
	"headcount/shared/platform/valkey"
)

// Cache is a *countercache.Cache. The interface keeps go-redis's types away from the packages that use Stores, each of
// which would otherwise take seconds longer to compile.
type Cache interface {
	counter.Cache
	counter.Marks
	ShareRoundTrips() error
}

// Stores is the two places where counters are kept.
type Stores struct {
	Redis  io.Closer
	Cache  Cache
	Table  *countertable.Table
	Keeper *counter.Keeper

	tableName string
}

// Open connects to Redis lazily, so a function starts while Redis is down.
func Open(ctx context.Context, h host.Host, db *dynamo.Table) (*Stores, error) {
	settings, settingsErr := h.Env.Cache()
	keeper, keeperErr := OpenKeeper(h, db)
	if err := errors.Join(settingsErr, keeperErr); err != nil {
		return nil, err
	}
	client, err := valkey.Open(ctx, h.Cloud, settings, countercache.MaxCalls, h.Timing)
	if err != nil {
		return nil, err
	}
	cache := countercache.New(client, db.Name())
	cache.Timeout, cache.Random = h.Timing.CacheCall, h.Random
	return &Stores{Redis: client, Cache: cache, Table: countertable.New(db), Keeper: keeper, tableName: db.Name()}, nil
}

// OpenKeeper wires the work that needs only the table.
func OpenKeeper(h host.Host, db *dynamo.Table) (*counter.Keeper, error) {
	zone, err := h.Env.Zone()
	return counter.NewKeeper(countertable.New(db), h.Now, h.Timing, zone), err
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
		Cache: s.Cache, Table: s.Table, Now: h.Now, Timing: h.Timing, Zone: settings.Zone,
		Limits: counter.Limits{
			NewKeysPerDay: settings.NewKeysPerDay, VisitorsPerDay: settings.VisitorsPerDay,
			ColdReadsPerMinute: settings.ColdReadsPerMinute,
		},
		OnLimit: func(ctx context.Context, _ counter.LimitReached) {
			telemetry.Emit(ctx, "limit", s.tableName, telemetry.Metric{Name: "LimitsReached", Unit: "Count", Value: 1})
		},
	}
}

// Flusher flushes between these stores.
func (s *Stores) Flusher(h host.Host) *counter.Flusher {
	return &counter.Flusher{
		Cache: s.Cache, Marks: s.Cache, Table: s.Table, Now: h.Now, Timing: h.Timing, Writers: counter.DefaultWriters,
	}
}
