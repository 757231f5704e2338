package countercache

import (
	"cmp"
	"context"
	_ "embed"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"headcount/shared/counter"
)

const (
	// daySeconds outlasts a day in any time zone.
	daySeconds = 2 * 24 * 60 * 60
	dayLife    = daySeconds * time.Second
	// minuteSeconds outlasts a minute by any instance's clock.
	minuteSeconds = 2 * 60
	// unseenLife bounds both the memory that strangers can fill by reading, and how long a counter that is evicted
	// right after its first flush reads as zero to them.
	unseenLife = time.Minute
)

var (
	//go:embed admit.lua
	admitSource string
	//go:embed spend.lua
	spendSource string

	admitScript = redis.NewScript(admitSource)
	spendScript = redis.NewScript(spendSource)
)

// Admit implements counter.Allowances.
func (c *Cache) Admit(ctx context.Context, id counter.ID, today counter.Date, limit int) (bool, error) {
	keys := []string{c.keys.admitted(id.Group, today)}
	admitted, err := c.run(ctx, admitScript, keys, digest(id.Key), limit, daySeconds).Bool()
	return admitted, unavailable(err)
}

// SpendReads implements counter.Allowances.
func (c *Cache) SpendReads(ctx context.Context, from counter.Allowance, items, limit int) (bool, error) {
	spent, err := c.run(ctx, spendScript, []string{c.keys.coldReads(from)}, items, limit, minuteSeconds).Bool()
	return spent, unavailable(err)
}

// countVisitor holds a group to its limit on visitors. A script reaches only its own shard, so each shard counts for
// itself and adds to the group's number in blocks. The visit that finds the limit reached closes every shard. The
// blocks are so small that the group goes over by at most a hundredth, and so large that few visits make this call.
func (c *Cache) countVisitor(ctx context.Context, visit counter.Visit, today counter.Date, inShard int64) {
	limit := int64(visit.VisitorLimit)
	block := max(1, limit/(100*shards))
	if inShard%block != 0 {
		return
	}
	key, pipe := c.keys.visitors(visit.Group, today), c.client.Pipeline()
	total := pipe.IncrBy(ctx, key, block)
	pipe.Expire(ctx, key, dayLife)
	err := c.exec(ctx, pipe)
	if err == nil && total.Val() >= limit {
		for shard := range shards {
			pipe.Set(ctx, c.keys.remembered(shard, visit.Group, today), -limit, dayLife)
		}
		err = c.exec(ctx, pipe)
	}
	if err != nil {
		// The visit has been counted, and the next block will look at the limit again.
		slog.WarnContext(ctx, "could not count remembered visitors", "error", err)
	}
}

// Unseen implements counter.Allowances.
func (c *Cache) Unseen(ctx context.Context, ids ...counter.ID) (map[counter.ID]bool, error) {
	pipe := c.client.Pipeline()
	replies := make([]*redis.IntCmd, len(ids))
	for i, id := range ids {
		replies[i] = pipe.Exists(ctx, c.keys.unseen(memberOf(id)))
	}
	if err := c.exec(ctx, pipe); err != nil {
		return nil, err
	}
	unseen := make(map[counter.ID]bool, len(ids))
	for i, id := range ids {
		unseen[id] = replies[i].Val() > 0
	}
	return unseen, nil
}

// NoteUnseen implements counter.Allowances.
func (c *Cache) NoteUnseen(ctx context.Context, ids ...counter.ID) error {
	pipe := c.client.Pipeline()
	for _, id := range ids {
		pipe.Set(ctx, c.keys.unseen(memberOf(id)), 1, unseenLife)
	}
	return c.exec(ctx, pipe)
}

// NoteLimit implements counter.Allowances. Only public groups have limits, so the set stays small.
func (c *Cache) NoteLimit(ctx context.Context, reached counter.LimitReached) error {
	pipe := c.client.Pipeline()
	member := reached.Group + ":" + string(reached.Limit)
	pipe.ZAdd(ctx, c.keys.limits(), redis.Z{Score: float64(reached.At.Unix()), Member: member})
	pipe.Expire(ctx, c.keys.limits(), dayLife)
	return c.exec(ctx, pipe)
}

// LimitsReached implements counter.Allowances.
func (c *Cache) LimitsReached(ctx context.Context, after time.Time) ([]counter.LimitReached, error) {
	pipe := c.client.Pipeline()
	noted := pipe.ZRangeWithScores(ctx, c.keys.limits(), 0, -1)
	if err := c.exec(ctx, pipe); err != nil {
		return nil, err
	}
	var reached []counter.LimitReached
	for _, entry := range noted.Val() {
		member, _ := entry.Member.(string)
		group, limit, _ := strings.Cut(member, ":")
		if at := time.Unix(int64(entry.Score), 0).UTC(); at.After(after) {
			reached = append(reached, counter.LimitReached{Group: group, Limit: counter.Limit(limit), At: at})
		}
	}
	slices.SortFunc(reached, func(a, b counter.LimitReached) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Limit, b.Limit))
	})
	return reached, nil
}
