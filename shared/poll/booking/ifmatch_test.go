package booking_test

import (
	"slices"
	"strings"
	"testing"

	"headcount/infra/test/booth"
	"headcount/infra/test/testbed"
)

func tagOf(reply testbed.Response) string { return reply.Header.Get("ETag") }

func TestEachStateOfAVoterHasATagOfItsOwn(t *testing.T) {
	t.Parallel()
	b := booth.NewSale(t, 1, booth.Options+booth.WithList(1))
	var tags []string
	shows := func(reply testbed.Response) {
		t.Helper()
		tag := tagOf(reply)
		if !strings.HasPrefix(tag, `"`) || slices.Contains(tags, tag) {
			t.Errorf("%s has the tag %q, after %q", reply.Body, tag, tags)
		}
		testbed.Equal(t, "the tag of a read", tagOf(b.Ballot("v")), tag)
		tags = append(tags, tag)
	}
	shows(b.Ballot("v").Want("404 ballot_not_found"))
	b.Seat(1, "a")
	shows(b.Cast("v", "a").Want("202"))
	b.Withdraw(booth.Voter(0)).Want("204")
	shows(b.Ballot("v").Want("200"))
	shows(b.Cast("v", "b").Want("200"))
	shows(b.Cast("v", "a").Want("200"))
	shows(b.Withdraw("v").Want("204"))
	shows(b.Cast("v", "a").Want("201"))
	b.Advance(booth.HoldTime)
	shows(b.Ballot("v").Want("404 ballot_not_found"))
	b.RunTasks()
	shows(b.CastIf(tags[len(tags)-1], "a").Want("201"))
	shows(b.Withdraw("v").Want("204"))
}

func TestARequestThatNamesAnOldStateOverwritesNothing(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 5, booth.Options)
	never := tagOf(b.Ballot("v"))
	first := tagOf(b.CastIf(never, "a").Want("201"))
	testbed.Equal(t, "the tag of a repeat", tagOf(b.CastIf(never, "a").Want("200")), first)
	second := tagOf(b.CastIf(first, "b").Want("200"))
	b.CastIf(never, "a").Want("412 ballot_changed")
	b.CastIf(first, "c").Want("412 ballot_changed")
	b.WithdrawIf(first).Want("412 ballot_changed")
	testbed.Equal(t, "votes", b.Audit(1), booth.Votes{"b": 1})

	b.WithdrawIf(second).Want("204")
	b.WithdrawIf(second).Want("204")
	b.CastIf(never, "a").Want("412 ballot_changed")
	b.CastIf(second, "b").Want("412 ballot_changed")
	b.Audit(0)
	b.Cast("v", "c").Want("201")
}

func TestAMoveThatOvertakesARequestFailsItsCondition(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 5, booth.Options)
	tag := tagOf(b.Cast("v", "a").Want("201"))
	b.BeforeTheCommit(func() { b.Cast("v", "c").Want("200") })
	b.CastIf(tag, "b").Want("412 ballot_changed")
	testbed.Equal(t, "votes", b.Audit(1), booth.Votes{"c": 1})
}

func TestTagsWorkAcrossOrigins(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 5, booth.Options)
	preflight := b.Do("OPTIONS "+b.Path+"/ballot", "", "Origin", testbed.Origin,
		"Access-Control-Request-Method", "PUT", "Access-Control-Request-Headers", "authorization,if-match")
	testbed.Contains(t, strings.ToLower(preflight.Header.Get("Access-Control-Allow-Headers")), "if-match")
	missing := b.Do("GET "+b.Path+"/ballot", "", append(testbed.Bearer(b.Token("v", "p")), "Origin", testbed.Origin)...)
	testbed.Contains(t, strings.ToLower(missing.Header.Get("Access-Control-Expose-Headers")), "etag")
}
