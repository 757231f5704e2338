package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"time"

	"headcount/client"
)

type editCmd struct {
	onPoll
	Title       *string    `placeholder:"TEXT" help:"The new title."`
	Description *string    `placeholder:"TEXT" help:"The new description; an empty one removes it."`
	Capacity    *int       `placeholder:"N" help:"Seats in all."`
	OpensAt     *timeLimit `placeholder:"TIME" help:"When it opens, or none."`
	ClosesAt    *timeLimit `placeholder:"TIME" help:"When it closes, or none."`
	Waitlist    *int       `placeholder:"N" help:"How many ballots may wait for seats. It can only grow."`

	Option         []string       `sep:"none" placeholder:"ID=LABEL" help:"Relabel an option, or add one with a new id; repeat it for each."`
	OptionCapacity map[string]int `placeholder:"ID=N" help:"Raise an option's seats, or limit those of a new one."`
	To             string         `placeholder:"DATE" help:"A later last day for an appointment."`
	output
}

// instant is a time whose refusal shows how to write one.
type instant time.Time

func (i *instant) UnmarshalText(text []byte) error {
	if (*time.Time)(i).UnmarshalText(text) != nil {
		return fmt.Errorf("%q must have a date, a time and its offset, such as 2027-03-02T09:00:00+09:00", text)
	}
	return nil
}

// timeLimit is an instant, or the zero time for "none".
type timeLimit time.Time

func (l *timeLimit) UnmarshalText(text []byte) error {
	if string(text) == "none" {
		return nil
	}
	return (*instant)(l).UnmarshalText(text)
}

func (editCmd) Help() string {
	return `What you leave out stays as it is. New seats go to those who wait. An option's capacity can only rise, and
one that has none cannot get one. What has no flag here, such as --hold-seconds, is fixed when the poll is created.

Examples:

  headcount polls edit bags --title 'Which bag shall we print?'
  headcount polls edit bags --capacity 1200 --closes-at none
  headcount polls edit course --option-capacity monday=30 --option friday=Friday --waitlist 50
  headcount polls edit meetup --to 2027-03-13`
}

func (c editCmd) Run(ctx context.Context) error {
	patch := client.Patch{
		Title: c.Title, Description: c.Description, Capacity: c.Capacity, Waitlist: c.Waitlist,
		OpensAt: (*client.TimeLimit)(c.OpensAt), ClosesAt: (*client.TimeLimit)(c.ClosesAt),
	}
	if c.To != "" {
		patch.Schedule = &client.ScheduleEnd{To: c.To}
	}
	if reflect.ValueOf(patch).IsZero() && len(c.Option)+len(c.OptionCapacity) == 0 {
		return errors.New("say what to change; `headcount polls edit --help` lists the flags")
	}
	return c.change(ctx, c.output, func(p client.Poll) (client.View, error) {
		before, err := p.Read(ctx)
		if err == nil {
			patch.Options, err = parseOptions(c.Option, c.OptionCapacity, before.Options)
		}
		if err != nil {
			return before, err
		}
		patch.PollCreatedAt = before.CreatedAt
		after, err := p.Amend(ctx, patch)
		if err != nil {
			return after, err
		}
		// A mistyped id adds an option where a new label was meant.
		for _, added := range after.Options[len(before.Options):] {
			remark("Added the option " + added.ID + ".")
		}
		warn(after, time.Now())
		return after, nil
	})
}

// change makes one change to a poll, and prints the poll as that leaves it.
func (on onPoll) change(ctx context.Context, o output, apply func(client.Poll) (client.View, error)) error {
	p, err := on.open(ctx)
	if err != nil {
		return err
	}
	view, err := apply(p)
	if err != nil {
		return err
	}
	return show(o, view, func(t *table) { drawPoll(t, p, view) })
}

type resizeCmd struct {
	onPoll
	Capacity int `arg:"" help:"Seats in all."`
	output
}

func (resizeCmd) Help() string {
	return `Nobody loses a seat. New seats go to those who wait, if there are any.

Example:

  headcount polls resize bags 1200`
}

func (c resizeCmd) Run(ctx context.Context) error {
	return editCmd{onPoll: c.onPoll, Capacity: &c.Capacity, output: c.output}.Run(ctx)
}

type closeCmd struct {
	onPoll
	output
}

func (closeCmd) Help() string {
	return `From then on no voter can take, change or give up a seat. A hold can still be confirmed, or withdrawn.
"polls reopen" undoes the close.

Example:

  headcount polls close bags`
}

func (c closeCmd) Run(ctx context.Context) error {
	return c.change(ctx, c.output, func(p client.Poll) (client.View, error) { return p.Close(ctx) })
}

type reopenCmd struct {
	onPoll
	output
}

func (reopenCmd) Help() string {
	return `It undoes "polls close" and "polls choose". A poll that ended at its closing time, or by filling, opens
again with a later --closes-at or a higher --capacity in "polls edit".

Example:

  headcount polls reopen bags`
}

func (c reopenCmd) Run(ctx context.Context) error {
	return c.change(ctx, c.output, func(p client.Poll) (client.View, error) {
		view, err := p.Reopen(ctx)
		if view.Status == client.Full && view.ClosedAt != nil {
			remark("Warning: the poll ended by filling, so only a higher `polls edit --capacity` opens it again.")
		}
		warn(view, time.Now())
		return view, err
	})
}

type chooseCmd struct {
	onPoll
	Start instant `arg:"" help:"When the meeting starts, such as 2027-03-02T10:00:00+09:00."`
	output
}

func (chooseCmd) Help() string {
	return `It also closes the poll. Run it again to choose another time.

Example:

  headcount polls choose meetup 2027-03-02T10:00:00+09:00`
}

func (c chooseCmd) Run(ctx context.Context) error {
	choose := func(p client.Poll) (client.View, error) { return p.Choose(ctx, time.Time(c.Start)) }
	return c.change(ctx, c.output, choose)
}

type calendarCmd struct {
	onPoll
	destination
}

func (calendarCmd) Help() string {
	return `Example:

  headcount polls calendar meetup -o meetup.ics`
}

func (c calendarCmd) Run(ctx context.Context) error {
	p, err := c.open(ctx)
	if err != nil {
		return err
	}
	event, err := p.Calendar(ctx)
	if err != nil {
		return err
	}
	return c.write(func(w io.Writer) error {
		_, err := w.Write(event)
		return err
	})
}
