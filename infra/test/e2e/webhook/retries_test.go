//go:build !real

package webhook_test

import (
	"bytes"
	"context"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"headcount/infra/test/testbed"
	"headcount/shared/app/notify"
	"headcount/shared/app/opsapi"
	"headcount/shared/platform/telemetry"
	"headcount/shared/poll/outboxtable"
	"headcount/shared/poll/webhook"
)

const threeDays = 72 * time.Hour

// triesAfter moves the clock on, delivers what is due, and returns how many tries there have been in all.
func (b *backend) triesAfter(job *notify.Job, wait time.Duration) (n int) {
	b.Advance(wait)
	testbed.Must(b.T, job.Drain(b.T.Context()))
	tries, _ := b.seen()
	for _, count := range tries {
		n += count
	}
	return n
}

func (b *backend) givenUp(query string) opsapi.GivenUpEvents {
	return testbed.Decode[opsapi.GivenUpEvents](b.Backend("GET /v1/given-up-events"+query, ""))
}

func TestRetriesSlowDownToOneAnHourAndEndAfterThreeDays(t *testing.T) {
	b := start(t, realPauses)
	b.SetTime("2027-03-01T12:00:00Z")
	b.answerAll(http.StatusInternalServerError)
	b.put("doomed")
	job, end := b.job(), b.Now().Add(threeDays)
	var tries []int
	for _, seconds := range []time.Duration{0, 3, 2, 5, 3, 8, 3} {
		tries = append(tries, b.triesAfter(job, seconds*time.Second))
	}
	testbed.Equal(t, "tries", tries, []int{1, 1, 2, 2, 3, 3, 4})
	for hour := range 24 {
		testbed.Equal(t, "tries, an hour on", b.triesAfter(job, time.Hour), 5+hour)
	}
	testbed.Equal(t, "tries a second before the end", b.triesAfter(job, end.Sub(b.Now())-time.Second), 29)
	testbed.Equal(t, "pending", b.status().Pending, 1)
	testbed.Equal(t, "tries at the end", b.triesAfter(job, time.Second), 30)
	testbed.Equal(t, "status", b.status(),
		opsapi.WebhookStatus{OutboxUp: true, GivenUp: 1, GivenUpKept: 1, LastGivenUpAt: &end})
	testbed.Equal(t, "tries a month on", b.triesAfter(job, 30*24*time.Hour), 30)
}

func TestAnOldEventIsStillTriedWhenTheEndpointComesBack(t *testing.T) {
	b := start(t, realPauses)
	b.put("old")
	b.Advance(2 * threeDays)
	b.drain()
	b.awaitTaken("old")
	testbed.Equal(t, "status", b.status(), opsapi.WebhookStatus{OutboxUp: true})
}

func TestEventsThatFailTogetherDoNotComeBackTogether(t *testing.T) {
	b := start(t, realPauses)
	b.Advance(0)
	b.answerAll(http.StatusInternalServerError)
	b.put(numbered("e", 60)...)
	job := b.job()
	b.triesAfter(job, 0)
	if retries := b.triesAfter(job, 4400*time.Millisecond) - 60; retries < 10 || retries > 50 {
		t.Errorf("%d of 60 events were due halfway through the jitter", retries)
	}
}

func TestRetryAfterHoldsBackItsEventAndEveryOther(t *testing.T) {
	for _, header := range []string{"100", "Mon, 01 Mar 2027 12:01:40 GMT"} {
		t.Run(header, func(t *testing.T) {
			b := start(t, realPauses)
			b.SetTime("2027-03-01T12:00:00Z")
			b.retryAfter.Store(header)
			b.answerAll(http.StatusTooManyRequests)
			b.put("refused")
			job := b.job()
			testbed.Equal(t, "tries at first", b.triesAfter(job, 0), 1)
			b.answerAll(http.StatusOK)
			b.Advance(99 * time.Second)
			b.drain()
			testbed.Equal(t, "tries by a deliverer that was not told", b.triesOf("refused"), 1)
			b.put("new")
			testbed.Equal(t, "tries within the wait", b.triesAfter(job, 0), 1)
			testbed.Equal(t, "tries after the wait and its jitter", b.triesAfter(job, 21*time.Second), 3)
		})
	}
}

