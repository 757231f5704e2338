package booking

import (
	"context"

	"headcount/shared/poll"
)

// Voting answers the requests that are about a voter's own ballot.
type Voting struct {
	ballots
	waitlist *Waitlist
	codes    *Codes
	attempts *Attempts
}

// Answer is a voter's state. A refusal has one too, if the voter's item was read.
type Answer struct {
	// Receipt has only its State unless that is live.
	Receipt poll.Receipt
	ETag    string
	// Created is set if this request made the ballot.
	Created bool
}

// Submit gives a voter seats or a place on the waiting list, changes their ballot, or withdraws it.
func (v *Voting) Submit(ctx context.Context, pollID string, voter poll.Voter, sent poll.Submission) (Answer, error) {
	c := v.newCast(pollID, voter, sent)
	if err := c.run(ctx); err != nil {
		if !c.ballot.State.Live() && !sent.Withdraw {
			err = v.attempts.record(ctx, c.poll, voter.ID, c.arrived, err)
		}
		return Answer{ETag: c.etag}, err
	}
	answer, err := v.answer(ctx, c.poll, c.ballot)
	answer.Created = c.created
	return answer, err
}

// Read tells a voter's state. Under record_refusals, a voter who looks for themselves and would be turned away is
// recorded, since their page then offers nothing to send.
func (v *Voting) Read(ctx context.Context, pollID string, voter poll.Voter, inPerson bool) (answer Answer, err error) {
	arrived := v.polls.Stamp().At
	var unknownIn *poll.Poll
	err = v.polls.WithKept(ctx, pollID, func(p poll.Poll) error {
		if err := voter.CheckToken(p.TokenScope()); err != nil {
			return err
		}
		ballot, err := v.read(ctx, p, voter.ID)
		if err != nil {
			return err
		}
		if unknownIn = nil; ballot.State == poll.Unknown {
			unknownIn = &p
		}
		answer, err = v.answer(ctx, p, ballot)
		return err
	})
	if err == nil && inPerson && unknownIn != nil {
		err = v.attempts.recordLook(ctx, *unknownIn, voter.ID, arrived)
	}
	return answer, err
}

// answer adds what a voter's own item does not say: the position on the list, or a code that is still due.
func (v *Voting) answer(ctx context.Context, p poll.Poll, ballot poll.Ballot) (Answer, error) {
	if !ballot.State.Live() {
		return Answer{Receipt: poll.Receipt{State: ballot.State}, ETag: ballot.ETag()}, nil
	}
	ballot, err := v.codes.claimFor(ctx, p, ballot)
	if err != nil {
		return Answer{}, err
	}
	answer := Answer{Receipt: p.Receipt(ballot), ETag: ballot.ETag()}
	if ballot.State == poll.Waiting {
		answer.Receipt.Position, err = v.waitlist.position(ctx, p, ballot.QueueNumber)
	}
	return answer, err
}
