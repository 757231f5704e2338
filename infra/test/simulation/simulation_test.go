package simulation_test

import (
	"log/slog"
	"net/http"
	"os"
	"reflect"
	"testing"
	"time"

	"headcount/infra/test/simulation"
	"headcount/shared/app/host"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	os.Exit(m.Run())
}

func vote(seats int) simulation.Poll {
	return simulation.Poll{Title: "T", Capacity: seats, Options: []simulation.Option{{ID: "a"}}}
}

// open announces a poll, and sends a crowd as it opens.
func open(f *simulation.Fleet, poll simulation.Poll, crowd simulation.Crowd, seats int) simulation.Rush {
	rush := f.Rush(f.Announce(poll), crowd)
	f.CheckExact(rush, seats)
	return rush
}

// The bounds here are wide of the benchmark's targets. Virtual time does not depend on the machine.
func TestARushIsExactAndSeatsVotersInOrder(t *testing.T) {
	const seats = 200
	capped, stayOpen := vote(5*seats), vote(seats)
	capped.Options[0].Capacity, stayOpen.WhenFull = seats, "stay_open"
	for name, poll := range map[string]simulation.Poll{"plain": vote(seats), "capped": capped, "stay_open": stayOpen} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			simulation.Run(t, simulation.Instant, 1, func(f *simulation.Fleet) {
				rush := open(f, poll, simulation.Crowd{Voters: 2 * seats, Span: 600 * time.Millisecond}, seats)
				if refused := rush.Count(simulation.Refused); refused != seats || rush.Overtaking() > 50*time.Millisecond {
					f.T.Errorf("%d voters were refused, and one was overtaken by %v", refused, rush.Overtaking())
				}
			})
		})
	}
}

func TestSeatsWhoseTicketsWereAbandonedAreStillTaken(t *testing.T) {
	t.Parallel()
	simulation.Run(t, simulation.Instant, 1, func(f *simulation.Fleet) {
		rush := open(f, vote(100), simulation.Crowd{Voters: 200, Span: 300 * time.Millisecond, Dying: 0.1}, 100)
		if died := rush.Count(simulation.Died); died == 0 || rush.Failures > 0 {
			f.T.Errorf("%d voters died, and %d got a 5xx", died, rush.Failures)
		}
	})
}

func TestWakingKeepsTheOrderThatColdStartsLose(t *testing.T) {
	t.Parallel()
	crowd := simulation.Crowd{Voters: 200, Span: 400 * time.Millisecond}
	simulation.Run(t, simulation.Defaults.With("WakeInstances", 0), 1, func(f *simulation.Fleet) {
		if rush := open(f, vote(40), crowd, 40); rush.Awake != 0 || rush.Overtaking() < 50*time.Millisecond {
			f.T.Errorf("with %d instances awake, a voter was overtaken by only %v", rush.Awake, rush.Overtaking())
		}
	})
	simulation.Run(t, simulation.Defaults, 1, func(f *simulation.Fleet) {
		rush := open(f, vote(40), crowd, 40)
		if rush.Awake != 200 || rush.ColdStarts > 0 || rush.Overtaking() > 25*time.Millisecond {
			f.T.Errorf("%d awake, %+v, and a voter was overtaken by %v", rush.Awake, rush.Traffic, rush.Overtaking())
		}
		if time.Sleep(5 * time.Minute); f.Awake() != 0 {
			f.T.Errorf("%d instances outlast five idle minutes", f.Awake())
		}
	})
}

func TestOpenPagesAreThrottledAndCastsAreNot(t *testing.T) {
	t.Parallel()
	platform := simulation.Defaults.With("WakeInstances", 30).With("ReadRateLimit", 5).With("ReadBurstLimit", 2)
	simulation.Run(t, platform, 1, func(f *simulation.Fleet) {
		rush := open(f, vote(50), simulation.Crowd{Voters: 150, Span: 3 * time.Second, Pages: true}, 50)
		if rush.ThrottledReads == 0 || rush.ThrottledCasts > 0 || rush.Casts != 150 {
			f.T.Errorf("%+v", rush.Traffic)
		}
	})
}

