package testbed

import (
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
)

// RedisAdmin may do anything to a server, and does not go through the wire. An error ends the test. It is an interface
// because each package that can see go-redis's types takes seconds longer to compile.
type RedisAdmin interface {
	Do(command ...any)
	// Empty loses everything, as a restart does.
	Empty()
	// Keys lists the keys that match a pattern.
	Keys(pattern string) []string
	// Fields reads a hash.
	Fields(key string) map[string]string
	// Life is how long a key has to live. It is negative for one that does not expire.
	Life(key string) time.Duration
	// Info reads sections of INFO.
	Info(sections ...string) map[string]map[string]string
	// ShiftMark moves the time of a counter's mark, which goes by the real clock. No other counter may be marked.
	ShiftMark(member string, by time.Duration)
	// Snapshot returns a function that rewinds the server to this moment, as a failover to a lagging replica does.
	Snapshot() (rewind func())
}

type redisAdmin struct {
	t      testing.TB
	client *redis.Client
}

func (r redisAdmin) Do(command ...any) {
	r.t.Helper()
	Must(r.t, r.client.Do(r.t.Context(), command...).Err())
}

func (r redisAdmin) Empty() { r.Do("FLUSHALL") }

func (r redisAdmin) Keys(pattern string) []string {
	keys, err := r.client.Keys(r.t.Context(), pattern).Result()
	Must(r.t, err)
	return keys
}

func (r redisAdmin) Fields(key string) map[string]string {
	fields, err := r.client.HGetAll(r.t.Context(), key).Result()
	Must(r.t, err)
	return fields
}

func (r redisAdmin) Life(key string) time.Duration {
	life, err := r.client.PTTL(r.t.Context(), key).Result()
	Must(r.t, err)
	return life
}

func (r redisAdmin) Info(sections ...string) map[string]map[string]string {
	info, err := r.client.InfoMap(r.t.Context(), sections...).Result()
	Must(r.t, err)
	return info
}

func (r redisAdmin) ShiftMark(member string, by time.Duration) {
	r.Do("ZINCRBY", r.Keys("*:changed")[0], by.Microseconds(), member)
}

func (r redisAdmin) Snapshot() (rewind func()) {
	ctx := r.t.Context()
	var restores []func() error
	for _, key := range r.Keys("*") {
		switch kind := r.client.Type(ctx, key).Val(); kind {
		case "hash":
			fields := r.client.HGetAll(ctx, key).Val()
			restores = append(restores, func() error { return r.client.HSet(ctx, key, fields).Err() })
		case "zset":
			members := r.client.ZRangeWithScores(ctx, key, 0, -1).Val()
			restores = append(restores, func() error { return r.client.ZAdd(ctx, key, members...).Err() })
		case "set":
			members := r.client.SMembers(ctx, key).Val()
			restores = append(restores, func() error { return r.client.SAdd(ctx, key, members).Err() })
		case "string":
			value := r.client.Get(ctx, key).Val()
			restores = append(restores, func() error { return r.client.Set(ctx, key, value, 0).Err() })
		}
		if life := r.client.PTTL(ctx, key).Val(); life > 0 {
			restores = append(restores, func() error { return r.client.PExpire(ctx, key, life).Err() })
		}
	}
	return func() {
		r.Empty()
		for _, restore := range restores {
			Must(r.t, restore())
		}
	}
}
