package goclient

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"headcount/client"
	"headcount/infra/test/testbed"
)

func TestManyVisitsCountAtOnce(t *testing.T) {
	blog := blogBehind(t, testbed.New(t).Apps[0].Server.ServeHTTP)
	visited, err := client.Value(blog.Count(t.Context(), client.Visit{Key: "/a", Device: client.Mobile, By: 25}))
	testbed.Must(t, err)
	testbed.Equal(t, "count", visited.Count, client.Count{Key: "/a", Total: 25, Mobile: 25, Today: 25})
}

func TestGatheredVisitsCountOnceThoughEveryBatchLosesItsFirstReply(t *testing.T) {
	s := testbed.New(t)
	var sends atomic.Int32
	batcher := blogBehind(t, func(w http.ResponseWriter, r *http.Request) {
		if sends.Add(1)%2 == 1 {
			s.Apps[0].Server.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
		s.Apps[1].Server.ServeHTTP(w, r)
	}).Gather(time.Hour, func(_ int, err error) { t.Error(err) })
	keys, want := make([]string, 520), make([]int64, 520)
	for i := range keys {
		keys[i], want[i] = fmt.Sprint("/", i), 3
	}
	visitAll := func(device client.Device) func() {
		return func() {
			for _, key := range keys {
				if err := batcher.Add(key, device); err != nil {
					t.Error(err)
				}
			}
		}
	}
	testbed.Together(visitAll(client.PC), visitAll(""), visitAll(client.Mobile))
	testbed.Eventually(t, "a full batch, long before the interval", func() bool { return sends.Load() > 0 })
	testbed.Must(t, batcher.Close(t.Context()))
	testbed.Equal(t, "totals", totals(t, s, keys...), want)
	testbed.Contains(t, fmt.Sprint(batcher.Add("/late", client.PC)), "closed")
}

func TestABatchGoesAtItsIntervalAndABadVisitSpoilsNoOther(t *testing.T) {
	s := testbed.New(t)
	batcher := blogBehind(t, s.Apps[0].Server.ServeHTTP).Gather(time.Millisecond, func(_ int, err error) { t.Error(err) })
	// The last key has 300 bytes, and 600 in NFC.
	for _, key := range []string{"", "a\tb", "\xff", strings.Repeat("k", 513), strings.Repeat("\u0958", 100)} {
		testbed.Contains(t, fmt.Sprint(batcher.Add(key, client.PC)), "a key must be")
	}
	testbed.Contains(t, fmt.Sprint(batcher.Add("/a", "tablet")), "neither pc nor mobile")
	testbed.Must(t, batcher.Add("/a", client.PC))
	testbed.Eventually(t, "the visit", func() bool { return totals(t, s, "/a")[0] == 1 })
	testbed.Must(t, batcher.Close(t.Context()))
}

func TestAnOutageCostsBoundedMemoryAndEveryLossIsReported(t *testing.T) {
	reported := 0
	batcher := blogBehind(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }).
		Gather(time.Hour, func(visits int, _ error) { reported += visits })
	added := 0
	for added < 1e6 && batcher.Add(fmt.Sprint("/", added), client.PC) == nil {
		added++
	}
	testbed.Equal(t, "refused in time", added < 1e6, true)
	noTime, cancel := context.WithCancel(t.Context())
	cancel()
	testbed.Equal(t, "Close says so", errors.Is(batcher.Close(noTime), client.ErrUnknown), true)
	testbed.Equal(t, "visits reported", reported, added)
}
