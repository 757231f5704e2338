package poll

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"headcount/shared/platform/fault"
	"headcount/shared/platform/name"
	"headcount/shared/poll/schedule"
)

const (
	maxCapacity             = 1_000_000
	maxAppointmentCapacity  = 1_000
	maxOptions              = 50
	maxTitleChars           = 500
	maxLabelChars           = 200
	maxDescriptionChars     = 2000
	maxWaitlist             = 10_000
	maxHoldSeconds          = 7 * 24 * 60 * 60
	maxPartySeats           = 10
	defaultGuestsPerAddress = 50
)

// WhenFull is what the last seat does to a poll.
type WhenFull string

// The two things that the last seat can do.
const (
	CloseWhenFull WhenFull = "close"
	StayOpen      WhenFull = "stay_open"
)

// Definition is a poll as its owner describes it: a vote (Options), an
// appointment (Schedule) or a plain sign-up (neither).
// The table keeps it in a form of its own.
type Definition struct {
	Title      string             `json:"title" doc:"One line of up to 500 characters."`
	Capacity   int                `json:"capacity" minimum:"1" maximum:"1000000" doc:"Seats in all; 1,000 at most for an appointment."`
	Options    []Option           `json:"options,omitempty" maxItems:"50" doc:"What a ballot may choose. Not with schedule."`
	Schedule   *schedule.Schedule `json:"schedule,omitempty" doc:"Makes the poll an appointment, whose choices are slots of time."`
	MaxChoices int                `json:"max_choices,omitempty" minimum:"1" doc:"1 by default, and unlimited for an appointment."`
	OpensAt    time.Time          `json:"opens_at,omitzero" required:"false" doc:"Ballots before this time are refused. Left out, the poll is open at once."`
	ClosesAt   time.Time          `json:"closes_at,omitzero" required:"false" doc:"The poll closes at this time. Left out, it has no deadline."`
	WhenFull   WhenFull           `json:"when_full" required:"false" enum:"close,stay_open" doc:"With close, seated voters can neither change nor withdraw while the poll is full, and the last seat ends a poll that has no list and no holds. With stay_open they can. The default is stay_open with waitlist, hold_seconds or schedule, and otherwise close."`
	Public     bool               `json:"public" required:"false" doc:"Whether anyone may read the poll."`

	Description      string `json:"description,omitempty" doc:"Plain text of up to 2,000 characters, with line breaks."`
	Waitlist         int    `json:"waitlist,omitempty" minimum:"0" maximum:"10000" doc:"How many may wait for a seat. Not for appointments."`
	HoldSeconds      int    `json:"hold_seconds,omitempty" minimum:"1" maximum:"604800" doc:"Each new seat is held for this long, and given back unless the backend confirms it. Not for appointments."`
	MaxSeats         int    `json:"max_seats,omitempty" minimum:"1" maximum:"10" doc:"The most seats on one ballot; 1 by default. Not for appointments."`
	Final            bool   `json:"final,omitempty" doc:"A seated voter can neither change nor withdraw."`
	Codes            bool   `json:"codes,omitempty" doc:"Each seated voter gets one code from an uploaded list. Implies final."`
	RecordRefusals   bool   `json:"record_refusals,omitempty" doc:"Keeps each voter's first refusal after the opening, at one write each."`
	Notify           bool   `json:"notify,omitempty" doc:"Sends the poll's ballot events to the deployment's webhook."`
	Guests           bool   `json:"guests,omitempty" doc:"Anyone with the link may take part. Implies public."`
	GuestsPerAddress int    `json:"guests_per_address,omitempty" minimum:"1" maximum:"1000000" doc:"The most guests from one address, or one IPv6 /64; 50 by default."`
	ShowNames        bool   `json:"show_names,omitempty" doc:"Whoever may read an appointment sees who can attend."`
}

// Option is one thing to vote for.
type Option struct {
	ID       string `json:"id" doc:"What ballots choose it by: 1 to 64 of A-Z a-z 0-9 _ . -, starting with a letter or a digit."`
	Label    string `json:"label" required:"false" doc:"One line of up to 200 characters; the id by default."`
	Capacity int    `json:"capacity,omitempty" minimum:"1" maximum:"1000000" doc:"The most seats that may choose this option."`
}

