//go:build real

package counters_test

import (
	"fmt"
	"testing"

	"headcount/infra/test/testbed"
)

// The embedded Redis has no limit on memory, so this needs a real one.
func TestRedisOutOfMemoryRefusesVisitsWholeAndStillFlushes(t *testing.T) {
	t.Parallel()
	s := march(t)
	limit := func(bytes string) { s.Redis.Do("CONFIG", "SET", "maxmemory", bytes) }
	for i := range 20 {
		s.visits(2, fmt.Sprint("/", i))
	}
	limit("1")
	wantUnavailable(t, s.visit("/0", "", "Idempotency-Key", "k"))
	wantUnavailable(t, s.visit("/cold", ""))
	testbed.Equal(t, "an unflushed counter", s.live("/0").Total, 2)
	testbed.Equal(t, "flushed", s.Flush().Stored, 20)
	testbed.Equal(t, "pending", s.Pending(), 0)
	testbed.Equal(t, "an evicted counter", s.live("/1").Total, 2)

	limit("0")
	testbed.Equal(t, "the refused visit, sent again", s.visited("/0", "", "Idempotency-Key", "k").Total, 3)
}

// The embedded Redis has no access lists either.
func TestARedisThatRefusesScriptsIsNotUp(t *testing.T) {
	t.Parallel()
	s := march(t)
	testbed.Equal(t, "before", s.status().CacheUp, true)
	user := map[bool]string{false: "default", true: "headcount"}[s.Redis.Cluster]
	s.Redis.Do("ACL", "SETUSER", user, "-@scripting")
	testbed.Equal(t, "after", s.status().CacheUp, false)
}
