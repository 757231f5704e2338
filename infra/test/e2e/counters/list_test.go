//go:build !real

package counters_test

import (
	"fmt"
	"slices"
	"testing"

	"headcount/infra/test/testbed"
	"headcount/shared/counter/counterapi"
)

func TestTopRanksByNumberAsOfTheLastFlush(t *testing.T) {
	t.Parallel()
	s := march(t)
	for key, n := range map[string]int{"nine": 9, "ten": 10, "tie-b": 2, "tie-a": 2} {
		s.visits(n, key)
	}
	s.setBase("moved", `{"other": 100}`).Want("200")
	s.Backend("POST /v1/counters/other/visits?key=elsewhere", "").Want("200")
	s.Flush()
	s.visits(5, "nine")
	testbed.Equal(t, "top", s.list("top", 2), []string{"moved=100", "ten=10", "nine=9", "tie-a=2", "tie-b=2"})
	testbed.Equal(t, "all", s.list("all", 2), []string{"moved=100", "nine=14", "ten=10", "tie-a=2", "tie-b=2"})
	s.Flush()
	testbed.Equal(t, "top after a flush", s.list("top", 100)[:3], []string{"moved=100", "nine=14", "ten=10"})
	testbed.Equal(t, "scans", s.Dynamo.TakeUsage().Calls["Scan"], 0)
}

func TestPagingDuringTrafficNeitherSkipsNorRepeats(t *testing.T) {
	t.Parallel()
	s := march(t)
	var want []string
	for i := range 200 {
		s.visits(1, fmt.Sprintf("/%03d", i))
		want = append(want, fmt.Sprintf("/%03d", i))
	}
	s.Flush()
	page := 0
	got := s.list("all", 45, func() {
		page++
		s.visits(3, "/000")
		s.visits(3, "/199")
		s.visits(1, fmt.Sprint("!new", page))
		s.delete(want[45*page-1])
		s.Flush()
	})
	if !slices.EqualFunc(got, want, func(entry, key string) bool { return entry[:4] == key }) {
		t.Errorf("listed %v", got)
	}
}

func TestACounterKeepsTheTimeOfItsCreation(t *testing.T) {
	t.Parallel()
	s := march(t)
	for range 2 {
		s.visits(1, "/a")
		s.Flush()
		s.Advance(day)
	}
	entry := testbed.Decode[counterapi.Listing](s.Backend("GET /v1/counters/blog/all", "")).Counters[0]
	testbed.Equal(t, "days", []int{entry.CreatedAt.Day(), entry.UpdatedAt.Day()}, []int{1, 2})
}
