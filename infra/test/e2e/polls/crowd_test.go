package polls_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
	"headcount/shared/platform/dynamo"
	"headcount/shared/poll"
)

// cost is the usage of one request to an instance that has forgotten the poll.
func (b booth) cost(request func()) contention.Usage {
	b.Advance(time.Minute)
	b.Dynamo.TakeUsage()
	request()
	return b.Dynamo.TakeUsage()
}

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
	b.SetTime("2027-03-01T12:00:00Z")
	for _, route := range []string{"p", "p", "p", "none", "p/best-times", "p/chosen.ics"} {
		b.Dynamo.TakeUsage()
		b.Do("GET /v1/polls/"+route, "").Want("401 unauthorized")
		testbed.Equal(t, "calls for "+route, b.Dynamo.TakeUsage().Calls, map[string]int{"GetItem": 1})
	}
}

func TestAWatcherGetsAnETagAndNothingWhileNothingChanges(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 10, seoul+`, "public": true`)
	b.SetTime("2027-03-01T12:00:00Z")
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
	b.SetTime("2027-03-01T12:00:00Z")
	_, err := b.store().ClaimTally(t.Context(), b.stored(), poll.SharedTally{}, b.Now())
	testbed.Must(t, err)
	b.seat(2)
	testbed.Equal(t, "taken", testbed.Decode[poll.View](b.Do("GET "+b.path, "")).Taken, 2)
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
			b.SetTime("2027-03-01T12:00:00Z")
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

// withdrawAsVersionOne withdraws a ballot with the writes of version 1, which knows nothing of marks.
func (b booth) withdrawAsVersionOne(name string) {
	b.T.Helper()
	incarnation := b.stored().Incarnation
	for _, item := range b.Items() {
		if attribute[string](b, item, "voter") != name {
			continue
		}
		writes := []dynamo.Write{{Key: item.Key(), Delete: true}}
		pairs := append(attribute[[]byte](b, item, "option_blocks"), 0xff, byte(attribute[int](b, item, "seat_block")))
		for ; len(pairs) > 0; pairs = pairs[2:] {
			writes = append(writes, dynamo.Write{
				Key:    dynamo.Key{PK: fmt.Sprintf("block#%s#seats#%02d", incarnation, pairs[1]), SK: "block"},
				Update: "ADD taken :down, version :up", If: "attribute_exists(pk)",
				Values: dynamo.Item{":up": dynamo.N(1), ":down": dynamo.N(-1)},
			})
		}
		testbed.Must(b.T, b.Apps[0].Table.Transact(b.T.Context(), writes...))
	}
}

func (b booth) castAsVersionOne(name string, block int) {
	b.T.Helper()
	b.seatIn(block, name)
	var writes []dynamo.Write
	for _, item := range b.Items() {
		switch key := item.Key(); {
		case attribute[string](b, item, "voter") == name:
			writes = append(writes, dynamo.Write{Key: key, Update: "REMOVE option_blocks"})
		case strings.HasSuffix(key.PK, fmt.Sprintf("#seats#%02d", block)) && key.SK == "block":
			writes = append(writes, dynamo.Write{Key: key, Update: "REMOVE tracked"})
		}
	}
	testbed.Must(b.T, b.Apps[0].Table.Transact(b.T.Context(), writes...))
}

func TestASeatThatVersionOneFreesIsNotHiddenByAMark(t *testing.T) {
	t.Parallel()
	for name, cast := range map[string]func(booth){
		"cast by this release": func(b booth) { b.cast("leaver", "a").Want("201") },
		"cast by version 1":    func(b booth) { b.castAsVersionOne("leaver", 1) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBooth(t, 2, options+stayOpen)
			cast(b)
			b.seat(1, "a")
			b.cast("late", "a").Want("409 poll_full")
			b.withdrawAsVersionOne("leaver")
			b.cast("late", "a").Want("201")
			b.cast("later", "a").Want("409 poll_full")
		})
	}
}

func TestOnlyAPollWithNewRulesIsOfFormatTwo(t *testing.T) {
	t.Parallel()
	s := newStack(t)
	formats := func() map[int]int {
		counts := map[int]int{}
		for _, item := range s.Items() {
			counts[attribute[int](booth{Stack: s}, item, "v")]++
		}
		return counts
	}
	b := newPoll(s, "plain", 2, options+`, "description": "Two\nlines"`)
	b.seat(2, "a")
	testbed.Equal(t, "items of format 2", formats()[2], 0)
	b.revoke(voter(0)).Want("204")
	testbed.Equal(t, "with a bar", formats()[2], 1)
	newPoll(s, "final", 2, `, "final": true`)
	testbed.Equal(t, "with a final poll", formats()[2], 2)
}

// fillLine holds up as many reads as the first instance has in flight at once, so that its later calls must wait.
func (b booth) fillLine() (release func()) {
	const inFlight = 64
	var read, ahead sync.WaitGroup
	released := make(chan struct{})
	read.Add(inFlight)
	b.Dynamo.Intercept(func(contention.Call) contention.Fault {
		return contention.Fault{After: func() {
			read.Done()
			<-released
		}}
	})
	for range inFlight {
		ahead.Go(func() { b.stored() })
	}
	read.Wait()
	b.Dynamo.Intercept(nil)
	return func() {
		time.Sleep(200 * time.Millisecond) // Nothing shows that a caller has joined the line.
		close(released)
		ahead.Wait()
	}
}

func TestQueriesThatWaitInLineForDifferentAttributesAreNotShared(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 5, "")
	db, key := b.Apps[0].Table, dynamo.Key{PK: "some", SK: "item"}
	testbed.Must(t, db.Put(t.Context(), dynamo.Write{Key: key, Put: dynamo.Item{"a": dynamo.N(1), "b": dynamo.N(2)}}))
	release := b.fillLine()
	attributes := make([]int, 2)
	var asked sync.WaitGroup
	for i, only := range []string{"sk, a", ""} {
		asked.Go(func() {
			for item := range db.Query(t.Context(), dynamo.Range{Partitions: []string{key.PK}, Limit: 9, Only: only}) {
				attributes[i] = len(item)
			}
		})
	}
	release()
	asked.Wait()
	testbed.Equal(t, "attributes that each query read", attributes, []int{2, 4})
}

func TestReadsThatWaitInLineAreSentOnceAndAreNoOlderThanTheirCallers(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 5, "")
	const waiting = 100
	release := b.fillLine()
	_, err := b.Apps[1].Polls.Amend(t.Context(), "p", poll.Patch{Title: new("New")})
	testbed.Must(t, err)
	b.Dynamo.TakeUsage()
	titles := make([]string, waiting)
	var asked sync.WaitGroup
	for i := range titles {
		asked.Go(func() { titles[i] = b.stored().Title })
	}
	release()
	asked.Wait()
	testbed.Equal(t, "what those who waited read", slices.Compact(titles), []string{"New"})
	if sent := b.Dynamo.TakeUsage().Calls["GetItem"]; sent == waiting {
		t.Errorf("each of %d callers sent a read", sent)
	}
}
