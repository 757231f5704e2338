//go:build !real

package polls_test

import (
	"regexp"
	"testing"
	"time"

	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
)

func TestAGuestGetsATokenBeforeTheOpeningAndVotesWithIt(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 1, `, "guests": true, "opens_at": "2027-03-01T12:00:00Z", "closes_at": "2027-03-02T00:00:00Z"`)
	b.SetTime("2027-03-01T11:00:00Z")
	guest := testbed.Decode[guestToken](b.guest("").Want("201"))
	testbed.Equal(t, guest.Voter, regexp.MustCompile(`^guest:[0-9a-f]{32}$`).MatchString(guest.Voter), true)
	view := viewOf(b.Do("GET "+b.path, ""))
	testbed.Equal(t, "public, and the default limit", []any{view.Public, view.GuestsPerAddress}, []any{true, 50})
	b.Advance(time.Hour)
	b.Do("PUT "+b.path+"/ballot", "", testbed.Bearer(guest.Token)...).Want("201")
	b.guest("").Want("409 poll_full")
	b.close().Want("200")
	b.guest("").Want("409 poll_closed")
}

func TestGuestsAreLimitedForEachAddressAndEachIPv6Network(t *testing.T) {
	t.Parallel()
	s := newStack(t, testbed.Settings{"HEADCOUNT_TRUSTED_PROXIES": "1"})
	b := newPoll(s, "p", 100, `, "guests": true, "guests_per_address": 2`)
	testbed.Equal(t, "outcomes",
		testbed.Outcomes(testbed.AtOnce(6, func(int) testbed.Response { return b.guest("192.0.2.1") })),
		outcomes{"201": 2, "429 guest_limit": 4})
	for _, address := range []string{"192.0.2.2", "2001:db8::1", "2001:db8::2", "2001:db8:0:1::1"} {
		b.guest(address).Want("201")
	}
	b.guest("2001:db8::3").Want("429 guest_limit")
	newPoll(s, "other", 1, `, "guests": true`).guest("192.0.2.1").Want("201")
	testbed.Lacks(t, b.everythingStored(), "192.0.2", "2001:db8")
}

func TestAPollWithoutGuestsAnswersAsOneThatIsNotThere(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 1, `, "public": true`)
	missing := b.Do("POST /v1/polls/none/guests", "").Want("401 unauthorized")
	testbed.Equal(t, "the refusal", b.guest("").Body, missing.Body)
	b.Backend("POST "+b.path+"/guests", "").Want("403 forbidden")
}

func TestABallotForADeletedPollIsNotStoredInItsNamesake(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 5, options)
	body := `{"choices": ["a"], "poll_created_at": "` + b.read().CreatedAt.Format(time.RFC3339Nano) + `"}`
	b.forVoter("PUT", "/ballot", "v", body).Want("201")
	b.delete().Want("204")
	b.Advance(time.Minute)
	b.create(5, options).Want("201")
	b.forVoter("PUT", "/ballot", "v", body).Want("409 poll_replaced")
}

func TestAnErasureGoesThroughEveryPollAPageAtATime(t *testing.T) {
	t.Parallel()
	s := newStack(t)
	for _, id := range []string{"a", "b", "c"} {
		newPoll(s, id, 2, "").cast(map[bool]string{true: "other", false: "gone"}[id == "b"]).Want("201")
	}
	first := testbed.Decode[erasurePage](s.Backend("POST /v1/erasures?voter=gone&limit=2", ""))
	rest := testbed.Decode[erasurePage](s.Backend("POST /v1/erasures?voter=gone&cursor="+first.Next, ""))
	testbed.Equal(t, "polls", [][]string{first.Polls, rest.Polls}, [][]string{{"a"}, {"c"}})
	testbed.Contains(t, s.Backend("POST /v1/erasures?voter=gone", "").Body, `{"polls":[]}`)
	testbed.Lacks(t, booth{Stack: s}.everythingStored(), "gone")
}

func TestNoGuestIsAdmittedOnceEveryOptionIsFull(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 5, `, "guests": true, "options": [{"id": "a", "capacity": 1}, {"id": "b", "capacity": 1}]`)
	b.cast("one", "a").Want("201")
	b.guest("").Want("201")
	b.cast("two", "b").Want("201")
	b.guest("").Want("409 option_full")
}

func TestAGuestLastsAsLongAsTheirPoll(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 5, `, "guests": true, "closes_at": "2027-03-02T00:00:00Z"`)
	b.SetTime(opening)
	guest := testbed.Bearer(testbed.Decode[guestToken](b.guest("").Want("201")).Token)
	b.Do("PUT "+b.path+"/ballot", "", guest...).Want("201")
	b.patch(`{"closes_at": "9999-12-31T23:59:59Z"}`).Want("200")
	b.SetTime("2047-03-01T12:00:00Z")
	b.Do("GET "+b.path+"/ballot", "", guest...).Want("200")
	late := testbed.Bearer(testbed.Decode[guestToken](b.guest("").Want("201")).Token)
	b.Do("PUT "+b.path+"/ballot", "", late...).Want("201")
}

func TestAGuestWhoseCountLosesItsReplyIsCountedOnce(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 5, `, "guests": true, "guests_per_address": 1`)
	b.Dynamo.Plant(t, contention.Call.Writes, contention.Fault{DropReply: true})
	b.guest("").Want("201")
	b.guest("").Want("429 guest_limit")
}
