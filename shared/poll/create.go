package poll

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"reflect"
	"time"

	"headcount/shared/platform/fault"
)

// sweepBudget is how long a delete goes on removing ballots before it answers.
const sweepBudget = 15 * time.Second

// Create makes a poll, and reports whether this call did. Sending the original
// definition again is no error, whatever has happened to the poll since.
func (s *Service) Create(ctx context.Context, id string, definition Definition) (view View, created bool, err error) {
	fresh, err := newPoll(id, definition.normalized(), s.stamp())
	if err != nil {
		return View{}, false, err
	}
	stored, err := fault.Retry(ctx, s.Timing, func() (Poll, error) {
		stored, err := s.Store.Poll(ctx, id)
		if !errors.Is(err, ErrNotFound) {
			return stored, err
		}
		// New each time, so that a retry cannot reset blocks that are in use.
		fresh.Incarnation = rand.Text()
		return fresh, s.Store.Create(ctx, fresh, fresh.emptyBlocks())
	})
	if err != nil {
		return View{}, false, err
	}
	if !reflect.DeepEqual(stored.Original, fresh.Original) {
		return View{}, false, ErrExists
	}
	view, err = s.Read(ctx, id)
	return view, stored.Incarnation == fresh.Incarnation, err
}

func newPoll(id string, definition Definition, now time.Time) (Poll, error) {
	p := Poll{ID: id, Definition: definition, Original: definition, CreatedAt: now, Terms: 1, SeatBlocks: min(definition.Capacity, maxPoolBlocks)}
	err := definition.check()
	if err == nil && definition.Schedule != nil {
		p.Slots, err = definition.Schedule.slots()
	}
	return p, err
}

// Delete removes a poll at once, and as many of its ballots as there is time
// for. Sweep removes the rest. A poll that is not there is already deleted.
func (s *Service) Delete(ctx context.Context, id string) error {
	var doomed Poll
	err := fault.RetryDo(ctx, s.Timing, func() error {
		p, err := s.Store.Poll(ctx, id)
		if err != nil || doomed.Incarnation != "" && p.Incarnation != doomed.Incarnation {
			return err // A namesake made since the first attempt is not ours to delete.
		}
		doomed = p
		return s.Store.Discard(ctx, p, s.Now())
	})
	if err != nil && !errors.Is(err, ErrNotFound) {
		return err
	}
	if doomed.Incarnation == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, sweepBudget)
	defer cancel()
	if err := s.Store.Sweep(ctx, doomed.Incarnation); err != nil {
		slog.InfoContext(ctx, "the scheduled sweep will remove the remaining ballots", "poll", id, "reason", err)
	}
	return nil
}

// Sweep removes what deleted and half-made polls have left. It can be cut off
// at any point, and the next run goes on from there.
func (s *Service) Sweep(ctx context.Context) error {
	incarnations, err := s.Store.Unswept(ctx, s.Now())
	for _, incarnation := range incarnations {
		if err = s.Store.Sweep(ctx, incarnation); err != nil {
			break
		}
	}
	return err
}
