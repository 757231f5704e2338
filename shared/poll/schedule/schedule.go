// Package schedule lays out the slots of an appointment, and finds the times that most can attend. It does no I/O.
package schedule

import (
	"cmp"
	"slices"
	"time"
	_ "time/tzdata" // The Lambda image need not have zone files.

	"headcount/shared/platform/fault"
)

const (
	maxSlots      = 3000
	minutesPerDay = 24 * 60
)

// Schedule lays out the slots of an appointment by the clock on the wall.
type Schedule struct {
	TimeZone        string `json:"time_zone" example:"Asia/Seoul" doc:"An IANA time zone."`
	From            string `json:"from" example:"2027-03-02" doc:"The first day."`
	To              string `json:"to" example:"2027-03-06" doc:"The last day, which is included."`
	DayStart        string `json:"day_start" required:"false" example:"09:00" doc:"00:00 by default."`
	DayEnd          string `json:"day_end" required:"false" example:"18:00" doc:"24:00 by default. One before day_start is on the next day."`
	SlotMinutes     int    `json:"slot_minutes" required:"false" minimum:"1" maximum:"1440" doc:"30 by default."`
	DurationMinutes int    `json:"duration_minutes" required:"false" minimum:"1" maximum:"4320000" doc:"The length of the meeting; one slot by default."`
}

// Normalized fills in the defaults.
func (s Schedule) Normalized() Schedule {
	s.DayStart, s.DayEnd = cmp.Or(s.DayStart, "00:00"), cmp.Or(s.DayEnd, "24:00")
	s.SlotMinutes = cmp.Or(s.SlotMinutes, 30)
	s.DurationMinutes = cmp.Or(s.DurationMinutes, s.SlotMinutes)
	return s
}

// SlotLength is how long one slot lasts.
func (s Schedule) SlotLength() time.Duration { return time.Duration(s.SlotMinutes) * time.Minute }

// Zone is the schedule's time zone.
func (s Schedule) Zone() (*time.Location, error) {
	zone, err := time.LoadLocation(s.TimeZone)
	if err != nil || s.TimeZone == "" || s.TimeZone == "Local" {
		return nil, fault.InvalidField("schedule.time_zone",
			"time_zone %.80q is not an IANA zone such as Asia/Seoul", s.TimeZone)
	}
	return zone, nil
}

// Slots lists the start of each real slot in time order. A wall-clock time
// that a clock change skips gives no slot, and one that it repeats gives two.
func (s Schedule) Slots() ([]time.Time, error) {
	zone, zoneErr := s.Zone()
	from, fromErr := parseDate("from", s.From)
	to, toErr := parseDate("to", s.To)
	start, startErr := parseClock("day_start", s.DayStart)
	end, endErr := parseClock("day_end", s.DayEnd)
	if end < start {
		end += minutesPerDay
	}
	switch err := cmp.Or(zoneErr, fromErr, toErr, startErr, endErr); {
	case err != nil:
		return nil, err
	case from.After(to):
		return nil, fault.InvalidField("schedule.to", "the schedule's from is after its to; swap them")
	case s.SlotMinutes < 1 || start+s.SlotMinutes > end:
		return nil, fault.InvalidField("schedule.day_end",
			"day_end must be at least one slot after day_start; midnight is 24:00")
	}
	var slots []time.Time
	for day := from; !day.After(to); day = day.AddDate(0, 0, 1) {
		for minute := start; minute+s.SlotMinutes <= end; minute += s.SlotMinutes {
			slots = append(slots, instants(day.Add(time.Duration(minute)*time.Minute), zone)...)
		}
		if len(slots) > maxSlots {
			return nil, fault.InvalidField("schedule.to",
				"the schedule has more than %d slots; use fewer days or longer slots", maxSlots)
		}
	}
	slices.SortFunc(slots, time.Time.Compare)
	if len(s.Windows(slots)) == 0 {
		return nil, fault.InvalidField("schedule.duration_minutes",
			"no day of the schedule has room for a meeting of %d minutes; lower duration_minutes", s.DurationMinutes)
	}
	return slots, nil
}

