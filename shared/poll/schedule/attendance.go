package poll

import (
	"cmp"
	"context"
	"slices"
)

const (
	bestTimes = 10
	// maxBallotReaders bounds the appointments that one process tallies at a time, and so its memory.
	maxBallotReaders = 4
	// nameBytesPerView is shared among the slots of an appointment, so that its view fits in a Lambda's reply.
	nameBytesPerView = 1 << 20
	// bytesPerName is added to each name's length, so that very short ones do not make the lists very long.
	bytesPerName = 16
)

// Attendance is who can attend a slot, or a whole meeting that starts at one.
type Attendance struct {
	Slot, Available int
	// Attendees holds indexes into the tally's Names and Voters. For a slot it may hold only some.
	Attendees []int
}

// attendee is a ballot of an appointment. Its choices are kept as runs, since people mark hours and not slots.
type attendee struct {
	voter, name string
	runs        []slotRun
}

// slotRun is the slots from first up to, but not including, end.
type slotRun struct{ first, end int32 }

func runsOf(choices Choices) []slotRun {
	var runs []slotRun
	for _, slot := range choices {
		if last := len(runs) - 1; last >= 0 && int(runs[last].end) == slot {
			runs[last].end++
		} else {
			runs = append(runs, slotRun{first: int32(slot), end: int32(slot) + 1})
		}
	}
	return runs
}

// readAttendees reads every ballot of an appointment, of which there are at most 1,000.
func (s *Service) readAttendees(ctx context.Context, p Poll) ([]attendee, error) {
	s.makeBallotReaders.Do(func() { s.ballotReaders = make(chan struct{}, maxBallotReaders) })
	select {
	case s.ballotReaders <- struct{}{}:
		defer func() { <-s.ballotReaders }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	var attendees []attendee
	for ballot, err := range s.eachBallot(ctx, p) {
		if err != nil {
			return nil, err
		}
		attendees = append(attendees, attendee{voter: ballot.Voter, name: ballot.Name, runs: runsOf(ballot.Choices)})
	}
	slices.SortFunc(attendees, func(a, b attendee) int {
		return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.voter, b.voter))
	})
	return attendees, nil
}

// addAttendees counts who can attend each slot, and ranks the meetings by attendance, earliest first on ties.
func (t *Tally) addAttendees(p Poll, attendees []attendee) {
	perMeeting := p.Schedule.slotsPerMeeting()
	t.Slots, t.Voters = make([]Attendance, len(p.Slots)), []string{}
	byStart, nameBytes := make([]int, len(p.Slots)), make([]int, len(p.Slots))
	for i, a := range attendees {
		t.Voters = append(t.Voters, a.voter)
		if p.ShowNames {
			t.Names = append(t.Names, a.name)
		}
		for _, run := range a.runs {
			for slot := int(run.first); slot < int(run.end); slot++ {
				t.Slots[slot].Available++
				if slot+perMeeting <= int(run.end) {
					byStart[slot]++
				}
				if p.ShowNames && a.name != "" && nameBytes[slot] < nameBytesPerView/len(p.Slots) {
					t.Slots[slot].Attendees = append(t.Slots[slot].Attendees, i)
					nameBytes[slot] += len(a.name) + bytesPerName
				}
			}
		}
	}
	starts := p.Schedule.windows(p.Slots)
	slices.SortStableFunc(starts, func(a, b int) int { return byStart[b] - byStart[a] })
	for _, start := range starts[:min(len(starts), bestTimes)] {
		best := Attendance{Slot: start, Available: byStart[start]}
		covers := func(run slotRun) bool { return int(run.first) <= start && start+perMeeting <= int(run.end) }
		for i, a := range attendees {
			if slices.ContainsFunc(a.runs, covers) {
				best.Attendees = append(best.Attendees, i)
			}
		}
		t.Best = append(t.Best, best)
	}
}
