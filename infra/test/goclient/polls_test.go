package goclient

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"headcount/client"
	"headcount/infra/test/testbed"
	"headcount/shared/app/notify"
)

// told checks a call's outcome, and returns its result.
func told[T any](t *testing.T, want client.Outcome) func(client.Result[T], error) client.Result[T] {
	return func(result client.Result[T], err error) client.Result[T] {
		t.Helper()
		testbed.Must(t, err)
		testbed.Equal(t, fmt.Sprint("the outcome, with the cause ", result.Cause), result.Outcome, want)
		return result
	}
}

func TestEachTurnOfASaleIsAnOutcomeThoughEveryFirstReplyIsLost(t *testing.T) {
	s, ctx := testbed.NewPolls(t), t.Context()
	var sends atomic.Int32
	p := connect(t, client.Config{URL: serve(t, func(w http.ResponseWriter, r *http.Request) {
		if sends.Add(1)%2 == 1 {
			s.Apps[0].Server.ServeHTTP(httptest.NewRecorder(), r)
			w.WriteHeader(http.StatusGatewayTimeout)
			return
		}
		s.Apps[1].Server.ServeHTTP(w, r)
	})}).Poll("sale")
	ballot, done := told[client.Ballot], told[struct{}]
	told[client.View](t, client.OK)(p.Create(ctx, client.Definition{
		Title: "T", Capacity: 4, HoldSeconds: 60, MaxSeats: 3, Waitlist: 1, Codes: true,
	}))
	testbed.Must(t, p.AddCodes(ctx, []string{"ONLY"}, nil))

	ann := ballot(t, client.Held)(p.Cast(ctx, "ann", client.Cast{Seats: 2}))
	testbed.Equal(t, "seats and repeats", []int{ann.Value.Seats, ann.Repeats}, []int{2, 1})
	bo := ballot(t, client.Held)(p.Cast(ctx, "bo", client.Cast{})).Value
	ballot(t, client.Waiting)(p.Cast(ctx, "cy", client.Cast{Seats: 3}))
	ballot(t, client.NotEnoughSeats)(p.Cast(ctx, "di", client.Cast{Seats: 2}))
	paid := ballot(t, client.Seated)(p.Confirm(ctx, "ann", ann.Value.ID, ann.ETag))
	testbed.Equal(t, "code", paid.Value.Code, client.Code{Text: "ONLY"})
	done(t, client.BallotFinal)(p.Withdraw(ctx, "ann", ""))

	s.Advance(61 * time.Second)
	ballot(t, client.HoldExpired)(p.Confirm(ctx, "bo", bo.ID, ""))
	done(t, client.OK)(p.Release(ctx, "ann", ann.Value.ID))
	ballot(t, client.BallotNotFound)(p.Confirm(ctx, "ann", ann.Value.ID, ""))
	s.RunTasks()
	cy := ballot(t, client.Held)(p.Ballot(ctx, "cy")).Value
	owed := ballot(t, client.Seated)(p.Confirm(ctx, "cy", cy.ID, "")).Value
	testbed.Equal(t, "a code that is still to come", owed.Code, client.Code{Pending: true})
}

func TestACastThatNamesAnEarlierStateOverwritesNothing(t *testing.T) {
	s, ctx := testbed.NewPolls(t), t.Context()
	s.Backend("PUT /v1/polls/p", `{"title":"T","capacity":5,"options":[{"id":"a"},{"id":"b"}]}`).Want("201")
	p, ballot := connect(t, client.Config{URL: s.URLs[0]}).Poll("p"), told[client.Ballot]
	none := ballot(t, client.BallotNotFound)(p.Ballot(ctx, "ann")).ETag
	first := ballot(t, client.Seated)(p.Cast(ctx, "ann", client.Cast{Choices: []string{"a"}, IfMatch: none}))
	ballot(t, client.BallotChanged)(p.Cast(ctx, "ann", client.Cast{Choices: []string{"b"}, IfMatch: none}))
	told[struct{}](t, client.BallotChanged)(p.Withdraw(ctx, "ann", none))
	told[struct{}](t, client.OK)(p.Withdraw(ctx, "ann", first.ETag))
}

func TestAPollThatIsNotThereIsAnErrorAndASilentOneIsUnknown(t *testing.T) {
	_, err := connect(t, client.Config{URL: testbed.NewPolls(t).URLs[0]}).Poll("p").Cast(t.Context(), "ann", client.Cast{})
	testbed.Equal(t, "code", client.CodeOf(err), "poll_not_found")

	silent := serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	p := connect(t, client.Config{URL: silent, RetryFor: time.Millisecond}).Poll("p")
	unknown := told[client.Ballot](t, client.Unknown)(p.Confirm(t.Context(), "member-4711", "R", ""))
	testbed.Lacks(t, unknown.Cause.Error(), "member-4711")
}

func TestErasingEverywhereFollowsEveryPage(t *testing.T) {
	s := testbed.NewPolls(t)
	for _, id := range []string{"a", "b", "c"} {
		s.Backend("PUT /v1/polls/"+id, `{"title":"T","capacity":5}`).Want("201")
		s.Backend("PUT /v1/polls/"+id+"/ballot?voter=ann", "").Want("201")
	}
	var pages atomic.Int32
	ids, err := connect(t, client.Config{URL: serve(t, func(w http.ResponseWriter, r *http.Request) {
		pages.Add(1)
		query := r.URL.Query()
		query.Set("limit", "1")
		r.URL.RawQuery = query.Encode()
		s.Apps[0].Server.ServeHTTP(w, r)
	})}).Erase(t.Context(), "ann")
	testbed.Must(t, err)
	testbed.Equal(t, "polls", ids, []string{"a", "b", "c"})
	testbed.Equal(t, "came in several pages", pages.Load() > 1, true)
}

func TestAnEventIsReadOnlyAsItWasSigned(t *testing.T) {
	const secret = "whsec_Y3VycmVudC13ZWJob29rLXNlY3JldC0wMTIzNDU2Nzg5"
	type delivery struct {
		header http.Header
		body   []byte
	}
	arrived := make(chan delivery, 1)
	endpoint := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		arrived <- delivery{r.Header, body}
	})
	s := testbed.NewPolls(t, testbed.Settings{"HEADCOUNT_WEBHOOK_URL": endpoint, "HEADCOUNT_WEBHOOK_SECRET": secret})
	s.Backend("PUT /v1/polls/p", `{"title":"T","capacity":5,"notify":true}`).Want("201")
	ballot := testbed.Decode[client.Ballot](s.Backend("PUT /v1/polls/p/ballot?voter=ann", "").Want("201"))
	job, err := notify.Open(s.Host())
	testbed.Must(t, err)
	testbed.Must(t, job.Drain(t.Context()))
	sent := <-arrived

	event, err := client.VerifyEvent(secret, sent.header, sent.body)
	testbed.Must(t, err)
	testbed.Equal(t, "event", event, client.Event{
		ID: sent.header.Get("webhook-id"), Type: client.EventSeated, Timestamp: event.Timestamp,
		Data: client.EventData{Poll: "p", Sequence: 1, Ballot: ballot},
	})
	testbed.Equal(t, "the event precedes its ballot", event.Timestamp.Before(ballot.CastAt), false)
	_, err = client.VerifyEvent(secret, sent.header, []byte(strings.Replace(string(sent.body), "ann", "bob", 1)))
	testbed.Contains(t, fmt.Sprint(err), "no matching signature")
	_, err = client.VerifyEvent("", sent.header, sent.body)
	testbed.Contains(t, fmt.Sprint(err), "the webhook secret must be")
}
