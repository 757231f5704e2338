package e2e_test

import (
	"testing"
	"time"

	"headcount/infra/test/testbed"
)

// The file is what today's format stores. If this fails, the format has changed, and needs a number and a migration.
func TestATableOfFormatThreeOpensWholeAndGoesOn(t *testing.T) {
	t.Parallel()
	s, stored := restore(t, "testdata/format-3.json", testbed.EventsStayPending)
	stored.checkAnswers(t, s)
	s.Do("GET /v1/polls/guests/ballot", "", testbed.Bearer(stored.Bearers["guest"])...).Want("200")
	s.Backend("PUT /v1/polls/half-closed/ballot?voter=late", "").Want("409 poll_closed")
	s.Backend("GET /v1/polls/half-deleted", "").Want("404 poll_not_found")

	s.Advance(time.Hour)
	s.RunTasks()
	s.Backend("GET /v1/polls/sale/ballot?voter=unpaid", "").Want("404 ballot_not_found")
	testbed.Contains(t, s.Backend("GET /v1/polls/sale", "").Body, `"taken":6,"held":4,"waiting":0`)
}
