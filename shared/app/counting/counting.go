// Package counting wires the counter protocol to the stores that the
// environment names. It is apart from app so that the visit and flush functions
// need not link the rest.
package counting

import (
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/redis/go-redis/v9"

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
func Open(ctx context.Context, env config.Env, cloud aws.Config, db *dynamo.Table) (*Stores, error) {
	settings, err := env.Cache()
	if err != nil {
		return nil, err
	}
	client, err := valkey.Connect(ctx, cloud, settings, countercache.MaxCalls)
	if err != nil {
		return nil, err
	}
	return &Stores{Redis: client, Cache: countercache.New(client, db.Name()), Table: countertable.New(db)}, nil
}

// OpenUnlessPollsOnly is Open, but gives nil in a deployment without counters.
func OpenUnlessPollsOnly(ctx context.Context, env config.Env, cloud aws.Config, db *dynamo.Table) (*Stores, error) {
	if pollsOnly, err := env.PollsOnly(); pollsOnly || err != nil {
		return nil, err
	}
	return Open(ctx, env, cloud, db)
}

// Service counts and reads on these stores.
func (s *Stores) Service(settings config.Counters, now func() time.Time) *counter.Service {
	return &counter.Service{Cache: s.Cache, Table: s.Table, Now: now, Zone: settings.Zone, NewKeysPerDay: settings.NewKeysPerDay}
}

// Flusher flushes between these stores.
func (s *Stores) Flusher(now func() time.Time) *counter.Flusher {
	return &counter.Flusher{Cache: s.Cache, Marks: s.Cache, Table: s.Table, Now: now, Writers: counter.DefaultWriters}
}
