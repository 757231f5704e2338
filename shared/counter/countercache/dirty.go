package countercache

import (
	"context"
	_ "embed"
	"iter"
	"slices"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"headcount/shared/counter"
)

// pageSize is how many entries a flush holds from each shard at a time.
const pageSize = 32

var (
	//go:embed settle.lua
	settleSource string
	//go:embed probe.lua
	probeSource string

	settleScript = redis.NewScript(settleSource)
	probeScript  = redis.NewScript(probeSource)
)

// dirtyScore is an entry's score: microseconds by this process's clock, because
// ElastiCache Serverless refuses TIME in a script. It only orders the entries, so
// a wrong clock costs no visit.
func dirtyScore() int64 { return time.Now().UnixMicro() }

// cursor is a flush's place in one shard.
type cursor struct {
	shard int
	// until covers every entry that the shard had when the flush began.
	until int64
	// from is the score of the last entry given, and given is the entries with that
	// score. Entries that failed are still there, and must not come up again.
	from  int64
	given []string
	done  bool
}

// Dirty implements counter.FlushCache.
func (c *Cache) Dirty(ctx context.Context) iter.Seq2[counter.DirtyEntry, error] {
	return func(yield func(counter.DirtyEntry, error) bool) {
		cursors, err := c.begin(ctx)
		for err == nil && len(cursors) > 0 {
			var round []counter.DirtyEntry
			round, err = c.nextRound(ctx, cursors)
			for _, entry := range round {
				if !yield(entry, nil) {
					return
				}
			}
			cursors = slices.DeleteFunc(cursors, func(at *cursor) bool { return at.done })
		}
		if err != nil {
			yield(counter.DirtyEntry{}, err)
		}
	}
}

// begin opens a cursor on each shard that has entries. It goes by the newest entry
// as well as by the time, since a visit's clock may be ahead of this one.
func (c *Cache) begin(ctx context.Context) ([]*cursor, error) {
	pipe := c.client.Pipeline()
	var newest [shards]*redis.ZSliceCmd
	for shard := range newest {
		newest[shard] = pipe.ZRangeWithScores(ctx, c.keys.dirty(shard), -1, -1)
	}
	if err := c.exec(ctx, pipe); err != nil {
		return nil, err
	}
	var cursors []*cursor
	for shard, reply := range newest {
		for _, entry := range reply.Val() {
			cursors = append(cursors, &cursor{shard: shard, until: max(int64(entry.Score), dirtyScore())})
		}
	}
	return cursors, nil
}

// nextRound reads the next page of each shard in one round trip, oldest first.
func (c *Cache) nextRound(ctx context.Context, cursors []*cursor) ([]counter.DirtyEntry, error) {
	pipe := c.client.Pipeline()
	pages := make([]*redis.ZSliceCmd, len(cursors))
	for i, at := range cursors {
		pages[i] = pipe.ZRangeByScoreWithScores(ctx, c.keys.dirty(at.shard), &redis.ZRangeBy{
			Min: strconv.FormatInt(at.from, 10), Max: strconv.FormatInt(at.until, 10), Count: int64(pageSize + len(at.given)),
		})
	}
	if err := c.exec(ctx, pipe); err != nil {
		return nil, err
	}
	var round []counter.DirtyEntry
	for i, at := range cursors {
		round = append(round, at.advance(pages[i].Val())...)
	}
	slices.SortFunc(round, func(a, b counter.DirtyEntry) int { return a.Since.Compare(b.Since) })
	return round, nil
}

// advance moves past a page, and returns the entries in it that are new.
func (at *cursor) advance(page []redis.Z) (fresh []counter.DirtyEntry) {
	at.done = len(page) < pageSize+len(at.given)
	// Beyond until, so that an entry that is left falls outside this flush.
	seen := time.UnixMicro(max(dirtyScore(), at.until+1))
	for _, scored := range page {
		name, _ := scored.Member.(string)
		if score := int64(scored.Score); score > at.from {
			at.from, at.given = score, nil
		}
		if !slices.Contains(at.given, name) {
			at.given = append(at.given, name)
			fresh = append(fresh, counter.DirtyEntry{ID: member(name).id(), Since: time.UnixMicro(at.from), Seen: seen})
		}
	}
	return fresh
}

// Backlog tells what awaits a flush. It also fails if Redis refuses scripts, so it tells whether the cache is usable.
func (c *Cache) Backlog(ctx context.Context) (backlog counter.Backlog, err error) {
	pipe := c.client.Pipeline()
	var sizes [shards]*redis.IntCmd
	var oldest [shards]*redis.ZSliceCmd
	for shard := range shards {
		sizes[shard] = pipe.ZCard(ctx, c.keys.dirty(shard))
		oldest[shard] = pipe.ZRangeWithScores(ctx, c.keys.dirty(shard), 0, 0)
	}
	if err := c.exec(ctx, pipe); err != nil {
		return backlog, err
	}
	if err := c.run(ctx, probeScript, []string{c.keys.dirty(0)}).Err(); err != nil {
		return backlog, unavailable(err)
	}
	for shard := range shards {
		backlog.Counters += int(sizes[shard].Val())
		for _, entry := range oldest[shard].Val() {
			backlog.Lag = max(backlog.Lag, time.Since(time.UnixMicro(int64(entry.Score))))
		}
	}
	return backlog, nil
}

// Settle implements counter.FlushCache.
func (c *Cache) Settle(ctx context.Context, entry counter.DirtyEntry, written counter.Cached) error {
	m := memberOf(entry.ID)
	args := append([]any{string(m), entry.Seen.UnixMicro(), cleanSeconds, written.CheckedAt.Unix()},
		encode(written.State)...)
	return unavailable(c.run(ctx, settleScript, []string{c.keys.counter(m), c.keys.dirty(m.shard())}, args...).Err())
}
