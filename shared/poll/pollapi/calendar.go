package pollapi

import (
	"context"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"headcount/shared/poll"
	"headcount/shared/web"
)

// Choice is the time on which to settle an appointment.
type Choice struct {
	Start time.Time `json:"start" doc:"The start of a slot from which the whole meeting fits, in any offset."`
}

type chooseParams struct {
	Target
	Body Choice
}

func (a api) choose(ctx context.Context, in *chooseParams) (*web.Reply[poll.View], error) {
	p, err := a.Polls.Choose(ctx, in.ID, in.Body.Start)
	return a.changed(ctx, p, err)
}

func (a api) calendar(ctx context.Context, in *Target) (*download, error) {
	view, err := a.view(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	if view.Chosen == nil {
		return nil, poll.ErrNotChosen
	}
	return newDownload("text/calendar; charset=utf-8", in.ID+".ics", calendarEvent(view)), nil
}

var escapeCalendarText = strings.NewReplacer(`\`, `\\`, ";", `\;`, ",", `\,`, "\n", `\n`).Replace

// calendarEvent follows RFC 5545. The UID stays and the SEQUENCE rises, so a time that is chosen again moves the
// event in a calendar instead of adding a second one.
func calendarEvent(view poll.View) []byte {
	utc := func(t time.Time) string { return t.UTC().Format("20060102T150405Z") }
	lines := []string{
		"BEGIN:VCALENDAR", "VERSION:2.0", "PRODID:-//Headcount//Appointments//EN", "BEGIN:VEVENT",
		fmt.Sprintf("UID:%s-%d@headcount", view.ID, view.CreatedAt.UnixMilli()),
		fmt.Sprintf("SEQUENCE:%d", max(0, view.Chosen.At.Unix()-view.CreatedAt.Unix())),
		"DTSTAMP:" + utc(view.Chosen.At), "DTSTART:" + utc(view.Chosen.Start), "DTEND:" + utc(view.Chosen.End),
		"SUMMARY:" + escapeCalendarText(view.Title),
	}
	if view.Description != "" {
		lines = append(lines, "DESCRIPTION:"+escapeCalendarText(view.Description))
	}
	var file []byte
	for _, line := range append(lines, "END:VEVENT", "END:VCALENDAR") {
		file = appendFolded(file, line)
	}
	return file
}

// appendFolded breaks a line into lines of at most 75 bytes, and never within a character.
func appendFolded(file []byte, line string) []byte {
	const maxBytes = 75
	width := 0
	for _, r := range line {
		width += utf8.RuneLen(r)
		if width > maxBytes {
			file, width = append(file, "\r\n "...), 1+utf8.RuneLen(r)
		}
		file = utf8.AppendRune(file, r)
	}
	return append(file, "\r\n"...)
}
