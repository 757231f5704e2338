package poll

import (
	"time"

	"headcount/shared/poll/schedule"
)

// View is a poll as callers see it.
type View struct {
	ID string `json:"id" doc:"The poll's id."`
	Definition
	Options   []OptionTally `json:"options,omitempty" doc:"In the poll's order, with their votes."`
	Slots     []SlotTally   `json:"slots,omitempty" doc:"An appointment's slots. A list of polls leaves them out."`
	Status    Status        `json:"status" enum:"scheduled,open,full,closed" doc:"scheduled before opens_at, full while no seat is free, and closed once it has been closed by hand or by closes_at."`
	Taken     int           `json:"taken" doc:"Seats, the held ones included."`
	Held      int           `json:"held" doc:"The seats among those taken that are not confirmed."`
	Waiting   int           `json:"waiting" doc:"How many ballots are on the waiting list."`
	CodesFree *int          `json:"codes_free,omitempty" nullable:"false" doc:"For the backend, on a poll with codes: those on offer."`
	CodesOwed *int          `json:"codes_owed,omitempty" nullable:"false" doc:"For the backend, on a poll with codes: the seated ballots that have none."`
	CreatedAt time.Time     `json:"created_at" doc:"Tells this poll from another that had its id. Send it as poll_created_at."`
	ClosedAt  *time.Time    `json:"closed_at" doc:"When the poll ended: by hand, by closes_at, or by its last seat."`
	Chosen    *Chosen       `json:"chosen,omitempty" doc:"The time on which an appointment was settled."`
	// BestTimes has a route of its own.
	BestTimes  []BestTime `json:"-"`
	TokenScope string     `json:"-"`
}

// OptionTally is an option with the seats that chose it.
type OptionTally struct {
	Option
	Votes int `json:"votes" doc:"The seats, held ones included, whose ballots choose it."`
}

// SlotTally is a slot with the number of voters who can attend it.
type SlotTally struct {
	Start     time.Time `json:"start" doc:"When the slot begins. A ballot chooses it by this time."`
	Available int       `json:"available" doc:"How many voters can attend."`
	Names     []string  `json:"names,omitzero" required:"false" nullable:"false" doc:"Under show_names, those who can attend and gave a name. A very large appointment lists only some."`
}

// BestTime is a time to meet, and who can attend all of it.
type BestTime struct {
	Start     time.Time `json:"start" doc:"The start of its first slot."`
	End       time.Time `json:"end" doc:"duration_minutes after the start."`
	Available int       `json:"available" doc:"How many voters can attend all of it."`
	Voters    []string  `json:"voters,omitzero" required:"false" nullable:"false" doc:"For a key that may read ballots. An erased voter is counted, and not listed."`
	Names     []string  `json:"names,omitzero" required:"false" nullable:"false" doc:"Under show_names, of those who gave one."`
}

// Chosen is the time on which an appointment was settled.
type Chosen struct {
	Start time.Time `json:"start" doc:"The start of its first slot."`
	End   time.Time `json:"end" doc:"duration_minutes after the start."`
	// At is when it was chosen.
	At time.Time `json:"-"`
}

// Tally is the part of a poll's view that is costly to read.
type Tally struct {
	// Began is when the reading began, on the layout with this Generation.
	Began      time.Time
	Generation int

	Taken, Held, Waiting int
	Full                 bool
	LastSeatedAt         time.Time
	// Votes is by option index.
	Votes []int
	// CodesFree and CodesOwed are nil in a tally that watchers share, and so are the attendance's voters.
	CodesFree, CodesOwed *int
	Attendance           schedule.Attendance
}

// View shows a poll with a tally of its generation.
func (p Poll) View(t Tally, now time.Time) View {
	view := View{
		ID: p.ID, Definition: p.Definition, Status: p.StatusAt(now, t.Full), Taken: t.Taken, Held: t.Held,
		Waiting: t.Waiting, CodesFree: t.CodesFree, CodesOwed: t.CodesOwed, CreatedAt: p.CreatedAt,
		ClosedAt: p.endedAt(now, t), TokenScope: p.TokenScope(),
	}
	for i, option := range p.Options {
		view.Options = append(view.Options, OptionTally{Option: option, Votes: t.Votes[i]})
	}
	people := t.Attendance
	for i, slot := range people.Slots {
		view.Slots = append(view.Slots, SlotTally{Start: p.Slots[i], Available: slot.Available})
		if p.ShowNames {
			view.Slots[i].Names = pickText(people.Names, slot.Attendees)
		}
	}
	for _, window := range people.Best {
		start := p.Slots[window.Slot]
		best := BestTime{Start: start, End: p.Schedule.End(start), Available: window.Available}
		if people.Voters != nil {
			best.Voters = pickText(people.Voters, window.Attendees)
		}
		if p.ShowNames {
			best.Names = pickText(people.Names, window.Attendees)
		}
		view.BestTimes = append(view.BestTimes, best)
	}
	if !p.ChosenStart.IsZero() {
		start := p.ChosenStart.In(p.Slots[0].Location())
		view.Chosen = &Chosen{Start: start, End: p.Schedule.End(start), At: p.ChosenAt}
	}
	return view
}

// pickText lists the texts at the given indexes, without the empty ones.
func pickText(texts []string, indexes []int) []string {
	picked := []string{}
	for _, i := range indexes {
		if texts[i] != "" {
			picked = append(picked, texts[i])
		}
	}
	return picked
}

// endedAt is the first moment at which the poll ended in any way, if it has.
func (p Poll) endedAt(now time.Time, t Tally) (first *time.Time) {
	consider := func(ended bool, at time.Time) {
		if ended && (first == nil || at.Before(*first)) {
			first = &at
		}
	}
	filled := t.LastSeatedAt
	if p.ResizedAt.After(filled) {
		filled = p.ResizedAt
	}
	consider(p.Closed, p.ClosedAt)
	consider(p.pastClosesAt(now), p.ClosesAt)
	consider(p.EndsWhenFull() && t.Full, filled)
	return first
}
