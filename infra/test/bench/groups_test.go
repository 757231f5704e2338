//go:build bench

package bench

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
	"headcount/shared/counter"
	"headcount/shared/counter/counterapi"
	"headcount/shared/counter/ledger"
	"headcount/shared/platform/config"
)

// site is a group of many counters. A different tenth was visited on each of the last seven days, and the rest before.
type site struct {
	*testbed.Stack
	t   *testing.T
	ids []counter.ID
	row func(format string, cells ...any)
}

func TestGroupFigures(t *testing.T) {
	counters := sized(5000, 100_000)
	active := counters / 10
	s := site{Stack: testbed.New(t, dynamoDBLocal), t: t, ids: counterIDs(counters)}
	s.row = newTable(t, thousands.Sprintf("Work, in a group of %d with %d active each day | Result", counters, active))
	s.Backend("POST /v1/flush", "").Want("200") // This ends the migration of the empty table.
	s.Advance(-8 * 24 * time.Hour)
	s.visitAndFlush(s.ids[7*active:])
	for day := range 7 {
		s.nextDay()
		s.visitAndFlush(s.ids[day*active:][:active])
	}
	s.measureFlush(s.ids[6*active:][:active])
	s.measurePublicTotals(counters + active)
	s.measureChanges("among those active today", s.ids[6*active:][:10])
	s.nextDay()
	s.measureRanking(s.ids[6*active])
	s.measureChanges("and no other active today", s.ids[:10])
	s.measureVisit()
}

func (s site) nextDay() {
	s.Advance(24 * time.Hour)
	s.RunTasks()
}

func (s site) visitAndFlush(ids []counter.ID) contention.Usage {
	visitAll(s.t, s.Stack, ids)
	s.Dynamo.TakeUsage()
	s.Flush()
	return s.Dynamo.TakeUsage()
}

// countersRead runs some work, and returns how many counters it read by key, with all of its usage.
func (s site) countersRead(work func()) (int64, contention.Usage) {
	var reads atomic.Int64
	s.Dynamo.Intercept(func(call contention.Call) contention.Fault {
		if call.Touches("counters#") {
			reads.Add(int64(len(call.Keys)))
		}
		return contention.Fault{}
	})
	defer s.Dynamo.Intercept(nil)
	s.Dynamo.TakeUsage()
	work()
	return reads.Load(), s.Dynamo.TakeUsage()
}

func (s site) measureFlush(ids []counter.ID) {
	s.Advance(time.Minute)
	one := s.visitAndFlush(ids[:1])
	s.Advance(time.Minute)
	rest := s.visitAndFlush(ids[1:])
	each := float64(rest.WriteUnits-one.WriteUnits) / float64(len(ids)-2)
	atMost(s.t, "write units a counter", each, 2.1)
	s.row("A flush, without the index | %.2f write units a counter, %.0f a flush; "+
		"%.2f read units a counter",
		each, float64(one.WriteUnits)-each, float64(rest.ReadUnits)/float64(len(ids)-1))
}

func (s site) measurePublicTotals(want int) {
	const seconds, eachSecond = 120, 10
	var fromTable, units int
	for i := range seconds * eachSecond {
		s.Advance(time.Second / eachSecond)
		totals := testbed.Decode[ledger.Totals](s.Do("GET /v1/counters/blog/totals", ""))
		testbed.Equal(s.t, fmt.Sprint("total ", i), totals.Total, int64(want))
		if usage := s.Dynamo.TakeUsage(); len(usage.Calls) > 0 {
			fromTable, units = fromTable+1, units+usage.ReadUnits
		}
	}
	atMost(s.t, "anonymous totals that read the table", fromTable, seconds/30+1)
	s.row("Anonymous totals, 10 a second for two minutes | %d of %d read the table, %d read units each",
		fromTable, seconds*eachSecond, units/max(fromTable, 1))
}

// The admin function's own binary answers.
func (s site) measureRanking(first counter.ID) {
	function := testbed.StartLambda(s.t, testbed.BuildFunction(s.t, "AdminFunction"), s.Environ())
	yesterday := counter.DateOf(s.Now().UTC().AddDate(0, 0, -1))
	var top counterapi.Listing
	var took time.Duration
	read, usage := s.countersRead(func() {
		took = timed(func() {
			reply := function.Do("GET /v1/counters/blog/top?to="+string(yesterday), "", testbed.Bearer(testbed.APIKey)...)
			top = testbed.Decode[counterapi.Listing](reply)
		})
	})
	if len(top.Counters) != 10 || top.Counters[0].Key != first.Key || top.Counters[0].Visits != 3 {
		s.t.Errorf("the ranking is %+v", top.Counters)
	}
	process := functionProcess(s.t, function)
	atMost(s.t, "counters read for a top 10", read, 10)
	atMost(s.t, "the ranking's megabytes", peakMB(process.Pid), 128)
	s.row("A week's top 10 | %d counters read, %d read units, %.0f MB; "+
		"%.1f s, of which the function computed for %.1f s",
		read, usage.ReadUnits, peakMB(process.Pid), took.Seconds(), processorTime(s.t, process).Seconds())
}

func (s site) measureChanges(among string, ids []counter.ID) {
	s.Advance(time.Minute)
	// A position holds only a time. That of an empty group stands for a mirror that is up to date, and saves a
	// first round through every counter.
	stores := s.Apps[0].Counters
	feed := stores.Figures(stores.Service(s.Host(), config.Counters{Zone: time.UTC}))
	page, err := feed.Changes(s.t.Context(), "empty", "", 1)
	testbed.Must(s.t, err)
	s.visitAndFlush(ids)
	read, usage := s.countersRead(func() { page, err = feed.Changes(s.t.Context(), "blog", page.Position, 1000) })
	testbed.Must(s.t, err)
	testbed.Equal(s.t, "changes, and whether there are more", fmt.Sprint(len(page.Counters), page.More), "10 false")
	atMost(s.t, "counters read for 10 changes", read, 10)
	s.row("The changes, with 10 changed %s | %d counters read, %d read units", among, read, usage.ReadUnits)
}

func (s site) measureVisit() {
	const visits = 1000
	visitAll(s.t, s.Stack, s.ids[:1]) // This checks it against the table.
	trips := func(query string) float64 {
		s.Redis.Wire.TakeTrips()
		for i := range visits {
			s.Do(fmt.Sprint("POST /v1/counters/blog/visits?key=0", query, "&visitor=", i), "").Want("200")
		}
		return float64(s.Redis.Wire.TakeTrips()) / visits
	}
	plain, unique := trips(""), trips("&once_per=day")
	atMost(s.t, "Redis calls of a visit", plain, 1)
	atMost(s.t, "Redis calls of a new visitor", unique, 1.01)
	s.row("Redis calls of an anonymous visit | %.3f; %.3f with once_per and a new visitor", plain, unique)
}
