package poll

import (
	"context"
	"crypto/rand"
	"errors"
	"reflect"
	"time"

	"headcount/shared/platform/fault"
)

// Create makes a poll, and reports whether this call did. Sending the original definition again is no error, whatever
// has happened to the poll since.
func (s *Service) Create(ctx context.Context, id string, definition Definition) (view View, created bool, err error) {
	fresh, err := newPoll(id, definition.Normalized(), s.stamp())
	if err != nil {
		return View{}, false, err
	}
	if fresh.Notify && !s.HasWebhook {
		return View{}, false, fault.Invalidf("notify needs a webhook, and this deployment has none; " +
			"set HEADCOUNT_WEBHOOK_URL, or remove notify")
	}
	view, err = fault.Retry(ctx, s.Timing, func() (View, error) {
		stored, err := s.load(ctx, id)
		switch {
		case errors.Is(err, ErrNotFound):
			// New each time, so that a retry cannot reset blocks that are in use.
			fresh.Incarnation, created = rand.Text(), true
			return fresh.view(fresh.emptyTally(), s.Now()), s.Store.Create(ctx, fresh, fresh.emptyBlocks())
		case err != nil:
			return View{}, err
		case !reflect.DeepEqual(stored.Original, fresh.Original):
			return View{}, ErrExists
		}
		created = stored.Incarnation == fresh.Incarnation
		return s.view(ctx, stored)
	})
	s.polls.drop(id)
	return view, created, err
}

func newPoll(id string, definition Definition, now time.Time) (Poll, error) {
	p := Poll{
		ID: id, Definition: definition, Original: definition, CreatedAt: now,
		Terms: 1, SeatBlocks: min(definition.Capacity, maxPoolBlocks), LineSeats: definition.Capacity, MarkCopies: 1,
	}
	if err := definition.check(); err != nil {
		return p, err
	}
	// Every voter reads one copy of the marks, so a crowd that needs more lanes needs more copies too.
	p.MarkCopies = max(2, p.laneCount(Seats))
	if definition.Schedule == nil {
		return p, nil
	}
	var err error
	p.Slots, err = definition.Schedule.slots()
	return p, err
}
