package poll

import (
	"context"

	"golang.org/x/sync/errgroup"

	"headcount/shared/platform/fault"
	"headcount/shared/platform/name"
)

const (
	// MaxCodes is the most codes that a poll holds.
	MaxCodes = 1_000_000
	// MaxCodeBytes is the longest that a code may be.
	MaxCodeBytes = 128
	// claimsAtOnce is how many ballots are given their codes at a time, and how many free codes a lone claim picks
	// among so that it rarely meets another.
	claimsAtOnce = 32
	// codesToPickFrom keeps voters of one block who have fallen out of turn from all reaching for the same code.
	codesToPickFrom = 9
)

// ErrTooManyCodes refuses an upload that would take a poll past MaxCodes.
var ErrTooManyCodes = conflict("too_many_codes", "a poll holds 1,000,000 codes at most; upload fewer")

var errNoCodes = fault.Invalidf("this poll hands out no codes; create a poll with codes set to true")

// FreeCode is a code that nobody has. Free codes are dealt out over shelves, one for each seat block. The voters of
// one block take turns, so they do not reach for the same code.
type FreeCode struct {
	Text  string
	Shelf int
}

// Claim gives a free code to a receipt, for good.
type Claim struct {
	FreeCode
	Receipt string
}

// Code is an uploaded code as the backend sees it.
type Code struct {
	Code    string  `json:"code"`
	Receipt *string `json:"receipt" doc:"The ballot that was given the code. Null while it is free."`
}

// ListedCode is a code in a listing, which can resume after its Position.
type ListedCode struct {
	Code
	Position string
}

// AddCodes stores the codes that a poll does not have yet, and gives them to seated voters who lack one.
func (s *Service) AddCodes(ctx context.Context, pollID string, codes []string) error {
	for i, code := range codes {
		// A code is kept to the byte, so only the check is wanted, and not the normalised text.
		if _, err := name.Text("the code", code, 3*MaxCodeBytes); err != nil {
			return fault.Invalidf("codes[%d]: %v", i, err)
		}
		if len(code) > MaxCodeBytes {
			return fault.Invalidf("codes[%d] is %d bytes long; shorten it to %d", i, len(code), MaxCodeBytes)
		}
	}
	return s.onPoll(ctx, pollID, func(p Poll) error {
		if !p.Codes {
			return errNoCodes
		}
		if err := s.tend(ctx, p); err != nil {
			return err
		}
		if err := s.Store.AddCodes(ctx, p, codes); err != nil {
			return err
		}
		s.catchUpBriefly(ctx, p)
		return nil
	})
}

// Codes returns a page of codes, and the position after which the next page starts, if there is one.
func (s *Service) Codes(ctx context.Context, pollID, after string, limit int) (page []Code, next string, err error) {
	p, err := s.find(ctx, pollID)
	page = []Code{}
	if err != nil || !p.Codes {
		return page, "", err
	}
	for code, err := range s.Store.Codes(ctx, p, after, limit+1) {
		if err != nil || len(page) == limit {
			return page, next, err
		}
		page, next = append(page, code.Code), code.Position
	}
	return page, "", nil
}

// addCodes lets each ballot that a move seats take a code from its block's shelf in the same transaction. That saves a
// second transaction and a second event. A ballot whose shelf is empty is seated all the same.
func (s *Service) addCodes(ctx context.Context, p Poll, move *Move) error {
	for _, step := range move.Steps() {
		if !p.AwaitsCode(step.To) {
			continue
		}
		free, err := s.Store.CodesOnShelf(ctx, p, step.To.Seat.Index, codesToPickFrom)
		if err != nil {
			return err
		}
		if len(free) > 0 {
			code := shuffled(free)[0]
			step.To.Code, move.Claims = code.Text, append(move.Claims, Claim{FreeCode: code, Receipt: step.To.ID})
		}
	}
	return nil
}

// claim gives a seated ballot a code in a step of its own.
func (s *Service) claim(ctx context.Context, p Poll, ballot *Ballot, code FreeCode) (*Ballot, error) {
	move := Move{From: ballot, At: s.stamp(), Claims: []Claim{{FreeCode: code, Receipt: ballot.ID}}}
	move.To = ballot.revised(move.At)
	move.To.Code = code.Text
	return move.To, s.Store.ClaimCode(ctx, p, move)
}

// withCode gives a ballot the code that it is due, if any is free. A cast looks for codes after it commits, and an
// upload looks for ballots after it commits, so at least one of the two sees the other.
func (s *Service) withCode(ctx context.Context, p Poll, ballot *Ballot) (*Ballot, error) {
	latest := ballot
	return fault.Retry(ctx, s.Timing, func() (*Ballot, error) {
		if latest == nil || latest.ID != ballot.ID {
			return ballot, nil // It has been revoked or erased since it was read.
		}
		if !p.AwaitsCode(latest) {
			return latest, nil
		}
		free, err := s.Store.FreeCodes(ctx, p, claimsAtOnce)
		if err != nil || len(free) == 0 {
			return latest, err
		}
		claimed, claimErr := s.claim(ctx, p, latest, shuffled(free)[0])
		if fault.Retryable(claimErr) {
			if latest, err = s.Store.Ballot(ctx, p, ballot.Voter); err != nil {
				return nil, err
			}
		}
		return claimed, claimErr
	})
}

// handOutCodes pairs free codes with the ballots that are due one, until either run out.
func (s *Service) handOutCodes(ctx context.Context, p Poll) error {
	for more := p.Codes; more; {
		var err error
		if more, err = fault.Retry(ctx, s.Timing, func() (bool, error) { return s.handOutSome(ctx, p) }); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) handOutSome(ctx context.Context, p Poll) (more bool, err error) {
	ballots, err := s.Store.AwaitingCodes(ctx, p, claimsAtOnce)
	if err != nil || len(ballots) == 0 {
		return false, err
	}
	free, err := s.Store.FreeCodes(ctx, p, len(ballots))
	var claims errgroup.Group
	for i, code := range shuffled(free) {
		claims.Go(func() error {
			_, err := s.claim(ctx, p, &ballots[i], code)
			return err
		})
	}
	if err != nil {
		return false, err
	}
	return len(free) > 0, claims.Wait()
}
