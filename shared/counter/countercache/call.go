package countercache

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/redis/go-redis/v9"

	"headcount/shared/platform/fault"
)

const (
	// silentAfter is how many calls in a row must time out before the next ones stop waiting for Redis.
	silentAfter = 2
	// pingShare is the part of the timeout for which they wait to hear that it is back: 50 ms of 3 s.
	pingShare = 60
)

var errSilent = errors.New("it has stopped answering")

// scriptCall is the keys and the arguments of one run of a script.
type scriptCall struct {
	keys []string
	args []any
}

// run sends a script's hash, and its text if Redis answers NOSCRIPT.
func (c *Cache) run(ctx context.Context, script *redis.Script, keys []string, args ...any) *redis.Cmd {
	replies, err := c.runAll(ctx, time.Now(), script, []scriptCall{{keys, args}})
	if err != nil {
		return redis.NewCmdResult(nil, err)
	}
	return replies[0]
}

// runAll runs a script several times in one round trip, for a caller who has been waiting since arrived.
func (c *Cache) runAll(
	ctx context.Context, arrived time.Time, script *redis.Script, calls []scriptCall,
) ([]*redis.Cmd, error) {
	if len(calls) == 0 {
		return nil, nil
	}
	replies := make([]*redis.Cmd, len(calls))
	return replies, c.call(ctx, arrived, func(ctx context.Context) error {
		if len(calls) == 1 {
			replies[0] = script.Run(ctx, c.scripts, calls[0].keys, calls[0].args...)
			return replies[0].Err()
		}
		pipe := c.client.Pipeline()
		for i, call := range calls {
			replies[i] = script.EvalSha(ctx, pipe, call.keys, call.args...)
		}
		if _, err := pipe.Exec(ctx); !redis.HasErrorPrefix(err, "NOSCRIPT") {
			return err
		}
		for i, call := range calls {
			if replies[i].Err() != nil {
				replies[i] = script.Eval(ctx, pipe, call.keys, call.args...)
			}
		}
		_, err := pipe.Exec(ctx)
		return err
	})
}

func (c *Cache) exec(ctx context.Context, pipe redis.Pipeliner) error {
	if pipe.Len() == 0 {
		return nil
	}
	return c.call(ctx, time.Now(), func(ctx context.Context) error {
		_, err := pipe.Exec(ctx)
		return err
	})
}

// call waits its turn, and then sends. Time in line counts against the timeout only while Redis answers nobody. So a
// stampede is not mistaken for a dead store, and those who queue for a dead one all give up together.
func (c *Cache) call(ctx context.Context, arrived time.Time, send func(context.Context) error) error {
	if c.timeouts.Load() >= silentAfter && !c.answersPing(ctx) {
		return unavailable(errSilent)
	}
	if err := c.calls.Acquire(ctx, 1); err != nil {
		return unavailable(err)
	}
	defer c.calls.Release(1)
	waitingSince := max(arrived.Sub(c.opened), time.Duration(c.lastAnswer.Load()))
	bounded, cancel := context.WithDeadline(ctx, c.opened.Add(waitingSince+c.Timeout))
	defer cancel()
	err := bounded.Err()
	if err == nil {
		err = send(bounded)
	}
	if err == nil {
		c.answered()
	} else if ctx.Err() == nil && (bounded.Err() != nil || os.IsTimeout(err)) {
		c.timeouts.Add(1)
	}
	return unavailable(err)
}

func (c *Cache) answered() {
	c.lastAnswer.Store(int64(time.Since(c.opened)))
	c.timeouts.Store(0)
}

// answersPing waits a moment for the one PING that all callers share. The PING itself has the whole timeout, so that it
// can make a new connection. Unlike a breaker's trial call it holds no request up, and the first request after Redis
// is back goes through.
func (c *Cache) answersPing(ctx context.Context) bool {
	pong := c.pings.DoChan("", func() (any, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), c.Timeout)
		defer cancel()
		err := c.client.Ping(ctx).Err()
		if err == nil {
			c.answered()
		}
		return nil, err
	})
	select {
	case result := <-pong:
		return result.Err == nil
	case <-time.After(c.Timeout / pingShare):
		return false
	}
}

func unavailable(err error) error {
	if err == nil || errors.Is(err, fault.ErrUnavailable) {
		return err
	}
	return fmt.Errorf("%w: redis: %w", fault.ErrUnavailable, err)
}
