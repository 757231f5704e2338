package countercache

import (
	"context"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"

	"headcount/shared/platform/fault"
)

// run sends a script's hash, and its text if Redis answers NOSCRIPT.
func (c *Cache) run(ctx context.Context, script *redis.Script, keys []string, args ...any) *redis.Cmd {
	return c.runSince(ctx, time.Now(), script, keys, args...)
}

// runSince is run for a caller who has been waiting since arrived.
func (c *Cache) runSince(
	ctx context.Context, arrived time.Time, script *redis.Script, keys []string, args ...any,
) (reply *redis.Cmd) {
	err := c.call(ctx, arrived, func(ctx context.Context) error {
		reply = script.Run(ctx, c.scripts, keys, args...)
		return reply.Err()
	})
	if err != nil {
		return redis.NewCmdResult(nil, err)
	}
	return reply
}

func (c *Cache) exec(ctx context.Context, pipe redis.Pipeliner) error {
	if pipe.Len() == 0 {
		return nil
	}
	return unavailable(c.call(ctx, time.Now(), func(ctx context.Context) error {
		_, err := pipe.Exec(ctx)
		return err
	}))
}

// call waits its turn, and then sends. Time in line counts against the timeout only while Redis answers nobody. So a
// stampede is not mistaken for a dead store, and those who queue for a dead one all give up together.
func (c *Cache) call(ctx context.Context, arrived time.Time, send func(context.Context) error) error {
	if err := c.calls.Acquire(ctx, 1); err != nil {
		return err
	}
	defer c.calls.Release(1)
	waitingSince := max(arrived.Sub(c.opened), time.Duration(c.lastAnswer.Load()))
	ctx, cancel := context.WithDeadline(ctx, c.opened.Add(waitingSince+c.Timeout))
	defer cancel()
	if err := ctx.Err(); err != nil {
		return err
	}
	err := send(ctx)
	if err == nil {
		c.lastAnswer.Store(int64(time.Since(c.opened)))
	}
	return err
}

func unavailable(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: redis: %w", fault.ErrUnavailable, err)
}
