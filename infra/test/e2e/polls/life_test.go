//go:build !real

package polls_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
)

func TestCreatingAgainNeedsTheOriginalDefinition(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 10, options+`, "closes_at": "2099-01-01T09:00:00+09:00"`)
	b.seat(1, "a")
	b.patch(`{"title": "New", "capacity": 20}`).Want("200")
	again := viewOf(b.create(10,
		options+`, "closes_at": "2099-01-01T00:00:00Z", "max_choices": 1, "public": false`).Want("200"))
	testbed.Equal(t, "capacity and taken", []int{again.Capacity, again.Taken}, []int{20, 1})
	b.create(20, options).Want("409 poll_exists")
}

func TestOfManyCreatesAtOnceOneWins(t *testing.T) {
	t.Parallel()
	b := booth{Stack: newStack(t), path: "/v1/polls/p"}
	b.loseReplies()
	replies := testbed.AtOnce(10, func(i int) testbed.Response { return b.create(5+i%2, "") })
	testbed.Equal(t, "outcomes", testbed.Outcomes(replies), outcomes{"201": 1, "200": 4, "409 poll_exists": 5})
	b.audit(0)
}

func TestABadDefinitionIsRefusedByName(t *testing.T) {
	t.Parallel()
	s := newStack(t)
	const good = `"title": "T", "capacity": 1`
	for body, cause := range map[string]string{
		`"capacity": 1`: "title", `"title": " ", "capacity": 1`: "title", `"title": "T"`: "capacity",
		`"title": "T", "capacity": 0`: "capacity", `"title": "T", "capacity": 1000001`: "capacity",
		`"title": "T", "capacity": 1001` + seoul:                                              "1000",
		good + options + seoul:                                                                "not both",
		good + `, "options": [{"id": "a"}, {"id": "a"}]`:                                      "twice",
		good + `, "options": [{"id": "a b"}]`:                                                 "options[0].id",
		good + `, "options": [{"id": "a", "capacity": -1}]`:                                   "capacity",
		good + `, "options": [{"id": "a", "capacity": 0}]`:                                    "capacity",
		good + `, "options": [` + strings.Repeat(`{"id": "a"},`, 50) + `{"id": "a"}]`:         "50",
		good + `, "when_full": "wait"`:                                                        "when_full",
		good + `, "closes_at": "tomorrow"`:                                                    "closes_at",
		good + `, "opens_at": "2027-01-02T00:00:00Z", "closes_at": "2027-01-01T00:00:00Z"`:    "after",
		good + `, "seats": 3`:                                                                 "seats",
		good + strings.Replace(seoul, "Asia/Seoul", "KST", 1):                                 "time_zone",
		good + strings.Replace(seoul, `"to": "2027-03-03"`, `"to": "9000-01-01"`, 1):          "3000",
		good + strings.Replace(seoul, `"duration_minutes": 60`, `"duration_minutes": 999`, 1): "duration_minutes",
	} {
		testbed.Contains(t, s.Backend("PUT /v1/polls/p", "{"+body+"}").Want("422 invalid_request").Body, cause)
	}
	s.Backend("PUT /v1/polls/"+strings.Repeat("p", 65), "{"+good+"}").Want("422 invalid_request")
	testbed.Equal(t, "items", len(s.Items()), 0)
}

func TestAPollOpensAndClosesByTheClockAlone(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 10, options+`, "opens_at": "2027-03-01T10:00:00Z", "closes_at": "2027-03-01T11:00:00Z"`)
	b.SetTime("2027-03-01T09:59:59Z")
	testbed.Equal(t, "status", b.read().Status, "scheduled")
	b.cast("v", "a").Want("409 poll_not_open")
	b.Advance(time.Second)
	b.cast("v", "a").Want("201")

	b.SetTime("2027-03-01T11:00:01Z")
	b.cast("late", "a").Want("409 poll_closed")
	b.cast("v", "b").Want("409 poll_closed")
	b.withdraw("v").Want("409 poll_closed")
	b.cast("v", "a").Want("200")
	view := b.read()
	testbed.Equal(t, "status", view.Status, "closed")
	testbed.Equal(t, "closed_at", view.ClosedAt, &view.ClosesAt)

	testbed.Equal(t, "closed_at once extended",
		viewOf(b.patch(`{"closes_at": "2027-03-01T12:00:00Z"}`)).ClosedAt, nil)
	b.cast("late", "a").Want("201")
	b.patch(`{"opens_at": "2027-03-01T13:00:00Z"}`).Want("422 invalid_request")
	b.patch(`{"closes_at": null}`).Want("200")
	b.Advance(1000 * time.Hour)
	b.cast("later", "a").Want("201")
}

func TestACloseByHandOutranksTheRest(t *testing.T) {
	t.Parallel()
	for i, rest := range []string{"", stayOpen, `, "opens_at": "2099-01-01T00:00:00Z"`} {
		b := newBooth(t, 1, options+rest)
		b.SetTime(opening)
		seated := b.cast("v", "a").Outcome() == "201"
		closed := viewOf(b.close())
		testbed.Equal(t, fmt.Sprint(i, " status"), closed.Status, "closed")
		testbed.Equal(t, "closed_at", closed.ClosedAt, new(b.Now()))
		b.Advance(time.Hour)
		testbed.Equal(t, "closed again", viewOf(b.close()), closed)
		b.cast("late", "a").Want("409 poll_closed")
		b.resize(5).Want("409 poll_closed")
		b.patch(`{"closes_at": "2100-01-01T00:00:00Z"}`).Want("409 poll_closed")
		if seated {
			b.withdraw("v").Want("409 poll_closed")
			b.cast("v", "a").Want("200")
		}
	}
}

