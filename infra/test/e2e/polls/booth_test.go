// Package polls_test drives polls through HTTP, on two instances that share a
// table and have no Redis.
package polls_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path"
	"strings"
	"testing"
	"time"

	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
)

func TestMain(m *testing.M) {
	testbed.SeedProperties(4)
	os.Exit(m.Run())
}

// Parts of definitions.
const (
	options = `, "options": [{"id": "a"}, {"id": "b"}, {"id": "c"}]`
	// Of cappedOptions, a has one seat and b has no limit.
	cappedOptions = `, "options": [{"id": "a", "capacity": 1}, {"id": "b"}]`
	stayOpen      = `, "when_full": "stay_open"`
	closeWhenFull = `, "when_full": "close"`
	withCodes     = `, "codes": true, "notify": true`
	withParties   = `, "max_seats": 4`
	withHolds     = `, "hold_seconds": 600`
)

const (
	holdTime = 10 * time.Minute
	// opening is where a test stops the clock.
	opening = "2027-03-01T12:00:00Z"
)

type (
	outcomes = map[string]int
	votes    = map[string]int
)

// booth is one poll of a deployment.
type booth struct {
	*testbed.Stack
	path string
}

// newStack is a deployment whose events stay in the outbox, since nothing delivers them.
func newStack(t *testing.T, options ...testbed.Option) *testbed.Stack {
	t.Helper()
	return testbed.NewPolls(t,
		append([]testbed.Option{testbed.Timing{RetryBudget: time.Minute}, testbed.Settings{
			"HEADCOUNT_WEBHOOK_URL":    "http://127.0.0.1:1/unused",
			"HEADCOUNT_WEBHOOK_SECRET": "whsec_" + strings.Repeat("abcd", 8),
		}}, options...)...)
}

// newBooth makes the poll "p" in a new deployment. The rest of its definition,
// if any, starts with a comma.
func newBooth(t *testing.T, capacity int, rest string) booth {
	t.Helper()
	return newPoll(newStack(t), "p", capacity, rest)
}

// newSale is newBooth for a poll with holds, on a clock that stands still.
func newSale(t *testing.T, capacity int, rest string) booth {
	t.Helper()
	s := newStack(t)
	s.SetTime(opening)
	return newPoll(s, "p", capacity, withHolds+rest)
}

func newPoll(s *testbed.Stack, id string, capacity int, rest string) booth {
	s.T.Helper()
	b := booth{Stack: s, path: "/v1/polls/" + id}
	b.create(capacity, rest).Want("201")
	s.Dynamo.TakeUsage()
	return b
}

func (b booth) create(capacity int, rest string) testbed.Response {
	return b.Backend("PUT "+b.path, fmt.Sprintf(`{"title": "T", "capacity": %d%s}`, capacity, rest))
}

func (b booth) forVoter(method, route, voter, body string) testbed.Response {
	return b.Backend(method+" "+b.path+route+"?voter="+url.QueryEscape(voter), body)
}

func (b booth) cast(voter string, choices ...string) testbed.Response {
	return b.forVoter("PUT", "/ballot", voter, asJSON(map[string]any{"choices": choices}))
}

func (b booth) withdraw(voter string) testbed.Response {
	return b.forVoter("DELETE", "/ballot", voter, "")
}

func (b booth) ballot(voter string) testbed.Response { return b.forVoter("GET", "/ballot", voter, "") }

func (b booth) erase(voter string) testbed.Response {
	return b.forVoter("POST", "/erasures", voter, "")
}

func (b booth) patch(body string) testbed.Response { return b.Backend("PATCH "+b.path, body) }

func (b booth) resize(capacity int) testbed.Response {
	return b.patch(fmt.Sprintf(`{"capacity": %d}`, capacity))
}

func (b booth) close() testbed.Response { return b.Backend("POST "+b.path+"/close", "") }

func (b booth) delete() testbed.Response { return b.Backend("DELETE "+b.path, "") }

