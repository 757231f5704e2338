package opsapi

import (
	"context"
	"encoding/json"
	"strconv"
	"time"

	"headcount/shared/platform/fault"
	"headcount/shared/poll/outboxtable"
	"headcount/shared/web"
	"headcount/shared/web/auth"
)

// maxPageBytes keeps a page of large events well within the 6 MB of a function's reply.
const maxPageBytes = 2 << 20

// GivenUpEvent is an event that got no 2xx in three days.
type GivenUpEvent struct {
	ID        string          `json:"id" doc:"Its webhook-id."`
	Type      string          `json:"type" doc:"As the webhook is sent it."`
	Poll      string          `json:"poll" doc:"The poll's id."`
	Timestamp time.Time       `json:"timestamp" doc:"When its change was made."`
	Data      json.RawMessage `json:"data" doc:"As the webhook is sent it."`
	Tries     int             `json:"tries" doc:"How often it was sent since it was last queued."`
	GivenUpAt time.Time       `json:"given_up_at" doc:"When its last try failed."`
}

// GivenUpEvents is a page of events.
type GivenUpEvents struct {
	Events []GivenUpEvent `json:"events" nullable:"false" doc:"The one that was given up last comes first."`
	web.Next
}

// Resent is the answer to a resend.
type Resent struct {
	Resent int `json:"resent" doc:"How many events this call queued."`
}

// someEvents selects one given-up event, or all.
type someEvents struct {
	ID string `query:"id" doc:"The one event that is meant. Left out, all are."`
}

// check keeps a script whose variable is empty from reaching every event.
func (in someEvents) check(ctx context.Context) error {
	if in.ID == "" && web.From(ctx).Request.URL.Query().Has("id") {
		return fault.InvalidField("id", "id is empty; send an event's id, or leave it out to mean all events")
	}
	return nil
}

type eventsAPI struct {
	outbox outboxtable.Table
	now    func() time.Time
}

// AddEventRoutes lets the main key list, resend and discard the events that were given up.
func AddEventRoutes(s *web.Server, outbox outboxtable.Table, now func() time.Time) {
	const repeat = " More events than one request has time for get 503: repeat the call."
	a := eventsAPI{outbox: outbox, now: now}
	web.Handle(s, web.Route{
		Pattern: "GET /v1/given-up-events", ID: "list-given-up-events", Summary: "List the events that were given up",
		Action: auth.Operate, Tag: web.Events, Description: "The latest first.",
	}, a.list)
	web.Handle(s, web.Route{
		Pattern: "POST /v1/given-up-events/resend", ID: "resend-given-up-events", Summary: "Queue given-up events again",
		Action: auth.Operate, Tag: web.Events, Audited: true,
		Description: "Each keeps its id, and is tried for another three days." + repeat,
	}, a.resend)
	web.Handle(s, web.Route{
		Pattern: "DELETE /v1/given-up-events", ID: "discard-given-up-events", Summary: "Discard given-up events",
		Action: auth.Operate, Tag: web.Events, Audited: true, Description: "They cannot be sent afterwards." + repeat,
	}, a.discard)
}

func (a eventsAPI) list(ctx context.Context, in *web.Paging) (*web.Reply[GivenUpEvents], error) {
	const list = web.List("given-up-events")
	after, size, err := list.Page(*in, 100)
	if err != nil {
		return nil, err
	}
	page, bytes := GivenUpEvents{Events: []GivenUpEvent{}}, 0
	for event, err := range a.outbox.Kept(ctx, after, size+1) {
		if err != nil {
			return nil, err
		}
		if len(page.Events) == size || bytes > maxPageBytes {
			page.Next = list.After(after)
			break
		}
		var listed GivenUpEvent
		if err := json.Unmarshal(event.Body, &listed); err != nil {
			return nil, err
		}
		listed.ID, listed.Poll, listed.Timestamp = event.ID, event.About().Poll, event.At
		listed.Tries, listed.GivenUpAt = event.Failures, event.GivenUpAt()
		page.Events, after, bytes = append(page.Events, listed), event.Key.SK, bytes+len(event.Body)
	}
	return &web.Reply[GivenUpEvents]{Body: page}, nil
}

func (a eventsAPI) resend(ctx context.Context, in *someEvents) (*web.Reply[Resent], error) {
	if err := in.check(ctx); err != nil {
		return nil, err
	}
	resent, err := a.outbox.Resend(ctx, in.ID, a.now())
	web.From(ctx).Audit("events", strconv.Itoa(resent))
	return &web.Reply[Resent]{Body: Resent{Resent: resent}}, err
}

func (a eventsAPI) discard(ctx context.Context, in *someEvents) (*struct{}, error) {
	if err := in.check(ctx); err != nil {
		return nil, err
	}
	discarded, err := a.outbox.Discard(ctx, in.ID)
	web.From(ctx).Audit("events", strconv.Itoa(discarded))
	return nil, err
}
