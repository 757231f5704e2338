//go:build !real

package polls_test

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
)

func TestTheFirstLatecomerCostsAFewReadsAndNoWrite(t *testing.T) {
	t.Parallel()
	const capped = `, "options": [{"id": "a", "capacity": 70}, {"id": "b"}]`
	for name, c := range map[string]struct {
		capacity, pools int
		rest, refusal   string
	}{
		"an ended poll":        {70, 1, options, "409 poll_full"},
		"a poll that is open":  {70, 1, options + stayOpen, "409 poll_full"},
		"a sold-out option":    {200, 2, capped, "409 option_full"},
		"the last seat but it": {71, 2, capped, "409 option_full"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBooth(t, c.capacity, c.rest)
			testbed.Equal(t, "outcomes", b.rush(70, func(int) []string { return []string{"a"} }), outcomes{"201": 70})
			usage := b.cost(func() { b.cast("late", "a").Want(c.refusal) })
			if usage.WriteCalls > 0 || usage.ReadUnits > 8*c.pools {
				t.Errorf("the latecomer cost %+v", usage)
			}
		})
	}
}

func TestASoldOutOptionIsRefusedAtOnceWhileAnotherChurns(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 50, `, "options": [{"id": "a", "capacity": 1}, {"id": "b", "capacity": 1}]`+stayOpen)
	b.cast("has a", "a").Want("201")
	churns := 0
	var churn func(contention.Call) contention.Fault
	churn = func(contention.Call) contention.Fault {
		b.Dynamo.Intercept(nil)
		defer b.Dynamo.Intercept(churn)
		churns++
		b.cast("churner", "b").Want("201")
		b.withdraw("churner").Want("204")
		return contention.Fault{}
	}
	b.Dynamo.Intercept(churn)
	b.cast("late", "a").Want("409 option_full")
	if churns == 0 || churns > 7 {
		t.Errorf("the refusal took %d calls", churns)
	}
}

func TestAChangeInASmallPollWastesNoWrite(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 10, options)
	b.seat(5, "a")
	testbed.Equal(t, "writes", b.cost(func() { b.cast(voter(0), "b").Want("200") }).WriteCalls, 1)
}

func TestAStrangerCostsOneReadWhetherOrNotThePollExists(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 10, seoul)
	b.seat(3, seoulSlots("02T09:00")...)
	b.SetTime(opening)
	for _, route := range []string{"p", "p", "p", "none", "p/best-times", "p/chosen.ics"} {
		b.Dynamo.TakeUsage()
		b.Do("GET /v1/polls/"+route, "").Want("401 unauthorized")
		testbed.Equal(t, "calls for "+route, b.Dynamo.TakeUsage().Calls, map[string]int{"GetItem": 1})
	}
}

func TestAWatcherGetsAnETagAndNothingWhileNothingChanges(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 10, seoul+`, "public": true`)
	b.SetTime(opening)
	etag := b.Do("GET "+b.path, "").Want("200").Header.Get("ETag")
	b.Advance(time.Minute)
	testbed.Equal(t, "body", b.Do("GET "+b.path, "", "If-None-Match", etag).Want("304").Body, "")
	b.seat(1, seoulSlots("02T09:00")...)
	b.Advance(time.Second)
	b.Do("GET "+b.path, "", "If-None-Match", etag).Want("200")
}

func TestWatchersTakeOverFromOneThatDiedRefreshing(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 10, `, "public": true`)
	b.SetTime(opening)
	var claimed atomic.Bool
	b.Dynamo.Intercept(func(call contention.Call) contention.Fault {
		return contention.Fault{Fail: claimed.Load() || call.Writes() && claimed.Swap(true)}
	})
	b.Do("GET "+b.path, "").Want("503 unavailable")
	b.Dynamo.Intercept(nil)
	b.seat(2)
	testbed.Equal(t, "taken", viewOf(b.Do("GET "+b.path, "")).Taken, 2)
}

func TestTicketsThatAreLostOrDoubledCostNoSeat(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 20, options)
	draws := func(call contention.Call) bool { return call.Writes() && call.Touches("lane#") }
	b.sometimes(50, draws, contention.Fault{DropReply: true}, contention.Fault{Throttle: true})
	wantSeated(t, b, 30, 20)
}

func TestAnInstanceThatKeepsAPollIsNotMisled(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		change func(booth)
		want   string
	}{
		"resized": {func(b booth) { b.resize(5).Want("200") }, "201"},
		"closed":  {func(b booth) { b.close().Want("200") }, "409 poll_closed"},
		"deleted": {func(b booth) { b.delete().Want("204") }, "404 poll_not_found"},
		"deleted, with its sweep cut off": {func(b booth) {
			b.Dynamo.Intercept(func(call contention.Call) contention.Fault {
				return contention.Fault{Fail: call.Operation == "BatchWriteItem"}
			})
			b.delete().Want("204")
		}, "404 poll_not_found"},
		"made again": {func(b booth) {
			b.delete().Want("204")
			b.create(5, `, "options": [{"id": "z"}]`).Want("201")
		}, "422 invalid_request"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBooth(t, 1, options+stayOpen)
			b.SetTime(opening)
			b.seat(1, "a")
			for range 2 {
				b.cast("late", "a").Want("409 poll_full")
			}
			c.change(b)
			for i := range 2 {
				b.cast(fmt.Sprint("late-", i), "a").Want(c.want)
			}
		})
	}
}
