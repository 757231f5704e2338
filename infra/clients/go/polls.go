package client

import (
	"context"
	"encoding/json"
	"iter"
	"net/http"
	"time"
)

const maxPollsPerPage = 100

// Poll is a handle on one poll, which need not exist.
type Poll struct {
	resource
	id string
}

// Poll calls nothing. With a malformed id, each call on the poll fails.
func (c *Client) Poll(id string) Poll { return Poll{c.member("polls", "poll id", id), id} }

// PageURL is the address of the voting page. On a poll with guests it is the link to share.
func (p Poll) PageURL() string { return p.client.URL() + "/p/" + p.id }

// PollFilter narrows a list of polls. An empty field lets all through.
type PollFilter struct {
	Prefix string
	Status Status
}

// Polls yields the polls in order of id.
func (c *Client) Polls(ctx context.Context, only PollFilter) iter.Seq2[View, error] {
	r := c.root().get("/polls", query{"prefix": only.Prefix, "status": string(only.Status)})
	return list[View](ctx, r, "polls", maxPollsPerPage)
}

// Create makes the poll, or finds that the same definition made it. Another definition fails with the code poll_exists.
func (p Poll) Create(ctx context.Context, definition Definition) (Result[View], error) {
	return call[View](ctx, withBody(p.put("", nil), definition))
}

// CreateFromJSON takes a definition that a person wrote, so that the API can refuse a misspelt field.
func (p Poll) CreateFromJSON(ctx context.Context, definition json.RawMessage) (Result[View], error) {
	return call[View](ctx, withBody(p.put("", nil), definition))
}

// Read returns the poll with its tallies.
func (p Poll) Read(ctx context.Context) (View, error) { return fetch[View](ctx, p.get("", nil)) }

// Amend changes the fields that the patch sets.
func (p Poll) Amend(ctx context.Context, patch Patch) (View, error) {
	return fetch[View](ctx, withBody(p.request(http.MethodPatch, "", nil), patch))
}

// Close stops the poll from taking ballots.
func (p Poll) Close(ctx context.Context) (View, error) {
	return fetch[View](ctx, p.post("/close", nil))
}

// Reopen undoes Close, and clears a chosen time.
func (p Poll) Reopen(ctx context.Context) (View, error) {
	return fetch[View](ctx, p.post("/reopen", nil))
}

// Delete removes the poll and its ballots.
func (p Poll) Delete(ctx context.Context) error { return do(ctx, p.delete("", nil)) }

// BestTimes returns the first page of an appointment's best times to meet.
func (p Poll) BestTimes(ctx context.Context) ([]BestTime, error) {
	times, _, err := page[BestTime](ctx, p.get("/best-times", nil), "times")
	return times, err
}

// Choose settles an appointment's time, and closes it if it is open.
func (p Poll) Choose(ctx context.Context, start time.Time) (View, error) {
	return fetch[View](ctx, withBody(p.put("/chosen", nil), map[string]time.Time{"start": start}))
}

// Calendar returns the settled time as an iCalendar file.
func (p Poll) Calendar(ctx context.Context) ([]byte, error) {
	file, _, err := p.get("/chosen.ics", nil).repeat(ctx)
	if err != nil {
		return nil, err
	}
	return file.body, nil
}