// Normalized fills in the defaults, so that two spellings of one poll are equal.
func (d Definition) Normalized() Definition {
	d.Final, d.Public = d.Final || d.Codes, d.Public || d.Guests
	d.Description = strings.ReplaceAll(d.Description, "\r\n", "\n")
	if d.Guests {
		d.GuestsPerAddress = cmp.Or(d.GuestsPerAddress, defaultGuestsPerAddress)
	}
	if d.Waitlist > 0 || d.HoldSeconds > 0 || d.Schedule != nil {
		d.WhenFull = cmp.Or(d.WhenFull, StayOpen)
	}
	d.WhenFull, d.MaxSeats = cmp.Or(d.WhenFull, CloseWhenFull), cmp.Or(d.MaxSeats, 1)
	d.OpensAt, d.ClosesAt = d.OpensAt.UTC(), d.ClosesAt.UTC()
	d.Options = append([]Option(nil), d.Options...)
	for i := range d.Options {
		d.Options[i].Label = cmp.Or(d.Options[i].Label, d.Options[i].ID)
	}
	if d.Schedule != nil {
		d.Schedule = new(d.Schedule.Normalized())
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
		return fault.InvalidField("capacity", "capacity must be from 1 to %d", maxCapacity)
	case d.Schedule != nil && d.Capacity > maxAppointmentCapacity:
		return fault.InvalidField("capacity", "an appointment's capacity must be %d or less", maxAppointmentCapacity)
	case d.Schedule != nil && len(d.Options) > 0:
		return fault.InvalidField("options", "send options for a vote or schedule for an appointment, not both")
	case len(d.Options) > maxOptions:
		return fault.InvalidField("options", "a poll takes %d options at most", maxOptions)
	case !d.OpensAt.IsZero() && !d.ClosesAt.IsZero() && !d.OpensAt.Before(d.ClosesAt):
		return fault.InvalidField("closes_at", "closes_at must be after opens_at")
	}
	for i, option := range d.Options {
		if err := option.check(i, d.optionIndex(option.ID)); err != nil {
			return err
		}
	}
	return cmp.Or(checkYear("opens_at", d.OpensAt), checkYear("closes_at", d.ClosesAt),
		checkLine("title", d.Title, maxTitleChars), checkDescription(d.Description), d.checkFeatures())
}

// check is given the option's index in the request, and that of the first with its id.
func (o Option) check(index, first int) error {
	if first != index {
		return fault.InvalidField(optionField(index, "id"), "option id %.80q appears twice; give each its own", o.ID)
	}
	return cmp.Or(name.CheckID(optionField(index, "id"), o.ID),
		checkLine(optionField(index, "label"), o.Label, maxLabelChars))
}

func optionField(index int, field string) string { return fmt.Sprintf("options[%d].%s", index, field) }

func checkYear(field string, t time.Time) error {
	if t.Year() < 1 || t.Year() > 9999 {
		return fault.InvalidField(field, "%s must fall in the years 1 to 9999 in UTC", field)
	}
	return nil
}

// checkFeatures refuses optional features that do not go together.
func (d Definition) checkFeatures() error {
	switch {
	case d.Waitlist < 0 || d.Waitlist > maxWaitlist:
		return fault.InvalidField("waitlist", "waitlist must be from 0 to %d", maxWaitlist)
	case d.Waitlist > 0 && d.Schedule != nil:
		return fault.InvalidField("waitlist", "an appointment cannot have a waitlist; remove waitlist or schedule")
	case d.HoldSeconds < 0 || d.HoldSeconds > maxHoldSeconds:
		return fault.InvalidField("hold_seconds", "hold_seconds must be from 1 to %d", maxHoldSeconds)
	case d.HoldSeconds > 0 && d.Schedule != nil:
		return fault.InvalidField("hold_seconds", "an appointment cannot have holds; remove hold_seconds or schedule")
	case d.MaxSeats < 1 || d.MaxSeats > maxPartySeats:
		return fault.InvalidField("max_seats", "max_seats must be from 1 to %d", maxPartySeats)
	case d.MaxSeats > 1 && d.Schedule != nil:
		return fault.InvalidField("max_seats", "an appointment's ballot is for one person; remove max_seats or schedule")
	case d.Waitlist > 0 && d.MaxChoices != 1 && len(d.cappedPools()) > 0:
		return fault.InvalidField("max_choices", "with a waitlist and options that have a capacity, max_choices must be 1")
	case d.GuestsPerAddress != 0 && !d.Guests:
		return fault.InvalidField("guests_per_address", "guests_per_address needs guests; set guests to true, or remove it")
	case d.ShowNames && d.Schedule == nil:
		return fault.InvalidField("show_names", "show_names is for an appointment; add a schedule, or remove it")
	}
	return nil
}

func checkDescription(text string) error {
	forbidden := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }
	if utf8.RuneCountInString(text) > maxDescriptionChars || strings.ContainsFunc(text, forbidden) {
		return fault.InvalidField("description", "description must be plain text of up to %d characters",
			maxDescriptionChars)
	}
	return nil
}

func (d Definition) optionIndex(id string) int {
	return slices.IndexFunc(d.Options, func(option Option) bool { return option.ID == id })
}

func checkLine(field, text string, maxChars int) error {
	tooLong := utf8.RuneCountInString(text) > maxChars
	if strings.TrimSpace(text) == "" || tooLong || strings.ContainsFunc(text, unicode.IsControl) {
		return fault.InvalidField(field, "%s must be one line of 1 to %d characters", field, maxChars)
	}
	return nil
}
