//go:build !real

package webhook_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
	"headcount/shared/app/notify"
	"headcount/shared/app/opsapi"
	"headcount/shared/platform/dynamo"
	"headcount/shared/poll/outboxtable"
	"headcount/shared/poll/webhook"
)

// realPauses is for tests that move the clock, and so wait for none of them.
var realPauses = testbed.Timing{PauseScale: 1}

func TestAnEventIsSentAsItIsSignedByBothSecretsAndCostsOneDelete(t *testing.T) {
	b := start(t, testbed.Settings{"HEADCOUNT_WEBHOOK_SECRET_PREVIOUS": oldSecret})
	b.SetTime("2027-03-01T12:00:00Z")
	const body = `{"name": "<가마 & \"kiln\">\u0000"}`
	// The writer's clock runs ahead, and its transaction is sent twice.
	put := outboxtable.Put("msg_1", b.Now().Add(time.Minute), []byte(body))
	for range 2 {
		testbed.Must(t, b.Apps[0].Table.Transact(t.Context(), put))
	}
	b.Dynamo.TakeUsage()
	b.drain()

	tries, taken := b.seen()
	testbed.Equal(t, "tries", tries, map[string]int{"msg_1": 1})
	got := taken["msg_1"]
	testbed.Equal(t, "request", []string{got.body, got.header.Get("Content-Type"), got.header.Get("webhook-timestamp")},
		[]string{body, "application/json", fmt.Sprint(b.Now().Unix())})
	testbed.Must(t, verify(oldSecret, got))
	usage := b.Dynamo.TakeUsage()
	testbed.Equal(t, "writes, deletes and items left",
		[]int{usage.WriteCalls, usage.Calls["DeleteItem"], len(b.Items())}, []int{1, 1, 0})
}

func TestOnlyA2xxEndsTheTriesAndNoRedirectIsFollowed(t *testing.T) {
	b := start(t, realPauses)
	b.Advance(0)
	statuses := map[string]int{}
	for _, status := range []int{200, 202, 204, 301, 302, 307, 308, 400, 404, 410, 429, 500} {
		statuses[fmt.Sprint(status)] = status
	}
	b.answerEach(func(id string) int { return statuses[id] })
	b.put(slices.Collect(maps.Keys(statuses))...)
	b.drain()
	b.Advance(5 * time.Second)
	b.drain()
	for id, status := range statuses {
		testbed.Equal(t, "tries after "+id, b.triesOf(id), min(2, status/100-1))
	}
	testbed.Equal(t, "status", b.status(), opsapi.WebhookStatus{OutboxUp: true, Pending: 9, OldestPendingSeconds: 5})
}

func TestServeRetriesATryThatHangs(t *testing.T) {
	b := start(t, testbed.Timing{PauseScale: 0.02})
	b.answerEach(func(id string) int { return min(b.triesOf(id), 1) * http.StatusOK })
	job := b.job()
	job.Timeouts.FirstTry = time.Second
	b.put("slow")
	b.background(job.Run)
	b.awaitTaken("slow")
}

// No try times out here, so each event that gets through has passed every one that hangs.
func TestTriesThatHangHoldUpNoOtherEvent(t *testing.T) {
	b := start(t, testbed.Timing{PauseScale: 0.05})
	b.answerEach(func(id string) int {
		if strings.HasPrefix(id, "hangs") {
			return hang
		}
		return http.StatusOK
	})
	b.put("before")
	b.put(numbered("hangs", 150)...)
	stop := b.background(b.job().Run)
	b.awaitTaken("before")
	b.put("after")
	b.awaitTaken("after")
	testbed.Eventually(t, "every event to be tried", func() bool {
		tries, _ := b.seen()
		return len(tries) == 152
	})
	stop()
	tries, _ := b.seen()
	testbed.Equal(t, "most tries of one event", slices.Max(slices.Collect(maps.Values(tries))), 1)
	if pending := b.status().Pending; pending < 150 {
		t.Errorf("a stop left %d of the 150 events whose tries it cut short", pending)
	}
}

func TestANewEventInAnyShardPassesABacklog(t *testing.T) {
	b := start(t)
	const backlog = 1500
	b.put(numbered("old", backlog)...)
	b.Advance(time.Second)
	inEachShard := map[string]string{}
	for _, id := range numbered("new", 500) {
		inEachShard[outboxtable.Put(id, b.Now(), nil).Key.PK] = id
	}
	testbed.Equal(t, "shards in use", len(inEachShard), outboxtable.New.Shards)

	var arrive sync.Once
	var old atomic.Int64
	oldBefore := make(chan int64, len(inEachShard))
	b.answerEach(func(id string) int {
		arrive.Do(func() { b.put(slices.Collect(maps.Values(inEachShard))...) })
		if strings.HasPrefix(id, "new") {
			oldBefore <- old.Load()
		} else {
			old.Add(1)
		}
		return http.StatusOK
	})
	b.drain()
	testbed.Equal(t, "old and new events", []int{int(old.Load()), len(oldBefore)}, []int{backlog, len(inEachShard)})
	// Up to 384 tries start while the new events are being put, and a round of 384 more reaches them all.
	for range len(oldBefore) {
		if n := <-oldBefore; n > backlog*2/3 {
			t.Fatalf("%d of %d old events were tried before a new one", n, backlog)
		}
	}
}

