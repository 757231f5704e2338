package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"headcount/client"
)

type pollsCmd struct {
	Create createCmd        `cmd:"" help:"Create a vote, a sign-up, a sale or an appointment."`
	Show   showCmd          `cmd:"" help:"Print a poll with its tallies."`
	List   listCmd          `cmd:"" help:"Print the polls."`
	Edit   editCmd          `cmd:"" help:"Correct a poll, or add seats, options, waiting places or days."`
	Resize resizeCmd        `cmd:"" help:"Change a poll's capacity."`
	Close  closeCmd         `cmd:"" help:"Stop a poll from taking ballots."`
	Reopen reopenCmd        `cmd:"" help:"Undo a close."`
	Delete deleteCmd        `cmd:"" help:"Remove a poll and its ballots."`
	Export exportBallotsCmd `cmd:"" help:"Write a poll's ballots as CSV."`
	Invite inviteCmd        `cmd:"" help:"Make a voting link for each voter."`
	Guest  guestCmd         `cmd:"" help:"Make a voting link for one new guest."`

	Cast            castCmd            `cmd:"" help:"Cast or change a voter's ballot."`
	Ballot          ballotCmd          `cmd:"" help:"Print a voter's ballot."`
	Confirm         confirmCmd         `cmd:"" help:"Make a hold final, as after a payment."`
	Release         releaseCmd         `cmd:"" help:"Free the seats of one receipt, as after a refund."`
	Withdraw        withdrawCmd        `cmd:"" help:"Give up a voter's seat, or their place in line."`
	Revoke          revokeCmd          `cmd:"" help:"Remove a voter from a poll, and bar them."`
	Unbar           unbarCmd           `cmd:"" help:"Let a barred or erased voter come again."`
	Attempt         attemptCmd         `cmd:"" help:"Print what became of a voter."`
	Erase           eraseCmd           `cmd:"" help:"Forget a voter in one poll."`
	EraseEverywhere eraseEverywhereCmd `cmd:"" help:"Forget a voter in every poll."`

	Waitlist waitlistCmd `cmd:"" help:"Print those who wait, next in line first."`
	Codes    codesCmd    `cmd:"" help:"Upload, list and remove a poll's codes."`
	Choose   chooseCmd   `cmd:"" help:"Settle an appointment's time."`
	Calendar calendarCmd `cmd:"" help:"Write the settled time as a calendar file."`
}

func (pollsCmd) Help() string {
	return `Examples:

  headcount polls create coupons --title 'Free coffee' --capacity 100
  headcount polls invite coupons --file members.csv -o links.csv
  headcount polls show coupons`
}

type showCmd struct {
	onPoll
	Definition bool `help:"Print only the poll's definition, as the JSON that polls create --file takes."`
	output
}

func (showCmd) Help() string {
	return `An appointment comes with its best times, and a poll with guests with the link to share.

Examples:

  headcount polls show bags
  headcount polls show bags --definition > bags.json`
}

type shownPoll struct {
	client.View
	Times []client.BestTime `json:"best_times,omitzero"`
}

func (c showCmd) Run(ctx context.Context) error {
	p, view, err := c.read(ctx)
	if err != nil {
		return err
	}
	shown := shownPoll{View: view}
	if c.Definition {
		return jsonEncoder(os.Stdout, "").Encode(shown.AsDefinition())
	}
	if shown.Schedule != nil {
		if shown.Times, err = p.BestTimes(ctx); err != nil {
			return err
		}
		shown.Times = slices.DeleteFunc(shown.Times, func(m client.BestTime) bool { return m.Available == 0 })
	}
	return show(c.output, shown, func(t *table) {
		drawPoll(t, p, shown.View)
		for i, meeting := range shown.Times {
			if i == 0 {
				t.line("")
				t.row("BEST TIMES", "CAN ATTEND")
			}
			t.row(spellTimes(meeting.Start, meeting.End), number(meeting.Available),
				bar(meeting.Available, shown.Taken), spellNames(meeting.Names))
		}
	})
}

func spellTimes(start, end time.Time) string {
	return start.Format("Mon 2006-01-02 15:04") + end.Format(" to 15:04 (-07:00)")
}

// spellNames keeps a row to about one line. --json has every name.
func spellNames(names []string) string {
	const most = 5
	if len(names) > most {
		return strings.Join(names[:most], ", ") + " and " + number(len(names)-most) + " more"
	}
	return strings.Join(names, ", ")
}

func kindOf(view client.View) string {
	switch {
	case view.Schedule != nil:
		return "appointment"
	case view.HoldSeconds > 0:
		return "sale"
	case len(view.Options) > 0:
		return "vote"
	}
	return "sign-up"
}

// traitsOf is a poll's kind, and then what it has turned on.
func traitsOf(view client.View) string {
	traits := kindOf(view)
	for _, trait := range []struct {
		name string
		on   bool
	}{
		{"public", view.Public}, {"final", view.Final}, {"codes", view.Codes}, {"shows names", view.ShowNames},
		{"records refusals", view.RecordRefusals}, {"notifies", view.Notify},
	} {
		if trait.on {
			traits += ", " + trait.name
		}
	}
	return traits
}

