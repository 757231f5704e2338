// Package countercache keeps live counters in Redis. Each atomic step is one
// Lua script, written so that the client's own re-sends are harmless.
package countercache

import (
	"context"
	_ "embed"
	"slices"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"

	"headcount/shared/counter"
	"headcount/shared/platform/fault"
	"headcount/shared/platform/random"
)

const (
	// cleanSeconds is how long a counter stays cached with nothing to flush.
	cleanSeconds = 24 * 60 * 60
	// MaxCalls bounds the calls that one process has in flight.
	MaxCalls = 64
)

var (
	//go:embed merge.lua
	mergeSource string
	mergeScript = redis.NewScript(mergeSource)
)

// Client is the part of a go-redis client that the cache uses.
type Client interface {
	redis.Scripter
	Ping(ctx context.Context) *redis.StatusCmd
	Pipeline() redis.Pipeliner
	AsyncAutoPipeline() (*redis.AutoPipeliner, error)
}

// Cache implements counter.Cache, counter.FlushCache and ledger.Summaries.
type Cache struct {
	// Timeout covers a command with all of its re-sends.
	Timeout time.Duration
	// Random makes the ids by which Redis knows a re-send.
	Random random.Source

	client  Client
	scripts redis.Scripter
	keys    *keyspace
	calls   *semaphore.Weighted
	// shared is nil in a process that serves one request at a time.
	shared *sharedVisits
	// lastAnswer is the time from opened to the last call that succeeded.
	opened     time.Time
	lastAnswer atomic.Int64
	// timeouts counts the calls that have timed out since then, and pings are the look for the end of that.
	timeouts atomic.Int64
	pings    singleflight.Group
}

// New caches the counters of the named table.
func New(client Client, table string) *Cache {
	return &Cache{
		Timeout: fault.DefaultTiming.CacheCall, client: client, scripts: client, keys: newKeyspace(table),
		calls: semaphore.NewWeighted(MaxCalls), opened: time.Now(),
	}
}

// Read implements counter.Cache.
func (c *Cache) Read(ctx context.Context, ids ...counter.ID) (map[counter.ID]counter.Cached, error) {
	pipe := c.client.Pipeline()
	hashes := make([]*redis.MapStringStringCmd, len(ids))
	for i, id := range ids {
		hashes[i] = pipe.HGetAll(ctx, c.keys.counter(memberOf(id)))
	}
	err := c.exec(ctx, pipe)
	cached := make(map[counter.ID]counter.Cached, len(ids))
	for i, id := range ids {
		if hash := hashes[i].Val(); err == nil && len(hash) > 0 {
			cached[id], err = decode(hash)
		}
	}
	return cached, err
}

// Merge implements counter.Cache.
func (c *Cache) Merge(ctx context.Context, loadedAt time.Time, stored ...counter.Record) ([]counter.Merged, error) {
	calls := make([]scriptCall, len(stored))
	for i, record := range stored {
		m := memberOf(record.ID)
		calls[i] = scriptCall{
			keys: []string{c.keys.counter(m), c.keys.dirty(m.shard())},
			args: append([]any{string(m), cleanSeconds, loadedAt.Unix()}, encode(record.State)...),
		}
	}
	replies, err := c.runAll(ctx, time.Now(), mergeScript, calls)
	if err != nil {
		return nil, err
	}
	merged := make([]counter.Merged, len(stored))
	for i, reply := range replies {
		words, err := reply.StringSlice()
		if err != nil {
			return nil, unavailable(err)
		}
		hash := make(map[string]string, len(words)/2)
		for pair := range slices.Chunk(words[1:], 2) {
			hash[pair[0]] = pair[1]
		}
		cached, err := decode(hash)
		if err != nil {
			return nil, err
		}
		merged[i] = counter.Merged{State: cached.State, Repaired: words[0] == "1"}
	}
	return merged, nil
}
