package client

import "time"

// Definition is what a poll is made from. A field that is left out takes the API's default. With Options the poll is a
// vote, with a Schedule an appointment, and with neither a sign-up.
type Definition struct {
	Title            string    `json:"title"`
	Description      string    `json:"description,omitempty"`
	Capacity         int       `json:"capacity"`
	Options          []Option  `json:"options,omitempty"`
	Schedule         *Schedule `json:"schedule,omitempty"`
	MaxChoices       int       `json:"max_choices,omitempty"`
	OpensAt          time.Time `json:"opens_at,omitzero"`
	ClosesAt         time.Time `json:"closes_at,omitzero"`
	WhenFull         WhenFull  `json:"when_full,omitempty"`
	Public           bool      `json:"public"`
	Waitlist         int       `json:"waitlist,omitempty"`
	HoldSeconds      int       `json:"hold_seconds,omitempty"`
	MaxSeats         int       `json:"max_seats,omitempty"`
	Final            bool      `json:"final,omitempty"`
	Codes            bool      `json:"codes,omitempty"`
	RecordRefusals   bool      `json:"record_refusals,omitempty"`
	Notify           bool      `json:"notify,omitempty"`
	Guests           bool      `json:"guests,omitempty"`
	GuestsPerAddress int       `json:"guests_per_address,omitempty"`
	ShowNames        bool      `json:"show_names,omitempty"`
}

// WhenFull is what a poll does once every seat is taken.
type WhenFull string

// The values of WhenFull.
const (
	CloseWhenFull WhenFull = "close"
	StayOpen      WhenFull = "stay_open"
)

// Option is one thing to vote for.
type Option struct {
	ID       string `json:"id"`
	Label    string `json:"label,omitempty"`
	Capacity int    `json:"capacity,omitempty"`
}

// Schedule is an appointment's days and hours.
type Schedule struct {
	TimeZone        string `json:"time_zone"`
	From            string `json:"from"`
	To              string `json:"to"`
	DayStart        string `json:"day_start,omitempty"`
	DayEnd          string `json:"day_end,omitempty"`
	SlotMinutes     int    `json:"slot_minutes,omitempty"`
	DurationMinutes int    `json:"duration_minutes,omitempty"`
}

// Patch is the changes to a poll. What is left out stays as it is.
type Patch struct {
	Title       *string    `json:"title,omitempty"`
	Description *string    `json:"description,omitempty"`
	Capacity    *int       `json:"capacity,omitempty"`
	OpensAt     *TimeLimit `json:"opens_at,omitempty"`
	ClosesAt    *TimeLimit `json:"closes_at,omitempty"`
	Waitlist    *int       `json:"waitlist,omitempty"`
	// Options relabels or enlarges the options with these ids, and adds those that are new.
	Options  []Option     `json:"options,omitempty"`
	Schedule *ScheduleEnd `json:"schedule,omitempty"`
	// PollCreatedAt refuses a poll that was deleted and made again.
	PollCreatedAt time.Time `json:"poll_created_at,omitzero"`
}

// ScheduleEnd is a later last day for an appointment.
type ScheduleEnd struct {
	To string `json:"to"`
}

// TimeLimit is a poll's opening or closing time. The zero TimeLimit removes it.
type TimeLimit time.Time

// MarshalJSON writes null for the zero TimeLimit.
func (l TimeLimit) MarshalJSON() ([]byte, error) {
	if time.Time(l).IsZero() {
		return []byte("null"), nil
	}
	return time.Time(l).MarshalJSON()
}

// Status is whether a poll takes ballots.
type Status string

// The values of Status.
const (
	Scheduled Status = "scheduled"
	Open      Status = "open"
	Full      Status = "full"
	Closed    Status = "closed"
)

// View is a poll with its tallies.
type View struct {
	ID string `json:"id"`
	Definition
	Options []OptionTally `json:"options,omitempty"`
	Slots   []SlotTally   `json:"slots,omitempty"`
	Status  Status        `json:"status"`
	// Taken counts seats, and Held those of them that are not confirmed. Waiting counts ballots.
	Taken     int        `json:"taken"`
	Held      int        `json:"held"`
	Waiting   int        `json:"waiting"`
	CodesFree *int       `json:"codes_free,omitempty"`
	CodesOwed *int       `json:"codes_owed,omitempty"`
	CreatedAt time.Time  `json:"created_at"`
	ClosedAt  *time.Time `json:"closed_at"`
	Chosen    *Meeting   `json:"chosen,omitempty"`
}

// AsDefinition is what would make the poll again, as it is now and without its ballots.
func (v View) AsDefinition() Definition {
	definition := v.Definition
	definition.Options = nil
	for _, tally := range v.Options {
		definition.Options = append(definition.Options, tally.Option)
	}
	return definition
}

// OptionTally is an option with its votes.
type OptionTally struct {
	Option
	Votes int `json:"votes"`
}

// SlotTally is a slot of an appointment, with those who can attend it.
type SlotTally struct {
	Start     time.Time `json:"start"`
	Available int       `json:"available"`
	Names     []string  `json:"names,omitzero"`
}

// Meeting is a time to meet.
type Meeting struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
}

// BestTime is a meeting with those who can attend all of it.
type BestTime struct {
	Meeting
	Available int      `json:"available"`
	Voters    []string `json:"voters,omitzero"`
	Names     []string `json:"names,omitzero"`
}