func TestAResizeNeverRemovesAVoter(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 50, stayOpen)
	b.seat(44)
	b.resize(16).Want("409 capacity_below_taken")
	b.resize(43).Want("409 capacity_below_taken")
	b.audit(44)
	testbed.Equal(t, "status", viewOf(b.resize(44)).Status, "full")
	b.cast("late").Want("409 poll_full")
	b.resize(1_000_000).Want("200")
	b.cast("late").Want("201")
	b.resize(70).Want("200")
	testbed.Equal(t, "outcomes",
		testbed.Outcomes(testbed.AtOnce(80, func(i int) testbed.Response { return b.cast(voter(i)) })),
		outcomes{"200": 44, "201": 25, "409 poll_full": 11})
	b.audit(70)
}

func TestADeleteRemovesEveryItemAndFreesTheName(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 100, `, "options": [{"id": "a", "capacity": 80}]`)
	b.seat(60, "a")
	b.erase(voter(0)).Want("204")
	b.Dynamo.Intercept(func(call contention.Call) contention.Fault {
		return contention.Fault{Only: map[string]int{"BatchWriteItem": 20}[call.Operation]}
	})
	for range 2 {
		b.delete().Want("204")
	}
	testbed.Equal(t, "items", len(b.Items()), 0)
	b.cast(voter(1), "a").Want("404 poll_not_found")
	b.create(3, "").Want("201")
	b.cast(voter(1)).Want("201")
	b.audit(1)
}

func TestTheScheduleFinishesADeleteThatWasCutOff(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 100, "")
	b.seat(30)
	b.Dynamo.Intercept(func(call contention.Call) contention.Fault {
		return contention.Fault{Fail: call.Operation == "BatchWriteItem" && call.Touches("ballots#")}
	})
	b.delete().Want("204")
	b.create(1, "").Want("201")
	b.cast(voter(0)).Want("201")
	b.catchUp()
	b.audit(1)
	b.wantNothingElseStored()
}

func TestACreateThatDiesHalfwayLeavesNoPollAndIsSwept(t *testing.T) {
	t.Parallel()
	for _, dieAt := range []string{"block#", "polls#"} {
		t.Run(dieAt, func(t *testing.T) {
			b := booth{Stack: newStack(t), path: "/v1/polls/p"}
			b.Dynamo.Intercept(func(call contention.Call) contention.Fault {
				return contention.Fault{Fail: commits(call) && strings.HasPrefix(call.Keys[0].PK, dieAt)}
			})
			b.create(1000, `, "options": [{"id": "a", "capacity": 100}]`).Want("503 unavailable")
			b.Dynamo.Intercept(nil)
			b.cast("v", "a").Want("404 poll_not_found")
			b.create(2, options).Want("201")
			b.Advance(2 * time.Hour)
			b.catchUp()
			wantSeated(t, b, 5, 2)
			b.wantNothingElseStored()
		})
	}
}

func TestASendOfACreateThatArrivesLateLeavesTheLivePollAlone(t *testing.T) {
	t.Parallel()
	b := booth{Stack: newStack(t, testbed.Timing{TableCall: 5 * time.Second}), path: "/v1/polls/p"}
	inUse, arrived := make(chan struct{}), make(chan struct{})
	b.Dynamo.Plant(b.T, contention.Call.Writes,
		contention.Fault{Before: func() { <-inUse }, After: func() { close(arrived) }})
	b.create(3, options).Want("201")
	b.seat(3, "a")
	close(inUse)
	<-arrived
	b.Advance(2 * time.Hour)
	b.catchUp()
	b.cast("late", "a").Want("409 poll_full")
	b.audit(3)
}

func TestPollsAreListedInPagesWithTheirTallies(t *testing.T) {
	t.Parallel()
	s := newStack(t)
	testbed.Contains(t, s.Backend("GET /v1/polls", "").Body, `"polls":[]`)
	var want, got []string
	for i := range 7 {
		newPoll(s, fmt.Sprint("p", i), 2, "").seat(i % 3)
		want = append(want, fmt.Sprint("p", i, "=", i%3))
	}
	for cursor, more := "", true; more; more = cursor != "" {
		page := testbed.Decode[pollPage](s.Backend("GET /v1/polls?limit=3&cursor="+cursor, ""))
		for _, view := range page.Polls {
			got = append(got, fmt.Sprint(view.ID, "=", view.Taken))
		}
		cursor = page.Next
	}
	testbed.Equal(t, "polls", got, want)
}

func TestOnlyOthersThanTheBackendSeeAPollASecondOld(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 5, `, "public": true`)
	b.SetTime(opening)
	seen := func() int { return viewOf(b.Do("GET "+b.path, "")).Taken }
	for range 20 {
		seen()
	}
	testbed.Equal(t, "reads of the blocks by two instances", b.Dynamo.TakeUsage().Calls["BatchGetItem"], 1)
	b.seat(1)
	testbed.Equal(t, "the backend", b.read().Taken, 1)
	b.Advance(time.Second)
	testbed.Equal(t, "anyone", []int{seen(), seen()}, []int{1, 1})
}
