// Package countercache keeps live counters in Redis. Each atomic step is one
// Lua script, written so that the client's own re-sends are harmless.
package countercache

import (
	"context"
	_ "embed"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/semaphore"

	"headcount/shared/counter"
	"headcount/shared/platform/fault"
)

const (
	// cleanSeconds is how long a counter stays cached with nothing to flush.
	cleanSeconds = 24 * 60 * 60
	// admittedSeconds outlasts a day in any time zone.
	admittedSeconds = 2 * 24 * 60 * 60
	// callTimeout covers a command with all of its re-sends.
	callTimeout = 3 * time.Second
	// MaxCalls bounds the calls that one process has in flight. Time in line is
	// no part of callTimeout, so a stampede is not mistaken for a dead store.
	MaxCalls = 64
)

var (
	//go:embed visit.lua
	visitSource string
	//go:embed merge.lua
	mergeSource string
	//go:embed admit.lua
	admitSource string

	visitScript = redis.NewScript(visitSource)
	mergeScript = redis.NewScript(mergeSource)
	admitScript = redis.NewScript(admitSource)
)

// Client is the part of a go-redis client that the cache uses.
type Client interface {
	redis.Scripter
	Pipeline() redis.Pipeliner
	AsyncAutoPipeline() (*redis.AutoPipeliner, error)
}

// Cache implements counter.Cache and counter.Marks.
type Cache struct {
	client  Client
	scripts redis.Scripter
	keys    *keyspace
	calls   *semaphore.Weighted
}

// New caches the counters of the named table.
func New(client Client, table string) *Cache {
	return &Cache{client: client, scripts: client, keys: newKeyspace(table), calls: semaphore.NewWeighted(MaxCalls)}
}

// Visit implements counter.Cache. The state it returns has only what a Count needs.
func (c *Cache) Visit(ctx context.Context, visit counter.Visit, today counter.Date) (counter.Outcome, counter.State, error) {
	m := memberOf(visit.ID)
	keys := []string{c.keys.counter(m), c.keys.marks(m.shard()), c.keys.request(m, visit.Request.Value)}
	if visit.Visitor.Value != "" {
		keys = append(keys, c.keys.visitor(m, visit.Visitor.Value))
	}
	reply, err := c.run(ctx, visitScript, keys,
		string(m), string(visit.Device), string(today), markTime(), visit.Request.Life.Milliseconds(), visit.Visitor.Life.Milliseconds()).Slice()
	if err != nil {
		return "", counter.State{}, unavailable(err)
	}
	outcome, _ := reply[0].(string)
	var numbers [7]int64
	for i, value := range reply[1:] {
		numbers[i], _ = value.(int64)
	}
	return counter.Outcome(outcome), counter.State{
		Counted: counter.Split{PC: numbers[0], Mobile: numbers[1]},
		Base:    counter.Base{PC: numbers[2], Mobile: numbers[3], Other: numbers[4]},
		Days:    []counter.Day{{Date: today, Split: counter.Split{PC: numbers[5], Mobile: numbers[6]}}},
	}, nil
}

// Admit implements counter.Cache.
func (c *Cache) Admit(ctx context.Context, id counter.ID, today counter.Date, limit int) (bool, error) {
	admitted, err := c.run(ctx, admitScript, []string{c.keys.admitted(id.Group, today)}, digest(id.Key), limit, admittedSeconds).Bool()
	return admitted, unavailable(err)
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

// run sends a script's hash, and its text if Redis answers NOSCRIPT.
func (c *Cache) run(ctx context.Context, script *redis.Script, keys []string, args ...any) (reply *redis.Cmd) {
	err := c.call(ctx, func(ctx context.Context) error {
		reply = script.Run(ctx, c.scripts, keys, args...)
		return reply.Err()
	})
	if err != nil {
		return redis.NewCmdResult(nil, err)
	}
	return reply
}

func (c *Cache) exec(ctx context.Context, pipe redis.Pipeliner) error {
	return unavailable(c.call(ctx, func(ctx context.Context) error {
		_, err := pipe.Exec(ctx)
		return err
	}))
}

func (c *Cache) call(ctx context.Context, send func(context.Context) error) error {
	if err := c.calls.Acquire(ctx, 1); err != nil {
		return err
	}
	defer c.calls.Release(1)
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return send(ctx)
}

func unavailable(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: redis: %w", fault.ErrUnavailable, err)
}
