package countercache

import (
	"context"

	"github.com/redis/go-redis/v9"
)

// ShareRoundTrips lets scripts that are sent together travel together, and like visits share one script. Call it
// before the first use, in a process that serves many requests at once.
func (c *Cache) ShareRoundTrips() error {
	batches, err := c.client.AsyncAutoPipeline()
	if err == nil {
		c.scripts = batching{Scripter: c.client, batches: batches}
		c.shared = &sharedVisits{calls: map[visitKind]*sharedCall{}}
	}
	return err
}

// batching waits for a batch no longer than its caller's deadline, which the
// pipeliner's own EvalSha would ignore.
type batching struct {
	redis.Scripter
	batches *redis.AutoPipeliner
}

func (b batching) EvalSha(ctx context.Context, sha string, keys []string, args ...any) *redis.Cmd {
	words := append(make([]any, 0, 3+len(keys)+len(args)), "evalsha", sha, len(keys))
	for _, key := range keys {
		words = append(words, key)
	}
	command := redis.NewCmd(ctx, append(words, args...)...)
	if err := b.batches.Submit(ctx, command).WaitContext(ctx); err != nil {
		// The batch may still write to the command.
		return redis.NewCmdResult(nil, err)
	}
	return command
}
