package poll

import (
	"context"
	"iter"
)

// choicesPerPage keeps a page of ballots within what a Lambda can return,
// however many slots each of them holds.
const choicesPerPage = 30_000

// Receipt returns a voter's ballot.
func (s *Service) Receipt(ctx context.Context, pollID, voter string) (Receipt, error) {
	return withKeptPoll(ctx, s, pollID, func(p Poll) (Receipt, error) {
		ballot, err := s.Store.Ballot(ctx, p, voter)
		if err != nil {
			return Receipt{}, err
		}
		if ballot == nil || ballot.is(Revoked) {
			return Receipt{}, ErrNoBallot
		}
		return s.completeReceipt(ctx, p, ballot)
	})
}

// completeReceipt adds what a voter's own item does not say: the position on the list, or a code that is still due.
func (s *Service) completeReceipt(ctx context.Context, p Poll, ballot *Ballot) (Receipt, error) {
	ballot, err := s.withCode(ctx, p, ballot)
	if err != nil {
		return Receipt{}, err
	}
	receipt := p.receipt(*ballot)
	if ballot.is(Waiting) {
		receipt.Position, err = s.position(ctx, p, ballot.Place)
	}
	return receipt, err
}

// Receipts returns a page of ballots, and the position after which the next
// page starts, if there is one.
func (s *Service) Receipts(ctx context.Context, pollID, after string, limit int) ([]Receipt, string, error) {
	p, err := s.find(ctx, pollID)
	if err != nil {
		return nil, "", err
	}
	page := []Receipt{}
	choices, last := 0, ""
	for ballot, err := range s.Store.Ballots(ctx, p, after, limit+1) {
		if err != nil {
			return nil, "", err
		}
		if len(page) == limit || choices >= choicesPerPage {
			return page, last, nil
		}
		page, choices, last = append(page, p.receipt(ballot.Ballot)), choices+len(ballot.Choices), ballot.Position
	}
	return page, "", nil
}

// AllReceipts yields every ballot of a poll once.
func (s *Service) AllReceipts(ctx context.Context, pollID string) iter.Seq2[Receipt, error] {
	return func(yield func(Receipt, error) bool) {
		p, err := s.find(ctx, pollID)
		if err != nil {
			yield(Receipt{}, err)
			return
		}
		for ballot, err := range s.eachBallot(ctx, p) {
			if !yield(p.receipt(ballot), err) {
				return
			}
		}
	}
}

// eachBallot leaves out the second sight of a ballot that is erased during the
// listing. It holds every receipt that it has given, so its callers stop early
// on a large poll.
func (s *Service) eachBallot(ctx context.Context, p Poll) iter.Seq2[Ballot, error] {
	const pageSize = 10_000
	return func(yield func(Ballot, error) bool) {
		given := map[string]bool{}
		for listed, err := range s.Store.Ballots(ctx, p, "", min(p.Capacity, pageSize)) {
			if !given[listed.ID] && !yield(listed.Ballot, err) {
				return
			}
			given[listed.ID] = true
		}
	}
}
