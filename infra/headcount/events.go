package main

import (
	"context"
	"errors"
	"os"
	"time"

	"headcount/client"
)

type eventsCmd struct {
	List    listEventsCmd    `cmd:"" help:"Print the webhook events that were given up."`
	Resend  resendEventsCmd  `cmd:"" help:"Queue given-up events for delivery again."`
	Discard discardEventsCmd `cmd:"" help:"Delete given-up events."`
}

func (eventsCmd) Help() string {
	return `An event that the webhook has not taken after three days is given up, and kept until it is resent or
discarded. These commands need the main key.

Example:

  headcount events list && headcount events resend`
}

type listEventsCmd struct {
	remote
	output
}

func (listEventsCmd) Help() string {
	return `With --json each event has its ballot.

Example:

  headcount events list`
}

func (c listEventsCmd) Run(ctx context.Context) error {
	deployment, err := c.dial(ctx)
	if err != nil {
		return err
	}
	if c.JSON {
		return writeJSON(os.Stdout, "events", deployment.GivenUpEvents(ctx))
	}
	events, err := client.Collect(deployment.GivenUpEvents(ctx), 0)
	if err != nil {
		return err
	}
	return show(c.output, events, func(t *table) {
		if len(events) == 0 {
			t.line("There are no given-up events.")
			return
		}
		t.row("ID", "TYPE", "POLL", "HAPPENED", "TRIES")
		for _, event := range events {
			t.row(event.ID, string(event.Type), event.Poll, event.Timestamp.Format(time.RFC3339), number(event.Tries))
		}
	})
}

// onEvents is the flags and the argument of a command on one given-up event, or on all.
type onEvents struct {
	ID *string `arg:"" optional:"" help:"One event's id; all events by default."`
	remote
	output
}

func (on onEvents) open(ctx context.Context) (*client.Client, error) {
	// An unset shell variable must not widen a command to every event.
	if on.ID != nil && *on.ID == "" {
		return nil, errors.New("the id is empty; give one, or leave it out to mean all events")
	}
	return on.dial(ctx)
}

type resendEventsCmd struct{ onEvents }

func (resendEventsCmd) Help() string {
	return `Each keeps its id, so a backend that has handled it can tell, and is tried for three more days. Repair the
endpoint first.

Example:

  headcount events resend`
}

func (c resendEventsCmd) Run(ctx context.Context) error {
	deployment, err := c.open(ctx)
	if err != nil {
		return err
	}
	resent, err := deployment.ResendEvents(ctx, orZero(c.ID))
	if err != nil {
		return err
	}
	return show(c.output, map[string]int{"resent": resent}, func(t *table) {
		t.line("Queued " + plural(resent, "event") + " again.")
	})
}

type discardEventsCmd struct{ onEvents }

func (discardEventsCmd) Help() string {
	return `It cannot be undone. "events list --json" prints what they hold.

Examples:

  headcount events discard "$EVENT_ID"
  headcount events discard`
}

func (c discardEventsCmd) Run(ctx context.Context) error {
	deployment, err := c.open(ctx)
	if err != nil {
		return err
	}
	// The API does not say what it deleted.
	found := 0
	for event, err := range deployment.GivenUpEvents(ctx) {
		if err != nil {
			return err
		}
		if c.ID == nil || event.ID == *c.ID {
			found++
		}
	}
	if err := deployment.DiscardEvents(ctx, orZero(c.ID)); err != nil {
		return err
	}
	return show(c.output, map[string]int{"discarded": found}, func(t *table) {
		t.line("Discarded " + plural(found, "event") + ".")
	})
}
