package client

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"net/http"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// EventType is what happened to a ballot.
type EventType string

// The types of event.
const (
	EventSeated    EventType = "ballot.seated"
	EventHeld      EventType = "ballot.held"
	EventWaiting   EventType = "ballot.waiting"
	EventChanged   EventType = "ballot.changed"
	EventWithdrawn EventType = "ballot.withdrawn"
	EventReleased  EventType = "ballot.released"
	EventExpired   EventType = "ballot.expired"
	EventRevoked   EventType = "ballot.revoked"
)

// Event is one change to a ballot. It can come more than once, always with the same ID, and in any order.
type Event struct {
	ID        string    `json:"id"`
	Type      EventType `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	Data      EventData `json:"data"`
}

// EventData is the ballot as the change left it.
type EventData struct {
	Poll string `json:"poll"`
	// Sequence rises for each receipt. Ignore an event whose sequence is lower than one that you have.
	Sequence int    `json:"sequence"`
	Ballot   Ballot `json:"ballot"`
}

// VerifyEvent reads a request to the webhook, if secret signed it within five minutes of now. body must be the bytes
// as they arrived.
func VerifyEvent(secret string, header http.Header, body []byte) (Event, error) {
	signer, err := webhooks.NewWebhook(secret)
	if err != nil {
		return Event{}, fmt.Errorf("the webhook secret must be whsec_ and base64: %w", err)
	}
	if err := signer.Verify(body, header); err != nil {
		return Event{}, err
	}
	event := Event{ID: header.Get(webhooks.HeaderWebhookID)}
	err = json.Unmarshal(body, &event)
	return event, err
}

// GivenUpEvent is an event that the webhook did not take within three days.
type GivenUpEvent struct {
	Event
	Poll      string    `json:"poll"`
	Tries     int       `json:"tries"`
	GivenUpAt time.Time `json:"given_up_at"`
}

// GivenUpEvents yields the events that await a resend or a discard. It needs the main key, as those do.
func (c *Client) GivenUpEvents(ctx context.Context) iter.Seq2[GivenUpEvent, error] {
	return list[GivenUpEvent](ctx, c.root().get("/given-up-events", nil), "events", maxPageSize)
}

// ResendEvents queues a given-up event again, or all of them if id is empty. It says how many its last try queued.
func (c *Client) ResendEvents(ctx context.Context, id string) (int, error) {
	type resent struct {
		Resent int `json:"resent"`
	}
	reply, err := fetch[resent](ctx, c.root().post("/given-up-events/resend", query{"id": id}))
	return reply.Resent, err
}

// DiscardEvents deletes a given-up event, or all of them if id is empty.
func (c *Client) DiscardEvents(ctx context.Context, id string) error {
	return do(ctx, c.root().delete("/given-up-events", query{"id": id}))
}
