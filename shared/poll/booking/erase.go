package poll

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"
)

// Erase forgets a voter, in any status. A seated ballot keeps its seat, its votes and its code. A place on the list, a
// bar and a recorded refusal go. A voter of whom the poll knows nothing is already forgotten.
func (s *Service) Erase(ctx context.Context, pollID, voter string) error {
	_, err := s.erase(ctx, pollID, voter)
	return err
}

// erase also reports whether the poll knew the voter.
func (s *Service) erase(ctx context.Context, pollID, voter string) (known bool, err error) {
	err = s.onPoll(ctx, pollID, func(p Poll) error {
		refusal, err := s.recordedRefusal(ctx, p, voter)
		if refusal != nil {
			known, err = true, s.Store.ForgetRefusal(ctx, p, voter)
		}
		if err != nil {
			return err
		}
		ballot, err := s.Store.Ballot(ctx, p, voter)
		switch {
		case ballot.is(Seated):
			known, err = true, s.Store.Erase(ctx, p, *ballot)
		case ballot != nil:
			known, err = true, s.Store.Commit(ctx, p, Move{From: ballot, At: s.stamp(), Forget: true})
		}
		// The shared tally holds names, and stays until somebody watches again. It goes even if no ballot was found,
		// since this may be the repeat of an erasure that died halfway.
		if err == nil && p.ShowNames {
			err = s.Store.DropTally(ctx, p)
		}
		return err
	})
	return known, err
}

// EraseEverywhere erases a voter from a page of polls, leaving out those that allowed refuses. It returns the polls
// that knew the voter, and the id after which the next page starts, if there is one.
func (s *Service) EraseEverywhere(
	ctx context.Context, voter, after string, limit int, allowed func(id string) bool,
) (erased []string, next string, err error) {
	ids, next, err := s.pollIDs(ctx, after, limit, allowed)
	if err != nil {
		return nil, "", err
	}
	var erasures errgroup.Group
	erasures.SetLimit(listReaders)
	for i, id := range ids {
		erasures.Go(func() error {
			known, err := s.erase(ctx, id, voter)
			if !known {
				ids[i] = ""
			}
			return ignoreNotFound(err)
		})
	}
	err = erasures.Wait()
	return slices.DeleteFunc(ids, func(id string) bool { return id == "" }), next, err
}

// ignoreNotFound is for a poll that may have been deleted since it was listed.
func ignoreNotFound(err error) error {
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}
