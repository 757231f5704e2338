package booth

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"time"

	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
)

const Seoul = `, "schedule": {"time_zone": "Asia/Seoul", "from": "2027-03-02", "to": "2027-03-03",
	"day_start": "09:00", "day_end": "24:00", "slot_minutes": 30, "duration_minutes": 60}`

func SeoulSlots(times ...string) (slots []string) {
	for _, at := range times {
		slots = append(slots, "2027-03-"+at+":00+09:00")
	}
	return slots
}

func WithList(places int) string { return fmt.Sprintf(`, "waitlist": %d, "notify": true`, places) }

func (b Poll) Wait(choice string, voters ...string) {
	b.T.Helper()
	for _, name := range voters {
		b.Cast(name, choice).Want("202")
	}
}

func (b Poll) Guest(address string) testbed.Response {
	return b.Do("POST "+b.Path+"/guests", "", "X-Forwarded-For", address)
}

// Cost is the usage of one request to an instance that has forgotten the poll.
func (b Poll) Cost(request func()) contention.Usage {
	b.Advance(time.Minute)
	b.Dynamo.TakeUsage()
	request()
	return b.Dynamo.TakeUsage()
}

func (b Poll) Party(voter string, seats int, choices ...string) testbed.Response {
	return b.ForVoter("PUT", "/ballot", voter, JSON(map[string]any{"choices": choices, "seats": seats}))
}

func (b Poll) WaitFor(choice, voter string) testbed.Response {
	return b.ForVoter("PUT", "/ballot", voter, `{"choices": ["`+choice+`"], "wait": true}`)
}

func (b Poll) Confirm(voter, receipt string) testbed.Response {
	return b.Backend("POST "+b.Path+"/confirmations?receipt="+receipt+"&voter="+url.QueryEscape(voter), "")
}

func (b Poll) Release(voter, receipt string) testbed.Response {
	return b.Backend("POST "+b.Path+"/releases?receipt="+receipt+"&voter="+url.QueryEscape(voter), "")
}

func (b Poll) Unbar(voter string) testbed.Response {
	return b.ForVoter("DELETE", "/revocations", voter, "")
}

func (b Poll) Reopen() testbed.Response { return b.Backend("POST "+b.Path+"/reopen", "") }

// Key makes a scoped key, and returns its header.
func (b Poll) Key(scope string) []string {
	made := b.Backend("POST /v1/keys", JSON(map[string]any{"name": strings.ReplaceAll(scope, ":", "-"),
		"scopes": []string{scope}}))
	b.Advance(2 * time.Second)
	return testbed.Bearer(testbed.Decode[struct{ Key string }](made).Key)
}

func BallotOf(reply testbed.Response) Receipt { return testbed.Decode[Receipt](reply) }

func ViewOf(reply testbed.Response) View { return testbed.Decode[View](reply) }

func ProblemOf(reply testbed.Response) (p Problem) {
	_ = json.Unmarshal([]byte(reply.Body), &p) // The caller has checked that the reply is a problem.
	return p
}

func FieldOf(reply testbed.Response) string {
	return ProblemOf(reply.Want("422 invalid_request")).Field
}

// EndOf is how a voter who has no ballot came to have none.
func (b Poll) EndOf(voter string) string {
	b.T.Helper()
	return ProblemOf(b.Ballot(voter).Want("404 ballot_not_found")).State
}

func (b Poll) OutcomeOf(voter string) string {
	b.T.Helper()
	return testbed.Decode[struct{ Outcome string }](b.Attempt(voter)).Outcome
}

// WantNothingElseStored deletes the poll, and checks that this leaves the table empty.
func (b Poll) WantNothingElseStored() {
	b.T.Helper()
	b.Delete().Want("204")
	b.Advance(2 * time.Hour)
	b.RunTasks()
	testbed.Equal(b.T, "what is stored", b.EverythingStored(), "null")
}

func (b Poll) CastIf(tag, choice string) testbed.Response {
	return b.Backend("PUT "+b.Path+"/ballot?voter=v", `{"choices": ["`+choice+`"]}`, "If-Match", tag)
}

func (b Poll) WithdrawIf(tag string) testbed.Response {
	return b.Backend("DELETE "+b.Path+"/ballot?voter=v", "", "If-Match", tag)
}

func (b Poll) CodeOf(voter string) *string {
	b.T.Helper()
	return BallotOf(b.Ballot(voter)).Code
}

func (b Poll) BestTimes() (times []string) {
	b.T.Helper()
	for _, m := range testbed.Decode[struct{ Times []TimeView }](b.Backend("GET "+b.Path+"/best-times", "")).Times {
		times = append(times, fmt.Sprint(m.Start.Format("02T15:04"), "-", m.End.Format("15:04"), "=", m.Available))
	}
	testbed.Equal(b.T, "how many times", len(times), 10)
	return times
}
