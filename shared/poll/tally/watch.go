package tally

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"headcount/shared/platform/fault"
	"headcount/shared/platform/recent"
	"headcount/shared/poll"
	"headcount/shared/poll/lifecycle"
	"headcount/shared/poll/seats"
)

const (
	// A shared tally is refreshed early enough for the new one to be stored before the old one is a second old. An
	// appointment's takes longer to make.
	refreshVoteAfter        = 800 * time.Millisecond
	refreshAppointmentAfter = 500 * time.Millisecond
	// claimLife is how long others wait for the watcher who has claimed a refresh. They look after firstPause, and then
	// less and less often, because a tally that is slow to make is also large to read.
	claimLife    = 2 * time.Second
	firstPause   = 25 * time.Millisecond
	longestPause = 500 * time.Millisecond
	// longestWait leaves two looks after a claim has lapsed: one to take it over, and one to find the new tally.
	longestWait = claimLife + 2*longestPause
)

// Shared is the latest tally of a poll, kept in the table so that instances need not each make their own.
type Shared struct {
	poll.Tally
	// Revision changes with each claim and each save.
	Revision string
	// ClaimedAt is set while somebody is making the next tally.
	ClaimedAt time.Time
}

// SharedStore keeps the tally that a poll's watchers share.
type SharedStore interface {
	// SharedTally is the zero value if there is none.
	SharedTally(ctx context.Context, p poll.Poll) (Shared, error)
	// ClaimTally takes on the next refresh, if the shared tally is still as it was read. It returns a new revision.
	ClaimTally(ctx context.Context, p poll.Poll, read Shared, at time.Time) (revision string, err error)
	// SaveTally stores a tally, if the claim with this revision still stands.
	SaveTally(ctx context.Context, p poll.Poll, revision string, tally poll.Tally) error
	DropTally(ctx context.Context, p poll.Poll) error
}

// Watch returns a view that is at most a second old, for a read or two however many are watching. It names no voters.
// Callers must not change it.
func (v *Views) Watch(ctx context.Context, id string) (poll.View, error) {
	return v.watched.Share(id, v.polls.Now(), lifecycle.Staleness, func() (recent.Entry[poll.View], error) {
		// Others may be waiting for this read, so it outlives a first caller who hangs up.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), v.polls.Timing.RetryBudget)
		defer cancel()
		return fault.Retry(ctx, v.polls.Timing, func() (view recent.Entry[poll.View], _ error) {
			kept, err := v.polls.Recent(ctx, id, lifecycle.Staleness)
			if err != nil {
				return view, err
			}
			tally, err := v.sharedTally(ctx, kept.Value)
			if errors.Is(err, seats.ErrOutdated) {
				v.polls.Forget(id)
			}
			if err != nil {
				return view, err
			}
			if view.Since = kept.Since; tally.Began.Before(kept.Since) {
				view.Since = tally.Began
			}
			tally.Attendance.Voters, tally.CodesFree, tally.CodesOwed = nil, nil, nil
			view.Value = kept.Value.View(tally, v.polls.Now())
			return view, nil
		})
	})
}

// sharedTally serves the stored tally while it is fresh. One watcher claims each refresh. The others go on serving the
// old tally until it is too old, and then wait for the new one.
func (v *Views) sharedTally(ctx context.Context, p poll.Poll) (poll.Tally, error) {
	asked, refreshAfter := v.polls.Now(), refreshVoteAfter
	if p.Schedule != nil {
		refreshAfter = refreshAppointmentAfter
	}
	for waited, pause := time.Duration(0), firstPause; waited < longestWait; pause = min(2*pause, longestPause) {
		shared, err := v.store.SharedTally(ctx, p)
		if err != nil {
			return poll.Tally{}, err
		}
		if shared.Generation > p.Layout.Generation {
			return poll.Tally{}, seats.ErrOutdated
		}
		// The age is taken at the time of asking, so that a tally which was slow to make still serves those who waited.
		now := v.polls.Now()
		within := func(age time.Duration) bool {
			return shared.Generation == p.Layout.Generation && recent.Younger(shared.Began, now, age+now.Sub(asked))
		}
		if !within(refreshAfter) && !recent.Younger(shared.ClaimedAt, now, claimLife) {
			switch revision, err := v.store.ClaimTally(ctx, p, shared, now); {
			case err == nil:
				return v.refresh(ctx, p, revision)
			case !fault.Retryable(err):
				return poll.Tally{}, err
			}
		}
		if within(lifecycle.Staleness) {
			return shared.Tally, nil
		}
		if err := v.polls.Timing.Pause(ctx, pause); err != nil {
			return poll.Tally{}, err
		}
		waited += pause
	}
	return v.tally(ctx, p)
}

// refresh makes and shares the next tally, under the claim with this revision.
func (v *Views) refresh(ctx context.Context, p poll.Poll, revision string) (poll.Tally, error) {
	tally, err := v.tally(ctx, p)
	if err != nil {
		// Without this, everyone would wait out a claim that was made for an outdated poll.
		_ = v.store.DropTally(ctx, p)
		return tally, err
	}
	if err := v.store.SaveTally(ctx, p, revision, tally); err != nil {
		slog.DebugContext(ctx, "could not share the tally", "poll", p.ID, "error", err)
	}
	return tally, nil
}
