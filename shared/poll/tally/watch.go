package poll

import (
	"context"
	"log/slog"
	"time"

	"headcount/shared/platform/fault"
)

const (
	// A shared tally is refreshed early enough for the new one to be stored before the old one is a second old. An
	// appointment's takes longer to make.
	refreshVoteAfter        = 800 * time.Millisecond
	refreshAppointmentAfter = 500 * time.Millisecond
	// claimLife is how long others wait for the watcher who has claimed a refresh, and claimPause how often they look.
	claimLife  = 2 * time.Second
	claimPause = 25 * time.Millisecond
)

// SharedTally is the latest tally of a poll, kept in the table so that instances need not each make their own.
type SharedTally struct {
	Tally
	// Revision changes with each claim and each save.
	Revision string
	// ClaimedAt is set while somebody is making the next tally.
	ClaimedAt time.Time
}

// Watch returns a view that is at most a second old, for a read or two however many are watching. It names no voters.
// Callers must not change it.
func (s *Service) Watch(ctx context.Context, id string) (View, error) {
	return s.views.share(id, s.Now(), func() (dated[View], error) {
		// Others may be waiting for this read, so it outlives a first caller who hangs up.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.Timing.RetryBudget)
		defer cancel()
		return fault.Retry(ctx, s.Timing, func() (dated[View], error) {
			p, since, err := s.keptPoll(ctx, id, staleness)
			if err != nil {
				return dated[View]{}, err
			}
			tally, err := s.sharedTally(ctx, p)
			if err != nil {
				return dated[View]{}, err
			}
			if tally.Began.Before(since) {
				since = tally.Began
			}
			tally.Voters = nil
			return dated[View]{value: p.view(tally, s.Now()), since: since}, nil
		})
	})
}

// sharedTally serves the stored tally while it is fresh. One watcher claims each refresh. The others go on serving the
// old tally until it is too old, and then wait for the new one.
func (s *Service) sharedTally(ctx context.Context, p Poll) (Tally, error) {
	asked, refreshAfter := s.Now(), refreshVoteAfter
	if p.Schedule != nil {
		refreshAfter = refreshAppointmentAfter
	}
	for waited := time.Duration(0); waited < claimLife; waited += claimPause {
		shared, err := s.Store.SharedTally(ctx, p)
		if err != nil {
			return Tally{}, err
		}
		if shared.Stage > p.stage() {
			s.polls.drop(p.ID)
			return Tally{}, fault.ErrStale
		}
		// The age is taken at the time of asking, so that a tally which was slow to make still serves those who waited.
		now := s.Now()
		within := func(age time.Duration) bool {
			return shared.Stage == p.stage() && younger(shared.Began, now, age+now.Sub(asked))
		}
		if !within(refreshAfter) && !younger(shared.ClaimedAt, now, claimLife) {
			switch revision, err := s.Store.ClaimTally(ctx, p, shared, now); {
			case err == nil:
				return s.refreshTally(ctx, p, revision)
			case !fault.Retryable(err):
				return Tally{}, err
			}
		}
		if within(staleness) {
			return shared.Tally, nil
		}
		if err := s.Timing.Pause(ctx, claimPause); err != nil {
			return Tally{}, err
		}
	}
	return s.tally(ctx, p)
}

// refreshTally makes and shares the next tally, under the claim with this revision.
func (s *Service) refreshTally(ctx context.Context, p Poll, revision string) (Tally, error) {
	tally, err := s.tally(ctx, p)
	if err != nil {
		// Without this, everyone would wait out a claim that was made for an outdated poll.
		_ = s.Store.DropTally(ctx, p)
		return tally, err
	}
	if err := s.Store.SaveTally(ctx, p, revision, tally); err != nil {
		slog.DebugContext(ctx, "left the tally unshared", "poll", p.ID, "error", err)
	}
	return tally, nil
}
