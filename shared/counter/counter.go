// Package counter holds the rules and the protocol of exact visit counters.
//
// The cache and the table both hold absolute counts, which only rise within an
// epoch. Whichever is behind can therefore be raised to the other, any number
// of times and in any order, and no step needs a lock. A group's figures come
// from a ledger in the table, which is raised in the same way: see package ledger.
package counter

import (
	"slices"
	"time"

	"headcount/shared/platform/name"
)

// ID names a counter.
type ID struct{ Group, Key string }

// NewID checks a group and normalises a key.
func NewID(group, key string) (ID, error) {
	if err := name.CheckID("group", group); err != nil {
		return ID{}, err
	}
	key, err := name.Key(key)
	return ID{Group: group, Key: key}, err
}

// Device is the kind of device that a visit came from.
type Device string

// The devices that visits are split by.
const (
	PC     Device = "pc"
	Mobile Device = "mobile"
)

// Visits is n visits from this device.
func (d Device) Visits(n int64) Split {
	if d == Mobile {
		return Split{Mobile: n}
	}
	return Split{PC: n}
}

// Split is a number of visits by device.
type Split struct{ PC, Mobile int64 }

// Sum is the visits from both devices.
func (s Split) Sum() int64 { return s.PC + s.Mobile }

// Plus adds the numbers for each device.
func (s Split) Plus(other Split) Split {
	return Split{PC: s.PC + other.PC, Mobile: s.Mobile + other.Mobile}
}

// Max takes the higher number for each device.
func (s Split) Max(other Split) Split {
	return Split{PC: max(s.PC, other.PC), Mobile: max(s.Mobile, other.Mobile)}
}

// Covers is true if neither number is below the other's.
func (s Split) Covers(other Split) bool { return s.Max(other) == s }

// Sums is visits and bases together, by device. As a difference it can be negative.
type Sums struct{ PC, Mobile, Other int64 }

// Total adds up the devices.
func (s Sums) Total() int64 { return s.PC + s.Mobile + s.Other }

// Plus adds the numbers for each device.
func (s Sums) Plus(o Sums) Sums { return Sums{s.PC + o.PC, s.Mobile + o.Mobile, s.Other + o.Other} }

// Minus subtracts the numbers for each device.
func (s Sums) Minus(o Sums) Sums { return Sums{s.PC - o.PC, s.Mobile - o.Mobile, s.Other - o.Other} }

// Date is a calendar day as YYYY-MM-DD, which sorts in time order.
type Date string

// DateOf is the day on which t falls in its own location.
func DateOf(t time.Time) Date { return Date(t.Format(time.DateOnly)) }

// Day is the visits of one day.
type Day struct {
	Date Date
	Split
}

// MaxBase keeps every total below 2^53, where Lua and JavaScript are exact.
const MaxBase = 1_000_000_000_000_000

// Base is visits carried over from another system.
type Base struct {
	PC     int64 `json:"pc" required:"false" minimum:"0" maximum:"1000000000000000" doc:"From computers."`
	Mobile int64 `json:"mobile" required:"false" minimum:"0" maximum:"1000000000000000" doc:"From phones and tablets."`
	Other  int64 `json:"other" required:"false" minimum:"0" maximum:"1000000000000000" doc:"Of unknown device."`
}

// State is what one store knows of a counter. The zero State is a counter that
// nobody has visited.
type State struct {
	// Epoch rises with each delete. A state of a lower epoch is void.
	Epoch   int64
	Counted Split
	Base    Base
	// BaseVersion orders bases, which unlike visits may go down.
	BaseVersion int64
	// Days is in date order. The last is the current day, and the others are
	// finished days that the table may not have yet.
	Days []Day
}

// CurrentDay is the latest day with a visit, or the zero Day.
func (s State) CurrentDay() Day {
	if len(s.Days) == 0 {
		return Day{}
	}
	return s.Days[len(s.Days)-1]
}

// FinishedDays is the days before the current one.
func (s State) FinishedDays() []Day { return s.Days[:max(len(s.Days)-1, 0)] }

// Exists is false for a counter that was never used, or not since its delete.
func (s State) Exists() bool { return s.Counted.Sum() > 0 || s.BaseVersion > 0 }

// Total is the counted visits and the base together.
func (s State) Total() int64 { return s.Sums().Total() }

// Sums is Total by device.
func (s State) Sums() Sums {
	return Sums{PC: s.Counted.PC + s.Base.PC, Mobile: s.Counted.Mobile + s.Base.Mobile, Other: s.Base.Other}
}

// covers is true if storing s in place of stored would lose nothing. The stored day is overwritten, so s must hold
// all of it.
func (s State) covers(stored State) bool {
	if s.Epoch != stored.Epoch {
		return s.Epoch > stored.Epoch
	}
	day := stored.CurrentDay()
	holdsDay := func(d Day) bool { return d.Date == day.Date && d.Covers(day.Split) }
	return s.Counted.Covers(stored.Counted) && s.BaseVersion >= stored.BaseVersion &&
		(day.Date == "" || slices.ContainsFunc(s.Days, holdsDay))
}

// join is what a merge of the two states shows: the higher of each number in the later epoch, and the later day.
func (s State) join(other State) State {
	if s.Epoch > other.Epoch {
		return s
	}
	if s.Epoch < other.Epoch {
		return other
	}
	s.Counted = s.Counted.Max(other.Counted)
	if s.BaseVersion < other.BaseVersion {
		s.Base, s.BaseVersion = other.Base, other.BaseVersion
	}
	switch ours, theirs := s.CurrentDay(), other.CurrentDay(); {
	case ours.Date < theirs.Date:
		s.Days = []Day{theirs}
	case ours.Date == theirs.Date && ours.Date != "":
		s.Days = []Day{{Date: ours.Date, Split: ours.Max(theirs.Split)}}
	}
	return s
}

// Count is a counter as callers see it.
type Count struct {
	Key    string `json:"key" doc:"As it was sent, in Unicode's composed form (NFC)."`
	Total  int64  `json:"total" doc:"The sum of pc, mobile and other."`
	PC     int64  `json:"pc" doc:"Visits from computers, with the base."`
	Mobile int64  `json:"mobile" doc:"Visits from phones and tablets, with the base."`
	Other  int64  `json:"other" doc:"Visits of unknown device, which only a base has."`
	Today  int64  `json:"today" doc:"Visits since midnight in the deployment's time zone."`
}

// Count presents the state on the given day.
func (s State) Count(key string, today Date) Count {
	sums := s.Sums()
	count := Count{Key: key, Total: sums.Total(), PC: sums.PC, Mobile: sums.Mobile, Other: sums.Other}
	// A counter's day never moves back, so around midnight it can be ahead of
	// this clock.
	if day := s.CurrentDay(); day.Date >= today {
		count.Today = day.Sum()
	}
	return count
}

// Record is a counter as the table holds it.
type Record struct {
	ID
	State
	CreatedAt, UpdatedAt time.Time
	// Baseline is empty until the counter is in its group's ledger.
	Baseline DayBaseline
}

// DayBaseline says which of a counter's rows takes its changes. It is stored with the counter, so all writers agree.
type DayBaseline struct {
	// Day never moves back. Before it moves on, its row is brought up to date, and then never changes again.
	Day Date
	// Sums is what the counter had when the baseline moved to Day.
	Sums Sums
}
