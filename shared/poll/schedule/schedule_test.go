package schedule

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

// changes is a day on which each zone's clocks change: by an hour, by half an
// hour, at midnight, and by a whole day.
var changes = [][2]string{
	{"Europe/Berlin", "2027-03-28"}, {"Europe/Berlin", "2027-10-31"}, {"America/New_York", "2027-11-07"},
	{"Australia/Lord_Howe", "2027-04-04"}, {"Australia/Lord_Howe", "2027-10-03"}, {"America/Santiago", "2027-04-04"},
	{"America/Havana", "2027-03-14"}, {"Pacific/Apia", "2011-12-30"}, {"Asia/Kathmandu", "2027-03-01"},
}

func drawSchedule(t *rapid.T) (s Schedule, start, end int) {
	change := rapid.SampledFrom(changes).Draw(t, "change")
	day, _ := time.Parse(time.DateOnly, change[1])
	clock := func(minutes int) string { return fmt.Sprintf("%02d:%02d", minutes/60, minutes%60) }
	start, end = 30*rapid.IntRange(0, 6).Draw(t, "start"), minutesPerDay-30*rapid.IntRange(0, 36).Draw(t, "end")
	return Schedule{
		TimeZone: change[0], From: day.AddDate(0, 0, -1).Format(time.DateOnly),
		To:       day.AddDate(0, 0, 1).Format(time.DateOnly),
		DayStart: clock(start), DayEnd: clock(end),
		SlotMinutes:     rapid.SampledFrom([]int{15, 30, 45, 60}).Draw(t, "slot"),
		DurationMinutes: 15 * rapid.IntRange(1, 8).Draw(t, "duration"),
	}, start, end
}

func TestSlotsAreJustTheInstantsAtWhichTheWallClockShowsOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, start, end := drawSchedule(t)
		zone, _ := s.Zone()
		from, _ := time.Parse(time.DateOnly, s.From)
		var want []time.Time
		for quarter := -100; quarter < 500; quarter++ {
			at := from.Add(time.Duration(quarter) * 15 * time.Minute).In(zone)
			date, minute := at.Format(time.DateOnly), at.Hour()*60+at.Minute()
			if s.From <= date && date <= s.To && minute >= start && minute+s.SlotMinutes <= end &&
				(minute-start)%s.SlotMinutes == 0 {
				want = append(want, at)
			}
		}
		if got, err := s.Slots(); !slices.EqualFunc(got, want, time.Time.Equal) {
			t.Fatalf("got %v (%v), want %v", got, err, want)
		}
	})
}

func TestTheBestTimesMatchATallyMinuteByMinute(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, _, _ := drawSchedule(t)
		// Slots that divide every clock change neither overlap nor leave gaps.
		s.SlotMinutes = min(s.SlotMinutes, 30)
		slots, _ := s.Slots()
		var attendees []Attendee
		want := make([]meeting, len(slots))
		for range rapid.IntRange(1, 5).Draw(t, "voters") {
			var choices []int
			free := map[int64]bool{}
			for i, busy := range rapid.SliceOfN(rapid.IntRange(0, 3), len(slots), len(slots)).Draw(t, "ballot") {
				if busy < 3 {
					choices = append(choices, i)
					for minute := range int64(s.SlotMinutes) {
						free[slots[i].Unix()/60+minute] = true
					}
				}
			}
			attendees = append(attendees, NewAttendee("", "", choices))
			for i, start := range slots {
				minute := int64(0)
				for free[start.Unix()/60+minute] && minute < int64(s.DurationMinutes) {
					minute++
				}
				if minute == int64(s.DurationMinutes) {
					want[i] = meeting{Start: start, End: start.Add(time.Duration(minute) * time.Minute),
						Available: want[i].Available + 1}
				}
			}
		}
		nobody := func(m meeting) bool { return m.Available == 0 }
		want = slices.DeleteFunc(want, nobody)
		slices.SortStableFunc(want, func(a, b meeting) int { return b.Available - a.Available })
		got := slices.DeleteFunc(bestOf(s, slots, attendees), nobody)
		if !slices.Equal(got, want[:min(10, len(want))]) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func bestOf(s Schedule, slots []time.Time, attendees []Attendee) (best []meeting) {
	for _, c := range s.Attendance(slots, attendees, false, time.Time{}).Best {
		best = append(best, meeting{Start: slots[c.Slot], End: s.End(slots[c.Slot]), Available: c.Available})
	}
	return best
}

type meeting struct {
	Start, End time.Time
	Available  int
}

func TestWindowsThatHaveBegunRankAfterThoseStillToCome(t *testing.T) {
	s := Schedule{TimeZone: "UTC", From: "2027-03-02", To: "2027-03-04", SlotMinutes: 1440}.Normalized()
	slots, _ := s.Slots()
	attendees := []Attendee{NewAttendee("a", "", []int{0, 2}), NewAttendee("b", "", []int{0})}
	var got []int
	for _, c := range s.Attendance(slots, attendees, false, slots[0]).Best {
		got = append(got, c.Slot)
	}
	if !slices.Equal(got, []int{2, 1, 0}) {
		t.Errorf("the order is %v", got)
	}
}

func TestMoreDaysLeaveEverySlotWhereItWas(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		whole, _, _ := drawSchedule(t)
		short := whole
		short.To = short.From
		first, err := short.Slots()
		if err != nil {
			t.Fatal(err)
		}
		want, _ := whole.Slots()
		if got, slots, err := short.Extend(first, whole.To); got != whole || !slices.EqualFunc(slots, want, time.Time.Equal) {
			t.Fatalf("got %+v with %v (%v), want %v", got, slots, err, want)
		}
		if _, _, err := whole.Extend(want, short.To); err == nil {
			t.Fatal("days were removed")
		}
	})
}

func TestAMeetingOfWholeDaysSpansAClockChange(t *testing.T) {
	for _, c := range []struct {
		from, to string
		slot     int
		want     []string
	}{
		{"2027-03-27", "2027-03-29", 1440, []string{"27T00:00+01 to 29T00:00+02", "28T00:00+01 to 30T00:00+02"}},
		{"2027-10-30", "2027-11-01", 1440, []string{"30T00:00+02 to 01T00:00+01", "31T00:00+02 to 02T00:00+01"}},
		{"2027-03-27", "2027-03-28", 720, []string{"27T00:00+01 to 29T00:00+02"}},
	} {
		s := Schedule{TimeZone: "Europe/Berlin", From: c.from, To: c.to, SlotMinutes: c.slot,
			DurationMinutes: 2880}.Normalized()
		slots, err := s.Slots()
		var got []string
		for _, m := range bestOf(s, slots, nil) {
			got = append(got, m.Start.Format("02T15:04-07")+" to "+m.End.Format("02T15:04-07"))
		}
		if err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%+v: got %v (%v)", c, got, err)
		}
	}
}

func TestADayThatEndsBeforeItStartsRunsPastMidnight(t *testing.T) {
	s := Schedule{
		TimeZone: "Asia/Seoul", From: "2027-03-02", To: "2027-03-03", DayStart: "23:00", DayEnd: "01:00",
		SlotMinutes: 60, DurationMinutes: 120,
	}
	slots, err := s.Slots()
	var got []string
	for _, slot := range slots {
		got = append(got, slot.Format("02T15"))
	}
	if want := []string{"02T23", "03T00", "03T23", "04T00"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v (%v), want %v", got, err, want)
	}
	if got := s.Windows(slots); !slices.Equal(got, []int{0, 2}) {
		t.Errorf("meetings start at the slots %v", got)
	}
}