// The race detector shuffles the scheduler, so it is in that run that this test sees the most.
func TestASeedRepeatsARun(t *testing.T) {
	for name, c := range map[string]struct {
		platform simulation.Platform
		crowd    simulation.Crowd
	}{
		"at once":                   {simulation.Instant, simulation.Crowd{Voters: 60}},
		"on a woken fleet":          {simulation.Defaults.With("WakeInstances", 20), simulation.Crowd{Voters: 60}},
		"with retries after deaths": {simulation.Instant, simulation.Crowd{Voters: 60, Dying: 0.2}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run := func(seed uint64) (answered []time.Duration) {
				simulation.Run(t, c.platform, seed, func(f *simulation.Fleet) {
					for _, voter := range open(f, vote(40), c.crowd, 40).Voters {
						answered = append(answered, voter.Answered)
					}
				})
				return answered
			}
			if first := run(1); !reflect.DeepEqual(first, run(1)) || reflect.DeepEqual(first, run(2)) {
				t.Error("the times of the answers do not follow from the seed")
			}
		})
	}
}

func TestCallersRepeatWhatThePlatformRefuses(t *testing.T) {
	slow := func(host.Host) (http.Handler, error) {
		return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			time.Sleep(100 * time.Millisecond)
			w.WriteHeader(http.StatusConflict)
		}), nil
	}
	wide := simulation.Platform{Quota: 5000}.With("BurstLimit", 5000)
	for name, c := range map[string]struct {
		platform                 simulation.Platform
		voters, gateway, lambdas int
	}{
		"the route's burst": {wide.With("BurstLimit", 30), 40, 10, 0},
		"the quota":         {simulation.Platform{Quota: 30}, 40, 0, 10},
		"the scaling rate":  {wide, 1010, 0, 10},
	} {
		c.platform.Function = slow
		simulation.Run(t, c.platform, 1, func(f *simulation.Fleet) {
			rush := f.Rush(time.Now(), simulation.Crowd{Voters: c.voters})
			if rush.ThrottledCasts != c.gateway || rush.LambdaThrottles != c.lambdas ||
				rush.Count(simulation.Refused) != c.voters || rush.Took < 600*time.Millisecond {
				f.T.Errorf("beyond %s: %+v, and all answered after %v", name, rush.Traffic, rush.Took)
			}
		})
	}
}

func TestOvertakingIsTheLongestLeadThatAVoterLostToAPartyAtLeastAsLarge(t *testing.T) {
	s, w := simulation.Voter{}, simulation.Voter{Outcome: simulation.Waiting}
	r := simulation.Voter{Outcome: simulation.Refused}
	failed, died := simulation.Voter{Outcome: simulation.Failed}, simulation.Voter{Outcome: simulation.Died}
	seatedPair, refusedPair := simulation.Voter{Seats: 2}, simulation.Voter{Outcome: simulation.Refused, Seats: 2}
	for _, c := range []struct {
		secondApart []simulation.Voter
		want        time.Duration
	}{
		{[]simulation.Voter{s, s, w, r, r}, 0},
		{[]simulation.Voter{s, r, s, r, s}, 3 * time.Second},
		{[]simulation.Voter{s, r, r, w}, 2 * time.Second},
		{[]simulation.Voter{w, s, r}, time.Second},
		{[]simulation.Voter{died, failed, s, r, died}, 0},
		{[]simulation.Voter{refusedPair, s, s}, 0},
		{[]simulation.Voter{refusedPair, r, s, seatedPair}, 3 * time.Second},
	} {
		for i := range c.secondApart {
			c.secondApart[i].Arrived = time.Duration(i) * time.Second
		}
		if got := (simulation.Rush{Voters: c.secondApart}).Overtaking(); got != c.want {
			t.Errorf("%v: overtaking is %v, want %v", c.secondApart, got, c.want)
		}
	}
}
