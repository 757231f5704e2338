// Package counting wires the counter protocol to the stores that the
// environment names. It is apart from app so that the visit and flush functions
// need not link the rest.
package counting

import (
	"context"

	"github.com/redis/go-redis/v9"

	"headcount/shared/app/host"
	"headcount/shared/counter"
	"headcount/shared/counter/countercache"
	"headcount/shared/counter/countertable"
	"headcount/shared/platform/config"
	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/valkey"
)

// Stores is the two places where counters are kept.
type Stores struct {
	Redis redis.UniversalClient
	Cache *countercache.Cache
	Table *countertable.Table
}

// Open connects to Redis lazily, so a function starts while Redis is down.
func Open(ctx context.Context, h host.Host, db *dynamo.Table) (*Stores, error) {
	settings, err := h.Env.Cache()
	if err != nil {
		return nil, err
	}
	client, err := valkey.Connect(ctx, h.Cloud, settings, countercache.MaxCalls)
	if err != nil {
		return nil, err
	}
	return &Stores{Redis: client, Cache: countercache.New(client, db.Name()), Table: countertable.New(db)}, nil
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
	return &counter.Service{Cache: s.Cache, Table: s.Table, Now: h.Now, Timing: h.Timing, Zone: settings.Zone, NewKeysPerDay: settings.NewKeysPerDay}
}

// Flusher flushes between these stores.
func (s *Stores) Flusher(h host.Host) *counter.Flusher {
	return &counter.Flusher{Cache: s.Cache, Marks: s.Cache, Table: s.Table, Now: h.Now, Writers: counter.DefaultWriters}
}
