package valkey_test

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/alicebob/miniredis/v2/server"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/redis/go-redis/v9"

	"headcount/infra/test/testbed"
	"headcount/shared/platform/config"
	"headcount/shared/platform/fault"
	"headcount/shared/platform/valkey"
)

// refusing gives a client of a cache that answers its first sign-in commands with an error, and says how many of
// those refusals are left.
func refusing(t *testing.T, cluster bool, refusal string, times int64, timing fault.Timing) (
	redis.UniversalClient, *atomic.Int64,
) {
	cache, left := miniredis.RunT(t), new(atomic.Int64)
	cache.RequireUserAuth("counter", "secret")
	left.Store(times)
	cache.Server().SetPreHook(func(peer *server.Peer, command string, _ ...string) bool {
		refused := (command == "HELLO" || command == "AUTH") && left.Add(-1) >= 0
		if refused {
			peer.WriteError(refusal)
		}
		return refused
	})
	settings := config.Cache{URL: "redis://counter:secret@" + cache.Addr(), Cluster: cluster}
	client, err := valkey.Open(t.Context(), aws.Config{}, settings, 4, timing)
	testbed.Must(t, err)
	t.Cleanup(func() { _ = client.Close() })
	return client, left
}

func TestACommandWaitsOutRefusedSignInsAndRunsOnce(t *testing.T) {
	t.Parallel()
	timing := fault.Timing{CacheCall: time.Minute, PauseScale: 0.01}
	for _, refusal := range []string{"ERR service is not available",
		"ERR Exceeded limit of IAM Authentication requests"} {
		for _, cluster := range []bool{false, true} {
			for way, count := range map[string]func(redis.UniversalClient) (int64, error){
				"alone": func(c redis.UniversalClient) (int64, error) { return c.Incr(t.Context(), "n").Result() },
				"in a pipeline": func(c redis.UniversalClient) (int64, error) {
					pipe := c.Pipeline()
					n := pipe.Incr(t.Context(), "n")
					if _, err := pipe.Exec(t.Context()); err != nil {
						return 0, err
					}
					return n.Result()
				},
			} {
				client, left := refusing(t, cluster, refusal, 12, timing)
				n, err := count(client)
				if n != 1 || err != nil || left.Load() > 0 {
					t.Errorf("%s, %s, cluster %t: got %d, %v, with %d refusals left", refusal, way, cluster, n, err, left.Load())
				}
			}
		}
	}
}

func TestSignInsThatStayRefusedEndWithTheirReason(t *testing.T) {
	t.Parallel()
	timing := fault.Timing{CacheCall: 900 * time.Millisecond, PauseScale: 1}
	client, _ := refusing(t, false, "ERR service is not available", 1<<40, timing)
	testbed.Contains(t, fmt.Sprint(client.Incr(t.Context(), "n").Err()), "service is not available")
}

func TestAWrongPasswordIsNotTriedAgain(t *testing.T) {
	t.Parallel()
	client, _ := refusing(t, false, "WRONGPASS invalid username-password pair", 2, fault.DefaultTiming)
	testbed.Contains(t, fmt.Sprint(client.Incr(t.Context(), "n").Err()), "WRONGPASS")
}
