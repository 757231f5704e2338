package booth

import "time"

// The API's JSON is declared again here, so that these tests hold the service to its contract and not to its own types.

// The states of a voter.
const (
	Waiting   = "waiting"
	Held      = "held"
	Seated    = "seated"
	Withdrawn = "withdrawn"
	Released  = "released"
	Expired   = "expired"
	Revoked   = "revoked"
	Erased    = "erased"
)

type View struct {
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
	Options                        []OptionView
	Slots                          []TimeView
	Chosen                         *TimeView
}

type OptionView struct {
	ID, Label       string
	Capacity, Votes int
}

type TimeView struct {
	Start, End time.Time
	Available  int
}

type Receipt struct {
	ID, State, Name string
	Voter, Code     *string
	Choices         []string
	Position, Seats int
	CastAt          time.Time `json:"cast_at"`
	UpdatedAt       time.Time `json:"updated_at"`
	ExpiresAt       time.Time `json:"expires_at"`
}

// Size is how many seats the ballot asks for. Only a poll with max_seats says.
func (r Receipt) Size() int { return max(r.Seats, 1) }

type BallotPage struct {
	Ballots []Receipt
	Next    string
}

type PollPage struct {
	Polls []View
	Next  string
}

type CodePage struct {
	Codes []struct{ Code, Receipt string }
	Next  string
}

type ErasurePage struct {
	Polls []string
	Next  string
}

type GuestToken struct {
	Token, Voter string
	ExpiresAt    time.Time `json:"expires_at"`
}

type Problem struct{ Code, Detail, Field, State string }

type Event struct {
	Type string
	Data struct {
		Poll     string
		Ballot   Receipt
		Sequence int
	}
}
