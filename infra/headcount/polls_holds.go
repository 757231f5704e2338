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

type confirmCmd struct{ onReceipt }

func (confirmCmd) Help() string {
	return `It works in any status, and is safe to run again. It exits 1 if the hold has expired.

Example:

  headcount polls confirm concert voter-1 "$RECEIPT"`
}

func (c confirmCmd) Run(ctx context.Context) error {
	confirm := func(p client.Poll) (client.Ballot, error) { return client.Value(p.Confirm(ctx, c.Voter, c.Receipt)) }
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
		// A mistyped receipt releases nothing, and the API's answer is the same.
		if left, err := client.Value(p.Ballot(ctx, c.Voter)); err == nil {
			remark(fmt.Sprintf("%s still has a ballot, with the receipt %s.", c.Voter, left.ID))
		}
		return done{c.ID, c.Voter}, nil
	}
	return ask(ctx, c.onPoll, c.output, release, func(t *table, _ done) {
		t.line(fmt.Sprintf("%s holds no seat in %s under the receipt %s now.", c.Voter, c.ID, c.Receipt))
	})
}