func (b booth) read() pollView {
	b.T.Helper()
	return viewOf(b.Backend("GET "+b.path, ""))
}

func (b booth) id() string { return path.Base(b.path) }

// everythingStored is the whole table as text.
func (b booth) everythingStored() string {
	text, err := json.Marshal(b.Items())
	testbed.Must(b.T, err)
	return string(text)
}

func voter(i int) string { return fmt.Sprint("voter-", i) }

// seat seats the first n voters, one after another.
func (b booth) seat(n int, choices ...string) {
	b.T.Helper()
	for i := range n {
		b.cast(voter(i), choices...).Want("201")
	}
}

func (b booth) ballots(limit int) []receipt { return b.list("/ballots", limit) }

func (b booth) list(route string, limit int) (all []receipt) {
	b.T.Helper()
	route, filter, _ := strings.Cut(route, "?")
	for cursor := ""; ; {
		request := fmt.Sprintf("GET %s?limit=%d&cursor=%s&%s", b.path+route, limit, cursor, filter)
		page := testbed.Decode[ballotPage](b.Backend(request, ""))
		all, cursor = append(all, page.Ballots...), page.Next
		if cursor == "" {
			return all
		}
	}
}

// rush sends n voters at once, and checks that just those who were told so are
// seated, each under the receipt that they were given.
func (b booth) rush(n int, choose func(i int) []string) outcomes {
	b.T.Helper()
	replies := testbed.AtOnce(n, func(i int) testbed.Response {
		return b.untilHeard(func() testbed.Response { return b.cast(voter(i), choose(i)...) })
	})
	b.Dynamo.Intercept(nil)
	told, stored := map[string]string{}, map[string]string{}
	for i, reply := range replies {
		if reply.Status == 200 || reply.Status == 201 {
			told[voter(i)] = ballotOf(reply).ID
		}
	}
	for _, ballot := range b.ballots(1000) {
		stored[*ballot.Voter] = ballot.ID
	}
	if !maps.Equal(told, stored) {
		b.T.Errorf("%d voters were told that they are seated, and differ from the %d who are", len(told), len(stored))
	}
	return testbed.Outcomes(replies)
}

func anyOption(i int) []string { return []string{"abc"[i%3 : i%3+1]} }

func commits(call contention.Call) bool { return call.Operation == "TransactWriteItems" }

func asJSON(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// catchUp lets enough time pass for the tasks that a failed request leaves behind, and runs them.
func (b booth) catchUp() {
	b.T.Helper()
	b.Dynamo.Intercept(nil)
	b.Advance(35 * time.Second)
	b.RunTasks()
}

func (b booth) revoke(voter string) testbed.Response {
	return b.forVoter("POST", "/revocations", voter, "")
}

func (b booth) attempt(voter string) testbed.Response {
	return b.forVoter("GET", "/attempt", voter, "")
}

// addCodes uploads the codes with the numbers from first up to end.
func (b booth) addCodes(first, end int) testbed.Response {
	var codes []string
	for i := first; i < end; i++ {
		codes = append(codes, fmt.Sprint("CODE-", i))
	}
	return b.Backend("POST "+b.path+"/codes", asJSON(map[string]any{"codes": codes}))
}

// codes maps each uploaded code to its receipt, or to nothing while it is free.
func (b booth) codes() map[string]string {
	b.T.Helper()
	all := map[string]string{}
	for cursor := ""; ; {
		page := testbed.Decode[codePage](b.Backend("GET "+b.path+"/codes?limit=400&cursor="+cursor, ""))
		for _, code := range page.Codes {
			all[code.Code] = code.Receipt
		}
		cursor = page.Next
		if cursor == "" {
			return all
		}
	}
}

func (b booth) waitlist(limit int) []receipt { return b.list("/waitlist", limit) }

func votersOf(ballots []receipt) (voters []string) {
	for _, ballot := range ballots {
		voters = append(voters, *ballot.Voter)
	}
	return voters
}

func (b booth) typesOf(receipt string) []string { return typesIn(b.events()[receipt]) }