func drawPoll(t *table, p client.Poll, view client.View) {
	t.line(view.Title)
	if view.Description != "" {
		t.line(view.Description + "\n")
	}
	t.row("Poll", view.ID+" ("+traitsOf(view)+")")
	t.row("Status", string(view.Status))
	drawSeats(t, view)
	if view.Guests {
		t.row("Link", p.PageURL()+" ("+plural(view.GuestsPerAddress, "guest")+" from one address)")
	}
	if !view.OpensAt.IsZero() {
		t.row("Opens", view.OpensAt.Format(time.RFC3339))
	}
	if view.ClosedAt != nil {
		t.row("Ended", view.ClosedAt.Format(time.RFC3339))
	} else if !view.ClosesAt.IsZero() {
		t.row("Closes", view.ClosesAt.Format(time.RFC3339))
	}
	if s := view.Schedule; s != nil {
		t.row("Days", fmt.Sprintf("%s to %s, %s to %s in %s", s.From, s.To, s.DayStart, s.DayEnd, s.TimeZone))
		t.row("Meeting", fmt.Sprintf("%d minutes, in slots of %d", s.DurationMinutes, s.SlotMinutes))
	}
	if view.Chosen != nil {
		t.row("Chosen", spellTimes(view.Chosen.Start, view.Chosen.End))
	}
	for i, option := range view.Options {
		if i == 0 {
			t.line("")
			t.row("OPTION", "LABEL", "CAPACITY", "VOTES")
		}
		capacity := ""
		if option.Capacity > 0 {
			capacity = number(option.Capacity)
		}
		t.row(option.ID, option.Label, capacity, number(option.Votes), bar(option.Votes, view.Taken))
	}
}

func drawSeats(t *table, view client.View) {
	seats := number(view.Taken) + " of " + number(view.Capacity) + " taken"
	if view.MaxSeats > 1 {
		seats += ", up to " + number(view.MaxSeats) + " on a ballot"
	}
	t.row("Seats", seats)
	if view.HoldSeconds > 0 {
		t.row("Held", plural(view.Held, "seat")+"; a hold lasts "+plural(view.HoldSeconds, "second"))
	}
	if view.Waitlist > 0 {
		t.row("Waiting", number(view.Waiting)+" of "+number(view.Waitlist))
	}
	if view.CodesFree != nil {
		t.row("Codes", number(*view.CodesFree)+" free, "+number(orZero(view.CodesOwed))+" owed to seated voters")
	}
}

func orZero[T any](optional *T) (value T) {
	if optional != nil {
		value = *optional
	}
	return value
}

type listCmd struct {
	remote
	Prefix string `placeholder:"TEXT" help:"Only the polls whose id starts with this."`
	Status string `enum:",scheduled,open,full,closed" default:"" placeholder:"STATUS" help:"Only those that are scheduled, open, full or closed."`
	output
}

func (listCmd) Help() string {
	return `Examples:

  headcount polls list --json
  headcount polls list --prefix drop- --status open`
}

func (c listCmd) Run(ctx context.Context) error {
	deployment, err := c.dial(ctx)
	if err != nil {
		return err
	}
	only := client.PollFilter{Prefix: c.Prefix, Status: client.Status(c.Status)}
	polls, err := client.Collect(deployment.Polls(ctx, only), 0)
	if err != nil {
		return err
	}
	return showList(c.output, "polls", polls, func(t *table) {
		switch {
		case len(polls) > 0:
			t.row("ID", "KIND", "STATUS", "TAKEN", "CAPACITY", "TITLE")
		case only == client.PollFilter{}:
			t.line("There are no polls. Make one with `headcount polls create`.")
		default:
			t.line("No poll matches.")
		}
		for _, view := range polls {
			t.row(view.ID, kindOf(view), string(view.Status), number(view.Taken), number(view.Capacity), view.Title)
		}
	})
}

type deleteCmd struct {
	onPoll
	Yes bool `help:"Go ahead even if the poll has ballots."`
	output
}

func (deleteCmd) Help() string {
	return `It cannot be undone. With --json it prints the poll as it last was.

Example:

  headcount polls export bags -o bags.csv && headcount polls delete bags --yes`
}

func (c deleteCmd) Run(ctx context.Context) error {
	p, view, err := c.read(ctx)
	if err != nil {
		return err
	}
	ballots := plural(view.Taken+view.Waiting, "ballot")
	if view.MaxSeats > 1 {
		ballots = "ballots for " + plural(view.Taken, "seat")
	}
	if view.Taken+view.Waiting > 0 && !c.Yes {
		return fmt.Errorf("the poll %s has %s, which would be lost; pass --yes to delete it", c.ID, ballots)
	}
	if err := p.Delete(ctx); err != nil {
		return err
	}
	return show(c.output, view, func(t *table) { t.line("Deleted the poll " + c.ID + " and " + ballots + ".") })
}
