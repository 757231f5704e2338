package poll

import (
	"context"
	"errors"
	"sync"
	"time"

	"headcount/shared/platform/fault"
)

// Service runs polls. What it keeps in memory is checked against the store before it decides anything,
// so any number of services may share one poll.
type Service struct {
	Store  Store
	Now    func() time.Time
	Timing fault.Timing
	// HasWebhook says whether a new poll may ask for events.
	HasWebhook bool

	polls  recent[Poll]
	views  recent[View]
	fronts recent[[]int]

	ballotReaders     chan struct{}
	makeBallotReaders sync.Once
}

// stamp is the time as it is stored and shown.
func (s *Service) stamp() time.Time { return s.Now().UTC().Truncate(time.Millisecond) }

// withPoll runs attempt on a poll, and again on a fresh read for as long as it finds the poll changed or contended.
// It stays with the poll that it first found: a namesake that replaces it meanwhile is not the one that was meant.
func withPoll[T any](ctx context.Context, s *Service, id string, attempt func(Poll) (T, error)) (T, error) {
	var incarnation string
	return fault.Retry(ctx, s.Timing, func() (none T, _ error) {
		p, err := s.load(ctx, id)
		if err != nil {
			return none, err
		}
		if incarnation != "" && incarnation != p.Incarnation {
			return none, ErrNotFound
		}
		incarnation = p.Incarnation
		return attempt(p)
	})
}

// onPoll is withPoll for an attempt that has no result.
func (s *Service) onPoll(ctx context.Context, id string, attempt func(Poll) error) error {
	_, err := withPoll(ctx, s, id, func(p Poll) (struct{}, error) { return struct{}{}, attempt(p) })
	return err
}

// load reads a poll. If a close or a delete has begun, it finishes that first: to answer "closed" or "not found"
// while some block still took ballots would be untrue.
func (s *Service) load(ctx context.Context, id string) (Poll, error) {
	p, err := s.Store.Poll(ctx, id)
	if err != nil {
		return Poll{}, err
	}
	if !p.Deleting {
		return s.finishClose(ctx, p)
	}
	if err := s.finishDelete(ctx, p); err != nil {
		return Poll{}, err
	}
	return Poll{}, ErrNotFound
}

// keptPoll is load, unless the instance has a copy younger than maxAge. It also says when the poll was read. A caller
// who takes one older than staleness must commit against a gated block, or read one, before it answers.
func (s *Service) keptPoll(ctx context.Context, id string, maxAge time.Duration) (Poll, time.Time, error) {
	now := s.Now()
	if kept, ok := s.polls.get(id, now, maxAge); ok {
		return kept.value, kept.since, nil
	}
	p, err := s.load(ctx, id)
	if err == nil {
		s.polls.put(id, dated[Poll]{value: p, since: now})
	}
	return p, now, err
}

// withKeptPoll runs a read on the kept poll, and then makes sure that the poll still holds.
func withKeptPoll[T any](ctx context.Context, s *Service, id string, read func(Poll) (T, error)) (T, error) {
	return fault.Retry(ctx, s.Timing, func() (none T, _ error) {
		p, _, err := s.keptPoll(ctx, id, keepFor)
		if err != nil {
			return none, err
		}
		result, err := read(p)
		if _, refused := errors.AsType[*fault.Refusal](err); err == nil || refused {
			if err := s.checkCurrent(ctx, p); err != nil {
				return none, err
			}
		}
		return result, err
	})
}

// Public returns a poll's definition if anyone may read it. A private poll and a missing one each cost one read, so
// that a stranger cannot tell them apart by the time that the answer takes.
func (s *Service) Public(ctx context.Context, id string) (Definition, bool, error) {
	now := s.Now()
	if kept, ok := s.polls.get(id, now, staleness); ok && kept.value.Public {
		return kept.value.Definition, true, nil
	}
	p, err := s.Store.Poll(ctx, id)
	if errors.Is(err, ErrNotFound) {
		return Definition{}, false, nil
	}
	if err != nil || !p.Public {
		return Definition{}, false, err
	}
	if !p.Deleting && !p.halfClosed() {
		s.polls.put(id, dated[Poll]{value: p, since: now})
	}
	return p.Definition, true, nil
}

// Exists reports ErrNotFound unless there is such a poll.
func (s *Service) Exists(ctx context.Context, id string) error {
	_, err := s.find(ctx, id)
	return err
}

// find is load, with retries.
func (s *Service) find(ctx context.Context, id string) (Poll, error) {
	return withPoll(ctx, s, id, func(p Poll) (Poll, error) { return p, nil })
}
