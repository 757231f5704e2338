package simulation

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"time"

	"headcount/infra/test/contention"
)

// Outcome is what became of a voter. Of the first three, an earlier one is the better.
type Outcome int

// The outcomes. A held seat counts as Seated.
const (
	Seated Outcome = iota
	Waiting
	Refused
	// Failed means that the voter gave up without an answer.
	Failed
	// Died means that the voter's instance went silent. Such a voter does not come back.
	Died
)

// Crowd is voters who arrive at random over a span of time. Each repeats their cast until it is answered.
type Crowd struct {
	Voters int
	Span   time.Duration
	// Dying is the share of voters whose instance goes silent as soon as it has taken their ticket.
	Dying float64
	// Cast gives each voter's ballot. By default it is one seat for option "a".
	Cast func(*rand.Rand) Cast
	// Pages gives each voter a voting page, open from before the start to the end.
	Pages bool
}

// Voter is one of a crowd. The times count from the start of the rush, and Arrived is that of the first try.
type Voter struct {
	Name              string
	Seats             int
	Arrived, Answered time.Duration
	Outcome           Outcome
	// Receipt is empty unless the voter has a ballot.
	Receipt string
}

// Rush is what became of a crowd, from its start to its last answer.
type Rush struct {
	// Voters is in order of arrival.
	Voters []Voter
	Took   time.Duration
	// Awake is how many instances were running at the start.
	Awake int
	Traffic
	Usage contention.Usage
	// PeakWriteUnits and PeakReadUnits are those of the busiest whole second.
	PeakWriteUnits, PeakReadUnits int
}

// Rush sends a crowd from the given time on, and waits for every answer.
func (f *Fleet) Rush(start time.Time, crowd Crowd) Rush {
	dice := f.newDice()
	rush := Rush{Voters: crowd.draw(dice)}
	var pages []*page
	if crowd.Pages {
		var closePages func()
		pages, closePages = f.openPages(start, rush.Voters)
		defer closePages()
	}
	time.Sleep(time.Until(start))

	start, rush.Awake = time.Now(), f.Awake()
	f.TakeUsage()
	f.TakeTraffic()
	var last contention.Usage
	notePeaks := func() {
		now := f.Usage()
		rush.PeakWriteUnits = max(rush.PeakWriteUnits, now.WriteUnits-last.WriteUnits)
		rush.PeakReadUnits = max(rush.PeakReadUnits, now.ReadUnits-last.ReadUnits)
		last = now
	}
	stopNoting := every(time.Second, time.Second, notePeaks)

	var voters sync.WaitGroup
	for i := range rush.Voters {
		voter, cast := &rush.Voters[i], Cast{Choices: []string{"a"}}
		if crowd.Cast != nil {
			cast = crowd.Cast(dice)
		}
		request := AsVoter(http.MethodPut, voter.Name, Encode(cast))
		request.Doomed = dice.Float64() < crowd.Dying
		own := rand.New(rand.NewPCG(dice.Uint64(), 0))
		time.Sleep(time.Until(start.Add(voter.Arrived)))
		voter.Seats, voter.Arrived = max(1, cast.Seats), time.Since(start)
		voters.Go(func() {
			if crowd.Pages {
				close(pages[i].casting)
				defer close(pages[i].answered)
			}
			voter.hear(f, f.repeat(request, own))
			voter.Answered = time.Since(start)
		})
	}
	voters.Wait()
	rush.Took = time.Since(start)
	stopNoting()
	notePeaks()
	rush.Usage, rush.Traffic = f.TakeUsage(), f.TakeTraffic()
	return rush
}

// draw names the voters, and says when each arrives. Those who come at once are a nanosecond apart, so that the seed
// decides their order, and not the scheduler.
func (c Crowd) draw(dice *rand.Rand) []Voter {
	arrivals := make([]time.Duration, c.Voters)
	for i := range arrivals {
		arrivals[i] = between(dice, 0, c.Span)
	}
	slices.Sort(arrivals)
	voters, crowd := make([]Voter, c.Voters), dice.Uint32()
	for i, arrival := range arrivals {
		voters[i] = Voter{Name: fmt.Sprintf("voter-%x-%d", crowd, i), Arrived: arrival + time.Duration(i)}
	}
	return voters
}

func (v *Voter) hear(f *Fleet, reply Reply) {
	switch reply.Status {
	case http.StatusOK, http.StatusCreated:
		v.Outcome, v.Receipt = Seated, Decode[Ballot](reply).ID
	case http.StatusAccepted:
		v.Outcome, v.Receipt = Waiting, Decode[Ballot](reply).ID
	case http.StatusConflict:
		v.Outcome = Refused
	case 0:
		v.Outcome = Died
	default:
		v.Outcome = Failed
		if !reply.asksForRepeat() {
			f.T.Errorf("%s was answered %d %s", v.Name, reply.Status, reply.Body)
		}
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

// SeatedOfFirst is how many of the first n to arrive got a seat.
func (r Rush) SeatedOfFirst(n int) int { return Rush{Voters: r.Voters[:n]}.Count(Seated) }

// PerSecond is the rate of answers.
func (r Rush) PerSecond() float64 { return float64(len(r.Voters)) / r.Took.Seconds() }

// Overtaking is the longest time by which a voter arrived before one who asked for as many seats or more, and fared
// better.
func (r Rush) Overtaking() (longest time.Duration) {
	type fate struct {
		outcome Outcome
		seats   int
	}
	first := map[fate]time.Duration{}
	for _, voter := range r.Voters {
		own := fate{voter.Outcome, voter.Seats}
		if _, seen := first[own]; !seen && voter.Outcome <= Refused {
			first[own] = voter.Arrived
		}
		for other, arrived := range first {
			if other.outcome > own.outcome && other.seats <= own.seats {
				longest = max(longest, voter.Arrived-arrived)
			}
		}
	}
	return longest
}
