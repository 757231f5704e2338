package webhook_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
	"headcount/shared/poll/outboxtable"
)

// event is a body as the backend's own code would read it.
type event struct {
	Type      string
	Timestamp time.Time
	Data      struct {
		Poll     string
		Sequence int
		Ballot   struct{ ID, Voter string }
	}
}

func (b *backend) create(fields string) {
	b.Backend("PUT /v1/polls/drop",
		`{"title":"t","options":[{"id":"a","label":"A"},{"id":"b","label":"B"}],`+fields+`}`).Want("201")
}

func (b *backend) cast(voter, choice string) testbed.Response {
	return b.Backend("PUT /v1/polls/drop/ballot?voter="+voter, `{"choices":["`+choice+`"]}`)
}

// stories gives each voter's events in the order of their sequence, one for each webhook-id, as "waiting seated".
func (b *backend) stories() map[string]string {
	_, taken := b.seen()
	var events []event
	for _, d := range taken {
		var e event
		testbed.Must(b.T, json.Unmarshal([]byte(d.body), &e))
		if e.Data.Poll != "drop" || e.Timestamp.IsZero() || e.Data.Ballot.ID == "" {
			b.T.Errorf("got %s", d.body)
		}
		events = append(events, e)
	}
	slices.SortFunc(events, func(a, b event) int { return a.Data.Sequence - b.Data.Sequence })
	stories, sequences := map[string]string{}, map[string]int{}
	for _, e := range events {
		ballot := e.Data.Ballot
		if last, seen := sequences[ballot.ID]; seen && last == e.Data.Sequence {
			b.T.Errorf("two events of %s have the sequence %d", ballot.Voter, last)
		}
		sequences[ballot.ID] = e.Data.Sequence
		stories[ballot.Voter] = strings.TrimSpace(stories[ballot.Voter] + " " + strings.TrimPrefix(e.Type, "ballot."))
	}
	return stories
}

func TestEachKindOfMoveIsOneEventAndARefusalOrARepeatIsNone(t *testing.T) {
	b := start(t)
	b.create(`"capacity":1,"waitlist":2,"when_full":"stay_open","notify":true`)
	b.cast("ann", "a").Want("201")
	b.cast("ann", "a").Want("200")
	b.cast("ann", "b").Want("200")
	b.cast("bo", "a").Want("202")
	b.cast("cy", "a").Want("202")
	b.cast("late", "a").Want("409 poll_full")
	for range 2 {
		b.Backend("DELETE /v1/polls/drop/ballot?voter=ann", "")
		b.Backend("POST /v1/polls/drop/revocations?voter=bo", "").Want("204")
	}
	// This is the work that serve and dev run.
	for _, work := range b.Apps[0].Background {
		b.background(work)
	}
	testbed.Eventually(t, "the outbox to empty", func() bool { return b.status().Pending == 0 })
	testbed.Equal(t, "events", b.stories(), map[string]string{
		"ann": "seated changed withdrawn", "bo": "waiting seated revoked", "cy": "waiting seated",
	})
}

func TestAnEndpointThatIsDownForTheWholeRushHearsOfEachMoveUnderOneID(t *testing.T) {
	b := start(t)
	voters, seats, list := testbed.Crowd(1500), testbed.Crowd(1000), testbed.Crowd(300)
	b.create(fmt.Sprintf(`"capacity":%d,"waitlist":%d,"notify":true`, seats, list))
	b.answerAll(http.StatusServiceUnavailable)
	var transactions atomic.Int64
	b.Dynamo.Intercept(func(call contention.Call) contention.Fault {
		lose := call.Writes() && call.Touches(outboxtable.New.Prefix) && transactions.Add(1)%20 == 0
		return contention.Fault{DropReply: lose}
	})
	// With their clock stopped, the two deliverers make one try of each event during the rush.
	var stops []func()
	began := b.Now()
	for range 2 {
		job := b.job()
		job.Now = func() time.Time { return began }
		stops = append(stops, b.background(job.Run))
	}

	want := map[string]string{}
	for i, status := range testbed.AtOnce(voters, func(i int) int {
		for {
			if status := b.cast(fmt.Sprint(i), "a").Status; status != http.StatusServiceUnavailable {
				return status
			}
		}
	}) {
		if story := map[int]string{200: "seated", 201: "seated", 202: "waiting"}[status]; story != "" {
			want[fmt.Sprint(i)] = story
		}
	}
	testbed.Equal(t, "voters who sit or wait", len(want), seats+list)
	testbed.Eventually(t, "every event to fail", func() bool {
		tries, _ := b.seen()
		return len(tries) >= len(want)
	})
	for _, stop := range stops {
		stop()
	}
	testbed.Equal(t, "lost replies", transactions.Load() >= 20, true)
	b.Dynamo.Intercept(nil)

	b.Advance(time.Minute)
	b.answerAll(http.StatusOK)
	testbed.Together(b.drain, b.drain)
	testbed.Equal(t, "events", b.stories(), want)
	tries, taken := b.seen()
	testbed.Equal(t, "ids", slices.Sorted(maps.Keys(tries)), slices.Sorted(maps.Keys(taken)))
	testbed.Equal(t, "pending", b.status().Pending, 0)
}

func TestEventsOutliveTheirPoll(t *testing.T) {
	b := start(t)
	b.create(`"capacity":5,"notify":true`)
	b.answerAll(http.StatusInternalServerError)
	b.cast("tried", "a").Want("201")
	b.drain()
	b.cast("untried", "a").Want("201")
	b.Backend("DELETE /v1/polls/drop", "").Want("204")
	b.Advance(time.Hour)
	_, err := b.Apps[0].Upkeep.Pass(t.Context())
	testbed.Must(t, err)

	b.answerAll(http.StatusOK)
	b.drain()
	testbed.Equal(t, "events", b.stories(), map[string]string{"tried": "seated", "untried": "seated"})
}

func TestAPollWithoutNotifyMakesNoEvent(t *testing.T) {
	b := start(t)
	b.create(`"capacity":5`)
	b.cast("ann", "a").Want("201")
	testbed.Equal(t, "pending", b.status().Pending, 0)
}
