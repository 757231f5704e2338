//go:build !real

package counters_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"headcount/infra/test/testbed"
	"headcount/shared/counter/counterapi"
)

func TestTheFeedGivesEverythingAndThenWhatChanged(t *testing.T) {
	t.Parallel()
	s := march(t)
	for i := range 7 {
		s.visits(1, fmt.Sprint("/", i))
	}
	s.Flush()
	s.Advance(time.Minute)
	feed := s.newMirror("blog", 2)
	feed.wantExact()
	testbed.Equal(t, "at first", len(feed.last), 7)
	feed.follow()
	testbed.Equal(t, "with no change", feed.last, nil)

	s.visits(1, "/1")
	s.Flush()
	s.Advance(2 * day)
	s.visits(1, "/new")
	s.Flush()
	s.setBase("/2", `{"other": 5}`).Want("200")
	s.delete("/3")
	feed.wantExact()
	testbed.Equal(t, "changed", slices.Sorted(slices.Values(feed.last)), []string{"/1", "/2", "/3", "/new"})
	// The clock has not moved, so the overlap gives today's again, and ends.
	feed.follow()
	testbed.Equal(t, "again", feed.last, []string{"/2", "/3", "/new"})
}

func TestTheFeedMissesNothingThatChangesBetweenItsPages(t *testing.T) {
	t.Parallel()
	s := march(t)
	feed := s.newMirror("blog", 2)
	for range 2 {
		for i := range 6 {
			s.visits(1, fmt.Sprint("/", i))
		}
		s.Flush()
		for page := 0; feed.page(); page++ {
			s.Advance(time.Minute)
			s.visits(1, "/0")
			s.visits(1, fmt.Sprint("!", page))
			s.delete("/1")
			s.Flush()
			s.Advance(time.Minute)
		}
		feed.wantExact()
	}
}

func TestACursorLastsAWeekAndFitsOnlyItsGroup(t *testing.T) {
	t.Parallel()
	s := march(t)
	cursor := testbed.Decode[counterapi.Changes](s.Backend("GET /v1/counters/blog/changes", "")).Cursor
	s.Advance(7 * day)
	testbed.Contains(t, s.Backend("GET /v1/counters/blog/changes?cursor="+cursor, "").Want("200").Body, `"counters":[]`)
	s.Backend("GET /v1/counters/shop/changes?cursor="+cursor, "").Want("422 invalid_request")
	s.Backend("GET /v1/counters/blog/changes?cursor=nonsense", "").Want("422 invalid_request")
	s.Do("GET /v1/counters/blog/changes", "").Want("401 unauthorized")
	s.Advance(time.Second)
	s.Backend("GET /v1/counters/blog/changes?cursor="+cursor, "").Want("410 cursor_expired")
}
