package booking_test

import (
	"fmt"
	"testing"

	"headcount/infra/test/booth"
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
		"an ended poll":        {70, 1, booth.Options, "409 poll_full"},
		"a poll that is open":  {70, 1, booth.Options + booth.StayOpen, "409 poll_full"},
		"a sold-out option":    {200, 2, capped, "409 option_full"},
		"the last seat but it": {71, 2, capped, "409 option_full"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := booth.New(t, c.capacity, c.rest)
			testbed.Equal(t, "outcomes", b.Rush(70, func(int) []string { return []string{"a"} }), booth.Outcomes{"201": 70})
			usage := b.Cost(func() { b.Cast("late", "a").Want(c.refusal) })
			if usage.WriteCalls > 0 || usage.ReadUnits > 8*c.pools {
				t.Errorf("the latecomer cost %+v", usage)
			}
		})
	}
}

func TestASoldOutOptionIsRefusedAtOnceWhileAnotherChurns(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 50, `, "options": [{"id": "a", "capacity": 1}, {"id": "b", "capacity": 1}]`+booth.StayOpen)
	b.Cast("has a", "a").Want("201")
	churns := 0
	var churn func(contention.Call) contention.Fault
	churn = func(contention.Call) contention.Fault {
		b.Dynamo.Intercept(nil)
		defer b.Dynamo.Intercept(churn)
		churns++
		b.Cast("churner", "b").Want("201")
		b.Withdraw("churner").Want("204")
		return contention.Fault{}
	}
	b.Dynamo.Intercept(churn)
	b.Cast("late", "a").Want("409 option_full")
	if churns == 0 || churns > 7 {
		t.Errorf("the refusal took %d calls", churns)
	}
}

func TestAChangeInASmallPollWastesNoWrite(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 10, booth.Options)
	b.Seat(5, "a")
	testbed.Equal(t, "writes", b.Cost(func() { b.Cast(booth.Voter(0), "b").Want("200") }).WriteCalls, 1)
}

func TestAStrangerCostsOneReadWhetherOrNotThePollExists(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 10, booth.Seoul)
	b.Seat(3, booth.SeoulSlots("02T09:00")...)
	b.SetTime(booth.Opening)
	for _, route := range []string{"p", "p", "p", "none", "p/best-times", "p/chosen.ics"} {
		b.Dynamo.TakeUsage()
		b.Do("GET /v1/polls/"+route, "").Want("401 unauthorized")
		testbed.Equal(t, "calls for "+route, b.Dynamo.TakeUsage().Calls, map[string]int{"GetItem": 1})
	}
}

func TestTicketsThatAreLostOrDoubledCostNoSeat(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 20, booth.Options)
	draws := func(call contention.Call) bool { return call.Writes() && call.Touches("lane#") }
	b.Sometimes(50, draws, contention.Fault{DropReply: true}, contention.Fault{Throttle: true})
	b.WantSeated(30, 20)
}

func TestAnInstanceThatKeepsAPollIsNotMisled(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		change func(booth.Poll)
		want   string
	}{
		"resized": {func(b booth.Poll) { b.Resize(5).Want("200") }, "201"},
		"closed":  {func(b booth.Poll) { b.Close().Want("200") }, "409 poll_closed"},
		"deleted": {func(b booth.Poll) { b.Delete().Want("204") }, "404 poll_not_found"},
		"deleted, with its sweep cut off": {func(b booth.Poll) {
			b.Dynamo.Intercept(func(call contention.Call) contention.Fault {
				return contention.Fault{Fail: call.Operation == "BatchWriteItem"}
			})
			b.Delete().Want("204")
		}, "404 poll_not_found"},
		"made again": {func(b booth.Poll) {
			b.Delete().Want("204")
			b.Create(5, `, "options": [{"id": "z"}]`).Want("201")
		}, "422 invalid_request"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := booth.New(t, 1, booth.Options+booth.StayOpen)
			b.SetTime(booth.Opening)
			b.Seat(1, "a")
			for range 2 {
				b.Cast("late", "a").Want("409 poll_full")
			}
			c.change(b)
			for i := range 2 {
				b.Cast(fmt.Sprint("late-", i), "a").Want(c.want)
			}
		})
	}
}
