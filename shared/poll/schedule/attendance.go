package schedule

import (
	"cmp"
	"slices"
	"time"
)

const (
	bestTimes = 10
	// nameBytesPerView is shared among the slots, so that a view fits in a Lambda's reply.
	nameBytesPerView = 1 << 20
	// bytesPerName is added to each name's length, so that very short ones do not make the lists very long.
	bytesPerName = 16
)

// Attendance is who can come when.
type Attendance struct {
	// Slots is by slot index, and Best is the best meetings in order of rank.
	Slots, Best []Count
	// Voters has an entry for each attendee, and so has Names if names are shown.
	Names, Voters []string
}

// Count is who can attend a slot, or a whole meeting that starts at one.
type Count struct {
	Slot, Available int
	// Attendees holds indexes into Names and Voters. For a slot it may hold only some.
	Attendees []int
}

// Attendee is one person's answer. Its slots are kept as runs, since people mark hours and not slots.
type Attendee struct {
	voter, name string
	runs        []run
}

// run is the slots from first up to, but not including, end.
type run struct{ first, end int32 }

// NewAttendee takes slot indexes in rising order.
func NewAttendee(voter, name string, slots []int) Attendee {
	a := Attendee{voter: voter, name: name}
	for _, slot := range slots {
		if last := len(a.runs) - 1; last >= 0 && int(a.runs[last].end) == slot {
			a.runs[last].end++
		} else {
			a.runs = append(a.runs, run{first: int32(slot), end: int32(slot) + 1})
		}
	}
	return a
}

// Attendance counts who can attend each slot, and ranks the meetings: those still to come first, then by attendance,
// then the earliest. It sorts attendees.
func (s Schedule) Attendance(slots []time.Time, attendees []Attendee, showNames bool, now time.Time) Attendance {
	slices.SortFunc(attendees, func(a, b Attendee) int {
		return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.voter, b.voter))
	})
	perMeeting := s.slotsPerMeeting()
	t := Attendance{Slots: make([]Count, len(slots)), Voters: []string{}}
	byStart, nameBytes := make([]int, len(slots)), make([]int, len(slots))
	for i, a := range attendees {
		t.Voters = append(t.Voters, a.voter)
		if showNames {
			t.Names = append(t.Names, a.name)
		}
		for _, run := range a.runs {
			for slot := int(run.first); slot < int(run.end); slot++ {
				t.Slots[slot].Available++
				if slot+perMeeting <= int(run.end) {
					byStart[slot]++
				}
				if showNames && a.name != "" && nameBytes[slot] < nameBytesPerView/len(slots) {
					t.Slots[slot].Attendees = append(t.Slots[slot].Attendees, i)
					nameBytes[slot] += len(a.name) + bytesPerName
				}
			}
		}
	}
	score := func(start int) int {
		if slots[start].After(now) {
			return byStart[start] + len(attendees) + 1
		}
		return byStart[start]
	}
	starts := s.Windows(slots)
	slices.SortStableFunc(starts, func(a, b int) int { return score(b) - score(a) })
	for _, start := range starts[:min(len(starts), bestTimes)] {
		best := Count{Slot: start, Available: byStart[start]}
		covers := func(r run) bool { return int(r.first) <= start && start+perMeeting <= int(r.end) }
		for i, a := range attendees {
			if slices.ContainsFunc(a.runs, covers) {
				best.Attendees = append(best.Attendees, i)
			}
		}
		t.Best = append(t.Best, best)
	}
	return t
}
