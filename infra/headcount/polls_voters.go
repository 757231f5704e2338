package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"headcount/client"
)

// onVoter is the flags and the arguments of a command on one voter in one poll.
type onVoter struct {
	onPoll
	Voter string `arg:"" help:"The voter's id."`
	output
}

// ask makes one call, and prints its answer.
func ask[T any](
	ctx context.Context, on onPoll, o output, call func(client.Poll) (T, error), draw func(*table, T),
) error {
	p, err := on.open(ctx)
	if err != nil {
		return err
	}
	answer, err := call(p)
	if err != nil {
		return err
	}
	return show(o, answer, func(t *table) { draw(t, answer) })
}

// done is what --json prints for a call that has no answer.
type done struct {
	Poll  string `json:"poll"`
	Voter string `json:"voter"`
}

// do makes a call that has no answer, and then says what now holds.
func (v onVoter) do(ctx context.Context, call func(client.Poll, context.Context, string) error, result string) error {
	return ask(ctx, v.onPoll, v.output,
		func(p client.Poll) (done, error) {
			// The API answers the same for a mistyped id, and that must not pass for a success.
			if _, err := p.Attempt(ctx, v.Voter); client.CodeOf(err) == "attempt_not_found" {
				remark(fmt.Sprintf("%s has no record of %s. Ids are exact: letter case matters.", v.ID, v.Voter))
			}
			return done{v.ID, v.Voter}, call(p, ctx, v.Voter)
		},
		func(t *table, _ done) { t.line(fmt.Sprintf(result, v.Voter, v.ID)) })
}

// condition is the flag of a command that must not act on a ballot that has changed.
type condition struct {
	IfMatch *string `placeholder:"ETAG" help:"Refuse if the ballot has changed since it had this ETag, which polls ballot prints."`
}

// etag puts back the quotes that a shell takes off. An empty flag, as from an unset variable, matches no ballot.
func (c condition) etag() string {
	if c.IfMatch == nil {
		return ""
	}
	return `"` + strings.Trim(*c.IfMatch, `"`) + `"`
}

type taggedBallot struct {
	client.Ballot
	ETag string `json:"etag"`
}

func tagged(result client.Result[client.Ballot], err error) (taggedBallot, error) {
	ballot, err := client.Value(result, err)
	return taggedBallot{ballot, result.ETag}, err
}

type castCmd struct {
	onVoter
	Choices []string `arg:"" optional:"" name:"choice" help:"Option ids, or slot starts. A sign-up has none."`
	Name    *string  `placeholder:"TEXT" help:"The name to show for the voter; an empty one removes it."`
	Seats   *int     `placeholder:"N" help:"How many seats, all or none; 1 for a new ballot by default."`
	Wait    bool     `help:"Join the waiting list if a chosen option is full."`
	condition
}

func (castCmd) Help() string {
	return `A voter has one ballot, so running it again changes that one. It exits 1 if the poll refuses, and 0 for a
seat, a hold or a place in line.

Examples:

  headcount polls cast bags voter-1 a
  headcount polls cast concert voter-1 balcony --seats 2 --wait
  headcount polls cast meetup voter-1 2027-03-02T10:00:00+09:00 --name Minsu`
}

func (c castCmd) Run(ctx context.Context) error {
	if c.Seats != nil && *c.Seats < 1 {
		return errors.New("--seats must be 1 or more; to give up every seat, use `polls withdraw`")
	}
	return ask(ctx, c.onPoll, c.output, func(p client.Poll) (taggedBallot, error) {
		cast := client.Cast{Choices: c.Choices, Name: c.Name, Seats: orZero(c.Seats), Wait: c.Wait, IfMatch: c.etag()}
		return tagged(p.Cast(ctx, c.Voter, cast))
	}, drawBallot)
}

func drawBallot(t *table, ballot taggedBallot) {
	t.row("Receipt", ballot.ID)
	t.row("State", ballot.State)
	for _, field := range []struct {
		name, text string
		shown      bool
	}{
		{"Expires", ballot.ExpiresAt.Format(time.RFC3339), !ballot.ExpiresAt.IsZero()},
		{"Place", "number " + number(ballot.Position) + " in line", ballot.Position > 0},
		{"Seats", number(ballot.Seats), ballot.Seats > 0},
		{"Name", ballot.Name, ballot.Name != ""},
		{"Choices", strings.Join(ballot.Choices, " "), len(ballot.Choices) > 0},
		{"Code", cmp.Or(ballot.Code.Text, "none yet"), ballot.Code != client.Code{}},
	} {
		if field.shown {
			t.row(field.name, field.text)
		}
	}
	t.row("Cast", ballot.CastAt.Format(time.RFC3339))
	t.row("ETag", ballot.ETag)
}

type ballotCmd struct{ onVoter }

func (ballotCmd) Help() string {
	return `It has the receipt, and any code, place in line or end of a hold. It exits 1 if the voter has no ballot.

Example:

  headcount polls ballot drop voter-1`
}

