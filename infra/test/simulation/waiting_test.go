package simulation_test

import (
	"net/http"
	"testing"
	"time"

	"headcount/infra/test/contention"
	"headcount/infra/test/simulation"
	"headcount/shared/migrate/oldpolls"
	"headcount/shared/platform/random"
	"headcount/shared/poll"
	"headcount/shared/poll/polltable"
	"headcount/shared/poll/seats"
	"headcount/shared/poll/tally"
)

// stored makes the fleet's poll, and returns it with a store through which a test can act for callers who have died.
func stored(f *simulation.Fleet, capacity int) (*polltable.Table, poll.Poll) {
	f.Create(vote(capacity))
	db := f.Table()
	store := polltable.New(db, oldpolls.Migration{DB: db, Now: time.Now}, random.Seeded(1))
	p, err := store.Poll(f.T.Context(), "rush")
	f.Must(err)
	return store, p
}

func TestAVoterWithoutHopeIsSentAwayOnlyIfTheLineIsLong(t *testing.T) {
	t.Parallel()
	cast := simulation.AsVoter(http.MethodPut, "late", simulation.Encode(simulation.Cast{Choices: []string{"a"}}))
	for capacity, status := range map[int]int{1000: http.StatusCreated, 20_000: http.StatusTooManyRequests} {
		simulation.Run(t, simulation.Instant, 1, func(f *simulation.Fleet) {
			store, p := stored(f, capacity)
			for _, lane := range p.Layout.Pool(poll.SeatPool).LaneIDs() {
				_, err := store.Draw(f.T.Context(), p.Layout, seats.Draw{LaneID: lane, Tickets: 2 * capacity, At: time.Now()})
				f.Must(err)
			}
			began, reply := time.Now(), f.Send(cast)
			if reply.Status != status {
				f.T.Fatalf("behind a line for %d seats: %d %s, want %d", capacity, reply.Status, reply.Body, status)
			}
			if status == http.StatusCreated {
				return
			}
			if took := time.Since(began); took > 50*time.Millisecond || reply.Header.Get("Retry-After") != "2" {
				f.T.Errorf("sent away after %v, with %v", took, reply.Header)
			}
			// None of those ahead has come for a seat.
			if time.Sleep(4 * time.Second); f.Send(cast).Status != http.StatusCreated {
				f.T.Error("the voter came back after the line was over, and got no seat")
			}
		})
	}
}

func TestAWatcherBacksOffWhileAnotherMakesTheTallyAndThenTakesOver(t *testing.T) {
	t.Parallel()
	simulation.Run(t, simulation.Instant, 1, func(f *simulation.Fleet) {
		store, p := stored(f, 10)
		_, err := store.ClaimTally(f.T.Context(), p, tally.Shared{}, time.Now())
		f.Must(err)
		f.TakeUsage()
		view := simulation.AsVoter(http.MethodGet, "watcher", nil)
		view.Target = simulation.PollPath
		began, reply := time.Now(), f.Send(view)
		took, calls := time.Since(began), f.TakeUsage().Calls
		if reply.Status != http.StatusOK || took < 2*time.Second || calls["GetItem"] > 15 || calls["PutItem"] != 1 {
			f.T.Errorf("%d after %v and the calls %v", reply.Status, took, calls)
		}
	})
}

// The bound on the reads is loose. Those who wait would exceed it if they kept their usual pace.
func TestARushThatTheTableThrottlesGetsNo5xxWithinProductionsTimeouts(t *testing.T) {
	t.Parallel()
	small := contention.Limits{Reads: 3000, Writes: 1000, Shared: true}
	simulation.Run(t, simulation.Instant.On(small), 1, func(f *simulation.Fleet) {
		rush := open(f, vote(250), simulation.Crowd{Voters: 375}, 250)
		if rush.Failures > 0 || rush.Count(simulation.Refused) != 125 || rush.Usage.ThrottledWrites == 0 ||
			rush.Usage.ReadUnits > 35*375 {
			f.T.Errorf("%+v, with %+v", rush.Traffic, rush.Usage)
		}
	})
}
