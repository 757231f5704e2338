package tally_test

import (
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"headcount/infra/test/booth"
	"headcount/infra/test/testbed"
)

func TestTheBestTimesAreThoseThatMostCanAttendWhole(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 10, booth.Seoul)
	b.SetTime(booth.Opening)
	testbed.Equal(t, "with no ballots", b.BestTimes()[:2], []string{"02T09:00-10:00=0", "02T09:30-10:30=0"})
	b.Cast("all morning", booth.SeoulSlots("02T09:00", "02T09:30", "02T10:00", "02T10:30")...).Want("201")
	b.Cast("from ten", "2027-03-02T01:00:00Z", "2027-03-01T20:30:00-05:00").Want("201")
	b.Cast("halves", booth.SeoulSlots("02T09:00", "02T10:00", "02T23:30", "03T09:00")...).Want("201")
	testbed.Equal(t, "times", b.BestTimes()[:4],
		[]string{"02T10:00-11:00=2", "02T09:00-10:00=1", "02T09:30-10:30=1", "02T10:30-11:30=0"})
	testbed.Equal(t, "at ten", b.Audit(3)["2027-03-02T10:00:00+09:00"], 3)

	b.Cast("from ten", booth.SeoulSlots("02T10:00", "02T10:30")...).Want("200")
	b.Cast("halves", booth.SeoulSlots("03T23:00", "03T23:30")...).Want("200")
	b.Withdraw("all morning").Want("204")
	b.Erase("halves").Want("204")
	testbed.Equal(t, "times", b.BestTimes()[:3], []string{"02T10:00-11:00=1", "03T23:00-00:00=1", "02T09:00-10:00=0"})

	noSlots := booth.SeoulSlots("02T09:15", "02T08:30", "04T09:00")
	for _, choice := range append(noSlots, "2027-03-02 09:00", "2027-03-02T09:00:00") {
		b.Cast("v", choice).Want("422 invalid_request")
	}
	booth.NewPoll(b.Stack, "vote", 1, booth.Options)
	b.Backend("GET /v1/polls/vote/best-times", "").Want("422 invalid_request")
}

func TestSlotsFollowTheWallClockAcrossClockChanges(t *testing.T) {
	t.Parallel()
	s := booth.NewStack(t)
	for i, c := range []struct {
		from, to, start, end string
		want                 []string
	}{
		{"2027-03-27", "2027-03-28", "16:00", "16:30", []string{"27 16:00+01", "28 16:00+02"}},
		{"2027-03-28", "2027-03-28", "01:30", "03:30", []string{"28 01:30+01", "28 03:00+02"}},
		{"2027-10-31", "2027-10-31", "02:00", "03:30",
			[]string{"31 02:00+02", "31 02:30+02", "31 02:00+01", "31 02:30+01", "31 03:00+01"}},
	} {
		b := booth.NewPoll(s, fmt.Sprint(i), 5, fmt.Sprintf(`, "schedule": {"time_zone": "Europe/Berlin",
			"from": %q, "to": %q, "day_start": %q, "day_end": %q}`, c.from, c.to, c.start, c.end))
		var got, choices []string
		for _, slot := range b.Read().Slots {
			got, choices = append(got, slot.Start.Format("02 15:04-07")), append(choices, slot.Start.UTC().Format(time.RFC3339))
		}
		testbed.Equal(t, "slots", got, c.want)
		b.Cast("v", choices...).Want("201")
		testbed.Equal(t, "slots chosen", len(b.Audit(1)), len(c.want))
	}
}

