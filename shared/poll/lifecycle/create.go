package lifecycle

import (
	"context"
	"errors"

	"headcount/shared/platform/fault"
	"headcount/shared/poll"
)

// Create makes a poll, and reports whether this call did. Sending the original definition again is no error, whatever
// has happened to the poll since.
func (s *Polls) Create(ctx context.Context, id string, d poll.Definition) (p poll.Poll, created bool, err error) {
	defer s.Forget(id)
	err = fault.RetryDo(ctx, s.Timing, func() error {
		// The incarnation is new each time, so that a retry cannot reset blocks that are in use.
		fresh, err := poll.New(id, s.Random.Text(), d, s.Stamp().At)
		if err != nil {
			return err
		}
		if fresh.Notify && !s.HasWebhook {
			return fault.InvalidField("notify",
				"notify needs a webhook, and this deployment has none; set HEADCOUNT_WEBHOOK_URL, or remove notify")
		}
		switch stored, err := s.load(ctx, id); {
		case errors.Is(err, poll.ErrNotFound):
			p, created = fresh, true
			return s.Store.Create(ctx, fresh)
		case err != nil:
			return err
		case !stored.MadeFrom(d):
			return poll.ErrExists
		default:
			p, created = stored, stored.Incarnation == p.Incarnation
			return nil
		}
	})
	return p, created, err
}
