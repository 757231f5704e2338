package counters_test

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
	"headcount/shared/counter"
	"headcount/shared/counter/counterapi"
)

const inMarch = "from=2027-03-01&to=2027-03-31"

// counterReads counts the reads that some work makes of counters. Queries name no item.
func (s site) counterReads(work func()) int {
	var reads atomic.Int64
	s.Dynamo.Intercept(func(call contention.Call) contention.Fault {
		if !call.Writes() && call.Touches("counters#") {
			reads.Add(int64(len(call.Keys)))
		}
		return contention.Fault{}
	})
	defer s.Dynamo.Intercept(nil)
	work()
	return int(reads.Load())
}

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

	s.Advance(day)
	s.pass()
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

func TestIdleCountersAndSealedDaysAreNotRead(t *testing.T) {
	t.Parallel()
	s := march(t)
	for i := range 30 {
		s.visits(1, fmt.Sprint("/", i))
	}
	s.flushNow()
	s.Advance(day)
	s.pass()
	feed := s.newMirror("blog", 100)
	feed.follow()
	s.visits(1, "/7")
	testbed.Equal(t, "counters that a flush reads", s.counterReads(s.flushNow), 1)

	// Each reads the group's days in one query, and one day's rows in eight.
	for name, work := range map[string]func(){
		"totals":  func() { testbed.Equal(t, "total", s.totals("blog").Total, 31) },
		"ranking": func() { testbed.Equal(t, "ranked", s.ranked("from=2027-03-02"), []string{"/7=1"}) },
		"changes": func() { feed.follow(); testbed.Equal(t, "changed", feed.last, []string{"/7"}) },
	} {
		s.Dynamo.TakeUsage()
		testbed.Equal(t, "counters read for the "+name, s.counterReads(work) <= 1, true)
		testbed.Equal(t, "queries for the "+name, s.Dynamo.TakeUsage().Calls["Query"], 9)
	}
}

func TestAnonymousReadersShareOneSummary(t *testing.T) {
	t.Parallel()
	s := march(t)
	s.visits(2, "/a")
	s.flushNow()
	s.Dynamo.TakeUsage()
	for _, total := range testbed.AtOnce(20, func(int) int64 { return s.publicTotals().Total }) {
		testbed.Equal(t, "total", total, 2)
	}
	testbed.Equal(t, "queries", s.Dynamo.TakeUsage().Calls["Query"], 9)

	s.visits(1, "/a")
	s.flushNow()
	s.Dynamo.TakeUsage()
	testbed.Equal(t, "a moment later", s.publicTotals().Total, 2)
	testbed.Equal(t, "calls to the table", s.Dynamo.TakeUsage().Calls, map[string]int{})
	s.Advance(time.Minute)
	testbed.Equal(t, "a minute later", s.publicTotals(), counter.Totals{Total: 3, PC: 3, Today: 3, AsOf: s.Now()})
}

func TestAFlushKilledBeforeItsRowIsMendedThoughRedisLosesTheMark(t *testing.T) {
	t.Parallel()
	for name, mend := range map[string]func(site){
		"by a flush on demand": site.flushNow,
		"by the schedule": func(s site) {
			s.Advance(6 * time.Minute)
			s.pass()
			testbed.Equal(s.T, "intents left", s.items("counter-flushes"), 0)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := march(t)
			feed := s.newMirror("blog", 10)
			feed.follow()
			s.visits(3, "/a")
			s.failing(writesRow, contention.Fault{Fail: true})
			if _, err := s.tryFlush(); err == nil {
				t.Error("the flush did not fail")
			}
			s.Dynamo.Intercept(nil)
			testbed.Equal(t, "the counter, and the group", []int64{s.stored("/a").Total, s.totals("blog").Total}, []int64{3, 0})
			mend(s)
			feed.wantExact()
		})
	}
}

func TestARowThatLandsLateUndoesItsDaysSumAndReachesTheFeed(t *testing.T) {
	t.Parallel()
	for name, write := range map[string]func(site){
		"of a flush": func(s site) { s.visits(1, "/a"); s.Flush() },
		"of a base":  func(s site) { s.setBase("/a", `{"pc": 1}`).Want("200") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := march(t)
			s.visits(1, "/other")
			s.Flush()
			feed := s.newMirror("blog", 10)
			s.Dynamo.Plant(t, writesRow, contention.Fault{Before: func() {
				feed.follow()
				s.Advance(time.Hour)
				testbed.Must(t, s.Apps[1].Counters.Keeper.SealDays(t.Context()))
				feed.follow()
			}})
			write(s)
			feed.follow()
			testbed.Equal(t, "changed", feed.last, []string{"/a"})
			feed.wantExact()
		})
	}
}

func TestADayThatIsOpenedWhileItIsSummedIsNotSealed(t *testing.T) {
	t.Parallel()
	s := march(t)
	s.visits(1, "/a")
	s.flushNow()
	s.Advance(time.Hour)
	seals := func(call contention.Call) bool { return call.Operation == "PutItem" && call.Touches("ledger-days#") }
	s.Dynamo.Plant(t, seals, contention.Fault{Before: func() { s.visits(1, "/a"); s.Flush() }})
	s.pass()
	testbed.Equal(t, "total", s.totals("blog").Total, 2)
}
