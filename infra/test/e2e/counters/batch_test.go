//go:build !real

package counters_test

import (
	"fmt"
	"strings"
	"testing"

	"headcount/infra/test/testbed"
	"headcount/shared/counter"
	"headcount/shared/counter/counterapi"
)

func TestByCountsSoManyVisitsForAKeyThatMayCount(t *testing.T) {
	t.Parallel()
	s := march(t)
	for range 2 {
		s.visit("/a", "&by=1000000&device=mobile", append(withKey, "Idempotency-Key", "k")...).Want("200")
	}
	want := counter.Count{Key: "/a", Total: 1_000_007, PC: 7, Mobile: 1_000_000, Today: 1_000_007}
	testbed.Equal(t, "reply", s.visited("/a", "&by=7", s.keyFor("count")...).Count, want)
	s.visit("/a", "&by=2").Want("401 unauthorized")
	s.visit("/a", "&by=2", s.keyFor("read")...).Want("403 forbidden")
	for _, by := range []string{"0", "-1", "1000001", "1.5", "many"} {
		testbed.Contains(t, s.visit("/a", "&by="+by, withKey...).Want("422 invalid_request").Body, `"field":"by"`)
	}
	s.Flush()
	testbed.Equal(t, "stored", s.stored("/a"), want)
}

func TestABatchAnswersTheLiveCountsInItsOrder(t *testing.T) {
	t.Parallel()
	s := march(t)
	s.setBase("/cold", `{"other": 100}`).Want("200")
	s.Redis.Empty()
	s.visits(1, "/warm")
	reply := s.batch([]counterapi.BatchEntry{
		{Key: "caf\u00e9", By: 2}, {Key: "/cold"}, {Key: "/warm", Device: counter.Mobile, By: 5},
		{Key: "cafe\u0301", Device: counter.Mobile},
	})
	cafe := counter.Count{Key: "caf\u00e9", Total: 3, PC: 2, Mobile: 1, Today: 3}
	testbed.Equal(t, "counts", testbed.Decode[counterapi.Counts](reply).Counters, []counter.Count{
		cafe, {Key: "/cold", Total: 101, PC: 1, Other: 100, Today: 1},
		{Key: "/warm", Total: 6, PC: 1, Mobile: 5, Today: 6}, cafe,
	})
	testbed.Contains(t, s.batch([]counterapi.BatchEntry{}).Want("200").Body, `{"counters":[]}`)
	s.flushNow()
	testbed.Equal(t, "the group", s.totals("blog").Total, 110)
}

func TestABatchWithOneMistakeCountsNothing(t *testing.T) {
	t.Parallel()
	s := march(t)
	for entry, field := range map[string]string{
		`{"key": ""}`: "visits[1].key", `{"key": "a\tb"}`: "visits[1].key", `{"by": 1}`: "visits[1].key",
		`{"key": "a", "by": 0}`: "visits[1].by", `{"key": "a", "by": 1000001}`: "visits[1].by",
		`{"key": "a", "device": "tv"}`: "visits[1].device", `{"key": "a", "visitor": "v"}`: "visits[1].visitor",
		`{"key": "a"}` + strings.Repeat(`, {"key": "a"}`, 499): "visits",
	} {
		reply := s.Backend("POST /v1/counters/blog/batches", `{"visits": [{"key": "/good"}, `+entry+`]}`)
		reply.Want("422 invalid_request")
		testbed.Contains(t, reply.Body, fmt.Sprintf(`"field":%q`, field))
	}
	testbed.Equal(t, "keys in Redis", s.Redis.Keys("*"), []string{})
}

func TestAFullBatchOfTheLongestKeysNeedsNoTableOnceWarm(t *testing.T) {
	t.Parallel()
	s := march(t)
	var entries []string
	for i := range 500 {
		entries = append(entries, fmt.Sprintf(`{"key": "%02x%s"}`, i%256, strings.Repeat(`\uac00`, 170-i/256)))
	}
	body := `{"visits": [` + strings.Join(entries, ",") + `]}`
	for round := range int64(2) {
		s.Dynamo.TakeUsage()
		counts := testbed.Decode[counterapi.Counts](s.Backend("POST /v1/counters/blog/batches", body)).Counters
		testbed.Equal(t, "the last", []int64{int64(len(counts)), counts[499].Total}, []int64{500, round + 1})
	}
	testbed.Equal(t, "calls to the table", s.Dynamo.TakeUsage().Calls, map[string]int{})
}
