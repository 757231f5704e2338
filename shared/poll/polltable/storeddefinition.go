package polltable

import (
	"encoding/binary"
	"encoding/json"
	"time"

	"headcount/shared/poll"
	"headcount/shared/poll/schedule"
)

// storedDefinition is a definition as JSON. It is apart from poll.Definition so that the API can grow and
// be renamed without changing what is stored.
type storedDefinition struct {
	Title      string          `json:"title"`
	Capacity   int             `json:"capacity"`
	Options    []storedOption  `json:"options,omitempty"`
	Schedule   *storedSchedule `json:"schedule,omitempty"`
	MaxChoices int             `json:"max_choices,omitempty"`
	OpensAt    time.Time       `json:"opens_at,omitzero"`
	ClosesAt   time.Time       `json:"closes_at,omitzero"`
	WhenFull   string          `json:"when_full"`
	Public     bool            `json:"public"`

	Description      string `json:"description,omitempty"`
	Waitlist         int    `json:"waitlist,omitempty"`
	HoldSeconds      int    `json:"hold_seconds,omitempty"`
	MaxSeats         int    `json:"max_seats,omitempty"`
	Final            bool   `json:"final,omitempty"`
	Codes            bool   `json:"codes,omitempty"`
	RecordRefusals   bool   `json:"record_refusals,omitempty"`
	Notify           bool   `json:"notify,omitempty"`
	Guests           bool   `json:"guests,omitempty"`
	GuestsPerAddress int    `json:"guests_per_address,omitempty"`
	ShowNames        bool   `json:"show_names,omitempty"`
}

type storedOption struct {
	ID       string `json:"id"`
	Label    string `json:"label"`
	Capacity int    `json:"capacity,omitempty"`
}

type storedSchedule struct {
	TimeZone        string `json:"time_zone"`
	From            string `json:"from"`
	To              string `json:"to"`
	DayStart        string `json:"day_start"`
	DayEnd          string `json:"day_end"`
	SlotMinutes     int    `json:"slot_minutes"`
	DurationMinutes int    `json:"duration_minutes"`
}

func storeDefinition(d poll.Definition) storedDefinition {
	stored := storedDefinition{
		Title: d.Title, Capacity: d.Capacity, Schedule: (*storedSchedule)(d.Schedule), MaxChoices: d.MaxChoices,
		OpensAt: d.OpensAt, ClosesAt: d.ClosesAt, WhenFull: string(d.WhenFull), Public: d.Public,
		Description: d.Description, Waitlist: d.Waitlist, Final: d.Final, Codes: d.Codes,
		RecordRefusals: d.RecordRefusals, Notify: d.Notify, Guests: d.Guests, GuestsPerAddress: d.GuestsPerAddress,
		ShowNames: d.ShowNames, HoldSeconds: d.HoldSeconds, MaxSeats: d.MaxSeats,
	}
	for _, option := range d.Options {
		stored.Options = append(stored.Options, storedOption(option))
	}
	return stored
}

// definition fills in today's defaults, so that a poll which was stored before a field existed still equals its own
// definition when that is sent again.
func (s storedDefinition) definition() poll.Definition {
	d := poll.Definition{
		Title: s.Title, Capacity: s.Capacity, Schedule: (*schedule.Schedule)(s.Schedule), MaxChoices: s.MaxChoices,
		OpensAt: s.OpensAt, ClosesAt: s.ClosesAt, WhenFull: poll.WhenFull(s.WhenFull), Public: s.Public,
		Description: s.Description, Waitlist: s.Waitlist, Final: s.Final, Codes: s.Codes,
		RecordRefusals: s.RecordRefusals, Notify: s.Notify, Guests: s.Guests, GuestsPerAddress: s.GuestsPerAddress,
		ShowNames: s.ShowNames, HoldSeconds: s.HoldSeconds, MaxSeats: s.MaxSeats,
	}
	for _, option := range s.Options {
		d.Options = append(d.Options, poll.Option(option))
	}
	return d.Normalized()
}

// DecodeDefinition reads a stored definition.
func DecodeDefinition(text string) (poll.Definition, error) {
	var stored storedDefinition
	err := json.Unmarshal([]byte(text), &stored)
	return stored.definition(), err
}

// slotRunBytes is the size of one run of adjoining slots: its start in Unix seconds (8 bytes) and its length in slots
// (2), both big-endian.
const slotRunBytes = 10

func encodeSlots(slots []time.Time, length time.Duration) []byte {
	var runs []byte
	for len(slots) > 0 {
		n := 1
		for n < len(slots) && slots[n].Sub(slots[n-1]) == length {
			n++
		}
		runs = binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint64(runs, uint64(slots[0].Unix())), uint16(n))
		slots = slots[n:]
	}
	return runs
}

// DecodeSlots reads what encodeSlots wrote.
func DecodeSlots(runs []byte, length time.Duration, zone *time.Location) []time.Time {
	var slots []time.Time
	for ; len(runs) >= slotRunBytes; runs = runs[slotRunBytes:] {
		start := time.Unix(int64(binary.BigEndian.Uint64(runs)), 0).In(zone)
		for i := range binary.BigEndian.Uint16(runs[8:]) {
			slots = append(slots, start.Add(time.Duration(i)*length))
		}
	}
	return slots
}
