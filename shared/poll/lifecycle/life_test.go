package lifecycle_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"headcount/infra/test/booth"
	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
)

func TestCreatingAgainNeedsTheOriginalDefinition(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 10, booth.Options+`, "closes_at": "2099-01-01T09:00:00+09:00"`)
	b.Seat(1, "a")
	b.Patch(`{"title": "New", "capacity": 20}`).Want("200")
	again := booth.ViewOf(b.Create(10,
		booth.Options+`, "closes_at": "2099-01-01T00:00:00Z", "max_choices": 1, "public": false`).Want("200"))
	testbed.Equal(t, "capacity and taken", []int{again.Capacity, again.Taken}, []int{20, 1})
	b.Create(20, booth.Options).Want("409 poll_exists")
}

func TestOfManyCreatesAtOnceOneWins(t *testing.T) {
	t.Parallel()
	b := booth.Poll{Stack: booth.NewStack(t), Path: "/v1/polls/p"}
	b.LoseReplies()
	replies := testbed.AtOnce(10, func(i int) testbed.Response { return b.Create(5+i%2, "") })
	testbed.Equal(t, "outcomes", testbed.Outcomes(replies), booth.Outcomes{"201": 1, "200": 4, "409 poll_exists": 5})
	b.Audit(0)
}

func TestABadDefinitionIsRefusedByName(t *testing.T) {
	t.Parallel()
	s := booth.NewStack(t)
	const good = `"title": "T", "capacity": 1`
	for body, cause := range map[string]string{
		`"capacity": 1`: "title", `"title": " ", "capacity": 1`: "title", `"title": "T"`: "capacity",
		`"title": "T", "capacity": 0`: "capacity", `"title": "T", "capacity": 1000001`: "capacity",
		`"title": "T", "capacity": 1001` + booth.Seoul:                                              "1000",
		good + booth.Options + booth.Seoul:                                                          "not both",
		good + `, "options": [{"id": "a"}, {"id": "a"}]`:                                            "twice",
		good + `, "options": [{"id": "a b"}]`:                                                       "options[0].id",
		good + `, "options": [{"id": "a", "capacity": -1}]`:                                         "capacity",
		good + `, "options": [{"id": "a", "capacity": 0}]`:                                          "capacity",
		good + `, "options": [` + strings.Repeat(`{"id": "a"},`, 50) + `{"id": "a"}]`:               "50",
		good + `, "when_full": "wait"`:                                                              "when_full",
		good + `, "closes_at": "tomorrow"`:                                                          "closes_at",
		good + `, "opens_at": "2027-01-02T00:00:00Z", "closes_at": "2027-01-01T00:00:00Z"`:          "after",
		good + `, "seats": 3`:                                                                       "seats",
		good + strings.Replace(booth.Seoul, "Asia/Seoul", "KST", 1):                                 "time_zone",
		good + strings.Replace(booth.Seoul, `"to": "2027-03-03"`, `"to": "9000-01-01"`, 1):          "3000",
		good + strings.Replace(booth.Seoul, `"duration_minutes": 60`, `"duration_minutes": 999`, 1): "duration_minutes",
	} {
		testbed.Contains(t, s.Backend("PUT /v1/polls/p", "{"+body+"}").Want("422 invalid_request").Body, cause)
	}
	s.Backend("PUT /v1/polls/"+strings.Repeat("p", 65), "{"+good+"}").Want("422 invalid_request")
	testbed.Equal(t, "items", len(s.Items()), 0)
}

func TestAPollOpensAndClosesByTheClockAlone(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 10, booth.Options+`, "opens_at": "2027-03-01T10:00:00Z", "closes_at": "2027-03-01T11:00:00Z"`)
	b.SetTime("2027-03-01T09:59:59Z")
	testbed.Equal(t, "status", b.Read().Status, "scheduled")
	b.Cast("v", "a").Want("409 poll_not_open")
	b.Advance(time.Second)
	b.Cast("v", "a").Want("201")

	b.SetTime("2027-03-01T11:00:01Z")
	b.Cast("late", "a").Want("409 poll_closed")
	b.Cast("v", "b").Want("409 poll_closed")
	b.Withdraw("v").Want("409 poll_closed")
	b.Cast("v", "a").Want("200")
	view := b.Read()
	testbed.Equal(t, "status", view.Status, "closed")
	testbed.Equal(t, "closed_at", view.ClosedAt, &view.ClosesAt)

	testbed.Equal(t, "closed_at once extended",
		booth.ViewOf(b.Patch(`{"closes_at": "2027-03-01T12:00:00Z"}`)).ClosedAt, nil)
	b.Cast("late", "a").Want("201")
	b.Patch(`{"opens_at": "2027-03-01T13:00:00Z"}`).Want("422 invalid_request")
	b.Patch(`{"closes_at": null}`).Want("200")
	b.Advance(1000 * time.Hour)
	b.Cast("later", "a").Want("201")
}

