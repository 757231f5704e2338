package booking_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"headcount/infra/test/booth"
	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
)

func TestACastWhoseReplyIsLostForLongSeatsNobodyAgain(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		rest  string
		end   func(booth.Poll) testbed.Response
		taken int
	}{
		"withdrawn": {`, "notify": true`, func(b booth.Poll) testbed.Response { return b.Withdraw("v") }, 0},
		"erased":    {booth.WithCodes, func(b booth.Poll) testbed.Response { return b.Erase("v") }, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := booth.New(t, 5, c.rest)
			if c.rest == booth.WithCodes {
				b.AddCodes(0, 3).Want("204")
			}
			b.Dynamo.Plant(t, booth.Commits, contention.Fault{DropReply: true, After: func() { c.end(b).Want("204") }})
			id := booth.BallotOf(b.Cast("v").Want("201")).ID
			testbed.Equal(t, "state", b.EndOf("v"), name)
			testbed.Equal(t, "receipts", slices.Collect(maps.Keys(b.Events())), []string{id})
			b.Audit(c.taken)
			b.AuditDrop()
		})
	}
}

func TestAnErasedVoterWhoHadASeatCannotTakeAnotherCode(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 5, booth.WithCodes)
	b.AddCodes(0, 3).Want("204")
	token := testbed.Bearer(b.Token("to-be-forgotten", "p"))
	first := booth.BallotOf(b.Do("PUT "+b.Path+"/ballot", "", token...).Want("201"))
	for range 2 {
		b.Erase("to-be-forgotten").Want("204")
		b.Do("PUT "+b.Path+"/ballot", "", token...).Want("409 voter_erased")
	}
	testbed.Equal(t, "the attempt", b.Attempt("to-be-forgotten").Want("200").Body,
		`{"outcome":"erased","arrived_at":null}`+"\n")
	for _, item := range b.Items() {
		if text := booth.JSON(item); strings.HasPrefix(item.Key().SK, "voter#") {
			testbed.Lacks(t, text, first.ID, *first.Code)
		}
	}

	for range 2 {
		b.Unbar("to-be-forgotten").Want("204")
	}
	if again := booth.BallotOf(b.Cast("to-be-forgotten").Want("201")); again.ID == first.ID {
		t.Error("the receipt was used twice")
	}
	b.Audit(2)
}

func TestAnErasureLiftsNoBar(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 5, booth.WithCodes)
	b.Cast("had a seat").Want("201")
	for _, name := range []string{"had a seat", "never came"} {
		b.Revoke(name).Want("204")
		testbed.Equal(t, "state", b.EndOf(name), booth.Revoked)
		b.Erase(name).Want("204")
		b.Cast(name).Want("409 voter_revoked")
		testbed.Lacks(t, b.EverythingStored(), name)
		b.Unbar(name).Want("204")
		b.Cast(name).Want("201")
		b.Unbar(name).Want("204")
		b.Ballot(name).Want("200")
	}
}

func TestAnErasureLeavesNothingOfOneWhoHasNoSeat(t *testing.T) {
	t.Parallel()
	b := booth.NewSale(t, 1, booth.WithList(1)+`, "record_refusals": true`)
	b.Cast("who expired").Want("201")
	b.Advance(booth.HoldTime)
	b.RunTasks()
	b.Cast("who withdrew").Want("201")
	b.Withdraw("who withdrew").Want("204")
	b.Release("who was released", booth.BallotOf(b.Cast("who was released")).ID).Want("204")
	b.Seat(1)
	b.Cast("who waits").Want("202")
	b.Cast("who was refused").Want("409 poll_full")
	names := []string{"who expired", "who withdrew", "who was released", "who waits", "who was refused"}
	for _, name := range names {
		b.Erase(name).Want("204")
		b.Attempt(name).Want("404 attempt_not_found")
		testbed.Equal(t, "state", b.EndOf(name), "")
	}
	testbed.Lacks(t, b.EverythingStored(), names...)
	b.Resize(10).Want("200")
	for _, name := range names {
		b.Cast(name).Want("201")
	}
}