func (c ballotCmd) Run(ctx context.Context) error {
	read := func(p client.Poll) (taggedBallot, error) {
		ballot, err := tagged(p.Ballot(ctx, c.Voter))
		if problem, ok := errors.AsType[*client.Problem](err); ok && problem.Code == string(client.BallotNotFound) {
			why := "ids are exact, and letter case matters"
			if problem.State != "" {
				why = "the last one was " + problem.State
			}
			err = fmt.Errorf("%s has no ballot in %s; %s", c.Voter, c.ID, why)
		}
		return ballot, err
	}
	return ask(ctx, c.onPoll, c.output, read, drawBallot)
}

type withdrawCmd struct{ onVoter }

func (withdrawCmd) Help() string {
	return `The voter may come back. The poll's rules apply, as they would to the voter.

Example:

  headcount polls withdraw bags voter-1`
}

func (c withdrawCmd) Run(ctx context.Context) error {
	withdraw := func(p client.Poll, ctx context.Context, voter string) error {
		_, err := client.Value(p.Withdraw(ctx, voter, ""))
		return err
	}
	return c.do(ctx, withdraw, "%s holds no ballot in %s now.")
}

type revokeCmd struct{ onVoter }

func (revokeCmd) Help() string {
	return `It works in any status. The seats go to those who wait, and the voter's code to nobody. "polls unbar" lifts
the bar, and "polls release" frees seats without one.

Example:

  headcount polls revoke drop voter-1`
}

func (c revokeCmd) Run(ctx context.Context) error {
	return c.do(ctx, client.Poll.Revoke, "%s holds no ballot in %s now, and is barred from it.")
}

type unbarCmd struct{ onVoter }

func (unbarCmd) Help() string {
	return `The voter comes as a newcomer, and does not get the old seat or code back.

Example:

  headcount polls unbar drop voter-1`
}

func (c unbarCmd) Run(ctx context.Context) error {
	return c.do(ctx, client.Poll.Unbar, "%s is not barred from %s now.")
}

type attemptCmd struct{ onVoter }

func (attemptCmd) Help() string {
	return `The outcome is a state, such as seated or expired, or a refusal, such as poll_full. A refusal is known
only if the poll was created with --record-refusals.

Example:

  headcount polls attempt drop voter-1`
}

func (c attemptCmd) Run(ctx context.Context) error {
	read := func(p client.Poll) (client.Attempt, error) { return p.Attempt(ctx, c.Voter) }
	return ask(ctx, c.onPoll, c.output, read, func(t *table, attempt client.Attempt) {
		t.row("Outcome", attempt.Outcome)
		if attempt.ArrivedAt != nil {
			t.row("Arrived", attempt.ArrivedAt.Format(time.RFC3339Nano))
		}
	})
}

type eraseCmd struct{ onVoter }

func (eraseCmd) Help() string {
	return `A seat and its votes stay, without the voter's id or name. A place in line and a recorded refusal go. A voter
who had a seat or a bar cannot come back until "polls unbar". Ids are exact: letter case matters.

Example:

  headcount polls erase bags voter-1`
}

func (c eraseCmd) Run(ctx context.Context) error {
	return c.do(ctx, client.Poll.Erase, "%[2]s keeps no id or name of %[1]s now.")
}

type eraseEverywhereCmd struct {
	Voter string `arg:"" help:"The voter's id."`
	remote
	output
}

func (eraseEverywhereCmd) Help() string {
	return `It is polls erase, on every poll that the key may manage. It is safe to run again.

Example:

  headcount polls erase-everywhere voter-1`
}

func (c eraseEverywhereCmd) Run(ctx context.Context) error {
	deployment, err := c.dial(ctx)
	if err != nil {
		return err
	}
	ids, err := deployment.Erase(ctx, c.Voter)
	if err != nil {
		return err
	}
	return showList(c.output, "polls", ids, func(t *table) {
		if len(ids) == 0 {
			t.line("No poll that this key may manage knows " + c.Voter + ". Ids are exact: letter case matters.")
			return
		}
		t.line("Erased " + c.Voter + " from " + plural(len(ids), "poll") + ".")
		for _, id := range ids {
			t.line("  " + id)
		}
	})
}

type guestCmd struct {
	onPoll
	output
}

func (guestCmd) Help() string {
	return `It does what a browser does that opens the poll's own link, and counts against this address's guests.

Example:

  headcount polls guest meetup`
}

func (c guestCmd) Run(ctx context.Context) error {
	admit := func(p client.Poll) (client.Link, error) { return p.Guest(ctx) }
	return ask(ctx, c.onPoll, c.output, admit, func(t *table, link client.Link) {
		t.row("Voter", link.Voter)
		t.row("Link", link.URL)
		t.row("Until", link.ExpiresAt.Format(time.RFC3339))
	})
}
