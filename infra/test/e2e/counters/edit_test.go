//go:build !real

package counters_test

import (
	"strings"
	"testing"

	"headcount/infra/test/testbed"
	"headcount/shared/counter"
)

func TestABaseSentTwiceIsAddedOnce(t *testing.T) {
	t.Parallel()
	s := march(t)
	s.visits(3, "/a")
	for range 2 {
		testbed.Equal(t, "reply", testbed.Decode[counter.Count](s.setBase("/a", `{"other": 18815}`)).Total, 18818)
	}
	s.visits(1, "/a")
	s.Flush()
	testbed.Equal(t, "stored", s.stored("/a"), counter.Count{Key: "/a", Total: 18819, PC: 4, Other: 18815, Today: 4})
	s.setBase("/a", `{"pc": 10, "mobile": 20}`).Want("200")
	testbed.Equal(t, "lowered", s.live("/a"), counter.Count{Key: "/a", Total: 34, PC: 14, Mobile: 20, Today: 4})
	s.wantLiveAndStored(days{"2027-03-01": 4})
}

func TestTheLargestBaseStaysExact(t *testing.T) {
	t.Parallel()
	s := march(t)
	s.setBase("/a", `{"pc": 1000000000000000, "mobile": 999999999999999, "other": 1000000000000000}`).Want("200")
	testbed.Equal(t, "live", s.visited("/a", "").Total, 3_000_000_000_000_000)
	s.Flush()
	testbed.Equal(t, "pending", s.Pending(), 0)
	testbed.Equal(t, "stored", s.stored("/a").Total, 3_000_000_000_000_000)
}

func TestABadBaseIsRefused(t *testing.T) {
	t.Parallel()
	s := march(t)
	for _, base := range []string{
		`{"pc": 9007199254740993}`, `{"pc": 1000000000000001}`, `{"pc": -1}`, `{"pc": 1.5}`, `{"pc": "18,815"}`,
		`{"pc": 1e30}`, `{"PC": 1}`,
	} {
		testbed.Contains(t, strings.ToLower(s.setBase("/a", base).Want("422 invalid_request").Body), "pc")
	}
	testbed.Equal(t, "items", len(s.Items()), 0)
}

func TestADeleteTakesBaseHistoryAndUnflushedVisits(t *testing.T) {
	t.Parallel()
	s := march(t)
	s.setBase("/a", `{"pc": 900}`).Want("200")
	for range 3 {
		s.visits(2, "/a")
		s.Flush()
		s.Advance(day)
	}
	s.visit("/a", "&once_per=24h&visitor=v").Want("200")
	s.delete("/a")
	s.Flush()
	testbed.Equal(t, "live", s.live("/a"), counter.Count{Key: "/a"})
	testbed.Equal(t, "tombstones and days", []int{s.items("counters#"), s.items("days#")}, []int{1, 0})
	testbed.Equal(t, "listed", append(s.list("all", 10), s.list("top", 10)...), nil)
	testbed.Equal(t, "a known visitor", s.visited("/a", "&once_per=24h&visitor=v").Total, 1)
	s.wantLiveAndStored(days{"2027-03-04": 1})
	s.delete("/never-seen")
}