func TestAnErasureReachesThePendingEventsOfItsPollAlone(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 5, booth.Options+`, "notify": true`)
	b.ForVoter("PUT", "/ballot", "ann@example.com", `{"choices": ["a"], "name": "Ann Example"}`).Want("201")
	id := booth.BallotOf(b.Cast("ann@example.com", "b").Want("200")).ID
	b.Erase("ann@example.com").Want("204")
	testbed.Lacks(t, b.EverythingStored(), "ann@example.com", "Ann Example")
	testbed.Equal(t, "events", b.TypesOf(id), []string{"ballot.seated", "ballot.changed"})

	other := booth.NewPoll(b.Stack, "other", 1, `, "notify": true`)
	other.Cast("ann@example.com").Want("201")
	b.Erase("ann@example.com").Want("204")
	testbed.Contains(t, booth.JSON(other.Events()), "ann@example.com")
	other.Delete().Want("204")
	b.Backend("POST /v1/erasures?voter=ann@example.com", "").Want("200")
	testbed.Lacks(t, b.EverythingStored(), "ann@example.com")
}

func TestAnErasureSparesTheEventOfABallotThatIsCastAfterIt(t *testing.T) {
	t.Parallel()
	for _, route := range []string{"one poll", "every poll"} {
		t.Run(route, func(t *testing.T) {
			t.Parallel()
			b := booth.New(t, 5, `, "notify": true`)
			erased := booth.BallotOf(b.Cast("ann").Want("201")).ID
			b.Withdraw("ann").Want("204")
			readsOutbox := func(call contention.Call) bool {
				return call.Operation == "Query" && strings.HasPrefix(call.Partitions()[0], "outbox")
			}
			b.Dynamo.Plant(t, readsOutbox, contention.Fault{Before: func() { b.Cast("ann").Want("201") }})
			if route == "one poll" {
				b.Erase("ann").Want("204")
			} else {
				b.Backend("POST /v1/erasures?voter=ann", "").Want("200")
			}
			events, later := b.Events(), booth.BallotOf(b.Ballot("ann").Want("200")).ID
			testbed.Lacks(t, booth.JSON(events[erased]), `"ann"`)
			testbed.Contains(t, booth.JSON(events[later]), `"ann"`)
		})
	}
}

func TestAnErasureGoesThroughMoreThanAHundredPolls(t *testing.T) {
	t.Parallel()
	s := booth.NewStack(t)
	for i := range 101 {
		if b := booth.NewPoll(s, fmt.Sprintf("p%03d", i), 1, ""); i%100 == 0 {
			b.Cast("gone").Want("201")
		}
	}
	page := testbed.Decode[booth.ErasurePage](s.Backend("POST /v1/erasures?voter=gone", ""))
	testbed.Equal(t, "the answer", page, booth.ErasurePage{Polls: []string{"p000", "p100"}})
}

func TestAGuestOrAnInvitedVoterIsAStrangerToALaterPollWithTheSameID(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 5, `, "guests": true`)
	b.SetTime(booth.Opening)
	guest := testbed.Decode[booth.GuestToken](b.Guest("").Want("201")).Token
	invite := func(expires time.Time) testbed.Response {
		return b.Backend("POST "+b.Path+"/invitations",
			booth.JSON(map[string]any{"voters": []string{"v"}, "expires_at": expires}))
	}
	const longest = 400 * 24 * time.Hour
	testbed.Equal(t, "field", booth.FieldOf(invite(b.Now().Add(longest+time.Hour))), "expires_at")
	invited := testbed.Decode[struct{ Invitations []booth.GuestToken }](invite(b.Now().Add(longest))).Invitations[0].Token
	for _, token := range []string{guest, invited} {
		b.Do("PUT "+b.Path+"/ballot", "", testbed.Bearer(token)...).Want("201")
		b.Do("GET "+b.Path, "", testbed.Bearer(token)...).Want("200")
	}
	b.Delete().Want("204")
	b.Create(5, booth.WithCodes).Want("201")
	b.Advance(time.Second)
	for _, token := range []string{guest, invited} {
		for _, request := range []string{"PUT %s/ballot", "GET %s/ballot", "DELETE %s/ballot", "GET %s",
			"GET %s/best-times"} {
			b.Do(fmt.Sprintf(request, b.Path), "", testbed.Bearer(token)...).Want("403 forbidden")
		}
	}
	b.Do("PUT "+b.Path+"/ballot", "", testbed.Bearer(b.Token("signed by the backend", "p"))...).Want("201")
}
