//go:build !real

package polls_test

import (
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"headcount/infra/test/testbed"
)

func (b booth) bestTimes() (times []string) {
	b.T.Helper()
	for _, m := range testbed.Decode[struct{ Times []timeView }](b.Backend("GET "+b.path+"/best-times", "")).Times {
		times = append(times, fmt.Sprint(m.Start.Format("02T15:04"), "-", m.End.Format("15:04"), "=", m.Available))
	}
	testbed.Equal(b.T, "how many times", len(times), 10)
	return times
}

func TestTheBestTimesAreThoseThatMostCanAttendWhole(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 10, seoul)
	b.SetTime(opening)
	testbed.Equal(t, "with no ballots", b.bestTimes()[:2], []string{"02T09:00-10:00=0", "02T09:30-10:30=0"})
	b.cast("all morning", seoulSlots("02T09:00", "02T09:30", "02T10:00", "02T10:30")...).Want("201")
	b.cast("from ten", "2027-03-02T01:00:00Z", "2027-03-01T20:30:00-05:00").Want("201")
	b.cast("halves", seoulSlots("02T09:00", "02T10:00", "02T23:30", "03T09:00")...).Want("201")
	testbed.Equal(t, "times", b.bestTimes()[:4],
		[]string{"02T10:00-11:00=2", "02T09:00-10:00=1", "02T09:30-10:30=1", "02T10:30-11:30=0"})
	testbed.Equal(t, "at ten", b.audit(3)["2027-03-02T10:00:00+09:00"], 3)

	b.cast("from ten", seoulSlots("02T10:00", "02T10:30")...).Want("200")
	b.cast("halves", seoulSlots("03T23:00", "03T23:30")...).Want("200")
	b.withdraw("all morning").Want("204")
	b.erase("halves").Want("204")
	testbed.Equal(t, "times", b.bestTimes()[:3], []string{"02T10:00-11:00=1", "03T23:00-00:00=1", "02T09:00-10:00=0"})

	noSlots := seoulSlots("02T09:15", "02T08:30", "04T09:00")
	for _, choice := range append(noSlots, "2027-03-02 09:00", "2027-03-02T09:00:00") {
		b.cast("v", choice).Want("422 invalid_request")
	}
	newPoll(b.Stack, "vote", 1, options).Backend("GET /v1/polls/vote/best-times", "").Want("422 invalid_request")
}

func TestSlotsFollowTheWallClockAcrossClockChanges(t *testing.T) {
	t.Parallel()
	s := newStack(t)
	for i, c := range []struct {
		from, to, start, end string
		want                 []string
	}{
		{"2027-03-27", "2027-03-28", "16:00", "16:30", []string{"27 16:00+01", "28 16:00+02"}},
		{"2027-03-28", "2027-03-28", "01:30", "03:30", []string{"28 01:30+01", "28 03:00+02"}},
		{"2027-10-31", "2027-10-31", "02:00", "03:30",
			[]string{"31 02:00+02", "31 02:30+02", "31 02:00+01", "31 02:30+01", "31 03:00+01"}},
	} {
		b := newPoll(s, fmt.Sprint(i), 5, fmt.Sprintf(`, "schedule": {"time_zone": "Europe/Berlin",
			"from": %q, "to": %q, "day_start": %q, "day_end": %q}`, c.from, c.to, c.start, c.end))
		var got, choices []string
		for _, slot := range b.read().Slots {
			got, choices = append(got, slot.Start.Format("02 15:04-07")), append(choices, slot.Start.UTC().Format(time.RFC3339))
		}
		testbed.Equal(t, "slots", got, c.want)
		b.cast("v", choices...).Want("201")
		testbed.Equal(t, "slots chosen", len(b.audit(1)), len(c.want))
	}
}

