package e2e_test

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"headcount/infra/test/testbed"
)

// formatTwo was stored by the release's own binary. samplePolls in infra/test/upgrade tells each poll's story.
const formatTwo = "testdata/format-2-every-status.json"

func TestATableOfFormatTwoOpensWhole(t *testing.T) {
	t.Parallel()
	s, stored := restore(t, formatTwo, testbed.EventsStayPending)
	stored.checkAnswers(t, s)
	testbed.Contains(t, s.Backend("GET /v1/status", "").Body, `"pending":7`)
	s.Do("GET /v1/polls/drop/ballot?voter=one", "", testbed.Bearer(stored.Bearers["shop"])...).Want("200")
	s.Do("GET /v1/polls/guests/ballot", "", testbed.Bearer(stored.Bearers["guest"])...).Want("200")
	s.Do("PUT /v1/polls/open/ballot", `{"choices": ["b"]}`, testbed.Bearer(stored.Bearers["invited"])...).Want("201")
	s.Do("POST /v1/polls/guests/guests", "").Want("201")
	s.Do("POST /v1/polls/guests/guests", "").Want("429 guest_limit")

	testbed.Contains(t, s.Backend("POST /v1/counters/docs/visits?key=/", "").Body, `"total":4`)
	testbed.Contains(t, s.Backend("POST /v1/counters/blog/visits?key=/gone", "").Body, `"total":1`)
	s.Backend("POST /v1/flush", "").Want("200")
	s.Redis.Empty()
	testbed.Contains(t, s.Backend("GET /v1/counters/docs/totals", "").Body, `"total":5`)
	testbed.Contains(t, s.Backend("GET /v1/counters/blog/totals", "").Body, `"total":107`)
}

// Each line is a request, its outcome, and parts of its answer. Each poll's first request is also its migration.
func TestEveryPollOfFormatTwoGoesOn(t *testing.T) {
	t.Parallel()
	s, _ := restore(t, formatTwo, testbed.EventsStayPending)
	const a, b = `{"choices": ["a"]}`, `{"choices": ["b"]}`
	for _, step := range [][]string{
		{"PUT scheduled/ballot?voter=v", "", "409 poll_not_open"},
		{"PATCH scheduled", `{"opens_at": null}`, "200", `"codes_free":1`},
		{"PUT scheduled/ballot?voter=v", "", "201", `"code":"S1"`},

		{"PUT open/ballot?voter=late", a, "409 option_full"},
		{"PUT open/ballot?voter=one", b, "200", `"name":"Dr one"`},
		{"PUT open/ballot?voter=late", a, "201"},
		{"DELETE open/ballot?voter=two", "", "204"},
		{"PUT open/ballot?voter=barred", b, "409 voter_revoked"},
		{"DELETE open/revocations?voter=stranger", "", "204"},
		{"PUT open/ballot?voter=stranger", a, "201"},
		{"GET open", "", "200", `"taken":5`, `"capacity":2,"votes":2`, `"label":"b","votes":3`},

		{"PUT resized/ballot?voter=late", "", "201"},
		{"PUT resized/ballot?voter=later", "", "409 poll_full"},
		{"PUT full/ballot?voter=late", "", "409 poll_full"},
		{"DELETE full/ballot?voter=one", "", "204"},
		{"PUT full/ballot?voter=late", "", "201"},

		{"PUT ended/ballot?voter=late", "", "409 poll_full"},
		{"PATCH ended", `{"capacity": 4}`, "200", `"closed_at":null`},
		{"PUT ended/ballot?voter=late", "", "201"},
		{"PUT ended/ballot?voter=later", "", "201"},
		{"PUT ended/ballot?voter=last", "", "409 poll_full"},

		{"PUT closed/ballot?voter=late", "", "409 poll_closed"},
		{"POST closed/reopen", "", "200"},
		{"PUT closed/ballot?voter=late", "", "201"},
		{"PUT overdue/ballot?voter=late", "", "409 poll_closed"},

		{"POST drop/revocations?voter=one", "", "204"},
		{"GET drop/ballot?voter=first", "", "200", `"code":"D`},
		{"PUT drop/ballot?voter=late", b, "202", `"position":3`},
		{"POST drop/erasures?voter=second", "", "204"},
		{"PATCH drop", `{"capacity": 4}`, "200", `"waiting":1`, `"codes_free":0`},
		{"GET drop/ballot?voter=third", "", "200", `"code":"D`},

		{"PUT thinned", `{"title": "T", "capacity": 2, "waitlist": 2}`, "200", `"when_full":"close"`, `"closed_at":null`},
		{"PUT thinned/ballot?voter=late", "", "201"},
		{"PUT stranded/ballot?voter=late", "", "202", `"position":1`},
		{"GET stranded/ballot?voter=waits", "", "200"},
		{"GET thinned-closed/ballot?voter=waits", "", "202"},
		{"POST thinned-closed/reopen", "", "200", `"taken":2`},

		{"PATCH meet", `{"schedule": {"to": "2099-03-30"}}`, "200", `"when_full":"close"`},
		{"GET meet/ballot?voter=one", "", "200", `["2099-03-28T01:00:00+01:00","2099-03-29T03:00:00+02:00"]`},
		{"GET settled/chosen.ics", "", "200", "DTSTART:20990328T010000Z"},

		{"PUT half-closed/ballot?voter=late", "", "409 poll_closed"},
		{"GET half-closed", "", "200", `"status":"closed"`, `"closed_at":"2`},
		{"GET half-deleted", "", "404 poll_not_found"},
		{"PUT half-deleted", `{"title": "Again", "capacity": 1}`, "201"},
	} {
		request := strings.Replace(step[0], " ", " /v1/polls/", 1)
		testbed.Contains(t, s.Backend(request, step[1]).Want(step[2]).Body, step[3:]...)
	}
}

func TestTheWorkThatFormatTwoLeftIsDoneWithoutARequest(t *testing.T) {
	t.Parallel()
	s, _ := restore(t, formatTwo, testbed.EventsStayPending)
	for range 3 {
		run, cancel := context.WithTimeout(t.Context(), 29*time.Second)
		testbed.Must(t, s.Apps[0].Upkeep.Scheduled(run))
		cancel()
		s.Advance(time.Hour)
	}
	stored, err := json.Marshal(s.Items())
	testbed.Must(t, err)
	testbed.Lacks(t, string(stored), "unswept", "half-deleted")
	for poll, want := range map[string]string{
		"owes-a-seat": `"voter":"waits"`, "stranded": `"voter":"waits"`, "owes-a-code": `"code":"O`,
	} {
		testbed.Contains(t, s.Backend(fmt.Sprint("GET /v1/polls/", poll, "/ballots"), "").Body, want)
	}
}

// The file holds a full drop under close, a named appointment and a group's ledger.
func TestAStoredListThatEndedByFillingIsOpenAgain(t *testing.T) {
	t.Parallel()
	s, stored := restore(t, "testdata/format-2.json")
	const drop = "GET /v1/polls/drop"
	closedAt := regexp.MustCompile(`"closed_at": ?"[^"]*"`)
	stored.Answers[drop] = closedAt.ReplaceAll(stored.Answers[drop], []byte(`"closed_at":null`))
	stored.checkAnswers(t, s)
	s.Backend("POST /v1/polls/drop/revocations?voter=one", "").Want("204")
	testbed.Contains(t, s.Backend("GET /v1/polls/drop/ballot?voter=waits", "").Want("200").Body, `"code":"C3"`)
}
