//go:build bench

package bench

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"

	"headcount/infra/test/testbed"
	"headcount/shared/counter"
	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/fault"
)

const (
	connections = 64
	roundTime   = time.Second
	manyKeys    = 10_000
	phone       = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_5 like Mac OS X) " +
		"AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.5 Mobile/15E148 Safari/604.1"
)

// visitors sends anonymous visits to one server, and counts those that got 200.
type visitors struct {
	t        *testing.T
	address  string
	keys     int
	answered atomic.Int64
}

// round keeps every connection busy for a while, and returns visits a second.
func (v *visitors) round() float64 {
	before, until := v.answered.Load(), time.Now().Add(roundTime)
	var turn atomic.Int64
	took := timed(func() {
		testbed.Must(v.t, errors.Join(testbed.AtOnce(connections, func(int) error { return v.keepBusy(until, &turn) })...))
	})
	return float64(v.answered.Load()-before) / took.Seconds()
}

// keepBusy does as little as it can, since it shares the processors with the
// server: a costly client would make any two servers look alike.
func (v *visitors) keepBusy(until time.Time, turn *atomic.Int64) error {
	connection, err := net.Dial("tcp", v.address)
	if err != nil {
		return err
	}
	defer connection.Close()
	replies := bufio.NewReader(connection)
	for time.Now().Before(until) {
		const visit = "POST /v1/counters/blog/visits?key=%d HTTP/1.1\r\n" +
			"Host: h\r\nUser-Agent: %s\r\nContent-Length: 0\r\n\r\n"
		if _, err := fmt.Fprintf(connection, visit, turn.Add(1)%int64(v.keys), phone); err != nil {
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
		v.answered.Add(1)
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
	ids := counterIDs(n)
	inParallel(t, n, func(i int) error {
		_, err := s.Apps[0].Counters.Cache.Merge(t.Context(), s.Now(), counter.Record{ID: ids[i]})
		return err
	})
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
	return fmt.Sprintf("%.0f | %d µs | %d µs", median(c.rates), each(processorTime(c.t, c.process)), each(c.redisTime))
}

// The two servers take short turns, so that a machine whose speed drifts is the same for both.
func TestVisits(t *testing.T) {
	const turns = 21
	headcount, incr := build(t, "./infra/headcount"), build(t, "./infra/test/bench/incr")
	row := newTable(t, "Server | Visits/s | Server's CPU a visit | Redis's CPU a visit | Ratio (range)")
	for name, keys := range map[string]int{"one key": 1, "10,000 keys": manyKeys} {
		t.Run(name, func(t *testing.T) {
			s := testbed.New(t)
			warm(t, s, keys)
			bare, ours := &contender{visitors: visitors{t: t, keys: keys}}, &contender{visitors: visitors{t: t, keys: keys}}
			bare.address = testbed.FreeAddress(t)
			bare.process = listenOn(t, bare.address,
				exec.Command(incr, bare.address, strings.TrimPrefix(s.Redis.DirectURL, "redis://")))
			ours.address, ours.process = serve(t, s, headcount)
			var ratios []float64
			for range turns {
				ratios = append(ratios, ours.run(s)/bare.run(s))
			}
			s.Flush()
			testbed.Equal(t, "stored visits", storedTotal(t, s, keys), ours.answered.Load())
			row("Bare INCR, %s | %s | ", name, bare.cells())
			row("**Headcount**, %s | %s | %.2fx (%.2f to %.2f)", name, ours.cells(), median(ratios), slices.Min(ratios),
				slices.Max(ratios))
		})
	}
}

func TestVisitsWithoutRedis(t *testing.T) {
	row := newTable(t, "Keys | One DynamoDB update a visit, visits/s | $ a million visits")
	for _, keys := range []int{1, manyKeys} {
		s := testbed.NewPolls(t, testbed.Timing(fault.DefaultTiming))
		s.Dynamo.Model(true)
		db := s.Apps[0].Table
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if err := addVisit(r.Context(), db, r.URL.Query().Get("key")); err != nil {
				w.WriteHeader(http.StatusServiceUnavailable)
			}
		}))
		crowd := &visitors{t: t, address: server.Listener.Addr().String(), keys: keys}
		crowd.round() // This uses up the burst that a partition key is allowed.
		rate := median([]float64{crowd.round(), crowd.round(), crowd.round()})
		server.Close()
		var stored int64
		for _, item := range s.Items() {
			var counted struct {
				Visits int64 `dynamodbav:"visits"`
			}
			testbed.Must(t, attributevalue.UnmarshalMap(item, &counted))
			stored += counted.Visits
		}
		testbed.Equal(t, "stored visits", stored, crowd.answered.Load())
		// A throttled write is not billed.
		row("%d | %.0f | %.3f", keys, rate, writeUnitPrice)
	}
}

func addVisit(ctx context.Context, db *dynamo.Table, key string) error {
	return fault.RetryDo(ctx, fault.DefaultTiming, func() error {
		return db.Update(ctx, dynamo.Write{Key: dynamo.Key{PK: key, SK: "count"}, Update: "ADD visits :one",
			Values: dynamo.Item{":one": dynamo.N(1)}})
	})
}
