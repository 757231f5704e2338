package e2e_test

import (
	"testing"

	"headcount/infra/test/testbed"
)

// The file holds a drop, a named appointment, an undelivered event and a group's ledger. Never write it again: add a
// file for a new format.
func TestATableOfFormatTwoOpensWhole(t *testing.T) {
	t.Parallel()
	s, stored := restore(t, "testdata/format-2.json")
	stored.checkAnswers(t, s)
	s.Backend("PUT /v1/polls/drop/ballot?voter=barred", `{"choices": ["b"]}`).Want("409 voter_revoked")
	s.Backend("POST /v1/polls/drop/revocations?voter=one", "").Want("204")
	testbed.Contains(t, s.Backend("GET /v1/polls/drop/ballot?voter=waits", "").Want("200").Body, `"code":"C3"`)
	s.Do("POST /v1/polls/drop/guests", "").Want("429 guest_limit")
	testbed.Contains(t, s.Do("GET /v1/polls/meet", "").Body, `"names":["가마"]`)
}
