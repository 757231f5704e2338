package local

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"
)

const sampleLinkLife = 30 * 24 * time.Hour

// sample is a poll to try things on, as the bodies of the requests that make it. A poll has more codes than seats,
// since the code of a voter who is removed is never handed out again.
type sample struct{ id, definition, codes string }

func samples(now time.Time) []sample {
	day := func(days int) string { return now.AddDate(0, 0, days).Format(time.DateOnly) }
	return []sample{
		{id: "demo-drop", codes: `{"codes": ["MUG-7K2Q", "MUG-X4PD", "MUG-93TA", "MUG-R6WM", "MUG-H5CE"]}`,
			definition: `{"title": "A free mug for the first 2", "capacity": 2, "waitlist": 10, "codes": true,
			"guests": true, "description": "Anyone with this link can take part, and each browser is one guest. ` +
				`Two get a code. Open it in a third browser to join the waiting list."}`},
		{id: "demo-sale", codes: `{"codes": ["TIX-2M8F", "TIX-Q5HA", "TIX-7CWE", "TIX-K3RN", "TIX-9DUB", "TIX-V4GS",
			"TIX-6PJY", "TIX-A2LX"]}`,
			definition: `{"title": "Six tickets for the concert", "capacity": 6, "max_seats": 4, "hold_seconds": 120,
			"waitlist": 10, "codes": true, "guests": true, "description": "Take up to four seats. They are held for ` +
				`two minutes. Confirm the hold in the console, as a shop would once it is paid, or let it expire."}`},
		{id: "demo", definition: `{"title": "Which bag should we make?", "capacity": 100, "public": true, "options": [
			{"id": "a", "label": "Tote", "capacity": 30}, {"id": "b", "label": "Backpack"},
			{"id": "c", "label": "Messenger"}]}`},
		{id: "coupons", definition: `{"title": "Free coffee for the first 10", "capacity": 10}`},
		{id: "meetup", definition: fmt.Sprintf(`{"title": "When shall we meet?", "capacity": 10, "when_full": "stay_open",
			"schedule": {"time_zone": "Asia/Seoul", "from": %q, "to": %q, "day_start": "09:00", "day_end": "18:00",
			"slot_minutes": 30, "duration_minutes": 60}}`, day(7), day(11))},
	}
}

// Samples reaches the sample polls as a backend would, through the service's routes.
type Samples struct {
	API http.Handler
	Key string
}

// Add creates every sample.
func (s Samples) Add(ctx context.Context) error {
	for _, sample := range samples(time.Now()) {
		_, err := s.call(ctx, http.MethodPut, sample.id, sample.definition)
		if err == nil && sample.codes != "" {
			_, err = s.call(ctx, http.MethodPost, sample.id+"/codes", sample.codes)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Link leads to a sample's voting page. If the poll takes no guests, Path has the token of a voter named "you".
type Link struct {
	ID, Title, Path string
	Guests          bool
}

// Links lists the samples that have not been deleted.
func (s Samples) Links(ctx context.Context) (links []Link, err error) {
	now := time.Now()
	invitee := fmt.Sprintf(`{"voters": ["you"], "expires_at": %q}`, now.Add(sampleLinkLife).Format(time.RFC3339))
	for _, sample := range samples(now) {
		reply, err := s.call(ctx, http.MethodGet, sample.id, "")
		if reply.Code == http.StatusNotFound {
			continue
		} else if err != nil {
			return nil, err
		}
		link := Link{Path: "/p/" + sample.id}
		if err := json.NewDecoder(reply.Body).Decode(&link); err != nil {
			return nil, err
		}
		if !link.Guests {
			if reply, err = s.call(ctx, http.MethodPost, sample.id+"/invitations", invitee); err != nil {
				return nil, err
			}
			var signed struct{ Invitations [1]struct{ Path string } }
			if err := json.NewDecoder(reply.Body).Decode(&signed); err != nil {
				return nil, err
			}
			link.Path = signed.Invitations[0].Path
		}
		links = append(links, link)
	}
	return links, nil
}

func (s Samples) call(ctx context.Context, method, path, body string) (*httptest.ResponseRecorder, error) {
	request := httptest.NewRequestWithContext(ctx, method, "/v1/polls/"+path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+s.Key)
	reply := httptest.NewRecorder()
	s.API.ServeHTTP(reply, request)
	if reply.Code >= http.StatusBadRequest {
		return reply, fmt.Errorf("sample poll: %s %s: %s", method, request.URL, bytes.TrimSpace(reply.Body.Bytes()))
	}
	return reply, nil
}
