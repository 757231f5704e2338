// Package booth lets a test drive a poll through HTTP, on two instances that share a table and have no Redis. A method
// without a comment is the one request that it names.
package booth

import (
	"encoding/json"
	"fmt"
	"net/url"
	"path"
	"strings"
	"testing"
	"time"

	"headcount/infra/test/testbed"
)

// Parts of definitions.
const (
	Options = `, "options": [{"id": "a"}, {"id": "b"}, {"id": "c"}]`
	// Of CappedOptions, a has one seat and b has no limit.
	CappedOptions = `, "options": [{"id": "a", "capacity": 1}, {"id": "b"}]`
	StayOpen      = `, "when_full": "stay_open"`
	CloseWhenFull = `, "when_full": "close"`
	WithCodes     = `, "codes": true, "notify": true`
	WithParties   = `, "max_seats": 4`
	WithHolds     = `, "hold_seconds": 600`
)

const (
	HoldTime = 10 * time.Minute
	// Opening is where a test stops the clock.
	Opening = "2027-03-01T12:00:00Z"
)

type (
	Outcomes = map[string]int
	Votes    = map[string]int
)

// Poll is one poll of a deployment.
type Poll struct {
	*testbed.Stack
	Path string
}

// NewStack is a deployment whose events stay in the outbox, since nothing delivers them.
func NewStack(t *testing.T, options ...testbed.Option) *testbed.Stack {
	t.Helper()
	return testbed.NewPolls(t,
		append([]testbed.Option{testbed.Timing{RetryBudget: time.Minute}, testbed.EventsStayPending}, options...)...)
}

// New makes the poll "p" in a new deployment. The rest of its definition,
// if any, starts with a comma.
func New(t *testing.T, capacity int, rest string) Poll {
	t.Helper()
	return NewPoll(NewStack(t), "p", capacity, rest)
}

// NewSale is New for a poll with holds, on a clock that stands still.
func NewSale(t *testing.T, capacity int, rest string) Poll {
	t.Helper()
	s := NewStack(t)
	s.SetTime(Opening)
	return NewPoll(s, "p", capacity, WithHolds+rest)
}

func NewPoll(s *testbed.Stack, id string, capacity int, rest string) Poll {
	s.T.Helper()
	b := Poll{Stack: s, Path: "/v1/polls/" + id}
	b.Create(capacity, rest).Want("201")
	s.Dynamo.TakeUsage()
	return b
}

func (b Poll) Create(capacity int, rest string) testbed.Response {
	return b.Backend("PUT "+b.Path, fmt.Sprintf(`{"title": "T", "capacity": %d%s}`, capacity, rest))
}

func (b Poll) ForVoter(method, route, voter, body string) testbed.Response {
	return b.Backend(method+" "+b.Path+route+"?voter="+url.QueryEscape(voter), body)
}

func (b Poll) Cast(voter string, choices ...string) testbed.Response {
	return b.ForVoter("PUT", "/ballot", voter, JSON(map[string]any{"choices": choices}))
}

func (b Poll) Withdraw(voter string) testbed.Response {
	return b.ForVoter("DELETE", "/ballot", voter, "")
}

func (b Poll) Ballot(voter string) testbed.Response { return b.ForVoter("GET", "/ballot", voter, "") }

func (b Poll) Erase(voter string) testbed.Response {
	return b.ForVoter("POST", "/erasures", voter, "")
}

func (b Poll) Patch(body string) testbed.Response { return b.Backend("PATCH "+b.Path, body) }

func (b Poll) Resize(capacity int) testbed.Response {
	return b.Patch(fmt.Sprintf(`{"capacity": %d}`, capacity))
}

func (b Poll) Close() testbed.Response { return b.Backend("POST "+b.Path+"/close", "") }

func (b Poll) Delete() testbed.Response { return b.Backend("DELETE "+b.Path, "") }

func (b Poll) Read() View {
	b.T.Helper()
	return ViewOf(b.Backend("GET "+b.Path, ""))
}

func (b Poll) ID() string { return path.Base(b.Path) }

// EverythingStored is the whole table as text.
func (b Poll) EverythingStored() string {
	text, err := json.Marshal(b.Items())
	testbed.Must(b.T, err)
	return string(text)
}

func Voter(i int) string { return fmt.Sprint("voter-", i) }

// Seat seats the first n voters, one after another.
func (b Poll) Seat(n int, choices ...string) {
	b.T.Helper()
	for i := range n {
		b.Cast(Voter(i), choices...).Want("201")
	}
}

func (b Poll) Ballots(limit int) []Receipt { return b.List("/ballots", limit) }

func (b Poll) List(route string, limit int) (all []Receipt) {
	b.T.Helper()
	route, filter, _ := strings.Cut(route, "?")
	for cursor := ""; ; {
		request := fmt.Sprintf("GET %s?limit=%d&cursor=%s&%s", b.Path+route, limit, cursor, filter)
		page := testbed.Decode[BallotPage](b.Backend(request, ""))
		all, cursor = append(all, page.Ballots...), page.Next
		if cursor == "" {
			return all
		}
	}
}

func AnyOption(i int) []string { return []string{"abc"[i%3 : i%3+1]} }

func JSON(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

func (b Poll) Revoke(voter string) testbed.Response {
	return b.ForVoter("POST", "/revocations", voter, "")
}

func (b Poll) Attempt(voter string) testbed.Response {
	return b.ForVoter("GET", "/attempt", voter, "")
}

// AddCodes uploads the codes with the numbers from first up to end.
func (b Poll) AddCodes(first, end int) testbed.Response {
	var codes []string
	for i := first; i < end; i++ {
		codes = append(codes, fmt.Sprint("CODE-", i))
	}
	return b.Backend("POST "+b.Path+"/codes", JSON(map[string]any{"codes": codes}))
}

// Codes maps each uploaded code to its receipt, or to nothing while it is free.
func (b Poll) Codes() map[string]string {
	b.T.Helper()
	all := map[string]string{}
	for cursor := ""; ; {
		page := testbed.Decode[CodePage](b.Backend("GET "+b.Path+"/codes?limit=400&cursor="+cursor, ""))
		for _, code := range page.Codes {
			all[code.Code] = code.Receipt
		}
		cursor = page.Next
		if cursor == "" {
			return all
		}
	}
}

func (b Poll) Waitlist(limit int) []Receipt { return b.List("/waitlist", limit) }

func VotersOf(ballots []Receipt) (voters []string) {
	for _, ballot := range ballots {
		voters = append(voters, *ballot.Voter)
	}
	return voters
}

func (b Poll) TypesOf(receipt string) []string { return TypesIn(b.Events()[receipt]) }
