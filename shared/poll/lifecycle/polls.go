// Package lifecycle loads, creates, corrects, closes and deletes polls.
package lifecycle

import (
	"context"
	"errors"
	"iter"
	"time"

	"headcount/shared/platform/fault"
	"headcount/shared/platform/random"
	"headcount/shared/platform/recent"
	"headcount/shared/poll"
	"headcount/shared/poll/seats"
)

const (
	// Staleness is how old anything may be that a caller is shown without a check against the store.
	Staleness = time.Second
	// keepFor is how long an instance keeps a poll for requests that do check it. In a large rush thousands of
	// instances are warm, and a read from each of them every second would throttle the poll's one item.
	keepFor = 10 * time.Second
)

// Store keeps the polls themselves. A write whose conditions fail reports fault.ErrStale and changes nothing.
type Store interface {
	// Poll reports poll.ErrNotFound if there is none.
	Poll(ctx context.Context, id string) (poll.Poll, error)
	// PollIDs lists the ids with a prefix, in order, expecting to be asked for about pageSize of them.
	PollIDs(ctx context.Context, prefix, after string, pageSize int) iter.Seq2[string, error]
	// Create stores the items of the layout and then, unless its id is taken, the poll.
	Create(ctx context.Context, p poll.Poll) error
	// Save replaces a poll that is still as it was read, and returns it with its new version.
	Save(ctx context.Context, from, to poll.Poll, now time.Time) (poll.Poll, error)
	// Freeze stops all moves on a layout, and returns its blocks.
	Freeze(ctx context.Context, l seats.Layout) (seats.Blocks, error)
	// Deal brings every item to the poll's layout.
	Deal(ctx context.Context, p poll.Poll) error
	// Discard removes a poll whose layout is frozen, and leaves a task to sweep all that belonged to it.
	Discard(ctx context.Context, p poll.Poll, now time.Time) error
	// SweepPoll does that task now.
	SweepPoll(ctx context.Context, p poll.Poll, discardedAt time.Time) error
}

// Polls is the way to every poll. What it keeps in memory is checked against the store before it decides anything, so
// any number of instances may share one poll.
type Polls struct {
	Store  Store
	Seats  *seats.Allocator
	Now    func() time.Time
	Timing fault.Timing
	Random random.Source
	// HasWebhook says whether a new poll may ask for events.
	HasWebhook bool

	kept recent.Cache[poll.Poll]
}

// Stamp is for a write that is about to be sent.
func (s *Polls) Stamp() poll.Stamp { return poll.NewStamp(s.Now(), s.Random) }

// load reads a poll, and first finishes a change or a delete that has begun: to answer "closed" or "not found" while
// some block still took ballots would be untrue.
func (s *Polls) load(ctx context.Context, id string) (poll.Poll, error) {
	p, err := s.Store.Poll(ctx, id)
	if err != nil {
		return p, err
	}
	return s.finish(ctx, p)
}

// Find returns a poll as it is now.
func (s *Polls) Find(ctx context.Context, id string) (poll.Poll, error) {
	return fault.Retry(ctx, s.Timing, func() (poll.Poll, error) { return s.load(ctx, id) })
}

// With runs attempt on a poll, and again on a fresh read for as long as it finds something changed or contended. It
// stays with the poll that it first found: a namesake that replaces it meanwhile is not the one that was meant.
func (s *Polls) With(ctx context.Context, id string, attempt func(poll.Poll) error) error {
	var incarnation string
	return fault.RetryDo(ctx, s.Timing, func() error {
		p, err := s.load(ctx, id)
		if err != nil {
			return err
		}
		if incarnation != "" && incarnation != p.Incarnation {
			return poll.ErrNotFound
		}
		incarnation = p.Incarnation
		return attempt(p)
	})
}

// Kept returns the instance's copy of a poll, which may be outdated. The caller must read or write an item of its
// layout before it answers, and call Forget if that reports seats.ErrOutdated.
func (s *Polls) Kept(ctx context.Context, id string) (poll.Poll, error) {
	kept, err := s.Recent(ctx, id, keepFor)
	return kept.Value, err
}

// Recent returns a copy of a poll that is younger than maxAge.
func (s *Polls) Recent(ctx context.Context, id string, maxAge time.Duration) (kept recent.Entry[poll.Poll], err error) {
	now := s.Now()
	if kept, ok := s.kept.Get(id, now, maxAge); ok {
		return kept, nil
	}
	kept.Since = now
	if kept.Value, err = s.load(ctx, id); err == nil {
		s.kept.Put(id, kept)
	}
	return kept, err
}

// Forget drops the instance's copy of a poll.
func (s *Polls) Forget(id string) { s.kept.Drop(id) }

// WithKept is With on the instance's copy. It makes sure afterwards that the copy still holds.
func (s *Polls) WithKept(ctx context.Context, id string, attempt func(poll.Poll) error) error {
	return fault.RetryDo(ctx, s.Timing, func() error {
		p, err := s.Kept(ctx, id)
		if err != nil {
			return err
		}
		outcome := attempt(p)
		if errors.Is(outcome, fault.ErrUnavailable) {
			return outcome
		}
		if err := s.Seats.Check(ctx, p.Layout); err != nil {
			s.Forget(id)
			return err
		}
		return outcome
	})
}

// Public returns a poll's definition if anyone may read it. A private poll and a missing one each cost one read, so
// that a stranger cannot tell them apart by the time that the answer takes.
func (s *Polls) Public(ctx context.Context, id string) (poll.Definition, bool, error) {
	now := s.Now()
	if kept, ok := s.kept.Get(id, now, Staleness); ok && kept.Value.Public {
		return kept.Value.Definition, true, nil
	}
	p, err := fault.Retry(ctx, s.Timing, func() (poll.Poll, error) { return s.Store.Poll(ctx, id) })
	if err == nil && p.Settled() {
		s.kept.Put(id, recent.Entry[poll.Poll]{Value: p, Since: now})
	}
	if err != nil || !p.Public {
		return poll.Definition{}, false, IgnoreNotFound(err)
	}
	return p.Definition, true, nil
}

// Selection narrows a list of polls.
type Selection struct {
	Prefix, After string
	Allowed       func(id string) bool
}

// Page lists ids, and says whether more follow. It never ends on a poll that is not allowed, because a cursor would
// give that id away.
func (s *Polls) Page(ctx context.Context, of Selection, limit int) (ids []string, more bool, err error) {
	for id, err := range s.Store.PollIDs(ctx, of.Prefix, of.After, limit+1) {
		switch {
		case err != nil:
			return nil, false, err
		case !of.Allowed(id):
		case len(ids) == limit:
			return ids, true, nil
		default:
			ids = append(ids, id)
		}
	}
	return ids, false, nil
}

// IgnoreNotFound is for a poll that may have been deleted since it was named.
func IgnoreNotFound(err error) error {
	if errors.Is(err, poll.ErrNotFound) {
		return nil
	}
	return err
}
