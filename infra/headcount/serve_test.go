package main

import (
	"context"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
	"headcount/shared/app"
)

func isListening(address string) bool {
	connection, err := net.Dial("tcp", address)
	if err == nil {
		_ = connection.Close()
	}
	return err == nil
}

// holdNextCall stops the table's next call that matches, and signals when it has come.
func holdNextCall(s *testbed.Stack, matches func(contention.Call) bool) (arrived chan struct{}, release func()) {
	arrived, released := make(chan struct{}), make(chan struct{})
	var once sync.Once
	s.Dynamo.Intercept(func(call contention.Call) contention.Fault {
		if matches(call) {
			once.Do(func() {
				close(arrived)
				<-released
			})
		}
		return contention.Fault{}
	})
	return arrived, func() { close(released) }
}

// storedTotal empties Redis, so that only the table can answer.
func storedTotal(s *testbed.Stack, key string) string {
	s.Redis.Empty()
	return s.Do("GET /v1/counters/blog?key="+key, "").Want("200").Body
}

func TestServeNamesEachMissingOrBadSetting(t *testing.T) {
	t.Parallel()
	sh, address := shellOn(t, testbed.New(t)), testbed.FreeAddress(t)
	for _, setting := range []string{
		"HEADCOUNT_TABLE=", "HEADCOUNT_TABLE=absent", "HEADCOUNT_REDIS_URL=", "HEADCOUNT_REDIS_URL=http://hunter2@127.0.0.1",
		"HEADCOUNT_REDIS_CLUSTER=maybe",
		"HEADCOUNT_CACHE_USER=alone", "HEADCOUNT_API_KEY=", "HEADCOUNT_API_KEY=hunter2", "HEADCOUNT_API_KEY_PREVIOUS=hunter2",
		"HEADCOUNT_VOTER_SECRET=", "HEADCOUNT_VOTER_SECRET_PREVIOUS=hunter2", "HEADCOUNT_PUBLIC_GROUPS=a/b",
		"HEADCOUNT_ALLOWED_ORIGINS=blog.example",
		"HEADCOUNT_TIME_ZONE=Seoul", "HEADCOUNT_NEW_KEYS_PER_DAY=many", "HEADCOUNT_POLLS_ONLY=perhaps", "AWS_REGION=",
	} {
		variable, _, _ := strings.Cut(setting, "=")
		complaint := sh.with(setting).fails("serve", "--listen", address)
		testbed.Contains(t, complaint, variable)
		testbed.Lacks(t, complaint, "hunter2")
	}
	testbed.Contains(t, sh.with("HEADCOUNT_TABLE=", "HEADCOUNT_API_KEY=", "AWS_REGION=").fails("serve", "--listen",
		address), "HEADCOUNT_TABLE", "HEADCOUNT_API_KEY", "AWS_REGION")
	testbed.Contains(t, sh.fails("serve", "--listen", "8080"), "--listen")
	testbed.Contains(t, sh.fails("serve", "--listen", address, "--flush-every=-1s"), "--flush-every")
}

func TestServeListensOnceItHasMadeItsTableAndAcceptsItTheNextTime(t *testing.T) {
	t.Parallel()
	s, address := testbed.New(t), testbed.FreeAddress(t)
	sh := shellOn(t, s).with("HEADCOUNT_TABLE=" + s.Table() + "-new")
	for _, want := range []string{"201 ", "200 "} {
		arrived, release := holdNextCall(s, func(contention.Call) bool { return true })
		server := sh.start("serve", "--listen", address, "--create-table")
		<-arrived
		testbed.Equal(t, "listening before the table is there", isListening(address), false)
		release()
		testbed.Eventually(t, "the port", func() bool { return isListening(address) })
		testbed.Contains(t, curl("GET http://"+address+"/healthz", ""), "200 OK")
		testbed.Contains(t,
			curl("PUT http://"+address+"/v1/polls/p", `{"title":"T","capacity":1}`, testbed.Bearer(testbed.APIKey)...), want)
		server.signal(os.Interrupt).exits(0)
	}
}

