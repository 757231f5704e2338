package countercache_test

import (
	"fmt"
	"testing"
	"time"

	"headcount/infra/test/testbed"
	"headcount/shared/app/counting"
	"headcount/shared/counter"
)

var (
	id   = counter.ID{Group: "blog", Key: "/a"}
	noon = counter.Moment{Now: time.Unix(1_803_902_400, 0), Today: "2027-03-01"}
)

type cache struct {
	counting.Cache
	*testbed.Stack
}

func newCache(t *testing.T) cache {
	t.Helper()
	s := testbed.New(t)
	return cache{s.Apps[0].Counters.Cache, s}
}

func (c cache) merge(at time.Time, stored ...counter.Record) {
	c.T.Helper()
	_, err := c.Merge(c.T.Context(), at, stored...)
	testbed.Must(c.T, err)
}

func (c cache) visit(at counter.Moment) counter.Outcome {
	c.T.Helper()
	results, err := c.Count(c.T.Context(), at, counter.Visit{ID: id, By: counter.PC.Visits(1)})
	testbed.Must(c.T, err)
	return results[0].Outcome
}

func (c cache) read() counter.Cached {
	c.T.Helper()
	cached, err := c.Read(c.T.Context(), id)
	testbed.Must(c.T, err)
	return cached[id]
}

func TestEachCounterOfABatchHasAnOutcomeOfItsOwn(t *testing.T) {
	t.Parallel()
	c := newCache(t)
	var visits []counter.Visit
	var want []counter.Result
	for i := range int64(150) { // More than there are shards.
		id, result := counter.ID{Group: "blog", Key: fmt.Sprint(i)}, counter.Result{Outcome: counter.Cold}
		switch i % 3 {
		case 1:
			c.merge(noon.Now.Add(-counter.TrustFor), counter.Record{ID: id})
			result.Outcome = counter.Stale
		case 2:
			c.merge(noon.Now, counter.Record{ID: id, State: counter.State{BaseVersion: 1, Base: counter.Base{Other: 7}}})
			result = counter.Result{
				Outcome: counter.Counted, Count: counter.Count{Total: i + 8, PC: i, Mobile: 1, Other: 7, Today: i + 1},
			}
		}
		result.Count.Key = id.Key
		visits, want = append(visits, counter.Visit{ID: id, By: counter.Split{PC: i, Mobile: 1}}), append(want, result)
	}
	results, err := c.Count(t.Context(), noon, visits...)
	testbed.Must(t, err)
	testbed.Equal(t, "results", results, want)
	testbed.Equal(t, "dirty", c.Pending(), 50)
}

func TestACheckIsGoodForAWhileByAnyClock(t *testing.T) {
	t.Parallel()
	c := newCache(t)
	c.merge(noon.Now, counter.Record{ID: id})
	for age, want := range map[time.Duration]counter.Outcome{
		counter.TrustFor - time.Second: counter.Counted, counter.TrustFor: counter.Stale,
		-time.Second: counter.Counted, -counter.TrustFor: counter.Stale,
	} {
		at := counter.Moment{Now: noon.Now.Add(age), Today: noon.Today}
		testbed.Equal(t, age.String(), c.visit(at), want)
		at.Trusting = true
		testbed.Equal(t, "when trusting", c.visit(at), counter.Counted)
	}
}

func TestASettleVouchesOnlyForACounterThatHoldsWhatWasWritten(t *testing.T) {
	t.Parallel()
	c, later := newCache(t), noon.Now.Add(time.Minute)
	c.merge(noon.Now, counter.Record{ID: id})
	c.visit(noon)
	rewind := c.Redis.Snapshot()
	c.visit(noon)
	written := counter.Cached{State: c.read().State, CheckedAt: later}
	settle := func() []any {
		testbed.Must(t, c.Settle(t.Context(), counter.DirtyEntry{ID: id, Seen: time.Now()}, written))
		return []any{c.read().CheckedAt, c.Pending()}
	}
	rewind()
	testbed.Equal(t, "behind", settle(), []any{noon.Now, 1})
	c.visit(noon)
	testbed.Equal(t, "equal", settle(), []any{later, 0})
	c.visit(noon)
	written.CheckedAt = later.Add(time.Minute)
	testbed.Equal(t, "ahead", settle(), []any{written.CheckedAt, 1})
}
