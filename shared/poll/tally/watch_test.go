package tally_test

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"headcount/infra/test/booth"
	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
)

func TestAWatcherGetsAnETagAndNothingWhileNothingChanges(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 10, booth.Seoul+`, "public": true`)
	b.SetTime(booth.Opening)
	etag := b.Do("GET "+b.Path, "").Want("200").Header.Get("ETag")
	b.Advance(time.Minute)
	testbed.Equal(t, "body", b.Do("GET "+b.Path, "", "If-None-Match", etag).Want("304").Body, "")
	b.Seat(1, booth.SeoulSlots("02T09:00")...)
	b.Advance(time.Second)
	b.Do("GET "+b.Path, "", "If-None-Match", etag).Want("200")
}

func TestWatchersTakeOverFromOneThatDiedRefreshing(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 10, `, "public": true`)
	b.SetTime(booth.Opening)
	var claimed atomic.Bool
	b.Dynamo.Intercept(func(call contention.Call) contention.Fault {
		return contention.Fault{Fail: claimed.Load() || call.Writes() && claimed.Swap(true)}
	})
	b.Do("GET "+b.Path, "").Want("503 unavailable")
	b.Dynamo.Intercept(nil)
	b.Seat(2)
	testbed.Equal(t, "taken", booth.ViewOf(b.Do("GET "+b.Path, "")).Taken, 2)
}

func TestOnlyOthersThanTheBackendSeeAPollASecondOld(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 5, `, "public": true`)
	b.SetTime(booth.Opening)
	seen := func() int { return booth.ViewOf(b.Do("GET "+b.Path, "")).Taken }
	for range 20 {
		seen()
	}
	testbed.Equal(t, "reads of the blocks by two instances", b.Dynamo.TakeUsage().Calls["BatchGetItem"], 1)
	b.Seat(1)
	testbed.Equal(t, "the backend", b.Read().Taken, 1)
	b.Advance(time.Second)
	testbed.Equal(t, "anyone", []int{seen(), seen()}, []int{1, 1})
}

func TestPollsAreListedInPagesWithTheirTallies(t *testing.T) {
	t.Parallel()
	s := booth.NewStack(t)
	testbed.Contains(t, s.Backend("GET /v1/polls", "").Body, `"polls":[]`)
	var want, got []string
	for i := range 7 {
		booth.NewPoll(s, fmt.Sprint("p", i), 2, "").Seat(i % 3)
		want = append(want, fmt.Sprint("p", i, "=", i%3))
	}
	for cursor, more := "", true; more; more = cursor != "" {
		page := testbed.Decode[booth.PollPage](s.Backend("GET /v1/polls?limit=3&cursor="+cursor, ""))
		for _, view := range page.Polls {
			got = append(got, fmt.Sprint(view.ID, "=", view.Taken))
		}
		cursor = page.Next
	}
	testbed.Equal(t, "polls", got, want)
}
