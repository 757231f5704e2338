package main

import (
	"strings"
	"testing"
	"time"

	"headcount/client"
	"headcount/infra/test/testbed"
	"headcount/shared/app/notify"
)

func TestGivenUpEventsAreListedAndThenResentOrDiscarded(t *testing.T) {
	t.Parallel()
	s := testbed.NewPolls(t, testbed.Settings{
		"HEADCOUNT_WEBHOOK_URL":    "http://" + testbed.FreeAddress(t),
		"HEADCOUNT_WEBHOOK_SECRET": "whsec_0123456789abcdef0123456789abcdef",
	})
	sh := shellOn(t, s)
	testbed.Contains(t, sh.ok("events", "list"), "There are no given-up events.")
	sh.ok(strings.Fields("polls create drop --title T --capacity 5 --notify")...)
	for _, voter := range []string{"ann", "bo", "cy"} {
		sh.ok("polls", "cast", "drop", voter)
	}
	s.Advance(4 * 24 * time.Hour)
	job, err := notify.Open(s.Host())
	testbed.Must(t, err)
	testbed.Must(t, job.Drain(t.Context()))

	kept := func() []client.GivenUpEvent {
		return parsed[map[string][]client.GivenUpEvent](t, sh.ok("events", "list", "--json"))["events"]
	}
	events := kept()
	if len(events) != 3 {
		t.Fatalf("want three events in %+v", events)
	}
	testbed.Equal(t, "an event's ballot", events[0].Data.Ballot.State, "seated")
	testbed.Contains(t, sh.ok("events", "list"), events[0].ID+"  ballot.seated  drop")
	testbed.Contains(t, sh.fails("events", "discard", ""), "the id is empty")
	testbed.Contains(t, sh.ok("events", "discard", "msg_unknown"), "Discarded 0 events.")
	testbed.Contains(t, sh.ok("events", "discard", events[0].ID), "Discarded 1 event.")
	testbed.Equal(t, "events left", kept(), events[1:])
	testbed.Contains(t, sh.ok("events", "resend"), "Queued 2 events again.")
	testbed.Equal(t, "events left", len(kept()), 0)
}