func TestNamesShowOnlyWhereTheyAreAskedForAndVotersOnlyToTheBackend(t *testing.T) {
	t.Parallel()
	s := newStack(t)
	s.SetTime(opening)
	const nine = `"choices": ["2027-03-02T09:00:00+09:00", "2027-03-02T09:30:00+09:00"]`
	shown, hidden := newPoll(s, "shown", 5, seoul+`, "public": true, "show_names": true`),
		newPoll(s, "hidden", 5, seoul+`, "public": true`)
	for _, b := range []booth{shown, hidden} {
		b.forVoter("PUT", "/ballot", "voter-1", `{"name": "Typo", `+nine+`}`).Want("201")
		b.forVoter("PUT", "/ballot", "voter-1", `{"name": " 가마 ", `+nine+`}`).Want("200")
		testbed.Contains(t, b.forVoter("PUT", "/ballot", "voter-1", `{`+nine+`}`).Body, `"name":"가마"`)
		b.forVoter("PUT", "/ballot", "voter-2", `{`+nine+`}`).Want("201")
		b.forVoter("PUT", "/ballot", "voter-3",
			`{"name": "`+strings.Repeat("가", 81)+`", `+nine+`}`).Want("422 invalid_request")
		testbed.Contains(t, b.Backend("GET "+b.path+"/best-times", "").Body, `"available":2,"voters":["voter-2","voter-1"]`)
	}
	for _, route := range []string{"", "/best-times"} {
		for range 2 {
			public := s.Do("GET "+shown.path+route, "").Body
			testbed.Contains(t, public, `"available":2,"names":["가마"]`)
			testbed.Lacks(t, public, "voter-")
			testbed.Lacks(t, s.Do("GET "+hidden.path+route, "").Body, "가마", "voter-")
		}
	}
	shown.erase("voter-1").Want("204")
	hidden.erase("voter-1").Want("204")
	testbed.Lacks(t, shown.everythingStored(), "가마")
}

func TestAChosenTimeClosesTheAppointmentAndGivesACalendarEvent(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 5, seoul)
	b.patch(`{"title": "Kiln, glaze; ` + strings.Repeat("가마", 40) + `", "description": "One\r\nEND:VEVENT"}`).Want("200")
	choose := func(start string) testbed.Response {
		return b.Backend("PUT "+b.path+"/chosen", `{"start": "`+start+`"}`)
	}
	b.Backend("GET "+b.path+"/chosen.ics", "").Want("404 time_not_chosen")
	choose("2027-03-02T23:30:00+09:00").Want("422 invalid_request")
	testbed.Contains(t, choose("2027-03-02T00:00:00Z").Want("200").Body, `"status":"closed"`,
		`"chosen":{"start":"2027-03-02T09:00:00+09:00","end":"2027-03-02T10:00:00+09:00"}`)
	b.cast("late", seoulSlots("02T09:00")...).Want("409 poll_closed")
	choose("2027-03-03T10:00:00+09:00").Want("200")
	b.Advance(time.Second)
	event := b.Do("GET "+b.path+"/chosen.ics", "", testbed.Bearer(b.Token("v", "p"))...).Want("200").Body
	testbed.Contains(t, strings.ReplaceAll(event, "\r\n ", ""),
		"\r\nDTSTART:20270303T010000Z\r\nDTEND:20270303T020000Z\r\n",
		`SUMMARY:Kiln\, glaze\; `+strings.Repeat("가마", 40)+"\r\n", `DESCRIPTION:One\nEND:VEVENT`)
	for line := range strings.SplitSeq(event, "\r\n") {
		if len(line) > 75 || !utf8.ValidString(line) {
			t.Errorf("the line %q is not folded well", line)
		}
	}
}

func TestWindowsThatHaveBegunRankLast(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 5, seoul)
	b.SetTime(opening)
	b.seat(2, seoulSlots("02T09:00", "02T09:30")...)
	b.cast("late riser", seoulSlots("03T23:00", "03T23:30")...).Want("201")
	testbed.Equal(t, "before", b.bestTimes()[:2], []string{"02T09:00-10:00=2", "03T23:00-00:00=1"})
	b.SetTime("2027-03-03T22:15:00+09:00")
	testbed.Equal(t, "after", b.bestTimes()[:3], []string{"03T23:00-00:00=1", "03T22:30-23:30=0", "02T09:00-10:00=2"})
}

func TestOnlyAKeyThatMayReadBallotsSeesWhoCanAttend(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 5, seoul)
	b.SetTime(opening)
	b.seat(1, seoulSlots("02T09:00", "02T09:30")...)
	testbed.Lacks(t, b.Do("GET "+b.path+"/best-times", "", b.key("polls:vote")...).Want("200").Body, voter(0))
	testbed.Contains(t, b.Do("GET "+b.path+"/best-times", "", b.key("polls:read")...).Want("200").Body, voter(0))
}
