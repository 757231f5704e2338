package simulation

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"headcount/infra/test/contention"
	"headcount/shared/app/host"
	"headcount/shared/app/vote"
	"headcount/shared/app/wake"
)

const voteFunction = "VoteFunction"

// lambda is the instances of the vote function. The fleet's lock guards it.
type lambda struct {
	// idle ends with the instance that was used last.
	idle             []*Instance
	busy             int
	requests, starts bucket
}

func newLambda(quota int) lambda {
	requests := float64(requestsPerExecution * quota)
	return lambda{
		requests: bucket{perSecond: requests, size: requests},
		starts:   bucket{perSecond: scalingStep / scalingPeriod.Seconds(), size: scalingStep},
	}
}

// Instance is one process of the vote function, with a client and a memory of its own.
type Instance struct {
	fleet     *Fleet
	routes    http.Handler
	waking    wake.Instance
	link      link
	started   time.Time
	idleSince time.Time
}

// Start returns an instance that knows nothing yet, and that the fleet gives to nobody else.
func (f *Fleet) Start() *Instance {
	in := &Instance{fleet: f, started: time.Now()}
	h, open := f.host(voteFunction), f.platform.Function
	if in.link.next = h.Cloud.HTTPClient; in.link.next != nil {
		h.Cloud.HTTPClient = &in.link
	}
	if open == nil {
		open = func(h host.Host) (http.Handler, error) { return vote.Open(h) }
	}
	var err error
	if in.routes, err = open(h); err != nil {
		panic(err) // The template's tests hold its settings to the function.
	}
	in.waking = wake.NewInstance(in.routes)
	return in
}

// invoke runs one call as Lambda does: on the idle instance that was used last, or else on a new one, for whose start
// the call waits. It reports false if Lambda refuses the call.
func (f *Fleet) invoke(call func(*Instance)) bool {
	in, startup, admitted := f.admit()
	if !admitted {
		return false
	}
	if in == nil {
		time.Sleep(startup)
		in = f.Start()
	}
	call(in)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.lambda.busy--
	if !in.link.cut.Load() {
		f.lambda.rest(in)
	}
	return true
}

// rest makes an instance idle. Woken instances all finish in one instant, so their age orders them, and not the
// scheduler.
func (l *lambda) rest(in *Instance) {
	in.idleSince = time.Now()
	place, _ := slices.BinarySearchFunc(l.idle, in, func(a, b *Instance) int {
		return cmp.Or(a.idleSince.Compare(b.idleSince), a.started.Compare(b.started))
	})
	l.idle = slices.Insert(l.idle, place, in)
}

func (f *Fleet) admit() (warm *Instance, startup time.Duration, admitted bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	l, limited := &f.lambda, !f.platform.Instant
	l.dropStale()
	if limited && (l.busy >= f.platform.Quota || !l.requests.take() || len(l.idle) == 0 && !l.starts.take()) {
		f.traffic.LambdaThrottles++
		return nil, 0, false
	}
	l.busy++
	f.traffic.Instances = max(f.traffic.Instances, l.busy)
	if last := len(l.idle) - 1; last >= 0 {
		warm, l.idle = l.idle[last], l.idle[:last]
	} else if limited {
		f.traffic.ColdStarts++
		startup = contention.Vary(coldStart, f.dice)
	}
	return warm, startup, true
}

func (l *lambda) dropStale() {
	for len(l.idle) > 0 && time.Since(l.idle[0].idleSince) >= idleLife {
		l.idle = l.idle[1:]
	}
}

// Awake is how many instances are running now.
func (f *Fleet) Awake() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.lambda.dropStale()
	return len(f.lambda.idle) + f.lambda.busy
}

// link is an instance's way to the table. Cutting it is how an instance dies: nothing that it does afterwards, such
// as tidying up, reaches the table.
type link struct {
	next aws.HTTPClient
	// doom, if set, ends the current request, and cuts the link, once the instance has taken a ticket.
	doom atomic.Pointer[context.CancelFunc]
	cut  atomic.Bool
}

func (l *link) Do(request *http.Request) (*http.Response, error) {
	if l.cut.Load() {
		return nil, context.Canceled
	}
	response, err := l.next.Do(request)
	cancel := l.doom.Load()
	// A ticket is the only plain write of a cast.
	if cancel == nil || err != nil || response.StatusCode != http.StatusOK ||
		contention.Operation(request) != "UpdateItem" {
		return response, err
	}
	l.cut.Store(true)
	(*cancel)()
	_ = response.Body.Close()
	return nil, context.Canceled
}
