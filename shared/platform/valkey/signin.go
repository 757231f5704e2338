package valkey

import (
	"context"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/redis/go-redis/v9"

	"headcount/shared/platform/fault"
)

// signInRetry sends a command again when ElastiCache turned its new connection away, as it may in a burst of them.
// go-redis takes that for a final answer, though the command has not run and a connection a moment later gets in.
type signInRetry struct{ timing fault.Timing }

func turnedAway(err error) bool {
	return err != nil && (strings.Contains(err.Error(), "service is not available") ||
		strings.Contains(err.Error(), "Exceeded limit of IAM Authentication requests"))
}

// retrying marks the context of a command that is being retried. The handshake of its connection passes through the
// same hook, and must fail at once, so that the next attempt is on a new connection.
type retrying struct{}

func (h signInRetry) run(ctx context.Context, send func(context.Context) error) error {
	if ctx.Value(retrying{}) != nil {
		return send(ctx)
	}
	ctx = context.WithValue(ctx, retrying{}, true)
	err := send(ctx)
	if !turnedAway(err) {
		return err
	}
	// The pauses are random, so that a burst does not come back as a burst.
	pauses := backoff.ExponentialBackOff{
		InitialInterval: 25 * time.Millisecond, MaxInterval: 400 * time.Millisecond, Multiplier: 2, RandomizationFactor: 0.5,
	}
	for end := time.Now().Add(h.timing.CacheCall); turnedAway(err) && time.Now().Before(end); err = send(ctx) {
		if h.timing.Pause(ctx, pauses.NextBackOff()) != nil {
			break
		}
	}
	return err
}

func (signInRetry) DialHook(next redis.DialHook) redis.DialHook { return next }

func (h signInRetry) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, command redis.Cmder) error {
		return h.run(ctx, func(ctx context.Context) error { return next(ctx, command) })
	}
}

func (h signInRetry) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, commands []redis.Cmder) error {
		return h.run(ctx, func(ctx context.Context) error { return next(ctx, commands) })
	}
}
