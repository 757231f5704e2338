// Package testbed gives each test a deployment of its own: a table, a Redis,
// and instances of the production wiring, with proxies between that can fail.
//
// The stores are the embedded ones unless HEADCOUNT_TEST_DYNAMODB (an endpoint)
// and HEADCOUNT_TEST_REDIS name real ones, so one suite runs on all of them.
package testbed

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"headcount/infra/headcount/local"
	"headcount/infra/test/contention"
	"headcount/shared/app"
	"headcount/shared/app/host"
	"headcount/shared/counter"
	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/fault"
	"headcount/shared/platform/random"
)

// The keys of every stack, and the origin that it allows.
const (
	APIKey      = "test-api-key-0123456789abcdef0123"
	VoterSecret = "test-voter-secret-0123456789abcdef"
	Origin      = "https://blog.example"
)

// Settings is environment variables.
type Settings map[string]string

// EventsStayPending names a webhook, so that polls may ask for events. Nothing in a stack delivers them.
var EventsStayPending = Settings{
	"HEADCOUNT_WEBHOOK_URL":    "http://127.0.0.1:1/unused",
	"HEADCOUNT_WEBHOOK_SECRET": "whsec_" + strings.Repeat("abcd", 8),
}

// Get implements config.Env.
func (s Settings) Get(variable string) string { return s[variable] }

// Option adjusts a stack before it starts.
type Option interface{ apply(*Stack) }

func (s Settings) apply(stack *Stack) { maps.Copy(stack.Settings, s) }

// Timing replaces those of a stack's timeouts and pauses that it sets. By default a stack has a quarter of a
// deployment's pauses, and outwaits a store that is only slow: the stores share the processors with every other test,
// and a call that a test holds back must not be sent again meanwhile. A test of a silent store sets short timeouts, and
// anything that measures needs Timing(fault.DefaultTiming).
type Timing fault.Timing

func (t Timing) apply(stack *Stack) {
	stack.Timing.TableCall = cmp.Or(t.TableCall, stack.Timing.TableCall)
	stack.Timing.CacheCall = cmp.Or(t.CacheCall, stack.Timing.CacheCall)
	stack.Timing.RetryBudget = cmp.Or(t.RetryBudget, stack.Timing.RetryBudget)
	stack.Timing.PauseScale = cmp.Or(t.PauseScale, stack.Timing.PauseScale)
}

// Endpoint gives a stack a DynamoDB other than the one that the tests share.
type Endpoint string

func (e Endpoint) apply(stack *Stack) { stack.endpoint = cmp.Or(string(e), stack.endpoint) }

// Stack is one deployment.
type Stack struct {
	T        testing.TB
	Settings Settings
	Timing   fault.Timing
	Random   random.Source
	Redis    *Redis
	Dynamo   *contention.Proxy
	// Apps holds two instances, which listen at URLs. Requests take turns. The
	// first calls Redis as a function does, and the second as `serve` does.
	Apps []*app.App
	URLs []string

	endpoint string
	client   *http.Client
	turn     atomic.Int64
	clock    atomic.Pointer[time.Time]
}

// DynamoDB is the endpoint that all tests of this process share.
var DynamoDB = sync.OnceValue(func() string {
	if os.Getenv("HEADCOUNT_TEST_LOG") == "" {
		slog.SetDefault(slog.New(slog.DiscardHandler))
	}
	if endpoint := os.Getenv("HEADCOUNT_TEST_DYNAMODB"); endpoint != "" {
		return endpoint
	}
	return embedded().dynamoDB
})

