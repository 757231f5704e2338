package simulation

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"headcount/infra/test/contention"
)

// Outcome is what became of a voter. Of the first three, an earlier one is the better.
type Outcome int

// The outcomes.
const (
	Seated Outcome = iota
	Waiting
	Refused
	// Failed is an error that the API would answer with a 5xx.
	Failed
	// Died means that the voter's instance went silent.
	Died
)

// Crowd is voters who arrive at random over a span of time, and each ask once.
type Crowd struct {
	Voters int
	Span   time.Duration
	// Dying is the share of voters whose instance goes silent as soon as it has taken their ticket.
	Dying float64
	// Seed fixes the arrivals and who dies. The model's delays and the service's own choices differ in each run.
	Seed uint64
}

// Ask is one voter's request.
type Ask func(ctx context.Context, in *Instance, voter string) (Outcome, error)

// Voter is one of a crowd. The times count from the start of the rush.
type Voter struct {
	Name              string
	Arrived, Answered time.Duration
	Outcome           Outcome
	Err               error
}

// Rush is what became of a crowd.
type Rush struct {
	// Voters is in order of arrival.
	Voters []Voter
	// Took is when the last voter was answered.
	Took  time.Duration
	Usage contention.Usage
	// Instances is the most that were busy at once.
	Instances int
	// PeakWriteUnits and PeakReadUnits are those of the busiest whole second.
	PeakWriteUnits, PeakReadUnits int
}

// Rush sends a crowd, and waits for every answer.
func (f *Fleet) Rush(crowd Crowd, ask Ask) Rush {
	dice := rand.New(rand.NewPCG(crowd.Seed, 0))
	arrivals := make([]time.Duration, crowd.Voters)
	for i := range arrivals {
		arrivals[i] = time.Duration(dice.Float64() * float64(crowd.Span))
	}
	slices.Sort(arrivals)

	rush := Rush{Voters: make([]Voter, crowd.Voters)}
	f.TakeUsage()
	f.takeMostBusy()
	var last contention.Usage
	notePeaks := func() {
		now := f.Usage()
		rush.PeakWriteUnits = max(rush.PeakWriteUnits, now.WriteUnits-last.WriteUnits)
		rush.PeakReadUnits = max(rush.PeakReadUnits, now.ReadUnits-last.ReadUnits)
		last = now
	}
	stopNoting := Every(time.Second, time.Second, notePeaks)

	var requests sync.WaitGroup
	start := time.Now()
	for i, arrival := range arrivals {
		time.Sleep(time.Until(start.Add(arrival)))
		voter, doomed := &rush.Voters[i], dice.Float64() < crowd.Dying
		voter.Name, voter.Arrived = fmt.Sprintf("voter-%d-%d", crowd.Seed, i), time.Since(start)
		requests.Go(func() {
			f.Serve(func(in *Instance) { voter.Outcome, voter.Err = in.answer(f.T.Context(), ask, voter.Name, doomed) })
			voter.Answered = time.Since(start)
		})
	}
	requests.Wait()
	rush.Took = time.Since(start)
	stopNoting()
	notePeaks()
	rush.Usage, rush.Instances = f.TakeUsage(), f.takeMostBusy()
	return rush
}

func (in *Instance) answer(ctx context.Context, ask Ask, voter string, doomed bool) (Outcome, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if doomed {
		in.link.doom.Store(&cancel)
		defer in.link.doom.Store(nil)
	}
	switch outcome, err := ask(ctx, in, voter); {
	case in.link.dead.Load():
		return Died, nil
	case err != nil:
		return Failed, err
	default:
		return outcome, nil
	}
}

// Every runs work after a first wait, and then with a pause after each run. Stopping waits for a run in progress.
func Every(first, pause time.Duration, work func()) (stop func()) {
	stopped := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		for wait := first; ; wait = pause {
			select {
			case <-stopped:
				return
			case <-time.After(wait):
				work()
			}
		}
	})
	return func() {
		close(stopped)
		running.Wait()
	}
}

// Count is how many voters met an outcome.
func (r Rush) Count(outcome Outcome) (n int) {
	for _, voter := range r.Voters {
		if voter.Outcome == outcome {
			n++
		}
	}
	return n
}

// PerSecond is the rate of answers.
func (r Rush) PerSecond() float64 { return float64(len(r.Voters)) / r.Took.Seconds() }

// Overtaking is the longest time by which a voter arrived before one who fared better.
func (r Rush) Overtaking() (longest time.Duration) {
	first := map[Outcome]time.Duration{}
	for _, voter := range r.Voters {
		if _, seen := first[voter.Outcome]; !seen {
			first[voter.Outcome] = voter.Arrived
		}
		for worse := voter.Outcome + 1; worse <= Refused; worse++ {
			if arrived, seen := first[worse]; seen {
				longest = max(longest, voter.Arrived-arrived)
			}
		}
	}
	return longest
}
