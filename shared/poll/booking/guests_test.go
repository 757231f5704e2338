package booking_test

import (
	"regexp"
	"testing"
	"time"

	"headcount/infra/test/booth"
	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
)

func TestAGuestGetsATokenBeforeTheOpeningAndVotesWithIt(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 1, `, "guests": true, "opens_at": "2027-03-01T12:00:00Z", "closes_at": "2027-03-02T00:00:00Z"`)
	b.SetTime("2027-03-01T11:00:00Z")
	guest := testbed.Decode[booth.GuestToken](b.Guest("").Want("201"))
	testbed.Equal(t, guest.Voter, regexp.MustCompile(`^guest:[0-9a-f]{32}$`).MatchString(guest.Voter), true)
	view := booth.ViewOf(b.Do("GET "+b.Path, ""))
	testbed.Equal(t, "public, and the default limit", []any{view.Public, view.GuestsPerAddress}, []any{true, 50})
	b.Advance(time.Hour)
	b.Do("PUT "+b.Path+"/ballot", "", testbed.Bearer(guest.Token)...).Want("201")
	b.Guest("").Want("409 poll_full")
	b.Close().Want("200")
	b.Guest("").Want("409 poll_closed")
}

func TestGuestsAreLimitedForEachAddressAndEachIPv6Network(t *testing.T) {
	t.Parallel()
	s := booth.NewStack(t, testbed.Settings{"HEADCOUNT_TRUSTED_PROXIES": "1"})
	b := booth.NewPoll(s, "p", 100, `, "guests": true, "guests_per_address": 2`)
	testbed.Equal(t, "outcomes",
		testbed.Outcomes(testbed.AtOnce(6, func(int) testbed.Response { return b.Guest("192.0.2.1") })),
		booth.Outcomes{"201": 2, "429 guest_limit": 4})
	for _, address := range []string{"192.0.2.2", "2001:db8::1", "2001:db8::2", "2001:db8:0:1::1"} {
		b.Guest(address).Want("201")
	}
	b.Guest("2001:db8::3").Want("429 guest_limit")
	booth.NewPoll(s, "other", 1, `, "guests": true`).Guest("192.0.2.1").Want("201")
	testbed.Lacks(t, b.EverythingStored(), "192.0.2", "2001:db8")
}

func TestAPollWithoutGuestsAnswersAsOneThatIsNotThere(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 1, `, "public": true`)
	missing := b.Do("POST /v1/polls/none/guests", "").Want("401 unauthorized")
	testbed.Equal(t, "the refusal", b.Guest("").Body, missing.Body)
	b.Backend("POST "+b.Path+"/guests", "").Want("403 forbidden")
}

func TestABallotForADeletedPollIsNotStoredInItsNamesake(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 5, booth.Options)
	body := `{"choices": ["a"], "poll_created_at": "` + b.Read().CreatedAt.Format(time.RFC3339Nano) + `"}`
	b.ForVoter("PUT", "/ballot", "v", body).Want("201")
	b.Delete().Want("204")
	b.Advance(time.Minute)
	b.Create(5, booth.Options).Want("201")
	b.ForVoter("PUT", "/ballot", "v", body).Want("409 poll_replaced")
}

func TestAnErasureGoesThroughEveryPollAPageAtATime(t *testing.T) {
	t.Parallel()
	s := booth.NewStack(t)
	for _, id := range []string{"a", "b", "c"} {
		booth.NewPoll(s, id, 2, "").Cast(map[bool]string{true: "other", false: "gone"}[id == "b"]).Want("201")
	}
	first := testbed.Decode[booth.ErasurePage](s.Backend("POST /v1/erasures?voter=gone&limit=2", ""))
	rest := testbed.Decode[booth.ErasurePage](s.Backend("POST /v1/erasures?voter=gone&cursor="+first.Next, ""))
	testbed.Equal(t, "polls", [][]string{first.Polls, rest.Polls}, [][]string{{"a"}, {"c"}})
	testbed.Contains(t, s.Backend("POST /v1/erasures?voter=gone", "").Body, `{"polls":[]}`)
	testbed.Lacks(t, booth.Poll{Stack: s}.EverythingStored(), "gone")
}

func TestNoGuestIsAdmittedOnceEveryOptionIsFull(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 5, `, "guests": true, "options": [{"id": "a", "capacity": 1}, {"id": "b", "capacity": 1}]`)
	b.Cast("one", "a").Want("201")
	b.Guest("").Want("201")
	b.Cast("two", "b").Want("201")
	b.Guest("").Want("409 option_full")
}

func TestAGuestLastsAsLongAsTheirPoll(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 5, `, "guests": true, "closes_at": "2027-03-02T00:00:00Z"`)
	b.SetTime(booth.Opening)
	guest := testbed.Bearer(testbed.Decode[booth.GuestToken](b.Guest("").Want("201")).Token)
	b.Do("PUT "+b.Path+"/ballot", "", guest...).Want("201")
	b.Patch(`{"closes_at": "9999-12-31T23:59:59Z"}`).Want("200")
	b.SetTime("2047-03-01T12:00:00Z")
	b.Do("GET "+b.Path+"/ballot", "", guest...).Want("200")
	late := testbed.Bearer(testbed.Decode[booth.GuestToken](b.Guest("").Want("201")).Token)
	b.Do("PUT "+b.Path+"/ballot", "", late...).Want("201")
}

func TestAGuestWhoseCountLosesItsReplyIsCountedOnce(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 5, `, "guests": true, "guests_per_address": 1`)
	b.Dynamo.Plant(t, contention.Call.Writes, contention.Fault{DropReply: true})
	b.Guest("").Want("201")
	b.Guest("").Want("429 guest_limit")
}