// Extend returns the schedule with a later last day, and its slots. Those that it had stay as they are, even if the
// zone's rules have changed since, so that every stored choice keeps its time.
func (s Schedule) Extend(slots []time.Time, to string) (Schedule, []time.Time, error) {
	if _, err := parseDate("to", to); err != nil || to == s.To {
		return s, slots, err
	}
	if to < s.To {
		return s, nil, fault.InvalidField("schedule.to", "days can only be added; send a date after %s", s.To)
	}
	s.To = to
	all, err := s.Slots()
	added := slices.DeleteFunc(all, func(t time.Time) bool { return !t.After(slots[len(slots)-1]) })
	return s, slices.Concat(slots, added), err
}

// instants finds when a zone's clocks show wall, which is given as if in UTC.
func instants(wall time.Time, zone *time.Location) []time.Time {
	var found []time.Time
	for _, days := range []int{-1, 1} {
		_, offset := wall.AddDate(0, 0, days).In(zone).Zone()
		instant := wall.Add(-time.Duration(offset) * time.Second).In(zone)
		if _, actual := instant.Zone(); actual == offset && !slices.ContainsFunc(found, instant.Equal) {
			found = append(found, instant)
		}
	}
	return found
}

func parseDate(field, text string) (time.Time, error) {
	date, err := time.Parse(time.DateOnly, text)
	if err != nil || date.Year() < 1980 || date.Year() > 9998 {
		return date, fault.InvalidField("schedule."+field,
			"the schedule's %s must be a date such as 2027-03-02, in the years 1980 to 9998", field)
	}
	return date, nil
}

// parseClock returns minutes since midnight.
func parseClock(field, text string) (int, error) {
	if text == "24:00" {
		return minutesPerDay, nil
	}
	clock, err := time.Parse("15:04", text)
	if err != nil {
		return 0, fault.InvalidField("schedule."+field, "%s must be a time from 00:00 to 24:00", field)
	}
	return clock.Hour()*60 + clock.Minute(), nil
}

// slotsPerMeeting is how many slots a meeting reaches into.
func (s Schedule) slotsPerMeeting() int {
	return (s.DurationMinutes + s.SlotMinutes - 1) / s.SlotMinutes
}

// byTheWall is true if a meeting is measured on the wall clock. One that lasts days, in slots longer than any clock
// change, covers the same slots whether those days have 23 hours or 25.
func (s Schedule) byTheWall() bool { return s.DurationMinutes >= minutesPerDay && s.SlotMinutes > 60 }

// between is the time from one slot's start to a later one's.
func (s Schedule) between(earlier, later time.Time) time.Duration {
	if !s.byTheWall() {
		return later.Sub(earlier)
	}
	return wallClock(later).Sub(wallClock(earlier))
}

// wallClock is what the zone's clocks show at an instant, given as if in UTC.
func wallClock(instant time.Time) time.Time {
	_, offset := instant.Zone()
	return instant.UTC().Add(time.Duration(offset) * time.Second)
}

// adjoin is true if nothing lies between two slots, in real time or on the wall clock. The two differ where a clock
// change makes a slot longer.
func (s Schedule) adjoin(earlier, later time.Time) bool {
	return later.Sub(earlier) <= s.SlotLength() || wallClock(later).Sub(wallClock(earlier)) == s.SlotLength()
}

// Windows lists the slots at which a meeting can start and run without a gap.
func (s Schedule) Windows(slots []time.Time) []int {
	var starts []int
	unbroken, needed := 0, s.slotsPerMeeting()
	for i := range slots {
		unbroken++
		if i > 0 && !s.adjoin(slots[i-1], slots[i]) {
			unbroken = 1
		}
		first := i + 1 - needed
		if unbroken >= needed && s.between(slots[first], slots[i]) >= time.Duration(needed-1)*s.SlotLength() {
			starts = append(starts, first)
		}
	}
	return starts
}

// End is when a meeting that starts at a slot is over.
func (s Schedule) End(start time.Time) time.Time {
	if !s.byTheWall() {
		return start.Add(time.Duration(s.DurationMinutes) * time.Minute)
	}
	year, month, day := start.Date()
	return time.Date(year, month, day, start.Hour(), start.Minute()+s.DurationMinutes, 0, 0, start.Location())
}