func TestServeFinishesARequestInFlightAndFlushesItOnTheWayOut(t *testing.T) {
	t.Parallel()
	s, address := testbed.New(t), testbed.FreeAddress(t)
	server := shellOn(t, s).start("serve", "--listen", address, "--flush-every", "1h").says("listening")
	// The scheduled work calls the table too, but names no counter.
	arrived, release := holdNextCall(s, func(call contention.Call) bool { return call.Touches("counters#") })
	reply := make(chan string)
	go func() { reply <- curl("POST http://"+address+"/v1/counters/blog/visits?key=a", "") }()
	<-arrived
	server.signal(syscall.SIGTERM)
	testbed.Eventually(t, "the port to close", func() bool { return !isListening(address) })
	release()
	testbed.Contains(t, <-reply, "200 OK", `"counted":true`)
	server.exits(0)
	testbed.Contains(t, storedTotal(s, "a"), `"total":1,`)
}

func TestServeFlushesOnItsTimerAndNeverAtZero(t *testing.T) {
	t.Parallel()
	s, address := testbed.New(t), testbed.FreeAddress(t)
	server := shellOn(t, s).start("serve", "--listen", address, "--flush-every", "0").says("listening")
	testbed.Contains(t, curl("POST http://"+address+"/v1/counters/blog/visits?key=a", ""), "200 OK")
	server.signal(syscall.SIGTERM).exits(0)
	for _, item := range s.Items() {
		// The migration runs whatever the flushes do, and notes how far it has come.
		testbed.Contains(t, item.Key().PK, "migration")
	}
	testbed.Equal(t, "pending", s.Pending(), 1)

	shellOn(t, s).start("serve", "--listen", address, "--flush-every", "50ms")
	testbed.Eventually(t, "a flush", func() bool { return s.Pending() == 0 })
	testbed.Contains(t, storedTotal(s, "a"), `"total":1,`)
}

func TestServeRunsPollsWhileRedisIsDown(t *testing.T) {
	t.Parallel()
	s, address := testbed.New(t), testbed.FreeAddress(t)
	s.Redis.Wire.Set(testbed.Down)
	shellOn(t, s).start("serve", "--listen", address).says("listening")
	testbed.Contains(t,
		curl("PUT http://"+address+"/v1/polls/p", `{"title":"T","capacity":1}`, testbed.Bearer(testbed.APIKey)...), "201 ")
}

func TestFlushStoresWhatIsPendingAndNeedsNoKeys(t *testing.T) {
	t.Parallel()
	s := testbed.New(t)
	sh := shellOn(t, s).with("HEADCOUNT_API_KEY=", "HEADCOUNT_VOTER_SECRET=")
	for _, key := range []string{"a", "a", "b"} {
		s.Backend("POST /v1/counters/blog/visits?key="+key, "").Want("200")
	}
	testbed.Equal(t, "output", sh.ok("flush"), "Stored 2 counters.\n")
	testbed.Contains(t, storedTotal(s, "a"), `"total":2,`)
	testbed.Equal(t, "the next flush", parsed[map[string]int](t, sh.ok("flush", "--json")),
		map[string]int{"stored": 0, "repaired": 0, "failed": 0})
	testbed.Contains(t, sh.with("HEADCOUNT_TABLE=", "HEADCOUNT_REDIS_URL=").fails("flush"), "HEADCOUNT_TABLE")
}

