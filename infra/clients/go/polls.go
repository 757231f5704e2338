package client

import (
	"context"
	"encoding/json"
	"iter"
	"net/http"
	"time"

	"headcount/shared/platform/name"
	"headcount/shared/poll"
	"headcount/shared/poll/pollapi"
)

const (
	// maxBatch is the most voters or codes that one request takes.
	maxBatch = 1000
	// maxBatchBytes leaves room in a body of 128 KiB for what surrounds them.
	maxBatchBytes = 127 << 10
)

// Polls yields every poll, in order of id.
func (c *Client) Polls(ctx context.Context) iter.Seq2[poll.View, error] {
	open := func(page pollapi.Polls) ([]poll.View, string) { return page.Polls, page.Next.Next }
	return list(ctx, c, get("/v1/polls"), poll.MaxPollsPerPage, open)
}

// Poll is a handle on one poll, which need not exist.
type Poll struct {
	client *Client
	id     string
}

// Poll refuses a malformed id.
func (c *Client) Poll(id string) (Poll, error) {
	return Poll{client: c, id: id}, name.CheckID("poll id", id)
}

// PageURL is the address of the voting page. On a poll with guests it is the link to share.
func (p Poll) PageURL() string { return p.client.URL() + "/p/" + p.id }

// Create takes a poll.Definition as JSON, so that the API can refuse a misspelt
// field that decoding would drop.
func (p Poll) Create(ctx context.Context, definition json.RawMessage) (Reply[poll.View], error) {
	r := p.request(http.MethodPut, "")
	r.body = definition
	return call[poll.View](ctx, p.client, r)
}

// Read returns the poll with its tallies.
func (p Poll) Read(ctx context.Context) (poll.View, error) {
	return bodyOf(call[poll.View](ctx, p.client, p.request(http.MethodGet, "")))
}

// timeLimit is sent as null if it is the zero time.
type timeLimit time.Time

func (l timeLimit) MarshalJSON() ([]byte, error) {
	if time.Time(l).IsZero() {
		return []byte("null"), nil
	}
	return time.Time(l).MarshalJSON()
}

// Amend changes the fields that the patch sets.
func (p Poll) Amend(ctx context.Context, patch poll.Patch) (poll.View, error) {
	body := struct {
		Title       *string    `json:"title,omitempty"`
		Description *string    `json:"description,omitempty"`
		Capacity    *int       `json:"capacity,omitempty"`
		OpensAt     *timeLimit `json:"opens_at,omitempty"`
		ClosesAt    *timeLimit `json:"closes_at,omitempty"`
	}{patch.Title, patch.Description, patch.Capacity, (*timeLimit)(patch.OpensAt), (*timeLimit)(patch.ClosesAt)}
	return bodyOf(callWith[poll.View](ctx, p.client, p.request(http.MethodPatch, ""), body))
}

// BestTimes returns an appointment's best times to meet.
func (p Poll) BestTimes(ctx context.Context) ([]poll.Meeting, error) {
	times, err := p.BestTimesWithVoters(ctx)
	meetings := make([]poll.Meeting, len(times))
	for i, best := range times {
		meetings[i] = best.Meeting
	}
	return meetings, err
}

// BestTimesWithVoters is BestTimes, with who can attend each.
func (p Poll) BestTimesWithVoters(ctx context.Context) ([]poll.BestTime, error) {
	reply, err := call[pollapi.BestTimes](ctx, p.client, p.request(http.MethodGet, "/best-times"))
	return reply.Body.Times, err
}

// Choose settles an appointment's time, and closes it if it is open.
func (p Poll) Choose(ctx context.Context, start time.Time) (poll.View, error) {
	body := map[string]time.Time{"start": start}
	return bodyOf(callWith[poll.View](ctx, p.client, p.request(http.MethodPut, "/chosen"), body))
}

// Calendar returns the settled time as an iCalendar file.
func (p Poll) Calendar(ctx context.Context) ([]byte, error) {
	return bodyOf(call[[]byte](ctx, p.client, p.request(http.MethodGet, "/chosen.ics")))
}

// Close ends the poll for good.
func (p Poll) Close(ctx context.Context) (poll.View, error) {
	return bodyOf(call[poll.View](ctx, p.client, p.request(http.MethodPost, "/close")))
}

// Delete removes the poll and its ballots.
func (p Poll) Delete(ctx context.Context) error {
	return errorOf(call[struct{}](ctx, p.client, p.request(http.MethodDelete, "")))
}

// Link is one voter's way into a poll.
type Link struct {
	Voter     string    `json:"voter"`
	URL       string    `json:"link"`
	Token     string    `json:"token"`
	ExpiresAt time.Time `json:"expires_at"`
}

// Invite yields a link for each of any number of voters, in the order asked.
func (p Poll) Invite(ctx context.Context, voters []string, expires time.Time) iter.Seq2[Link, error] {
	return func(yield func(Link, error) bool) {
		for batch := range batches(voters, maxBatch, maxBatchBytes, encodedSize) {
			r, invitees := p.request(http.MethodPost, "/invitations"), pollapi.Invitees{Voters: batch, ExpiresAt: expires}
			signed, err := bodyOf(callWith[pollapi.Invitations](ctx, p.client, r, invitees))
			if err != nil {
				yield(Link{}, err)
				return
			}
			for _, one := range signed.Invitations {
				url := p.client.URL() + one.Path
				if !yield(Link{Voter: one.Voter, URL: url, Token: one.Token, ExpiresAt: signed.ExpiresAt}, nil) {
					return
				}
			}
		}
	}
}

// Guest makes a link for one new guest. A repeat may use up one more of this address's allowance.
func (p Poll) Guest(ctx context.Context) (Link, error) {
	guest, err := bodyOf(call[pollapi.GuestToken](ctx, p.client, p.request(http.MethodPost, "/guests")))
	if err != nil {
		return Link{}, err
	}
	url := p.client.URL() + pollapi.PagePath(p.id, guest.Token)
	return Link{Voter: guest.Voter, URL: url, Token: guest.Token, ExpiresAt: guest.ExpiresAt}, nil
}

func (p Poll) request(method, subpath string) request {
	return request{method: method, path: "/v1/polls/" + p.id + subpath}
}

// callWith is call, with a value as the request's JSON body.
func callWith[Out, In any](ctx context.Context, c *Client, r request, body In) (reply Reply[Out], err error) {
	if r.body, err = json.Marshal(body); err != nil {
		return reply, err
	}
	return call[Out](ctx, c, r)
}

func bodyOf[T any](reply Reply[T], err error) (T, error) { return reply.Body, err }

func errorOf(_ Reply[struct{}], err error) error { return err }

// encodedSize is what a string adds to a JSON list.
func encodedSize(text string) int {
	encoded, _ := json.Marshal(text) // Every string can be encoded.
	return len(encoded) + len(",")
}
