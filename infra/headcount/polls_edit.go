package main

import (
	"context"
	"errors"
	"io"
	"time"

	client "headcount/infra/clients/go"
	"headcount/shared/poll"
)

type editCmd struct {
	onPoll
	Title       *string    `placeholder:"TEXT" help:"The new title."`
	Description *string    `placeholder:"TEXT" help:"The new description; '' removes it."`
	Capacity    *int       `placeholder:"N" help:"Seats in all."`
	OpensAt     *timeLimit `placeholder:"TIME" help:"When it opens, or none."`
	ClosesAt    *timeLimit `placeholder:"TIME" help:"When it closes, or none."`
	output
}

// timeLimit is an instant, or the zero time for "none".
type timeLimit time.Time

func (l *timeLimit) UnmarshalText(text []byte) error {
	if string(text) != "none" && (*time.Time)(l).UnmarshalText(text) != nil {
		return errors.New("give a time such as 2027-03-02T09:00:00+09:00, or none")
	}
	return nil
}

func (editCmd) Help() string {
	return `What you leave out stays as it is.

Examples:

  headcount polls edit bags --title 'Which bag shall we print?'
  headcount polls edit bags --capacity 1200 --closes-at none`
}

func (c editCmd) Run(ctx context.Context) error {
	patch := poll.Patch{
		Title: c.Title, Description: c.Description, Capacity: c.Capacity,
		OpensAt: (*time.Time)(c.OpensAt), ClosesAt: (*time.Time)(c.ClosesAt),
	}
	if patch == (poll.Patch{}) {
		return errors.New("say what to change, with --title, --description, --capacity, --opens-at or --closes-at")
	}
	return c.change(ctx, c.output, func(p client.Poll) (poll.View, error) { return p.Amend(ctx, patch) })
}

// change makes one change to a poll, and prints the poll as that leaves it.
func (on onPoll) change(ctx context.Context, o output, apply func(client.Poll) (poll.View, error)) error {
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
	return `From then on no voter can add, change or withdraw a seat, and the poll cannot be opened again.

Example:

  headcount polls close bags`
}

func (c closeCmd) Run(ctx context.Context) error {
	return c.change(ctx, c.output, func(p client.Poll) (poll.View, error) { return p.Close(ctx) })
}

type chooseCmd struct {
	onPoll
	Start time.Time `arg:"" help:"When the meeting starts, such as 2027-03-02T10:00:00+09:00."`
	output
}

func (chooseCmd) Help() string {
	return `It also closes the poll. Run it again to choose another time.

Example:

  headcount polls choose meetup 2027-03-02T10:00:00+09:00`
}

func (c chooseCmd) Run(ctx context.Context) error {
	return c.change(ctx, c.output, func(p client.Poll) (poll.View, error) { return p.Choose(ctx, c.Start) })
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