func TestNamesShowOnlyWhereTheyAreAskedForAndVotersOnlyToTheBackend(t *testing.T) {
	t.Parallel()
	s := booth.NewStack(t)
	s.SetTime(booth.Opening)
	const nine = `"choices": ["2027-03-02T09:00:00+09:00", "2027-03-02T09:30:00+09:00"]`
	shown, hidden := booth.NewPoll(s, "shown", 5, booth.Seoul+`, "public": true, "show_names": true`),
		booth.NewPoll(s, "hidden", 5, booth.Seoul+`, "public": true`)
	for _, b := range []booth.Poll{shown, hidden} {
		b.ForVoter("PUT", "/ballot", "voter-1", `{"name": "Typo", `+nine+`}`).Want("201")
		b.ForVoter("PUT", "/ballot", "voter-1", `{"name": " 가마 ", `+nine+`}`).Want("200")
		testbed.Contains(t, b.ForVoter("PUT", "/ballot", "voter-1", `{`+nine+`}`).Body, `"name":"가마"`)
		b.ForVoter("PUT", "/ballot", "voter-2", `{`+nine+`}`).Want("201")
		b.ForVoter("PUT", "/ballot", "voter-3",
			`{"name": "`+strings.Repeat("가", 81)+`", `+nine+`}`).Want("422 invalid_request")
		testbed.Contains(t, b.Backend("GET "+b.Path+"/best-times", "").Body, `"available":2,"voters":["voter-2","voter-1"]`)
	}
	for _, route := range []string{"", "/best-times"} {
		for range 2 {
			public := s.Do("GET "+shown.Path+route, "").Body
			testbed.Contains(t, public, `"available":2,"names":["가마"]`)
			testbed.Lacks(t, public, "voter-")
			testbed.Lacks(t, s.Do("GET "+hidden.Path+route, "").Body, "가마", "voter-")
		}
	}
	shown.Erase("voter-1").Want("204")
	hidden.Erase("voter-1").Want("204")
	testbed.Lacks(t, shown.EverythingStored(), "가마")
}

func TestAChosenTimeClosesTheAppointmentAndGivesACalendarEvent(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 5, booth.Seoul)
	b.Patch(`{"title": "Kiln, glaze; ` + strings.Repeat("가마", 40) + `", "description": "One\r\nEND:VEVENT"}`).Want("200")
	choose := func(start string) testbed.Response {
		return b.Backend("PUT "+b.Path+"/chosen", `{"start": "`+start+`"}`)
	}
	b.Backend("GET "+b.Path+"/chosen.ics", "").Want("404 time_not_chosen")
	choose("2027-03-02T23:30:00+09:00").Want("422 invalid_request")
	testbed.Contains(t, choose("2027-03-02T00:00:00Z").Want("200").Body, `"status":"closed"`,
		`"chosen":{"start":"2027-03-02T09:00:00+09:00","end":"2027-03-02T10:00:00+09:00"}`)
	b.Cast("late", booth.SeoulSlots("02T09:00")...).Want("409 poll_closed")
	choose("2027-03-03T10:00:00+09:00").Want("200")
	b.Advance(time.Second)
	event := b.Do("GET "+b.Path+"/chosen.ics", "", testbed.Bearer(b.Token("v", "p"))...).Want("200").Body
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
	b := booth.New(t, 5, booth.Seoul)
	b.SetTime(booth.Opening)
	b.Seat(2, booth.SeoulSlots("02T09:00", "02T09:30")...)
	b.Cast("late riser", booth.SeoulSlots("03T23:00", "03T23:30")...).Want("201")
	testbed.Equal(t, "before", b.BestTimes()[:2], []string{"02T09:00-10:00=2", "03T23:00-00:00=1"})
	b.SetTime("2027-03-03T22:15:00+09:00")
	testbed.Equal(t, "after", b.BestTimes()[:3], []string{"03T23:00-00:00=1", "03T22:30-23:30=0", "02T09:00-10:00=2"})
}

func TestOnlyAKeyThatMayReadBallotsSeesWhoCanAttend(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 5, booth.Seoul)
	b.SetTime(booth.Opening)
	b.Seat(1, booth.SeoulSlots("02T09:00", "02T09:30")...)
	testbed.Lacks(t, b.Do("GET "+b.Path+"/best-times", "", b.Key("polls:vote")...).Want("200").Body, booth.Voter(0))
	testbed.Contains(t, b.Do("GET "+b.Path+"/best-times", "", b.Key("polls:read")...).Want("200").Body, booth.Voter(0))
}
