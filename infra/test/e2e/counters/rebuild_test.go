//go:build !real

package counters_test

import (
	"fmt"
	"testing"
	"time"

	"headcount/infra/test/testbed"
	"headcount/shared/app/counting"
	"headcount/shared/counter/counterapi"
	"headcount/shared/counter/countertable"
	"headcount/shared/counter/ledger"
	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/name"
)

func (s site) rebuild() ledger.RebuildReport {
	s.T.Helper()
	report, err := counting.Rebuild(s.T.Context(), s.Host(), s.Apps[0].Table, func(int) {})
	testbed.Must(s.T, err)
	return report
}

// liveFor gives a group some weeks of visits, bases and deletes, and returns the table as it was after each of them.
func (s site) liveFor(pick func(int) int) (moments []map[dynamo.Key]dynamo.Item) {
	for range 24 {
		switch key := fmt.Sprint("/", pick(3)); pick(8) {
		case 0:
			s.setBase(key, fmt.Sprintf(`{"other": %d}`, pick(100))).Want("200")
		case 1:
			s.delete(key)
		case 2, 3:
			s.later(time.Duration(1+pick(6)) * day)
		default:
			s.batch([]counterapi.BatchEntry{{Key: key, By: int64(1 + pick(5))}, {Key: "/busy"}}).Want("200")
			s.Flush()
		}
		items := map[dynamo.Key]dynamo.Item{}
		for _, item := range s.Items() {
			items[item.Key()] = item
		}
		moments = append(moments, items)
	}
	return moments
}

// figures is all that callers can read of the group.
func (s site) figures() string {
	const span = "from=2027-03-01&to=2027-08-31"
	return fmt.Sprint(s.totals("blog"), s.groupDays("blog", span), s.ranked(inMarch), s.ranked("to=2027-04-30"),
		s.history("/busy", "2027-03-01", "2027-08-31"), s.Backend("GET /v1/counters", "").Body)
}

func (s site) fillWith(items map[dynamo.Key]dynamo.Item, keep func(dynamo.Key) bool) {
	var writes []dynamo.Write
	for key, item := range items {
		if keep(key) {
			writes = append(writes, dynamo.Write{Key: key, Put: item})
		}
	}
	testbed.Must(s.T, s.Apps[0].Table.WriteAll(s.T.Context(), writes...))
}

func TestARebuildFromADumpGivesEveryFigureBack(t *testing.T) {
	t.Parallel()
	s, restored := march(t), march(t)
	moments := s.liveFor(testbed.Dice(3))
	restored.Advance(s.Now().Sub(restored.Now()))
	restored.fillWith(moments[len(moments)-1], countertable.InDump)
	testbed.Equal(t, "groups", restored.rebuild().Groups, 1)
	testbed.Equal(t, "figures", restored.figures(), s.figures())
	testbed.Equal(t, "writes for a table that is right", s.writesOf(func() { s.rebuild() }), map[string]int{})
}

// Each item comes from a moment of its own, as in a scan under traffic, which is worse than any torn transaction.
func TestARebuildMakesFiguresOfItemsFromAnyMomentsEqualTheCounters(t *testing.T) {
	t.Parallel()
	moments := march(t).liveFor(testbed.Dice(1))
	for seed := range uint32(12) {
		s := march(t)
		s.Advance(150 * day)
		for i, items := range moments {
			s.fillWith(items, func(key dynamo.Key) bool {
				return name.Shard(fmt.Sprint(seed, key), 997)%len(moments) >= i && key.PK != "counter-migration"
			})
		}
		testbed.Equal(t, "something was wrong", s.rebuild().Repaired > 0, true)
		testbed.Equal(t, "wrong the second time", s.rebuild().Repaired, 0)
		feed := s.newMirror("blog", 10)
		feed.wantExact()
		for _, key := range []string{"/0", "/1", "/2", "/busy"} {
			s.visits(1, key)
		}
		s.flushNow()
		feed.wantExact()
		s.later(20 * day)
		feed.wantExact()
	}
}

func TestARebuildGivesACounterTheFinishedDayThatOnlyItsRowHas(t *testing.T) {
	t.Parallel()
	s := march(t)
	for range 2 {
		s.visits(2, "/a")
		s.Flush()
		s.Advance(day)
	}
	s.Redis.Empty()
	testbed.Must(t, s.Apps[0].Table.Purge(t.Context(), "days#blog#/a", ""))
	testbed.Equal(t, "report", s.rebuild(), ledger.RebuildReport{Groups: 1, Counters: 1, Repaired: 1})
	testbed.Equal(t, "history", s.march(), days{"2027-03-01": 2, "2027-03-02": 2})
}
