// Package countercache keeps live counters in Redis. Each atomic step is one
// Lua script, written so that the client's own re-sends are harmless.
package countercache

import (
	"context"
	_ "embed"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/semaphore"

	"headcount/shared/counter"
	"headcount/shared/platform/fault"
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
	Pipeline() redis.Pipeliner
	AsyncAutoPipeline() (*redis.AutoPipeliner, error)
}

// Cache implements counter.Cache and counter.Marks.
type Cache struct {
	// Timeout covers a command with all of its re-sends.
	Timeout time.Duration

	client  Client
	scripts redis.Scripter
	keys    *keyspace
	calls   *semaphore.Weighted
	// shared is nil in a process that serves one request at a time.
	shared *sharedVisits
	// lastAnswer is the time from opened to the last call that succeeded.
	opened     time.Time
	lastAnswer atomic.Int64
}

// New caches the counters of the named table.
func New(client Client, table string) *Cache {
	return &Cache{
		Timeout: fault.DefaultTiming.CacheCall, client: client, scripts: client, keys: newKeyspace(table),
		calls: semaphore.NewWeighted(MaxCalls), opened: time.Now(),
	}
}

// Read implements counter.Cache.
func (c *Cache) Read(ctx context.Context, ids ...counter.ID) (map[counter.ID]counter.State, error) {
	pipe := c.client.Pipeline()
	hashes := make([]*redis.MapStringStringCmd, len(ids))
	for i, id := range ids {
		hashes[i] = pipe.HGetAll(ctx, c.keys.counter(memberOf(id)))
	}
	err := c.exec(ctx, pipe)
	states := make(map[counter.ID]counter.State, len(ids))
	for i, id := range ids {
		if hash := hashes[i].Val(); err == nil && len(hash) > 0 {
			states[id], err = decode(hash)
		}
	}
	return states, err
}

// Merge implements counter.Cache.
func (c *Cache) Merge(ctx context.Context, id counter.ID, stored counter.State) (counter.Merged, error) {
	m := memberOf(id)
	reply, err := c.run(ctx, mergeScript, []string{c.keys.counter(m), c.keys.marks(m.shard())},
		append([]any{string(m), cleanSeconds}, encode(stored)...)...).StringSlice()
	if err != nil {
		return counter.Merged{}, unavailable(err)
	}
	hash := make(map[string]string, len(reply)/2)
	for i := 1; i < len(reply); i += 2 {
		hash[reply[i]] = reply[i+1]
	}
	state, err := decode(hash)
	return counter.Merged{State: state, Repaired: reply[0] == "1"}, err
}
