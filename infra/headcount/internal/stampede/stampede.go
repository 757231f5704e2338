// Package stampede sends a crowd to a deployment, and audits what each caller
// was told against what is stored.
package stampede

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"headcount/client"
)

// Plan is the size of a stampede. A crowd of 0 is not sent.
type Plan struct {
	Visits, Voters, Seats int
	// Waitlist is the length of the poll's waiting list, and Codes gives each seated voter a code.
	Waitlist int
	Codes    bool
	// MaxSeats is the size of the largest party. HoldSeconds, if set, makes the poll a sale.
	MaxSeats, HoldSeconds int
	// Over spreads each crowd evenly over a span of time. At 0 all go together.
	Over time.Duration
	// AtOnce is the most requests in flight.
	AtOnce int
	// Settle is how long the ranking index may trail the table, and a promotion the seat that came free.
	Settle time.Duration
	// Sleep, if set, passes the time until holds expire, in place of the clock.
	Sleep func(time.Duration)
	// Step, if set, is called after each answer, from any goroutine.
	Step func()
}

// Report is the verdict. A crowd that was not sent is nil.
type Report struct {
	OK     bool    `json:"ok"`
	Visits *Visits `json:"visits,omitempty"`
	Votes  *Votes  `json:"votes,omitempty"`
}

// Run sends the visits and then the voters, to a counter and a poll of its own,
// and removes those whatever happens. An error means that there is no verdict,
// or that something was left behind.
func Run(ctx context.Context, c *client.Client, plan Plan) (Report, error) {
	id := "stampede-" + strings.ToLower(rand.Text()[:12])
	var report Report
	var err error
	if plan.Visits > 0 {
		report.Visits, err = sendVisits(ctx, c, id, plan)
	}
	if plan.Voters > 0 && err == nil {
		report.Votes, err = sendVoters(ctx, c, id, plan)
	}
	report.OK = err == nil && (report.Visits == nil || len(report.Visits.Differences) == 0) &&
		(report.Votes == nil || len(report.Votes.Differences) == 0)
	return report, err
}

// cleanUp removes something even after ctx has ended, and adds a failure to err.
func cleanUp(ctx context.Context, what string, remove func(context.Context) error, err *error) {
	if failure := remove(context.WithoutCancel(ctx)); failure != nil {
		*err = errors.Join(*err, fmt.Errorf("could not remove %s: %w", what, failure))
	}
}

// findings gathers differences, and reports each kind once.
type findings struct {
	kinds    []string
	count    map[string]int
	examples map[string]string
}

// add notes one more caller of whom kind is true.
func (f *findings) add(kind, example string) {
	if f.count == nil {
		f.count, f.examples = map[string]int{}, map[string]string{}
	}
	f.count[kind]++
	if f.count[kind] == 1 {
		f.kinds, f.examples[kind] = append(f.kinds, kind), example
	}
}

func (f *findings) list() []string {
	list := []string{}
	for _, kind := range f.kinds {
		list = append(list, fmt.Sprintf("%s: %d (%s)", kind, f.count[kind], f.examples[kind]))
	}
	return list
}

// differ says that a number is not what it must be, if it is not.
func differ[T comparable](what string, got, want T) []string {
	if got == want {
		return nil
	}
	return []string{fmt.Sprintf("%s is %v, and must be %v", what, got, want)}
}