func TestAnEndpointThatAnswers429GetsOneTryAtATime(t *testing.T) {
	b := start(t, realPauses)
	b.Advance(0)
	b.answerAll(http.StatusTooManyRequests)
	b.put("first")
	job := b.job()
	b.triesAfter(job, 0)
	// A try gives up its place after 250 ms, so the pace has a bound that a slow machine only keeps better.
	var began atomic.Int64
	b.answerEach(func(string) int {
		began.Add(1)
		return hang
	})
	b.put(numbered("e", 40)...)
	since := time.Now()
	b.background(func(ctx context.Context) { _ = job.Drain(ctx) })
	testbed.Eventually(t, "four tries", func() bool { return began.Load() >= 4 })
	if n := began.Load(); time.Duration(n-1)*250*time.Millisecond > time.Since(since) {
		t.Errorf("%d tries began within %v", n, time.Since(since))
	}
}

func TestGivenUpEventsAreListedAndResentUnderTheirIDsOrDiscarded(t *testing.T) {
	b := start(t, realPauses)
	b.SetTime("2027-03-01T12:00:00Z")
	made := b.Now()
	b.create(`"capacity":5,"notify":true`)
	for _, voter := range []string{"ann", "bo", "cy"} {
		b.cast(voter, "a").Want("201")
	}
	b.answerAll(http.StatusInternalServerError)
	b.triesAfter(b.job(), webhook.MaxAge)

	page := b.givenUp("?limit=2")
	last := b.givenUp("?limit=2&cursor=" + page.Next.Next)
	events := slices.Concat(page.Events, last.Events)
	testbed.Equal(t, "events, and what follows them", []any{len(events), last.Next.Next}, []any{3, ""})
	first := events[0]
	testbed.Equal(t, "an event", first, opsapi.GivenUpEvent{
		ID: first.ID, Type: "ballot.seated", Poll: "drop", Timestamp: made, Data: first.Data, Tries: 1, GivenUpAt: b.Now(),
	})
	testbed.Contains(t, string(first.Data), `"voter":"`)

	b.Backend("DELETE /v1/given-up-events?id=", "").Want("422 invalid_request")
	b.Backend("DELETE /v1/given-up-events?id="+first.ID, "").Want("204")
	for _, resent := range []int{2, 0} {
		reply := b.Backend("POST /v1/given-up-events/resend", "")
		testbed.Equal(t, "resent", testbed.Decode[opsapi.Resent](reply).Resent, resent)
	}
	b.drain()
	status := b.status()
	testbed.Equal(t, "pending and kept after a resend that fails", []int{status.Pending, status.GivenUpKept}, []int{2, 0})
	b.answerAll(http.StatusOK)
	b.triesAfter(b.job(), time.Minute)
	_, taken := b.seen()
	testbed.Equal(t, "ids", slices.Sorted(maps.Keys(taken)),
		slices.Sorted(slices.Values([]string{events[1].ID, events[2].ID})))
}

// The log is the process's own, so this test runs alone.
func TestTheLogNamesThePollOfAnEventThatIsGivenUpAndNotItsVoter(t *testing.T) {
	s := testbed.NewPolls(t, testbed.Settings{
		"HEADCOUNT_WEBHOOK_URL": "http://" + testbed.FreeAddress(t), "HEADCOUNT_WEBHOOK_SECRET": secret,
	})
	body := `{"type":"ballot.seated","data":{"poll":"drop","ballot":{"voter":"member-4711"}}}`
	testbed.Must(t, s.Apps[0].Table.WriteAll(t.Context(), outboxtable.Put("msg_1", s.Now().Add(-threeDays), []byte(body))))
	var log bytes.Buffer
	defer slog.SetDefault(slog.Default())
	telemetry.LogJSON(&log)
	job, err := notify.Open(s.Host())
	testbed.Must(t, err)
	testbed.Must(t, job.Drain(t.Context()))
	testbed.Contains(t, log.String(), `"msg":"gave up an event","webhook_id":"msg_1","poll":"drop"`)
	testbed.Lacks(t, log.String(), "member-4711")
}
