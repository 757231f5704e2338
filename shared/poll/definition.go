package poll

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"headcount/shared/platform/fault"
	"headcount/shared/platform/name"
)

const (
	maxCapacity            = 1_000_000
	maxAppointmentCapacity = 1_000
	maxOptions             = 50
	maxTitleChars          = 500
	maxLabelChars          = 200
)

// WhenFull is what the last seat does to a poll.
type WhenFull string

// The two things that the last seat can do.
const (
	CloseWhenFull WhenFull = "close"
	StayOpen      WhenFull = "stay_open"
)

// Definition is a poll as its owner describes it: a vote (Options), an
// appointment (Schedule) or a plain sign-up (neither). Its JSON is both the
// request body and the stored form.
type Definition struct {
	Title      string    `json:"title" doc:"One line of up to 500 characters."`
	Capacity   int       `json:"capacity" minimum:"1" maximum:"1000000" doc:"Seats in all; 1,000 at most for an appointment."`
	Options    []Option  `json:"options,omitempty" maxItems:"50"`
	Schedule   *Schedule `json:"schedule,omitempty"`
	MaxChoices int       `json:"max_choices,omitempty" minimum:"1" doc:"1 by default, and unlimited for an appointment."`
	OpensAt    time.Time `json:"opens_at,omitzero" required:"false"`
	ClosesAt   time.Time `json:"closes_at,omitzero" required:"false"`
	WhenFull   WhenFull  `json:"when_full" required:"false" enum:"close,stay_open" doc:"close (the default) lets the last seat end the poll. With stay_open, changes and withdrawals go on."`
	Public     bool      `json:"public" required:"false" doc:"Whether anyone may read the poll."`
}

// Option is one thing to vote for.
type Option struct {
	ID       string `json:"id"`
	Label    string `json:"label" required:"false" doc:"One line of up to 200 characters; the id by default."`
	Capacity int    `json:"capacity,omitempty" minimum:"1" maximum:"1000000" doc:"The most ballots that may choose this option."`
}

// normalized fills in the defaults, so that two spellings of one poll are equal.
func (d Definition) normalized() Definition {
	d.WhenFull = cmp.Or(d.WhenFull, CloseWhenFull)
	d.OpensAt, d.ClosesAt = d.OpensAt.UTC(), d.ClosesAt.UTC()
	d.Options = append([]Option(nil), d.Options...)
	for i := range d.Options {
		d.Options[i].Label = cmp.Or(d.Options[i].Label, d.Options[i].ID)
	}
	if d.Schedule != nil {
		d.Schedule = new(d.Schedule.normalized())
	} else {
		d.MaxChoices = cmp.Or(d.MaxChoices, 1)
	}
	return d
}

// check refuses a normalized definition that breaks a rule. The schedule's own
// rules are checked as its slots are laid out.
func (d Definition) check() error {
	switch {
	case d.Capacity < 1 || d.Capacity > maxCapacity:
		return fault.Invalidf("capacity must be from 1 to %d", maxCapacity)
	case d.Schedule != nil && d.Capacity > maxAppointmentCapacity:
		return fault.Invalidf("an appointment's capacity must be %d or less", maxAppointmentCapacity)
	case d.Schedule != nil && len(d.Options) > 0:
		return fault.Invalidf("send options for a vote or schedule for an appointment, not both")
	case len(d.Options) > maxOptions:
		return fault.Invalidf("a poll takes %d options at most", maxOptions)
	case d.OpensAt.Year() > 9999 || d.ClosesAt.Year() > 9999 || d.OpensAt.Year() < 1 || d.ClosesAt.Year() < 1:
		return fault.Invalidf("opens_at and closes_at must fall in the years 1 to 9999 in UTC")
	case !d.OpensAt.IsZero() && !d.ClosesAt.IsZero() && !d.OpensAt.Before(d.ClosesAt):
		return fault.Invalidf("closes_at must be after opens_at")
	}
	for i, option := range d.Options {
		if err := cmp.Or(name.CheckID("option id", option.ID), checkLine("the label of option "+option.ID, option.Label, maxLabelChars)); err != nil {
			return err
		}
		if d.optionIndex(option.ID) != i {
			return fault.Invalidf("option id %q appears twice; give each option its own id", option.ID)
		}
	}
	return checkLine("title", d.Title, maxTitleChars)
}

func (d Definition) optionIndex(id string) int {
	return slices.IndexFunc(d.Options, func(option Option) bool { return option.ID == id })
}

func checkLine(field, text string, maxChars int) error {
	if strings.TrimSpace(text) == "" || utf8.RuneCountInString(text) > maxChars || strings.ContainsFunc(text, unicode.IsControl) {
		return fault.Invalidf("%s must be one line of 1 to %d characters", field, maxChars)
	}
	return nil
}