// New starts a stack, in which anyone may visit the group "blog".
func New(t testing.TB, options ...Option) *Stack {
	t.Helper()
	s := &Stack{T: t, endpoint: DynamoDB(), client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 256}}}
	s.Settings = Settings{
		"HEADCOUNT_TABLE": "test-" + rand.Text(), "HEADCOUNT_API_KEY": APIKey, "HEADCOUNT_VOTER_SECRET": VoterSecret,
		"HEADCOUNT_PUBLIC_GROUPS": "blog", "HEADCOUNT_ALLOWED_ORIGINS": Origin,
	}
	s.Timing = fault.DefaultTiming
	s.Timing.TableCall, s.Timing.CacheCall, s.Timing.PauseScale = time.Minute, 15*time.Second, 0.25
	s.Random = Random(t)
	s.Timing.Jitter = s.Random
	for _, option := range options {
		option.apply(s)
	}
	s.Dynamo = contention.Start(s.endpoint)
	t.Cleanup(func() {
		s.Dynamo.Close()
		countFaults(s.Dynamo.Faults())
	})
	if s.Settings["HEADCOUNT_POLLS_ONLY"] == "" {
		s.Redis = StartRedis(t)
		s.Settings["HEADCOUNT_REDIS_URL"] = s.Redis.URL
		s.Settings["HEADCOUNT_REDIS_CLUSTER"] = strconv.FormatBool(s.Redis.Cluster)
	}
	for _, likeServe := range []bool{false, true} {
		service, err := app.Open(t.Context(), s.Host())
		Must(t, err)
		if likeServe {
			Must(t, service.ShareRoundTrips())
		}
		server := httptest.NewServer(service.Server)
		t.Cleanup(func() {
			s.client.CloseIdleConnections()
			server.Close()
			_ = service.Close()
		})
		s.Apps, s.URLs = append(s.Apps, service), append(s.URLs, server.URL)
	}
	Must(t, s.Apps[0].Table.Create(t.Context()))
	t.Cleanup(func() {
		_, _ = s.direct().DeleteTable(context.Background(), &dynamodb.DeleteTableInput{TableName: new(s.Table())})
	})
	s.Dynamo.TakeUsage()
	return s
}

// NewPolls starts a stack that has no Redis at all.
func NewPolls(t testing.TB, options ...Option) *Stack {
	t.Helper()
	return New(t, append(options, Settings{"HEADCOUNT_POLLS_ONLY": "true"})...)
}

// Host is what the stack's instances run on.
func (s *Stack) Host() host.Host {
	return host.Host{Env: s.Settings.Get, Cloud: local.Cloud(s.Dynamo.URL), Now: s.Now, Timing: s.Timing, Random: s.Random}
}

// Table is the name of the stack's table.
func (s *Stack) Table() string { return s.Settings["HEADCOUNT_TABLE"] }

// Environ is the environment of another process on the stack's stores. It
// takes nothing from the user's that could lead to an AWS account.
func (s *Stack) Environ() []string {
	environ := []string{
		"AWS_ENDPOINT_URL=" + s.Dynamo.URL, "AWS_REGION=us-east-1", "AWS_ACCESS_KEY_ID=local", "AWS_SECRET_ACCESS_KEY=local",
		"AWS_EC2_METADATA_DISABLED=true", "SSL_CERT_FILE=" + os.Getenv("SSL_CERT_FILE"),
	}
	for variable, value := range s.Settings {
		environ = append(environ, variable+"="+value)
	}
	return environ
}

// Now is the instances' clock: the real one until SetTime stops it.
func (s *Stack) Now() time.Time {
	if stopped := s.clock.Load(); stopped != nil {
		return *stopped
	}
	return time.Now()
}

// SetTime stops the clock at an RFC 3339 instant.
func (s *Stack) SetTime(instant string) {
	at, err := time.Parse(time.RFC3339, instant)
	Must(s.T, err)
	s.clock.Store(&at)
}

// Advance stops the clock some time on.
func (s *Stack) Advance(by time.Duration) { s.clock.Store(new(s.Now().Add(by))) }

// Flush runs one flush, which must succeed.
func (s *Stack) Flush() counter.Report {
	s.T.Helper()
	report, err := s.Apps[0].Upkeep.Flusher.Flush(s.T.Context())
	Must(s.T, err)
	return report
}

// RunTasks runs every task that is due by the stack's clock, once. They must all succeed.
func (s *Stack) RunTasks() {
	s.T.Helper()
	Must(s.T, s.Apps[0].Upkeep.Tasks.Run(s.T.Context()))
}

// Pending is the number of counters that await a flush.
func (s *Stack) Pending() int {
	s.T.Helper()
	backlog, err := s.Apps[0].Counters.Cache.Backlog(s.T.Context())
	Must(s.T, err)
	return backlog.Counters
}

// Items scans the whole table, around the proxy.
func (s *Stack) Items() []dynamo.Item {
	s.T.Helper()
	var items []dynamo.Item
	pages := dynamodb.NewScanPaginator(s.direct(), &dynamodb.ScanInput{TableName: new(s.Table())})
	for pages.HasMorePages() {
		page, err := pages.NextPage(s.T.Context())
		Must(s.T, err)
		for _, item := range page.Items {
			items = append(items, item)
		}
	}
	return items
}

func (s *Stack) direct() *dynamodb.Client { return dynamodb.NewFromConfig(local.Cloud(s.endpoint)) }
