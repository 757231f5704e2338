//go:build !real

package polls_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
)

func TestACastWhoseReplyIsLostForLongSeatsNobodyAgain(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		rest  string
		end   func(booth) testbed.Response
		taken int
	}{
		"withdrawn": {`, "notify": true`, func(b booth) testbed.Response { return b.withdraw("v") }, 0},
		"erased":    {withCodes, func(b booth) testbed.Response { return b.erase("v") }, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBooth(t, 5, c.rest)
			if c.rest == withCodes {
				b.addCodes(0, 3).Want("204")
			}
			b.Dynamo.Plant(t, commits, contention.Fault{DropReply: true, After: func() { c.end(b).Want("204") }})
			id := ballotOf(b.cast("v").Want("201")).ID
			testbed.Equal(t, "state", b.endOf("v"), name)
			testbed.Equal(t, "receipts", slices.Collect(maps.Keys(b.events())), []string{id})
			b.audit(c.taken)
			b.auditDrop()
		})
	}
}

func TestAnErasedVoterWhoHadASeatCannotTakeAnotherCode(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 5, withCodes)
	b.addCodes(0, 3).Want("204")
	token := testbed.Bearer(b.Token("to-be-forgotten", "p"))
	first := ballotOf(b.Do("PUT "+b.path+"/ballot", "", token...).Want("201"))
	for range 2 {
		b.erase("to-be-forgotten").Want("204")
		b.Do("PUT "+b.path+"/ballot", "", token...).Want("409 voter_erased")
	}
	testbed.Equal(t, "the attempt", b.attempt("to-be-forgotten").Want("200").Body, `{"outcome":"erased","arrived_at":null}`+"\n")
	for _, item := range b.Items() {
		if text := asJSON(item); strings.HasPrefix(item.Key().SK, "voter#") {
			testbed.Lacks(t, text, first.ID, *first.Code)
		}
	}

	for range 2 {
		b.unbar("to-be-forgotten").Want("204")
	}
	if again := ballotOf(b.cast("to-be-forgotten").Want("201")); again.ID == first.ID {
		t.Error("the receipt was used twice")
	}
	b.audit(2)
}

func TestAnErasureLiftsNoBar(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 5, withCodes)
	b.cast("had a seat").Want("201")
	for _, name := range []string{"had a seat", "never came"} {
		b.revoke(name).Want("204")
		testbed.Equal(t, "state", b.endOf(name), revoked)
		b.erase(name).Want("204")
		b.cast(name).Want("409 voter_revoked")
		testbed.Lacks(t, b.everythingStored(), name)
		b.unbar(name).Want("204")
		b.cast(name).Want("201")
		b.unbar(name).Want("204")
		b.ballot(name).Want("200")
	}
}

func TestAnErasureLeavesNothingOfOneWhoHasNoSeat(t *testing.T) {
	t.Parallel()
	b := newSale(t, 1, list(1)+`, "record_refusals": true`)
	b.cast("who expired").Want("201")
	b.Advance(holdTime)
	b.RunTasks()
	b.cast("who withdrew").Want("201")
	b.withdraw("who withdrew").Want("204")
	b.release("who was released", ballotOf(b.cast("who was released")).ID).Want("204")
	b.seat(1)
	b.cast("who waits").Want("202")
	b.cast("who was refused").Want("409 poll_full")
	names := []string{"who expired", "who withdrew", "who was released", "who waits", "who was refused"}
	for _, name := range names {
		b.erase(name).Want("204")
		b.attempt(name).Want("404 attempt_not_found")
		testbed.Equal(t, "state", b.endOf(name), "")
	}
	testbed.Lacks(t, b.everythingStored(), names...)
	b.resize(10).Want("200")
	for _, name := range names {
		b.cast(name).Want("201")
	}
}

func TestAnErasureReachesThePendingEventsOfItsPollAlone(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 5, options+`, "notify": true`)
	b.forVoter("PUT", "/ballot", "ann@example.com", `{"choices": ["a"], "name": "Ann Example"}`).Want("201")
	id := ballotOf(b.cast("ann@example.com", "b").Want("200")).ID
	b.erase("ann@example.com").Want("204")
	testbed.Lacks(t, b.everythingStored(), "ann@example.com", "Ann Example")
	testbed.Equal(t, "events", b.typesOf(id), []string{"ballot.seated", "ballot.changed"})

	other := newPoll(b.Stack, "other", 1, `, "notify": true`)
	other.cast("ann@example.com").Want("201")
	b.erase("ann@example.com").Want("204")
	testbed.Contains(t, asJSON(other.events()), "ann@example.com")
	other.delete().Want("204")
	b.Backend("POST /v1/erasures?voter=ann@example.com", "").Want("200")
	testbed.Lacks(t, b.everythingStored(), "ann@example.com")
}

func TestAnErasureGoesThroughMoreThanAHundredPolls(t *testing.T) {
	t.Parallel()
	s := newStack(t)
	for i := range 101 {
		if b := newPoll(s, fmt.Sprintf("p%03d", i), 1, ""); i%100 == 0 {
			b.cast("gone").Want("201")
		}
	}
	page := testbed.Decode[erasurePage](s.Backend("POST /v1/erasures?voter=gone", ""))
	testbed.Equal(t, "the answer", page, erasurePage{Polls: []string{"p000", "p100"}})
}

func TestAGuestOrAnInvitedVoterIsAStrangerToALaterPollWithTheSameID(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 5, `, "guests": true`)
	b.SetTime(opening)
	guest := testbed.Decode[guestToken](b.guest("").Want("201")).Token
	invite := func(expires time.Time) testbed.Response {
		return b.Backend("POST "+b.path+"/invitations", asJSON(map[string]any{"voters": []string{"v"}, "expires_at": expires}))
	}
	const longest = 400 * 24 * time.Hour
	testbed.Equal(t, "field", fieldOf(invite(b.Now().Add(longest+time.Hour))), "expires_at")
	invited := testbed.Decode[struct{ Invitations []guestToken }](invite(b.Now().Add(longest))).Invitations[0].Token
	for _, token := range []string{guest, invited} {
		b.Do("PUT "+b.path+"/ballot", "", testbed.Bearer(token)...).Want("201")
		b.Do("GET "+b.path, "", testbed.Bearer(token)...).Want("200")
	}
	b.delete().Want("204")
	b.create(5, withCodes).Want("201")
	b.Advance(time.Second)
	for _, token := range []string{guest, invited} {
		for _, request := range []string{"PUT %s/ballot", "GET %s/ballot", "DELETE %s/ballot", "GET %s", "GET %s/best-times"} {
			b.Do(fmt.Sprintf(request, b.path), "", testbed.Bearer(token)...).Want("403 forbidden")
		}
	}
	b.Do("PUT "+b.path+"/ballot", "", testbed.Bearer(b.Token("signed by the backend", "p"))...).Want("201")
}
