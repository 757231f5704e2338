// Package simulation runs the real poll service and store code against the contention model, in virtual time.
//
// On a small machine a large rush measures the machine. Under testing/synctest only the model's delays and the
// service's own pauses take time, so a crowd of any size behaves as it would on as many Lambda instances as it needs.
// Computing takes no time here, and neither does the start of an instance.
package simulation

import (
	"context"
	"crypto/rand"
	"net/http"
	"net/http/httptest"
	"reflect"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/sivchari/kumo"

	"headcount/infra/headcount/local"
	"headcount/infra/test/contention"
	"headcount/shared/app/host"
	"headcount/shared/app/polling"
	"headcount/shared/platform/dynamo"
	"headcount/shared/poll"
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

// Fleet is the instances of the vote function, on an empty table of their own. As Lambda does, it gives each request
// the warm instance that was used last, and starts another when all are busy.
type Fleet struct {
	Meter
	T *testing.T

	host  host.Host
	table string
	// network replaces the SDK's own client, unless it is nil.
	network dynamodb.HTTPClient

	mu             sync.Mutex
	idle           []*Instance
	busy, mostBusy int
}

// Run gives work a fleet in virtual time.
func Run(t *testing.T, work func(*Fleet)) {
	t.Helper()
	store, table := storeHandler(), newTable(t)
	synctest.Test(t, func(t *testing.T) {
		model := contention.NewDirect(store)
		cloud := local.Cloud(embeddedStore().URL)
		// Signing would be a large part of the processor time of a call.
		cloud.Credentials = aws.AnonymousCredentials{}
		work(&Fleet{Meter: model, T: t, host: newHost(cloud), table: table, network: model})
	})
}

// RunInRealTime gives work a fleet that calls the same model over loopback, to check the simulation against.
func RunInRealTime(t *testing.T, work func(*Fleet)) {
	t.Helper()
	model := contention.Start(embeddedStore().URL)
	defer model.Close()
	model.Model(true)
	work(&Fleet{Meter: model, T: t, host: newHost(local.Cloud(model.URL)), table: newTable(t)})
}

func newHost(cloud aws.Config) host.Host { return host.New(func(string) string { return "" }, cloud) }

func newTable(t *testing.T) string {
	t.Helper()
	name, client := "simulation-"+rand.Text(), dynamodb.NewFromConfig(local.Cloud(embeddedStore().URL))
	if _, err := client.CreateTable(t.Context(), dynamo.Schema(name)); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = client.DeleteTable(context.Background(), &dynamodb.DeleteTableInput{TableName: &name}) })
	return name
}

// Instance is one process, with a client and a memory of its own.
type Instance struct {
	Table *dynamo.Table
	Polls *poll.Service
	link  *link
}

// Start returns a cold instance, which the fleet gives to nobody else.
func (f *Fleet) Start() *Instance {
	in := &Instance{link: &link{next: f.network}}
	in.Table = dynamo.Open(f.host.Cloud, f.table, f.host.Timing, func(o *dynamodb.Options) {
		if in.link.next == nil {
			in.link.next = o.HTTPClient
		}
		o.HTTPClient = in.link
	})
	in.Polls = polling.Service(f.host, in.Table)
	// Events stay in the outbox: nothing delivers them here.
	in.Polls.HasWebhook = true
	return in
}

// Serve runs one request on an instance that has no other.
func (f *Fleet) Serve(request func(*Instance)) {
	in := f.takeWarm()
	if in == nil {
		in = f.Start()
	}
	request(in)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.busy--
	if !in.link.dead.Load() {
		f.idle = append(f.idle, in)
	}
}

func (f *Fleet) takeWarm() (in *Instance) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.busy++
	f.mostBusy = max(f.mostBusy, f.busy)
	if last := len(f.idle) - 1; last >= 0 {
		in, f.idle = f.idle[last], f.idle[:last]
	}
	return in
}

// takeMostBusy returns the most instances that have been busy at once since it was last called.
func (f *Fleet) takeMostBusy() (most int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	most, f.mostBusy = f.mostBusy, f.busy
	return most
}

// Must ends the test at an error.
func (f *Fleet) Must(err error) {
	f.T.Helper()
	if err != nil {
		f.T.Fatal(err)
	}
}
