package simulation

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"headcount/shared/poll"
)

// PollID is the id of a fleet's one poll.
const PollID = "rush"

// Create makes the fleet's poll.
func (f *Fleet) Create(definition poll.Definition) poll.View {
	f.T.Helper()
	view, _, err := f.Start().Polls.Create(f.T.Context(), PollID, definition)
	f.Must(err)
	return view
}

// CreateWithoutTickets makes the fleet's poll without lanes, as version 1 stored every poll.
func (f *Fleet) CreateWithoutTickets(definition poll.Definition) {
	f.T.Helper()
	ctx, polls := f.T.Context(), f.Start().Polls
	_, _, err := polls.Create(ctx, "pattern", definition)
	f.Must(err)
	p, err := polls.Store.Poll(ctx, "pattern")
	f.Must(err)
	blocks, err := polls.Store.Blocks(ctx, p, p.BlockIDs(p.Pools()...))
	f.Must(err)
	p.ID, p.Incarnation, p.MarkCopies, p.LineSeats = PollID, "without-tickets", 0, 0
	f.Must(polls.Store.Create(ctx, p, blocks))
}

// Cast asks for a seat in the fleet's poll.
func Cast(choices ...string) Ask {
	return func(ctx context.Context, in *Instance, voter string) (Outcome, error) {
		switch receipt, _, err := in.Polls.Cast(ctx, PollID, voter, choices); {
		case errors.Is(err, poll.ErrFull) || errors.Is(err, poll.ErrOptionFull):
			return Refused, nil
		case receipt.State == poll.Waiting:
			return Waiting, err
		default:
			return Seated, err
		}
	}
}

// CheckExact fails the test unless a rush on an empty poll took exactly so many seats, and the stored ballots and
// tallies agree with what each voter was told. Each voter must have made one choice.
func (f *Fleet) CheckExact(rush Rush, seats int) {
	f.T.Helper()
	polls, holders := f.Start().Polls, map[string]bool{}
	for receipt, err := range polls.AllReceipts(f.T.Context(), PollID) {
		f.Must(err)
		holders[*receipt.Voter] = true
	}
	for _, voter := range rush.Voters {
		// A voter who got no answer may or may not hold a seat.
		if told := voter.Outcome == Seated; voter.Outcome <= Refused && told != holders[voter.Name] {
			f.T.Fatalf("%s was told of a seat: %t; holds one: %t", voter.Name, told, !told)
		}
	}
	view, err := polls.Read(f.T.Context(), PollID)
	f.Must(err)
	votes := 0
	for _, option := range view.Options {
		votes += option.Votes
	}
	if len(holders) != seats || view.Taken != seats || votes != seats {
		f.T.Fatalf("%d seats, but %d ballots, %d taken and %d votes", seats, len(holders), view.Taken, votes)
	}
}

// Audience is pages that keep reading the fleet's poll.
type Audience struct {
	Views, Failures atomic.Int64
	stops           []func()
}

// Watch opens pages, evenly spread over the pause that each makes between views. serve finds a page its instance.
func (f *Fleet) Watch(pages int, pause time.Duration, serve func(page int, request func(*Instance))) *Audience {
	audience := &Audience{}
	view := func(in *Instance) {
		audience.Views.Add(1)
		if _, err := in.Polls.Watch(f.T.Context(), PollID); err != nil {
			audience.Failures.Add(1)
		}
	}
	for page := range pages {
		first := pause * time.Duration(page) / time.Duration(pages)
		audience.stops = append(audience.stops, Every(first, pause, func() { serve(page, view) }))
	}
	return audience
}

// Leave closes the pages, and waits for the views in progress.
func (a *Audience) Leave() {
	var leaving sync.WaitGroup
	for _, stop := range a.stops {
		leaving.Go(stop)
	}
	leaving.Wait()
}
