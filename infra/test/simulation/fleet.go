package simulation

import (
	"context"
	cryptorand "crypto/rand"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"reflect"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/sivchari/kumo"

	"headcount/infra/headcount/local"
	"headcount/infra/test/contention"
	"headcount/infra/test/template"
	"headcount/shared/app"
	"headcount/shared/app/host"
	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/random"
)

var embeddedStore = sync.OnceValue(kumo.NewServer)

// storeHandler is the embedded store without its socket, on which a goroutine cannot wait in virtual time. Before
// Go 1.27 the store offers no other way to it than this unexported field.
func storeHandler() http.Handler {
	field := reflect.ValueOf(embeddedStore()).Elem().FieldByName("httpServer")
	return reflect.NewAt(field.Type().Elem(), field.UnsafePointer()).Interface().(*httptest.Server).Config.Handler
}

// Meter tells what a fleet has asked of its table.
type Meter interface {
	Usage() contention.Usage
	TakeUsage() contention.Usage
}

// Fleet is one idle stack of polls only, on an empty table of its own.
type Fleet struct {
	Meter
	T *testing.T

	platform Platform
	stack    *template.Deployment
	table    string
	cloud    aws.Config
	admin    http.Handler
	// stops ends the scheduled functions.
	stops []func()

	mu      sync.Mutex
	dice    *rand.Rand
	gateway gateway
	lambda  lambda
	traffic Traffic
}

// Run gives work a fleet in virtual time.
func Run(t *testing.T, platform Platform, seed uint64, work func(*Fleet)) {
	t.Helper()
	store, f := storeHandler(), newFleet(t, platform, seed)
	synctest.Test(t, func(t *testing.T) {
		model := contention.NewDirect(store, platform.Table, seed)
		f.T, f.Meter, f.cloud = t, model, local.Cloud(embeddedStore().URL)
		// Signing would be a large part of the processor time of a call.
		f.cloud.HTTPClient, f.cloud.Credentials = model, aws.AnonymousCredentials{}
		f.run(work)
	})
}

// RunInRealTime gives work an Instant fleet that calls the model over loopback, to check the simulation against.
func RunInRealTime(t *testing.T, work func(*Fleet)) {
	t.Helper()
	model := contention.Start(embeddedStore().URL)
	defer model.Close()
	model.Model(true)
	f := newFleet(t, Instant, 0)
	f.Meter, f.cloud = model, local.Cloud(model.URL)
	f.run(work)
}

func newFleet(t *testing.T, platform Platform, seed uint64) *Fleet {
	t.Helper()
	// The events stay in the outbox: notify does not run here.
	parameters := map[string]string{"PollsOnly": "true", "WebhookUrl": "http://127.0.0.1:9/unused"}
	maps.Copy(parameters, platform.Parameters)
	f := &Fleet{
		T: t, platform: platform, stack: template.Deploy(t, parameters), table: "simulation-" + cryptorand.Text(),
		dice: rand.New(rand.NewPCG(seed, 0)), gateway: newGateway(), lambda: newLambda(platform.Quota),
	}
	client := dynamodb.NewFromConfig(local.Cloud(embeddedStore().URL))
	_, err := client.CreateTable(t.Context(), dynamo.Schema(f.table))
	f.Must(err)
	t.Cleanup(func() {
		_, _ = client.DeleteTable(context.Background(), &dynamodb.DeleteTableInput{TableName: &f.table})
	})
	return f
}

func (f *Fleet) run(work func(*Fleet)) {
	admin, err := app.Open(f.T.Context(), f.host("AdminFunction"))
	f.Must(err)
	f.admin = admin.Server
	defer func() {
		for _, stop := range f.stops {
			stop()
		}
	}()
	work(f)
}

// host is a new process of a function, with the settings that the template gives it and production's timeouts.
func (f *Fleet) host(function string) host.Host {
	variables := f.stack.Environment(function, template.OldVersion)
	variables["HEADCOUNT_TABLE"] = f.table
	h := host.New(func(variable string) string { return variables[variable] }, f.cloud)
	h.Random = random.Seeded(f.newDice().Uint64())
	h.Timing.Jitter = h.Random
	return h
}

// Table is a client of the fleet's table that nobody else uses.
func (f *Fleet) Table() *dynamo.Table {
	db, err := f.host(voteFunction).Table()
	f.Must(err)
	return db
}

// newDice gives one goroutine randomness of its own, which follows from the fleet's seed.
func (f *Fleet) newDice() *rand.Rand {
	f.mu.Lock()
	defer f.mu.Unlock()
	return rand.New(rand.NewPCG(f.dice.Uint64(), 0))
}

// Must ends the test at an error.
func (f *Fleet) Must(err error) {
	f.T.Helper()
	if err != nil {
		f.T.Fatal(err)
	}
}

func between(dice *rand.Rand, least, most time.Duration) time.Duration {
	return least + time.Duration(dice.Float64()*float64(most-least))
}

// sleep reports whether the whole pause passed before ctx ended.
func sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(pause):
		return true
	}
}

// every starts work after a first wait, and then once in each period. Stopping waits for a run in progress.
func every(first, period time.Duration, work func()) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		for next := time.Now().Add(first); sleep(ctx, time.Until(next)); next = next.Add(period) {
			work()
		}
	})
	return func() {
		cancel()
		running.Wait()
	}
}
