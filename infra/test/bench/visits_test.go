//go:build bench

package bench

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"headcount/infra/test/testbed"
	"headcount/shared/counter"
	"headcount/shared/counter/counterapi"
)

const (
	connections = 64
	roundTime   = 500 * time.Millisecond
	batchSize   = 500
	// batchConnections keeps a round of batches from outlasting its time.
	batchConnections = 8
	manyKeys         = 10_000
	phone            = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_5 like Mac OS X) " +
		"AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.5 Mobile/15E148 Safari/604.1"
)

// load is the requests that are sent to a server in turn, and the visits that each stands for.
type load struct {
	requests            [][]byte
	visits, connections int
}

func singleVisits(keys int) load {
	l := load{visits: 1, connections: connections}
	for key := range keys {
		l.requests = append(l.requests, fmt.Appendf(nil, "POST /v1/counters/blog/visits?key=%d HTTP/1.1\r\n"+
			"Host: h\r\nUser-Agent: %s\r\nContent-Length: 0\r\n\r\n", key, phone))
	}
	return l
}

// batchesOfVisits each have batchSize different keys, and an Idempotency-Key that keepBusy makes unique.
func batchesOfVisits(t *testing.T, keys int) load {
	l := load{visits: batchSize, connections: batchConnections}
	for ids := range slices.Chunk(counterIDs(keys), batchSize) {
		var batch counterapi.Batch
		for _, id := range ids {
			batch.Visits = append(batch.Visits, counterapi.BatchEntry{Key: id.Key, Device: counter.Mobile})
		}
		body, err := json.Marshal(batch)
		testbed.Must(t, err)
		l.requests = append(l.requests, fmt.Appendf(nil, "POST /v1/counters/blog/batches HTTP/1.1\r\nHost: h\r\n"+
			"Authorization: Bearer %s\r\nIdempotency-Key: TURN\r\nContent-Length: %d\r\n\r\n%s",
			testbed.APIKey, len(body), body))
	}
	return l
}

// visitors sends a load to one server, and counts the visits that got 200.
type visitors struct {
	load
	t              *testing.T
	address        string
	turn, answered atomic.Int64
}

// round keeps every connection busy for a while, and returns visits a second.
func (v *visitors) round() float64 {
	before, until := v.answered.Load(), time.Now().Add(roundTime)
	took := timed(func() {
		testbed.Must(v.t, errors.Join(testbed.AtOnce(v.connections, func(int) error { return v.keepBusy(until) })...))
	})
	return float64(v.answered.Load()-before) / took.Seconds()
}

// keepBusy does as little as it can, since it shares the processors with the
// server: a costly client would make any two servers look alike.
func (v *visitors) keepBusy(until time.Time) error {
	connection, err := net.Dial("tcp", v.address)
	if err != nil {
		return err
	}
	defer connection.Close()
	replies := bufio.NewReader(connection)
	for time.Now().Before(until) {
		turn := v.turn.Add(1)
		request := v.requests[turn%int64(len(v.requests))]
		if v.visits > 1 {
			request = bytes.Replace(request, []byte("TURN"), strconv.AppendInt(nil, turn, 10), 1)
		}
		if _, err := connection.Write(request); err != nil {
			return err
		}
		reply, err := http.ReadResponse(replies, nil)
		if err != nil {
			return err
		}
		_, err = io.Copy(io.Discard, reply.Body)
		if errors.Join(err, reply.Body.Close()) != nil || reply.StatusCode != http.StatusOK {
			return errors.Join(err, errors.New(reply.Status))
		}
		v.answered.Add(int64(v.visits))
	}
	return nil
}

func counterIDs(n int) []counter.ID {
	ids := make([]counter.ID, n)
	for i := range ids {
		ids[i] = counter.ID{Group: "blog", Key: strconv.Itoa(i)}
	}
	return ids
}

// storedTotal adds up the first n counters, as the table has them.
func storedTotal(t *testing.T, s *testbed.Stack, n int) (total int64) {
	t.Helper()
	records, err := s.Apps[0].Counters.Table.Load(t.Context(), counterIDs(n)...)
	testbed.Must(t, err)
	for _, record := range records {
		total += record.Total()
	}
	return total
}

// warm puts the first n counters into Redis, with no visits.
func warm(t *testing.T, s *testbed.Stack, n int) {
	t.Helper()
	for ids := range slices.Chunk(counterIDs(n), batchSize) {
		records := make([]counter.Record, len(ids))
		for i, id := range ids {
			records[i].ID = id
		}
		_, err := s.Apps[0].Counters.Cache.Merge(t.Context(), s.Now(), records...)
		testbed.Must(t, err)
	}
}

// contender is a server under test, with what its rounds have cost.
type contender struct {
	visitors
	process   *os.Process
	rates     []float64
	redisTime time.Duration
}

func (c *contender) run(s *testbed.Stack) float64 {
	before := processorTime(c.t, s.Redis.Process)
	rate := c.round()
	c.rates, c.redisTime = append(c.rates, rate), c.redisTime+processorTime(c.t, s.Redis.Process)-before
	return rate
}

func (c *contender) cells() string {
	each := func(total time.Duration) int64 { return total.Microseconds() / c.answered.Load() }
	return thousands.Sprintf("%.0f | %d µs | %d µs",
		median(c.rates), each(processorTime(c.t, c.process)), each(c.redisTime))
}

// The two servers take short turns, so that a machine whose speed drifts is the same for both.
func TestVisits(t *testing.T) {
	turns := sized(15, 41)
	headcount, incr := build(t, "./infra/headcount"), build(t, "./infra/test/bench/incr")
	row := newTable(t, "Server | Visits/s | Server's CPU a visit | Redis's CPU a visit | Ratio (range)")
	for _, c := range []struct {
		name   string
		keys   int
		ours   load
		target float64
	}{
		{"one key", 1, singleVisits(1), 0.85},
		{"10,000 keys", manyKeys, singleVisits(manyKeys), 0.65},
		{"10,000 keys, in batches of 500", manyKeys, batchesOfVisits(t, manyKeys), 1.3},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := testbed.New(t)
			bare := &contender{visitors: visitors{t: t, load: singleVisits(c.keys), address: testbed.FreeAddress(t)}}
			bare.process = listenOn(t, bare.address,
				exec.Command(incr, bare.address, strings.TrimPrefix(s.Redis.DirectURL, "redis://")))
			ours := &contender{visitors: visitors{t: t, load: c.ours}}
			ours.address, ours.process = serve(t, s, headcount)
			warm(t, s, c.keys)
			var ratios []float64
			for range turns {
				ratios = append(ratios, ours.run(s)/bare.run(s))
			}
			s.Flush()
			testbed.Equal(t, "stored visits", storedTotal(t, s, c.keys), ours.answered.Load())
			row("Bare INCR, %s | %s | ", strings.Split(c.name, ", ")[0], bare.cells())
			row("**Headcount**, %s | %s | %.2fx (%.2f to %.2f)", c.name, ours.cells(), median(ratios),
				slices.Min(ratios), slices.Max(ratios))
			noteIfMissed(t, median(ratios) >= c.target, fmt.Sprint(c.target, "x the bare server"))
		})
	}
}
