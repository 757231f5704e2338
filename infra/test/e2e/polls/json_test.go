package polls_test

import "time"

// The API's JSON is declared again here, so that these tests hold the service to its contract and not to its own types.

type pollView struct {
	ID, Title, Status              string
	Capacity, Taken, Held, Waiting int
	Waitlist                       int
	Public, Codes, Notify          bool
	WhenFull                       string     `json:"when_full"`
	GuestsPerAddress               int        `json:"guests_per_address"`
	CodesFree                      *int       `json:"codes_free"`
	CodesOwed                      *int       `json:"codes_owed"`
	CreatedAt                      time.Time  `json:"created_at"`
	ClosesAt                       time.Time  `json:"closes_at"`
	ClosedAt                       *time.Time `json:"closed_at"`
	Options                        []optionView
	Slots                          []timeView
	Chosen                         *timeView
}

type optionView struct {
	ID, Label       string
	Capacity, Votes int
}

type timeView struct {
	Start, End time.Time
	Available  int
}

type receipt struct {
	ID, State, Name string
	Voter, Code     *string
	Choices         []string
	Position, Seats int
	CastAt          time.Time `json:"cast_at"`
	UpdatedAt       time.Time `json:"updated_at"`
	ExpiresAt       time.Time `json:"expires_at"`
}

// size is how many seats the ballot asks for. Only a poll with max_seats says.
func (r receipt) size() int { return max(r.Seats, 1) }

type ballotPage struct {
	Ballots []receipt
	Next    string
}

type pollPage struct {
	Polls []pollView
	Next  string
}

type codePage struct {
	Codes []struct{ Code, Receipt string }
	Next  string
}

type erasurePage struct {
	Polls []string
	Next  string
}

type guestToken struct {
	Token, Voter string
	ExpiresAt    time.Time `json:"expires_at"`
}

type problem struct{ Code, Detail, Field, State string }

type event struct {
	Type string
	Data struct {
		Poll     string
		Ballot   receipt
		Sequence int
	}
}
