package polltable

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"time"

	"headcount/shared/platform/dynamo"
	"headcount/shared/poll"
)

var pollKind = dynamo.NewKind[storedPoll]("poll", 2)

// formatOf is 2 for a poll with rules that version 1 does not know, so that it refuses the poll instead of breaking
// them. Any other poll stays format 1, and both releases serve it.
func formatOf(p poll.Poll) int {
	if p.Waitlist > 0 || p.Final || p.RecordRefusals || p.Notify || p.Guests || p.ShowNames {
		return 2
	}
	return 1
}

// storedPoll holds the definition as it was created, and beside it whatever can change.
type storedPoll struct {
	ID          string         `dynamodbav:"sk"`
	Incarnation string         `dynamodbav:"incarnation"`
	Original    string         `dynamodbav:"original"`
	Slots       []byte         `dynamodbav:"slots,omitempty"`
	CreatedAt   dynamo.Instant `dynamodbav:"created_at"`
	MarkCopies  int            `dynamodbav:"mark_copies,omitempty"`

	Title string `dynamodbav:"title"`
	// Description is absent until it is changed. Every instance reads this item, and is billed by its size.
	Description *string        `dynamodbav:"description,omitempty"`
	Seats       int            `dynamodbav:"seats"`
	OpensAt     dynamo.Instant `dynamodbav:"opens_at"`
	ClosesAt    dynamo.Instant `dynamodbav:"closes_at"`
	Terms       int            `dynamodbav:"terms"`
	SeatBlocks  int            `dynamodbav:"seat_blocks"`
	LineSeats   int            `dynamodbav:"line_seats,omitempty"`

	Filled      bool            `dynamodbav:"filled,omitempty"`
	Closing     bool            `dynamodbav:"closing,omitempty"`
	Deleting    bool            `dynamodbav:"deleting,omitempty"`
	ClosedAt    *dynamo.Instant `dynamodbav:"closed_at,omitempty"`
	ChosenStart *dynamo.Instant `dynamodbav:"chosen_start,omitempty"`
	ChosenAt    *dynamo.Instant `dynamodbav:"chosen_at,omitempty"`
}

// storedDefinition is the JSON in storedPoll.Original. It is apart from poll.Definition so that the API can grow and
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
		ShowNames: d.ShowNames,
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
		Title: s.Title, Capacity: s.Capacity, Schedule: (*poll.Schedule)(s.Schedule), MaxChoices: s.MaxChoices,
		OpensAt: s.OpensAt, ClosesAt: s.ClosesAt, WhenFull: poll.WhenFull(s.WhenFull), Public: s.Public,
		Description: s.Description, Waitlist: s.Waitlist, Final: s.Final, Codes: s.Codes,
		RecordRefusals: s.RecordRefusals, Notify: s.Notify, Guests: s.Guests, GuestsPerAddress: s.GuestsPerAddress,
		ShowNames: s.ShowNames,
	}
	for _, option := range s.Options {
		d.Options = append(d.Options, poll.Option(option))
	}
	return d.Normalized()
}

// encodeNewPoll is for a poll that has not changed yet.
func encodeNewPoll(p poll.Poll) (dynamo.Item, error) {
	original, err := json.Marshal(storeDefinition(p.Original))
	stored := storedPoll{
		ID: p.ID, Incarnation: p.Incarnation, Original: string(original), CreatedAt: dynamo.Instant(p.CreatedAt),
		MarkCopies: p.MarkCopies, Title: p.Title, Seats: p.Capacity,
		OpensAt: dynamo.Instant(p.OpensAt), ClosesAt: dynamo.Instant(p.ClosesAt),
		Terms: p.Terms, SeatBlocks: p.SeatBlocks, LineSeats: p.LineSeats,
	}
	if p.Schedule != nil {
		stored.Slots = encodeSlots(p.Slots, p.Schedule.SlotLength())
	}
	return pollKind.EncodeAs(formatOf(p), stored), err
}

func decodePoll(item dynamo.Item) (poll.Poll, error) {
	s, err := pollKind.Decode(item)
	if err != nil {
		return poll.Poll{}, err
	}
	var original storedDefinition
	if err := json.Unmarshal([]byte(s.Original), &original); err != nil {
		return poll.Poll{}, fmt.Errorf("stored definition of poll %s: %w", s.ID, err)
	}
	p := poll.Poll{
		ID: s.ID, Incarnation: s.Incarnation, Original: original.definition(), CreatedAt: time.Time(s.CreatedAt),
		Terms: s.Terms, SeatBlocks: s.SeatBlocks, MarkCopies: s.MarkCopies, LineSeats: s.LineSeats,
		Filled: s.Filled, Closing: s.Closing, Deleting: s.Deleting,
		ClosedAt: s.ClosedAt.Time(), ChosenStart: s.ChosenStart.Time(), ChosenAt: s.ChosenAt.Time(),
	}
	p.Definition = p.Original
	p.Title, p.Capacity, p.OpensAt, p.ClosesAt = s.Title, s.Seats, time.Time(s.OpensAt), time.Time(s.ClosesAt)
	if s.Description != nil {
		p.Description = *s.Description
	}
	if p.Schedule == nil {
		return p, nil
	}
	zone, err := p.Schedule.Zone()
	if err == nil {
		p.Slots = decodeSlots(s.Slots, p.Schedule.SlotLength(), zone)
	}
	return p, err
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

func decodeSlots(runs []byte, length time.Duration, zone *time.Location) []time.Time {
	var slots []time.Time
	for ; len(runs) >= slotRunBytes; runs = runs[slotRunBytes:] {
		start := time.Unix(int64(binary.BigEndian.Uint64(runs)), 0).In(zone)
		for i := range binary.BigEndian.Uint16(runs[8:]) {
			slots = append(slots, start.Add(time.Duration(i)*length))
		}
	}
	return slots
}
