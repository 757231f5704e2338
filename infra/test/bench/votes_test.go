//go:build bench

package bench

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"headcount/infra/headcount/local"
	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
	"headcount/shared/platform/dynamo"
	"headcount/shared/platform/fault"
	"headcount/shared/poll"
	"headcount/shared/poll/polltable"
)

const (
	instances = 1500
	seats     = 1000
	rounds    = 5
	rushLimit = 5 * time.Minute
)

// cast asks for a seat through one instance's client.
type cast func(ctx context.Context, db *dynamo.Table, voter string) (seated bool, err error)

// fleet stands for warm Lambda instances: each has a client and a connection of
// its own, and serves one voter at a time.
type fleet struct {
	*testbed.Stack
	t       *testing.T
	clients []*dynamo.Table
}

func newFleet(t *testing.T) *fleet {
	// Real instances share no heap, whose collection would stall them all.
	usual := debug.SetGCPercent(400)
	t.Cleanup(func() { debug.SetGCPercent(usual) })
	f := &fleet{Stack: testbed.New(t), t: t}
	for range instances {
		f.clients = append(f.clients, dynamo.Open(local.Cloud(f.Dynamo.URL), f.Table(), fault.DefaultTiming))
	}
	f.Dynamo.Model(true)
	return f
}

// rush is what became of a crowd.
type rush struct {
	voters, seats int
	took          time.Duration
	usage         contention.Usage
	// overtaken is the longest time by which a refused voter arrived before a seated one.
	overtaken time.Duration
}

func (r rush) perSecond() float64 { return float64(r.voters) / r.took.Seconds() }

// rush sends voters evenly over a span of time, and checks how many are seated.
func (f *fleet) rush(voters, seats int, span time.Duration, ask cast) rush {
	ctx, cancel := context.WithTimeout(f.t.Context(), rushLimit)
	defer cancel()
	inParallel(f.t, instances, func(i int) error {
		_, err := f.clients[i].Get(ctx, dynamo.Key{PK: "warm", SK: "up"})
		return err
	})
	f.Dynamo.TakeUsage()
	arrived, seated := make([]time.Duration, voters), make([]bool, voters)
	var next atomic.Int64
	start := time.Now()
	testbed.AtOnce(min(voters, instances), func(instance int) bool {
		for i := instance; i < voters; i = instances + int(next.Add(1)) - 1 {
			time.Sleep(time.Until(start.Add(span * time.Duration(i) / time.Duration(voters))))
			arrived[i] = time.Since(start)
			// A backend repeats a request that ran out of patience.
			err := fault.ErrContended
			for errors.Is(err, fault.ErrContended) || errors.Is(err, fault.ErrStale) {
				seated[i], err = ask(ctx, f.clients[instance], fmt.Sprint("voter-", i))
			}
			if err != nil {
				f.t.Error(err)
			}
		}
		return true
	})
	result := rush{voters: voters, seats: seats, took: time.Since(start), usage: f.Dynamo.TakeUsage()}
	var in, out []time.Duration
	for i, at := range arrived {
		if seated[i] {
			in = append(in, at)
		} else {
			out = append(out, at)
		}
	}
	if len(in) != seats {
		f.t.Fatalf("%d voters were seated on %d seats", len(in), seats)
	}
	result.overtaken = max(0, slices.Max(in)-slices.Min(out))
	return result
}

