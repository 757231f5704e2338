//go:build !real

package counters_test

import (
	"testing"

	"headcount/infra/test/testbed"
	"headcount/shared/counter"
	"headcount/shared/counter/counterapi"
)

func TestTotalsFollowVisitsBasesAndDeletes(t *testing.T) {
	t.Parallel()
	s := march(t)
	testbed.Equal(t, "a new deployment", s.totals("blog"), counter.Count{})
	s.visits(3, "/a")
	s.visit("/b", "&device=mobile").Want("200")
	s.setBase("/b", `{"pc": 10, "other": 100}`).Want("200")
	s.Backend("POST /v1/counters/shop/visits?key=/a", "").Want("200")
	s.flushNow()
	testbed.Equal(t, "the first day", s.totals("blog"), counter.Count{Total: 114, PC: 13, Mobile: 1, Other: 100, Today: 4})

	s.later(day)
	s.visits(2, "/a")
	s.visits(1, "/c")
	s.setBase("/b", `{"other": 40}`).Want("200")
	s.flushNow()
	testbed.Equal(t, "a lower base", s.totals("blog"), counter.Count{Total: 47, PC: 6, Mobile: 1, Other: 40, Today: 3})

	s.delete("/a")
	testbed.Equal(t, "a delete", s.totals("blog"), counter.Count{Total: 42, PC: 1, Mobile: 1, Other: 40, Today: 1})
	want := days{"2027-03-01": 4, "2027-03-02": 1}
	testbed.Equal(t, "days", s.groupDays("blog", inMarch), want)
	testbed.Equal(t, "days for anyone", daysWithVisits(s.Do("GET /v1/counters/blog/totals/history", "")), want)
	s.Do("GET /v1/counters/shop/totals", "").Want("401 unauthorized")
	s.Backend("GET /v1/counters/blog/totals/history?from=2026-01-01", "").Want("422 invalid_request")
}

func TestGroupsAreListedInPages(t *testing.T) {
	t.Parallel()
	s := march(t)
	list := func(query string) counterapi.Groups {
		return testbed.Decode[counterapi.Groups](s.Backend("GET /v1/counters"+query, ""))
	}
	testbed.Equal(t, "at first", list("").Groups, []counterapi.Group{})
	s.visits(1, "/a")
	s.Backend("PUT /v1/counters/archive/base?key=/a", `{"pc": 1}`).Want("200")
	s.Backend("POST /v1/counters/shop/visits?key=/a", "").Want("200")
	s.Backend("DELETE /v1/counters/typo?key=/a", "").Want("204")
	s.flushNow()
	first := list("?limit=2")
	testbed.Equal(t, "the first page", first.Groups, []counterapi.Group{{ID: "archive"}, {ID: "blog"}})
	testbed.Equal(t, "the last", list("?cursor="+first.Next.Next),
		counterapi.Groups{Groups: []counterapi.Group{{ID: "shop"}}})
	s.Do("GET /v1/counters", "").Want("401 unauthorized")
}

func TestAPeriodRanksByItsOwnVisits(t *testing.T) {
	t.Parallel()
	s := march(t)
	s.setBase("/moved", `{"other": 1000}`).Want("200")
	s.visits(6, "/old")
	s.visits(5, "/gone")
	s.visits(4, "/again")
	s.Advance(day)
	s.visits(2, "/tie-b")
	s.visits(1, "/old")
	s.visit("/tie-a", "&device=mobile").Want("200")
	s.Flush()
	s.Advance(day)
	s.visits(1, "/tie-a")
	s.delete("/gone")
	s.delete("/again")
	s.visits(1, "/again")
	s.Flush()

	testbed.Equal(t, "the month", s.ranked(inMarch+"&limit=1"), []string{"/old=7", "/tie-a=2", "/tie-b=2", "/again=1"})
	testbed.Equal(t, "the first day", s.ranked("to=2027-03-01"), []string{"/old=6"})
	testbed.Equal(t, "since", s.ranked("from=2027-03-02"), []string{"/tie-a=2", "/tie-b=2", "/again=1", "/old=1"})
	testbed.Equal(t, "on phones", s.ranked(inMarch+"&device=mobile"), []string{"/tie-a=1"})
	testbed.Equal(t, "an entry's total", s.ranking("blog", "from=2027-03-02")[3].Total, 7)
	for query, cause := range map[string]string{
		"from=2027-03-01&to=2027-04-01": "31 days", "from=2027-03-09&to=2027-03-01": "swap", "from=March": "a date",
		"device=pc": "period", inMarch + "&device=tv": "device", inMarch + "&cursor=dG9wOg": "cursor",
	} {
		testbed.Contains(t, s.Backend("GET /v1/counters/blog/top?"+query, "").Want("422 invalid_request").Body, cause)
	}
}