func TestFlushGivesUpOnAStoreThatIsDownOrSilentAndLosesNothing(t *testing.T) {
	t.Parallel()
	table := func(fault contention.Fault) func(*testbed.Stack) {
		return func(s *testbed.Stack) { s.Dynamo.Intercept(func(contention.Call) contention.Fault { return fault }) }
	}
	redis := func(state int32) func(*testbed.Stack) { return func(s *testbed.Stack) { s.Redis.Wire.Set(state) } }
	flushes := map[*testbed.Stack]*child{}
	for _, breakStore := range []func(*testbed.Stack){
		redis(testbed.Down), redis(testbed.Silent), table(contention.Fault{Fail: true}), table(contention.Fault{Hang: true}),
	} {
		s := testbed.New(t)
		s.Backend("POST /v1/counters/blog/visits?key=a", "").Want("200")
		breakStore(s)
		flushes[s] = shellOn(t, s).start("flush")
	}
	for s, flush := range flushes {
		testbed.Contains(t, flush.exits(1).stderr.String(), "left others pending")
		s.Redis.Wire.Set(testbed.Up)
		s.Dynamo.Intercept(nil)
		shellOn(t, s).ok("flush")
		testbed.Contains(t, storedTotal(s, "a"), `"total":1,`)
	}
}

func TestServeGivesMetricsOnAListenerOfTheirOwn(t *testing.T) {
	t.Parallel()
	s, address, scrapes := testbed.New(t), testbed.FreeAddress(t), testbed.FreeAddress(t)
	sh := shellOn(t, s).with("HEADCOUNT_NEW_KEYS_PER_DAY=1", "HEADCOUNT_WEBHOOK_URL=http://"+testbed.FreeAddress(t),
		"HEADCOUNT_WEBHOOK_SECRET=whsec_"+strings.Repeat("c2Vj", 8))
	server := sh.start("serve", "--listen", address, "--metrics-listen", scrapes, "--flush-every", "0").says("listening")
	for _, key := range []string{"a", "a", "over-the-limit"} {
		testbed.Contains(t, curl("POST http://"+address+"/v1/counters/blog/visits?key="+key, ""), "200 OK")
	}
	testbed.Contains(t, curl("GET http://"+address+"/v1/polls/secret", "", testbed.Bearer("wrong")...), "401 ")
	testbed.Contains(t, curl("GET http://"+address+"/metrics", ""), "404 ")
	testbed.Contains(t, curl("GET http://"+scrapes+"/healthz", ""), "404 ")
	testbed.Contains(t, curl("GET http://"+scrapes+"/metrics", ""),
		`headcount_requests_total{route="POST /v1/counters/{group}/visits",status="200"} 3`,
		`headcount_requests_total{route="GET /v1/polls/{id}",status="401"} 1`,
		`headcount_requests_total{route="none",status="404"} 1`,
		`headcount_request_duration_seconds_count{route="POST /v1/counters/{group}/visits"} 3`,
		`headcount_limit_reached{group="blog",limit="new_keys"} 1`,
		"headcount_pending_counters 1", "headcount_flush_lag_seconds ", "headcount_pending_events 0")

	s.Redis.Wire.Set(testbed.Down)
	figures := curl("GET http://"+scrapes+"/metrics", "")
	testbed.Contains(t, figures, "headcount_cache_up 0")
	testbed.Lacks(t, figures, "headcount_flush_lag_seconds")
	testbed.Contains(t, sh.fails("serve", "--listen", testbed.FreeAddress(t), "--metrics-listen", scrapes),
		"--metrics-listen")
	server.signal(os.Interrupt).exits(0)
}

func TestAClientThatNeverReadsIsDroppedAndHoldsUpNoShutdown(t *testing.T) {
	t.Parallel()
	listener, err := listenAnywhere("--listen", "127.0.0.1:0")
	testbed.Must(t, err)
	impatient := listener.(impatientListener)
	impatient.timeout = 100 * time.Millisecond
	writing := make(chan struct{})
	endless := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		close(writing)
		for block := make([]byte, 1<<20); ; {
			if _, err := w.Write(block); err != nil {
				return
			}
		}
	})
	client, err := net.Dial("tcp", listener.Addr().String())
	testbed.Must(t, err)
	defer client.Close()
	_, err = client.Write([]byte("GET / HTTP/1.1\r\nHost: a\r\n\r\n"))
	testbed.Must(t, err)
	ctx, stop := context.WithCancel(t.Context())
	go func() {
		<-writing
		stop()
	}()
	testbed.Must(t, serve(ctx, &app.App{}, 0, site{impatient, endless}))
}