func TestRetriesThatHangHoldUpNoFirstTry(t *testing.T) {
	b := start(t, testbed.Timing{PauseScale: 0.05})
	b.answerEach(func(id string) int {
		if id == "new" {
			return http.StatusOK
		}
		return (1 - min(b.triesOf(id), 1)) * http.StatusServiceUnavailable
	})
	b.put(numbered("old", 400)...)
	b.background(b.job().Run)
	testbed.Eventually(t, "retries to take every connection that they may have", func() bool {
		tries, _ := b.seen()
		maps.DeleteFunc(tries, func(_ string, n int) bool { return n < 2 })
		return len(tries) == 384
	})
	b.put("new")
	b.awaitTaken("new")
}

func TestDeliverersThatFailTogetherLeaveOneRetryAndCountOneGivingUp(t *testing.T) {
	b := start(t, realPauses)
	b.Advance(0)
	var both sync.WaitGroup
	both.Add(2)
	b.answerEach(func(string) int {
		both.Done()
		both.Wait()
		return http.StatusBadGateway
	})
	b.put("shared")
	ahead := b.job()
	ahead.Now = func() time.Time { return b.Now().Add(time.Second) }
	testbed.Together(b.drain, func() { testbed.Must(t, ahead.Drain(t.Context())) })
	testbed.Equal(t, "tries and pending events", []int{b.triesOf("shared"), b.status().Pending}, []int{2, 1})

	b.Advance(webhook.MaxAge)
	b.answerAll(http.StatusBadGateway)
	b.Dynamo.Plant(t, contention.Call.Writes, contention.Fault{Before: b.drain})
	b.drain()
	status := b.status()
	testbed.Equal(t, "pending and given up", []int{status.Pending, status.GivenUp}, []int{0, 1})
}

func TestAWriteThatIsLostOrDoubledLosesNoEvent(t *testing.T) {
	for name, fault := range map[string]contention.Fault{
		"refused": {Fail: true}, "throttled": {Throttle: true}, "unanswered": {DropReply: true},
	} {
		t.Run(name, func(t *testing.T) {
			b := start(t)
			b.Advance(0)
			b.answerAll(http.StatusInternalServerError)
			b.put("one")
			b.Dynamo.Plant(t, contention.Call.Writes, fault)
			b.drain()
			testbed.Equal(t, "pending after a failed try", b.status().Pending, 1)

			b.Advance(time.Minute)
			b.answerAll(http.StatusOK)
			b.Dynamo.Plant(t, contention.Call.Writes, fault)
			b.drain()
			testbed.Equal(t, "tries and pending events", []int{b.triesOf("one"), b.status().Pending}, []int{2, 0})
		})
	}
}

func TestAnEventOfALaterReleaseIsLeftAloneAndHoldsUpNoOther(t *testing.T) {
	b := start(t)
	ours := b.put("ours")[0]
	later := outboxtable.Put("later", b.Now(), []byte("{}"))
	later.Key.PK, later.Key.SK, later.Put["v"] = ours.Key.PK, "0", dynamo.N(2)
	testbed.Must(t, b.Apps[0].Table.Put(t.Context(), later))
	testbed.Contains(t, fmt.Sprint(b.job().Drain(t.Context())), "deploy the newer release")
	tries, _ := b.seen()
	testbed.Equal(t, "tries", tries, map[string]int{"ours": 1})
	testbed.Equal(t, "items", len(b.Items()), 1)
}

func TestTheStreamSendsItsOwnEventsAndTheScheduleSendsTheRest(t *testing.T) {
	b := start(t)
	var records []string
	for _, w := range b.put("a", "b", "c")[:2] {
		records = append(records, fmt.Sprintf(`{"eventName":"INSERT","dynamodb":{"Keys":{"pk":{"S":%q},"sk":{"S":%q}}}}`,
			w.Key.PK, w.Key.SK))
	}
	ctx, cancel := context.WithTimeout(t.Context(), 59*time.Second)
	defer cancel()
	// A stream can repeat its records.
	for range 2 {
		testbed.Must(t, b.job().Handle(ctx, json.RawMessage(`{"Records":[`+strings.Join(records, ",")+`]}`)))
	}
	tries, _ := b.seen()
	testbed.Equal(t, "after the stream", tries, map[string]int{"a": 1, "b": 1})
	testbed.Must(t, b.job().Handle(ctx, json.RawMessage(`"any payload"`)))
	tries, _ = b.seen()
	testbed.Equal(t, "after the schedule", tries, map[string]int{"a": 1, "b": 1, "c": 1})
}

func TestTheStatusStopsCountingAtItsLimitAndSaysWhenItCannotCount(t *testing.T) {
	b := start(t)
	b.Advance(0)
	b.put(numbered("e", outboxtable.CountLimit+1)...)
	b.Advance(time.Minute)
	testbed.Equal(t, "status", b.status(),
		opsapi.WebhookStatus{OutboxUp: true, Pending: outboxtable.CountLimit, MorePending: true, OldestPendingSeconds: 60})
	b.Dynamo.Intercept(func(contention.Call) contention.Fault { return contention.Fault{Fail: true} })
	testbed.Equal(t, "status without a table", b.status(), opsapi.WebhookStatus{})
}

func TestADeploymentWithoutAWebhookDoesNothingForOne(t *testing.T) {
	t.Parallel()
	s := testbed.NewPolls(t)
	testbed.Lacks(t, s.Backend("GET /v1/status", "").Want("200").Body, "webhook")
	s.Dynamo.TakeUsage()
	job, err := notify.Open(s.Host())
	testbed.Must(t, err)
	testbed.Must(t, job.Handle(t.Context(), nil))
	testbed.Equal(t, "table calls", len(s.Dynamo.TakeUsage().Calls), 0)
}
