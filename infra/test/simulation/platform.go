// Package simulation runs the real functions on a model of the platform, in virtual time: the gateway's throttles,
// Lambda's instances and DynamoDB's contention. It reaches the service only as callers do, through its routes.
//
// On a small machine a large rush measures the machine. Under testing/synctest only the model's delays and the
// service's own pauses take time. Computing takes none. A seed repeats a run, except where Go's scheduler decides
// between goroutines that are ready at the same instant.
package simulation

import (
	"maps"
	"net/http"
	"strconv"
	"time"

	"headcount/infra/test/contention"
	"headcount/shared/app/host"
)

// Platform is what a stack runs on. Its figures are assumptions, not measurements of AWS.
type Platform struct {
	// Instant starts any number of instances in no time, and has no gateway. It shows the protocol by itself.
	Instant bool
	// Quota is the account's concurrent executions.
	Quota int
	Table contention.Limits
	// Parameters are those of template.yaml that differ from its defaults. They set the throttles and the waking.
	Parameters map[string]string
	// Function replaces the vote function, for a baseline.
	Function func(host.Host) (http.Handler, error)
}

var (
	// Defaults is a new stack on its defaults, in an account with the usual quota.
	Defaults = Platform{Quota: 1000, Table: contention.TwoBudgets}
	// Instant is no platform at all: only the limits of single items and partition keys apply.
	Instant = Platform{Instant: true}
)

const (
	// coldStart is varied as the times of the table are.
	coldStart = 200 * time.Millisecond
	// idleLife is how long an instance lasts without a call.
	idleLife = 5 * time.Minute
	// A function gains so many instances in each scalingPeriod.
	scalingStep   = 1000
	scalingPeriod = 10 * time.Second
	// requestsPerExecution is how many requests a second Lambda takes for each execution of the quota.
	requestsPerExecution = 10
)

// With sets one parameter of the stack.
func (p Platform) With(parameter string, value int) Platform {
	parameters := map[string]string{}
	maps.Copy(parameters, p.Parameters)
	parameters[parameter] = strconv.Itoa(value)
	p.Parameters = parameters
	return p
}

// On gives the stack another table.
func (p Platform) On(table contention.Limits) Platform {
	p.Table = table
	return p
}

// bucket is a token bucket that starts full.
type bucket struct {
	perSecond, size, used float64
	at                    time.Time
}

func (b *bucket) take() bool {
	now := time.Now()
	b.used, b.at = max(0, b.used-now.Sub(b.at).Seconds()*b.perSecond), now
	if b.used+1 > b.size {
		return false
	}
	b.used++
	return true
}