func TestACloseByHandOutranksTheRest(t *testing.T) {
	t.Parallel()
	for i, rest := range []string{"", booth.StayOpen, `, "opens_at": "2099-01-01T00:00:00Z"`} {
		b := booth.New(t, 1, booth.Options+rest)
		b.SetTime(booth.Opening)
		seated := b.Cast("v", "a").Outcome() == "201"
		closed := booth.ViewOf(b.Close())
		testbed.Equal(t, fmt.Sprint(i, " status"), closed.Status, "closed")
		testbed.Equal(t, "closed_at", closed.ClosedAt, new(b.Now()))
		b.Advance(time.Hour)
		testbed.Equal(t, "closed again", booth.ViewOf(b.Close()), closed)
		b.Cast("late", "a").Want("409 poll_closed")
		b.Resize(5).Want("409 poll_closed")
		b.Patch(`{"closes_at": "2100-01-01T00:00:00Z"}`).Want("409 poll_closed")
		if seated {
			b.Withdraw("v").Want("409 poll_closed")
			b.Cast("v", "a").Want("200")
		}
	}
}

func TestAResizeNeverRemovesAVoter(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 50, booth.StayOpen)
	b.Seat(44)
	b.Resize(16).Want("409 capacity_below_taken")
	b.Resize(43).Want("409 capacity_below_taken")
	b.Audit(44)
	testbed.Equal(t, "status", booth.ViewOf(b.Resize(44)).Status, "full")
	b.Cast("late").Want("409 poll_full")
	b.Resize(1_000_000).Want("200")
	b.Cast("late").Want("201")
	b.Resize(70).Want("200")
	testbed.Equal(t, "outcomes",
		testbed.Outcomes(testbed.AtOnce(80, func(i int) testbed.Response { return b.Cast(booth.Voter(i)) })),
		booth.Outcomes{"200": 44, "201": 25, "409 poll_full": 11})
	b.Audit(70)
}

func TestADeleteRemovesEveryItemAndFreesTheName(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 100, `, "options": [{"id": "a", "capacity": 80}]`)
	b.Seat(60, "a")
	b.Erase(booth.Voter(0)).Want("204")
	b.Dynamo.Intercept(func(call contention.Call) contention.Fault {
		return contention.Fault{Only: map[string]int{"BatchWriteItem": 20}[call.Operation]}
	})
	for range 2 {
		b.Delete().Want("204")
	}
	testbed.Equal(t, "items", len(b.Items()), 0)
	b.Cast(booth.Voter(1), "a").Want("404 poll_not_found")
	b.Create(3, "").Want("201")
	b.Cast(booth.Voter(1)).Want("201")
	b.Audit(1)
}

func TestTheScheduleFinishesADeleteThatWasCutOff(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 100, "")
	b.Seat(30)
	b.Dynamo.Intercept(func(call contention.Call) contention.Fault {
		return contention.Fault{Fail: call.Operation == "BatchWriteItem" && call.Touches("ballots#")}
	})
	b.Delete().Want("204")
	b.Create(1, "").Want("201")
	b.Cast(booth.Voter(0)).Want("201")
	b.CatchUp()
	b.Audit(1)
	b.WantNothingElseStored()
}

func TestACreateThatDiesHalfwayLeavesNoPollAndIsSwept(t *testing.T) {
	t.Parallel()
	for _, dieAt := range []string{"block#", "polls#"} {
		t.Run(dieAt, func(t *testing.T) {
			b := booth.Poll{Stack: booth.NewStack(t), Path: "/v1/polls/p"}
			b.Dynamo.Intercept(func(call contention.Call) contention.Fault {
				return contention.Fault{Fail: booth.Commits(call) && strings.HasPrefix(call.Keys[0].PK, dieAt)}
			})
			b.Create(1000, `, "options": [{"id": "a", "capacity": 100}]`).Want("503 unavailable")
			b.Dynamo.Intercept(nil)
			b.Cast("v", "a").Want("404 poll_not_found")
			b.Create(2, booth.Options).Want("201")
			b.Advance(2 * time.Hour)
			b.CatchUp()
			b.WantSeated(5, 2)
			b.WantNothingElseStored()
		})
	}
}

func TestASendOfACreateThatArrivesLateLeavesTheLivePollAlone(t *testing.T) {
	t.Parallel()
	b := booth.Poll{Stack: booth.NewStack(t, testbed.Timing{TableCall: 5 * time.Second}), Path: "/v1/polls/p"}
	inUse, arrived := make(chan struct{}), make(chan struct{})
	b.Dynamo.Plant(b.T, contention.Call.Writes,
		contention.Fault{Before: func() { <-inUse }, After: func() { close(arrived) }})
	b.Create(3, booth.Options).Want("201")
	b.Seat(3, "a")
	close(inUse)
	<-arrived
	b.Advance(2 * time.Hour)
	b.CatchUp()
	b.Cast("late", "a").Want("409 poll_full")
	b.Audit(3)
}
