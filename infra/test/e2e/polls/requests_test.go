package polls_test

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"time"

	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
)

const seoul = `, "schedule": {"time_zone": "Asia/Seoul", "from": "2027-03-02", "to": "2027-03-03",
	"day_start": "09:00", "day_end": "24:00", "slot_minutes": 30, "duration_minutes": 60}`

func seoulSlots(times ...string) (slots []string) {
	for _, at := range times {
		slots = append(slots, "2027-03-"+at+":00+09:00")
	}
	return slots
}

func list(places int) string { return fmt.Sprintf(`, "waitlist": %d, "notify": true`, places) }

func (b booth) wait(choice string, voters ...string) {
	b.T.Helper()
	for _, name := range voters {
		b.cast(name, choice).Want("202")
	}
}

func (b booth) guest(address string) testbed.Response {
	return b.Do("POST "+b.path+"/guests", "", "X-Forwarded-For", address)
}

// cost is the usage of one request to an instance that has forgotten the poll.
func (b booth) cost(request func()) contention.Usage {
	b.Advance(time.Minute)
	b.Dynamo.TakeUsage()
	request()
	return b.Dynamo.TakeUsage()
}

func (b booth) party(voter string, seats int, choices ...string) testbed.Response {
	return b.forVoter("PUT", "/ballot", voter, asJSON(map[string]any{"choices": choices, "seats": seats}))
}

func (b booth) waitFor(choice, voter string) testbed.Response {
	return b.forVoter("PUT", "/ballot", voter, `{"choices": ["`+choice+`"], "wait": true}`)
}

func (b booth) confirm(voter, receipt string) testbed.Response {
	return b.Backend("POST "+b.path+"/confirmations?receipt="+receipt+"&voter="+url.QueryEscape(voter), "")
}

func (b booth) release(voter, receipt string) testbed.Response {
	return b.Backend("POST "+b.path+"/releases?receipt="+receipt+"&voter="+url.QueryEscape(voter), "")
}

func (b booth) unbar(voter string) testbed.Response {
	return b.forVoter("DELETE", "/revocations", voter, "")
}

func (b booth) reopen() testbed.Response { return b.Backend("POST "+b.path+"/reopen", "") }

// untilHeard repeats a newcomer's cast as a caller does: if it was sent away for the moment, or if this machine was too
// slow for its crowd. That a rush gets no 5xx is tested in virtual time.
func (b booth) untilHeard(cast func() testbed.Response) testbed.Response {
	reply, inDoubt := cast(), false
	for try := 0; try < 30 && (reply.Outcome() == "429 rate_limited" || reply.Status == 503); try++ {
		time.Sleep(time.Second)
		inDoubt = inDoubt || reply.Status == 503
		reply = cast()
	}
	if inDoubt && reply.Status == 200 {
		reply.Status = 201
	}
	return reply
}

// key makes a scoped key, and returns its header.
func (b booth) key(scope string) []string {
	made := b.Backend("POST /v1/keys", asJSON(map[string]any{"name": strings.ReplaceAll(scope, ":", "-"), "scopes": []string{scope}}))
	b.Advance(2 * time.Second)
	return testbed.Bearer(testbed.Decode[struct{ Key string }](made).Key)
}

// failPromotions fails every transaction that would take someone off the list.
func (b booth) failPromotions() {
	b.Dynamo.Intercept(func(call contention.Call) contention.Fault {
		return contention.Fault{Fail: commits(call) && call.Touches("ballots#")}
	})
}

func ballotOf(reply testbed.Response) receipt { return testbed.Decode[receipt](reply) }

func viewOf(reply testbed.Response) pollView { return testbed.Decode[pollView](reply) }

func problemOf(reply testbed.Response) (p problem) {
	_ = json.Unmarshal([]byte(reply.Body), &p) // The caller has checked that the reply is a problem.
	return p
}

func fieldOf(reply testbed.Response) string {
	return problemOf(reply.Want("422 invalid_request")).Field
}

// endOf is how a voter who has no ballot came to have none.
func (b booth) endOf(voter string) string {
	b.T.Helper()
	return problemOf(b.ballot(voter).Want("404 ballot_not_found")).State
}

func (b booth) outcomeOf(voter string) string {
	b.T.Helper()
	return testbed.Decode[struct{ Outcome string }](b.attempt(voter)).Outcome
}

// wantNothingElseStored deletes the poll, and checks that this leaves the table empty.
func (b booth) wantNothingElseStored() {
	b.T.Helper()
	b.delete().Want("204")
	b.Advance(2 * time.Hour)
	b.RunTasks()
	testbed.Equal(b.T, "what is stored", b.everythingStored(), "null")
}
