package booking

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"headcount/shared/platform/fault"
	"headcount/shared/platform/name"
	"headcount/shared/platform/random"
	"headcount/shared/poll"
)

const (
	// MaxCodeBytes is the longest that a code may be.
	MaxCodeBytes = 128
	// claimsPerMove fits in one transaction, with each claim's block and event.
	claimsPerMove = 12
	// A claim picks among several free codes, so that it rarely meets another.
	spareOnShelf, spareAnywhere = 8, 31
)

var errNoCodes = fault.Invalidf("this poll hands out no codes; create a poll with codes set to true")

// CodeStore keeps a poll's codes.
type CodeStore interface {
	// AddCodes stores those of the codes that the poll does not have, and says how many that is even if it fails part
	// of the way. Past the limit it reports poll.ErrTooManyCodes.
	AddCodes(ctx context.Context, p poll.Poll, codes []string, write poll.Stamp) (int, error)
	// RemoveCode reports poll.ErrCodeGiven if a receipt holds the code.
	RemoveCode(ctx context.Context, p poll.Poll, code string) error
	// Codes lists every code in a fixed order.
	Codes(ctx context.Context, p poll.Poll, after string, pageSize int) iter.Seq2[poll.Listed[poll.Code], error]
	// CodesOnShelf lists up to limit free codes of one shelf, and FreeCodes of any.
	CodesOnShelf(ctx context.Context, p poll.Poll, shelf, limit int) ([]poll.FreeCode, error)
	FreeCodes(ctx context.Context, p poll.Poll, limit int) ([]poll.FreeCode, error)
	// OwedCodes lists the refs of up to limit ballots that are due a code.
	OwedCodes(ctx context.Context, p poll.Poll, limit int) ([]string, error)
}

// Codes gives each seated voter one code from an uploaded list.
type Codes struct {
	ballots
	codes CodeStore
}

// Add stores the codes that a poll does not have yet, and says how many those were.
func (c *Codes) Add(ctx context.Context, pollID string, codes []string) (added int, err error) {
	for i, code := range codes {
		if err := checkCode(fmt.Sprintf("codes[%d]", i), code); err != nil {
			return 0, err
		}
	}
	err = c.polls.With(ctx, pollID, func(p poll.Poll) error {
		if !p.Codes {
			return errNoCodes
		}
		fresh, err := c.codes.AddCodes(ctx, p, codes, c.polls.Stamp())
		added = max(added, fresh)
		return err
	})
	return added, err
}

func checkCode(field, code string) error {
	// A code is kept to the byte, so only the check is wanted, and not the normalised text.
	if _, err := name.Text(field, code, 3*MaxCodeBytes); err != nil {
		return err
	}
	if len(code) > MaxCodeBytes {
		return fault.InvalidField(field, "%s is %d bytes long; shorten it to %d", field, len(code), MaxCodeBytes)
	}
	return nil
}

// Remove takes a code off offer. One that the poll does not have is not on offer.
func (c *Codes) Remove(ctx context.Context, pollID, code string) error {
	if err := checkCode("code", code); err != nil {
		return err
	}
	return c.polls.With(ctx, pollID, func(p poll.Poll) error { return c.codes.RemoveCode(ctx, p, code) })
}

// List returns a page of codes, and the position after which the next page starts, if there is one.
func (c *Codes) List(ctx context.Context, pollID, after string, limit int) (page []poll.Code, next string, err error) {
	p, err := c.polls.Find(ctx, pollID)
	if page = []poll.Code{}; err != nil || !p.Codes {
		return page, "", err
	}
	for code, err := range c.codes.Codes(ctx, p, after, limit+1) {
		if err != nil || len(page) == limit {
			return page, next, err
		}
		page, next = append(page, code.Entry), code.Position
	}
	return page, "", nil
}

// attach lets the ballots of a move that are due a code take one in the same transaction, as far as there are any. A
// lone ballot looks first on its block's shelf, where nobody else is reaching.
func (c *Codes) attach(ctx context.Context, p poll.Poll, move *poll.Move) (err error) {
	var owed []*poll.Step
	for i := range move.Steps {
		if p.OwesCode(move.Steps[i].To) {
			owed = append(owed, &move.Steps[i])
		}
	}
	var free []poll.FreeCode
	if len(owed) == 1 {
		free, err = c.codes.CodesOnShelf(ctx, p, owed[0].To.Shares[0].Index, 1+spareOnShelf)
	}
	if err == nil && len(free) < len(owed) {
		free, err = c.codes.FreeCodes(ctx, p, len(owed)+spareAnywhere)
	}
	for i, code := range random.Shuffled(c.polls.Random, free)[:min(len(free), len(owed))] {
		owed[i].To.Code, move.Claims = code.Text, append(move.Claims, poll.Claim{FreeCode: code, Receipt: owed[i].To.ID})
	}
	return err
}

// claim gives seated ballots their codes in a move of its own, and returns the steps of those that got one.
func (c *Codes) claim(ctx context.Context, p poll.Poll, owed ...poll.Ballot) ([]poll.Step, error) {
	move := poll.Move{Stamp: c.polls.Stamp()}
	for _, ballot := range owed {
		move.Steps = append(move.Steps, poll.Step{From: ballot, To: ballot.Moved(poll.Seated, move.Stamp)})
	}
	if err := c.attach(ctx, p, &move); err != nil || len(move.Claims) == 0 {
		return nil, err
	}
	move.Steps = move.Steps[:len(move.Claims)]
	return move.Steps, c.store.Commit(ctx, p, move)
}

// claimFor gives a ballot the code that it is due, if any is free. A cast looks for codes after it commits, and an
// upload looks for ballots after it commits, so at least one of the two sees the other.
func (c *Codes) claimFor(ctx context.Context, p poll.Poll, ballot poll.Ballot) (poll.Ballot, error) {
	stale := false
	err := c.untilDone(ctx, p, func(p poll.Poll) (more bool, err error) {
		if stale {
			latest, err := c.store.Ballot(ctx, p, ballot.Voter)
			if err != nil || latest.ID != ballot.ID || latest.State != poll.Seated {
				return false, err // It has been removed or erased since it was read.
			}
			ballot = latest
		}
		if stale = true; !p.OwesCode(ballot) {
			return false, nil
		}
		steps, err := c.claim(ctx, p, ballot)
		if err == nil && len(steps) > 0 {
			ballot = steps[0].To
		}
		return false, err
	})
	return ballot, err
}

// handOut pairs free codes with the ballots that are due one, until either run out.
func (c *Codes) handOut(ctx context.Context, p poll.Poll) error {
	if !p.Codes {
		return nil
	}
	return c.untilDone(ctx, p, func(p poll.Poll) (more bool, err error) {
		refs, err := c.codes.OwedCodes(ctx, p, claimsPerMove)
		if err != nil {
			return false, err
		}
		owed, err := c.store.BallotsAt(ctx, p, refs)
		if err != nil {
			return false, err
		}
		if slices.ContainsFunc(owed, func(b poll.Ballot) bool { return !p.OwesCode(b) }) {
			return false, fault.ErrStale
		}
		steps, err := c.claim(ctx, p, owed...)
		return len(steps) > 0, err
	})
}