// headcount runs a rush on a new poll, and checks what is stored and what a latecomer costs.
func (f *fleet) headcount(voters, seats int, span time.Duration) rush {
	ctx, polls, id := f.t.Context(), f.Apps[0].Polls, rand.Text()
	_, _, err := polls.Create(ctx, id, poll.Definition{Title: "T", Capacity: seats, Options: []poll.Option{{ID: "a"}}})
	testbed.Must(f.t, err)
	ask := func(ctx context.Context, db *dynamo.Table, voter string) (bool, error) {
		_, _, err := (&poll.Service{Store: polltable.New(db), Now: time.Now, Timing: fault.DefaultTiming}).Cast(ctx, id, voter, []string{"a"})
		if errors.Is(err, poll.ErrFull) {
			return false, nil
		}
		return err == nil, err
	}
	result := f.rush(voters, seats, span, ask)

	seated, err := ask(ctx, f.clients[0], "latecomer")
	testbed.Must(f.t, err)
	testbed.Equal(f.t, "the latecomer is seated", seated, false)
	testbed.Equal(f.t, "writes for the latecomer", f.Dynamo.TakeUsage().WriteCalls, 0)
	view, err := polls.Read(ctx, id)
	testbed.Must(f.t, err)
	ballots := 0
	for _, err := range polls.AllReceipts(ctx, id) {
		testbed.Must(f.t, err)
		ballots++
	}
	testbed.Equal(f.t, "taken, votes and ballots", []int{view.Taken, view.Options[0].Votes, ballots}, []int{seats, seats, seats})
	return result
}

func (f *fleet) baseline(span time.Duration, method func(tally) cast) rush {
	p := tally{id: rand.Text(), seats: seats}
	testbed.Must(f.t, f.clients[0].Put(f.t.Context(), dynamo.Write{Key: p.key(), Put: dynamo.Item{"taken": dynamo.N(0)}}))
	result := f.rush(instances, seats, span, method(p))
	stored, err := f.clients[0].Get(f.t.Context(), p.key())
	testbed.Must(f.t, err)
	testbed.Equal(f.t, "taken", stored.Int("taken"), seats)
	return result
}

// repeat runs a rush several times, and sorts the results by one of their times.
func repeat(run func() rush, by func(rush) time.Duration) (results []rush) {
	for range rounds {
		results = append(results, run())
	}
	slices.SortFunc(results, func(a, b rush) int { return int(by(a) - by(b)) })
	return results
}

func TestVotes(t *testing.T) {
	f := newFleet(t)
	row := newTable(t, "Method | Answers/s | Against the mutex | Write requests a seat | Read units a voter | $ a million voters")
	mutex := f.baseline(0, tally.withMutex)
	show := func(name string, r rush) {
		row("%s | %.0f | %.1fx | %.1f | %.0f | %.2f", name, r.perSecond(), r.perSecond()/mutex.perSecond(),
			float64(r.usage.WriteCalls)/float64(r.seats), float64(r.usage.ReadUnits)/float64(r.voters), tablePrice(r.usage, r.voters))
	}
	show("Redis spin lock", f.baseline(0, func(p tally) cast { return p.withSpinLock(f.Redis.Admin) }))
	show("One counter item", f.baseline(0, tally.withOneItem))
	show("In-process mutex", mutex)
	ours := repeat(func() rush { return f.headcount(instances, seats, 0) }, func(r rush) time.Duration { return r.took })
	show("**Headcount**, median of 5", ours[rounds/2])
	show("Headcount, slowest of 5", ours[rounds-1])
	show("Headcount, 15,000 voters on 10,000 seats", f.headcount(10*instances, 10*seats, 0))
}

func TestFairness(t *testing.T) {
	const span = 2 * time.Second
	f := newFleet(t)
	row := newTable(t, "Method | Longest overtaking | All answered after")
	show := func(name string, r rush) {
		row("%s | %.0f ms | %.1f s", name, milliseconds(r.overtaken), r.took.Seconds())
	}
	show("Redis spin lock", f.baseline(span, func(p tally) cast { return p.withSpinLock(f.Redis.Admin) }))
	show("In-process mutex", f.baseline(span, tally.withMutex))
	ours := repeat(func() rush { return f.headcount(instances, seats, span) }, func(r rush) time.Duration { return r.overtaken })
	show("**Headcount**, median of 5", ours[rounds/2])
	show("Headcount, worst of 5", ours[rounds-1])
	ours = repeat(func() rush { return f.headcount(450, 300, span) }, func(r rush) time.Duration { return r.overtaken })
	show("Headcount, 450 voters on 300 seats, median of 5", ours[rounds/2])
}
