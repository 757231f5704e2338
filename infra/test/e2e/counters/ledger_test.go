package counters_test

import (
	"fmt"
	"testing"
	"time"

	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
	"headcount/shared/app/counting"
	"headcount/shared/app/upkeep"
	"headcount/shared/counter/counterapi"
)

func TestAFlushKilledBeforeItsRowIsFinishedThoughRedisLosesTheDirtyEntry(t *testing.T) {
	t.Parallel()
	for name, mend := range map[string]func(site){
		"by a flush on demand": site.flushNow,
		"by the schedule": func(s site) {
			s.later(6 * time.Minute)
			testbed.Equal(s.T, "intents left", s.items("task#flush"), 0)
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
				s.Advance(20 * day) // The day is sealed, and goes into its group's sums.
				testbed.Must(t, counting.Keeper(s.Host(), s.Apps[1].Table).Seal(t.Context(), "blog"))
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
	s.RunTasks()
	testbed.Equal(t, "total", s.totals("blog").Total, 2)
	s.later(time.Hour)
	testbed.Equal(t, "tasks, once the day is left alone", s.items("task#"), 0)
	s.Dynamo.TakeUsage()
	testbed.Equal(t, "the sealed total", s.totals("blog").Total, 2)
	testbed.Equal(t, "its queries", s.Dynamo.TakeUsage().Calls["Query"], 1)
}

func TestADayThatIsOpenedWhileItsGroupTakesItInStaysOutOfTheSums(t *testing.T) {
	t.Parallel()
	s := march(t)
	s.visits(1, "/a")
	s.flushNow()
	s.visits(1, "/a") // This one waits in Redis.
	s.Advance(20 * day)
	takesIn := func(call contention.Call) bool { return call.Operation == "PutItem" && call.Touches("counter-groups") }
	s.Dynamo.Plant(t, takesIn, contention.Fault{Before: func() { s.Flush() }})
	s.RunTasks()
	testbed.Equal(t, "total", s.totals("blog").Total, 2)
}

func TestAGroupThatCannotBeSealedHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	s := march(t)
	for _, group := range []string{"a", "b", "c"} {
		s.Backend("PUT /v1/counters/"+group+"/base?key=/a", `{"pc": 1}`).Want("200")
	}
	s.Advance(time.Hour)
	s.failing(func(call contention.Call) bool { return call.Writes() && call.Touches("ledger-days#a") },
		contention.Fault{Fail: true})
	testbed.Contains(t, fmt.Sprint(s.Apps[0].Upkeep.Tasks.Run(t.Context())), "seal-day of a")
	testbed.Equal(t, "tasks left", s.items("task#"), 1)
	s.Dynamo.Intercept(nil)
	s.RunTasks()
	testbed.Equal(t, "tasks left in the end", s.items("task#"), 0)
}

func TestAFlushOnDemandReadsOnlyWhatADeadOneLeftUndone(t *testing.T) {
	t.Parallel()
	s := march(t)
	visitAll := func(n int) {
		entries := make([]counterapi.BatchEntry, n)
		for i := range entries {
			entries[i].Key = fmt.Sprint("/", i)
		}
		s.batch(entries).Want("200")
	}
	visitAll(150)
	s.flushNow()
	visitAll(20)
	s.failing(func(call contention.Call) bool { return writesRow(call) && call.Keys[0].SK == "/7" },
		contention.Fault{Fail: true})
	report, _ := s.tryFlush()
	testbed.Equal(t, "failed", report.Failed, 1)
	s.Redis.Empty()
	s.Dynamo.TakeUsage()
	testbed.Equal(t, "counters read", s.counterReads(s.flushNow), 1)
	testbed.Equal(t, "queries, for the intents", s.Dynamo.TakeUsage().Calls["Query"], 1)
	testbed.Equal(t, "total", s.totals("blog").Total, 170)
}

func TestADeploymentThatTurnsCountersOffFinishesTheirTasks(t *testing.T) {
	t.Parallel()
	s := march(t)
	s.visits(1, "/a")
	s.Flush()
	testbed.Equal(t, "tasks", s.items("task#"), 1)
	s.Advance(time.Hour)
	testbed.Must(t, upkeep.New(s.Host(), s.Apps[0].Table, nil).Tasks.Run(t.Context()))
	testbed.Equal(t, "tasks left", s.items("task#"), 0)
}
