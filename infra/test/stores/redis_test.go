package stores_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"headcount/infra/test/testbed"
	"headcount/shared/platform/valkey"
)

// A cluster's user reaches only keys with this prefix, and a script only keys with one tag.
const hash, index = "headcount:{a}:hash", "headcount:{a}:index"

func openRedis(t *testing.T) (redis.UniversalClient, *testbed.Redis) {
	t.Parallel()
	s := testbed.New(t)
	h := s.Host()
	settings, err := h.Env.Cache()
	testbed.Must(t, err)
	client, err := valkey.Open(t.Context(), h.Cloud, settings, 8, h.Timing)
	testbed.Must(t, err)
	t.Cleanup(func() { _ = client.Close() })
	return client, s.Redis
}

var readThenWrite = redis.NewScript(`
local n = tonumber(redis.call('HGET', KEYS[1], 'n') or 0) + ARGV[1]
redis.call('HSET', KEYS[1], 'n', string.format('%.0f', n))
redis.call('ZADD', KEYS[2], 'NX', n, 'first')
return n`)

func TestAScriptRunsAloneAndIsLoadedAgainOnceItIsForgotten(t *testing.T) {
	client, server := openRedis(t)
	add := func(int) int64 {
		n, _ := readThenWrite.Run(t.Context(), client, []string{hash, index}, 1).Int64() // A failure reads as 0.
		return n
	}
	seen := testbed.AtOnce(40, add)
	server.Do("SCRIPT", "FLUSH")
	seen = append(seen, add(0))
	slices.Sort(seen)
	testbed.Equal(t, "first, last and distinct", []int64{seen[0], seen[40], int64(len(slices.Compact(seen)))},
		[]int64{1, 41, 41})
	testbed.Equal(t, "the score that was set first", client.ZScore(t.Context(), index, "first").Val(), 1)
}

func TestAScriptCountsExactlyAsFarAsADoubleDoes(t *testing.T) {
	client, server := openRedis(t)
	for _, by := range []int64{1<<53 - 2, 1} {
		testbed.Must(t, readThenWrite.Run(t.Context(), client, []string{hash, index}, by).Err())
	}
	testbed.Equal(t, "count", server.Fields(hash)["n"], fmt.Sprint(int64(1<<53-1)))
}

func TestAWriteToAHashKeepsItsExpiryUntilThatIsRemoved(t *testing.T) {
	client, server := openRedis(t)
	ctx := t.Context()
	testbed.Must(t, client.HIncrBy(ctx, hash, "n", 1).Err())
	testbed.Must(t, client.Expire(ctx, hash, time.Hour).Err())
	testbed.Must(t, client.HIncrBy(ctx, hash, "n", 1).Err())
	testbed.Equal(t, "expires after a write", server.Life(hash) > time.Minute, true)
	testbed.Must(t, client.Persist(ctx, hash).Err())
	testbed.Equal(t, "expires after PERSIST", server.Life(hash) > 0, false)
}

func TestAPipelineOverManySlotsAnswersInOrder(t *testing.T) {
	client, _ := openRedis(t)
	var got, want []int64
	replies, err := client.Pipelined(t.Context(), func(pipe redis.Pipeliner) error {
		for i := range int64(50) {
			pipe.IncrBy(t.Context(), fmt.Sprint("headcount:", i), i)
			want = append(want, i)
		}
		return nil
	})
	testbed.Must(t, err)
	for _, reply := range replies {
		got = append(got, reply.(*redis.IntCmd).Val())
	}
	testbed.Equal(t, "replies", got, want)
}
