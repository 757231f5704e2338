package simulation

import (
	"net/http"
	"net/url"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"headcount/infra/test/template"
)

const (
	pollID = "rush"
	// PollPath is the address of a fleet's one poll.
	PollPath = "/v1/polls/" + pollID
	// notice is how long before its opening a poll is made.
	notice = 3 * time.Minute
)

// APIKey is the backend's key.
var APIKey = template.SecretValue("ApiKey", template.OldVersion)

var voterSecret = []byte(template.SecretValue("VoterSecret", template.OldVersion))

// Poll is what the scenarios define of a poll, and read of it, as the API spells it.
type Poll struct {
	Title       string    `json:"title"`
	Capacity    int       `json:"capacity"`
	Options     []Option  `json:"options,omitempty"`
	Schedule    *Schedule `json:"schedule,omitempty"`
	MaxChoices  int       `json:"max_choices,omitempty"`
	MaxSeats    int       `json:"max_seats,omitempty"`
	HoldSeconds int       `json:"hold_seconds,omitempty"`
	Waitlist    int       `json:"waitlist,omitempty"`
	WhenFull    string    `json:"when_full,omitempty"`
	OpensAt     time.Time `json:"opens_at,omitzero"`
	Public      bool      `json:"public,omitempty"`
	Codes       bool      `json:"codes,omitempty"`
	Notify      bool      `json:"notify,omitempty"`
}

// Option is one thing to vote for. Only a view has its votes.
type Option struct {
	ID       string `json:"id"`
	Capacity int    `json:"capacity,omitempty"`
	Votes    int    `json:"votes,omitempty"`
}

// Schedule is the days of an appointment.
type Schedule struct {
	TimeZone string `json:"time_zone"`
	From     string `json:"from"`
	To       string `json:"to"`
}

// View is a poll with its tallies.
type View struct {
	Poll
	Status               string
	Taken, Held, Waiting int
	Slots                []struct{ Start string }
}

// Cast is the body of a ballot.
type Cast struct {
	Choices []string `json:"choices,omitempty"`
	Seats   int      `json:"seats,omitempty"`
}

// Ballot is a voter's receipt.
type Ballot struct {
	ID, Voter, State, Code string
	Seats, Position        int
}

// Admin sends a request with the API key to the admin function, which no throttle holds up. It must succeed.
func (f *Fleet) Admin(method, target string, body []byte) Reply {
	f.T.Helper()
	reply := serve(f.T.Context(), f.admin, Request{Method: method, Target: target, Bearer: APIKey, Body: body})
	if reply.Status >= http.StatusMultipleChoices {
		f.T.Fatalf("%s %s: %d %s", method, target, reply.Status, reply.Body)
	}
	return reply
}

// Create makes the fleet's poll, open at once. Nothing is woken for such a poll.
func (f *Fleet) Create(poll Poll) View {
	f.T.Helper()
	return Decode[View](f.Admin(http.MethodPut, PollPath, Encode(poll)))
}

// Announce makes the fleet's poll with an opening a few minutes on, and starts the stack's wake function.
func (f *Fleet) Announce(poll Poll) (opens time.Time) {
	f.T.Helper()
	poll.OpensAt = time.Now().Add(notice).Truncate(time.Second)
	f.Create(poll)
	f.scheduleWake()
	return poll.OpensAt
}

// Read is the poll as its backend sees it.
func (f *Fleet) Read() View {
	f.T.Helper()
	return Decode[View](f.Admin(http.MethodGet, PollPath, nil))
}

// List returns every page of "ballots" or of "waitlist".
func (f *Fleet) List(list string) (all []Ballot) {
	f.T.Helper()
	query := url.Values{"limit": {"1000"}}
	for {
		page := Decode[struct {
			Ballots []Ballot
			Next    string
		}](f.Admin(http.MethodGet, PollPath+"/"+list+"?"+query.Encode(), nil))
		if all = append(all, page.Ballots...); page.Next == "" {
			return all
		}
		query.Set("cursor", page.Next)
	}
}

// AsVoter is a request for a voter's own ballot, under a token that a backend has signed.
func AsVoter(method, voter string, body []byte) Request {
	claims := jwt.MapClaims{"sub": voter, "poll": pollID, "exp": time.Now().Add(24 * time.Hour).Unix()}
	token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString(voterSecret)
	if err != nil {
		panic(err)
	}
	return Request{Method: method, Target: PollPath + "/ballot", Bearer: token, Body: body}
}

// CheckExact fails the test unless a rush on an empty poll took exactly so many seats, and the stored ballots and
// tallies agree with what each voter was told. Each voter must have made one choice.
func (f *Fleet) CheckExact(rush Rush, seats int) {
	f.T.Helper()
	holds, held := map[string]int{}, 0
	for _, ballot := range f.List("ballots") {
		holds[ballot.Voter] = max(1, ballot.Seats)
		held += holds[ballot.Voter]
	}
	for _, voter := range rush.Voters {
		told := 0
		if voter.Outcome == Seated {
			told = voter.Seats
		}
		// A voter who got no answer may or may not hold a seat.
		if voter.Outcome <= Refused && told != holds[voter.Name] {
			f.T.Fatalf("%s was told of %d seats, and holds %d", voter.Name, told, holds[voter.Name])
		}
	}
	view, votes := f.Read(), 0
	for _, option := range view.Options {
		votes += option.Votes
	}
	if held != seats || view.Taken != seats || votes != seats {
		f.T.Fatalf("%d seats, but ballots for %d, %d taken and %d votes", seats, held, view.Taken, votes)
	}
}
