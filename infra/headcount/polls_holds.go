package main

import (
	"context"
	"fmt"

	"headcount/client"
)

// onReceipt is the flags and the arguments of a command on one receipt. Naming it keeps a late command away from a
// ballot that the voter has cast since.
type onReceipt struct {
	onVoter
	Receipt string `arg:"" help:"The ballot's receipt, which polls ballot prints."`
}

// pointOutAnother helps with a mistyped receipt, which the API answers as it does one that has ended.
func (on onReceipt) pointOutAnother(ctx context.Context, p client.Poll) {
	if ballot, err := client.Value(p.Ballot(ctx, on.Voter)); err == nil && ballot.ID != on.Receipt {
		remark(fmt.Sprintf("%s has a ballot with another receipt, %s, which stays as it is.", on.Voter, ballot.ID))
	}
}

type confirmCmd struct {
	onReceipt
	condition
}

func (confirmCmd) Help() string {
	return `It works in any status, and is safe to run again. On a poll with codes, the voter gets one now. It exits 1
if the hold has expired, or if the receipt holds no seat: then cast again, or refund the payment.

A buyer can change a hold while they pay. --if-match confirms only the hold that you priced.

Example:

  headcount polls confirm concert voter-1 "$RECEIPT" --if-match "$ETAG"`
}

func (c confirmCmd) Run(ctx context.Context) error {
	confirm := func(p client.Poll) (taggedBallot, error) {
		ballot, err := tagged(p.Confirm(ctx, c.Voter, c.Receipt, c.etag()))
		if client.CodeOf(err) == string(client.BallotNotFound) {
			c.pointOutAnother(ctx, p)
		}
		return ballot, err
	}
	return ask(ctx, c.onPoll, c.output, confirm, drawBallot)
}

type releaseCmd struct{ onReceipt }

func (releaseCmd) Help() string {
	return `It works on a held or a confirmed ballot, in any status. The seats go to those who wait, and the voter may
come again. A ballot with another receipt stays.

Example:

  headcount polls release concert voter-1 "$RECEIPT"`
}

func (c releaseCmd) Run(ctx context.Context) error {
	release := func(p client.Poll) (done, error) {
		if _, err := client.Value(p.Release(ctx, c.Voter, c.Receipt)); err != nil {
			return done{}, err
		}
		c.pointOutAnother(ctx, p)
		return done{c.ID, c.Voter}, nil
	}
	return ask(ctx, c.onPoll, c.output, release, func(t *table, _ done) {
		t.line(fmt.Sprintf("%s holds no seat in %s under the receipt %s now.", c.Voter, c.ID, c.Receipt))
	})
}
