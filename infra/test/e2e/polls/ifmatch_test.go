//go:build !real

package polls_test

import (
	"slices"
	"strings"
	"testing"

	"headcount/infra/test/testbed"
)

func tagOf(reply testbed.Response) string { return reply.Header.Get("ETag") }

func (b booth) castIf(tag, choice string) testbed.Response {
	return b.Backend("PUT "+b.path+"/ballot?voter=v", `{"choices": ["`+choice+`"]}`, "If-Match", tag)
}

func (b booth) withdrawIf(tag string) testbed.Response {
	return b.Backend("DELETE "+b.path+"/ballot?voter=v", "", "If-Match", tag)
}

func TestEachStateOfAVoterHasATagOfItsOwn(t *testing.T) {
	t.Parallel()
	b := newSale(t, 1, options+list(1))
	var tags []string
	shows := func(reply testbed.Response) {
		t.Helper()
		tag := tagOf(reply)
		if !strings.HasPrefix(tag, `"`) || slices.Contains(tags, tag) {
			t.Errorf("%s has the tag %q, after %q", reply.Body, tag, tags)
		}
		testbed.Equal(t, "the tag of a read", tagOf(b.ballot("v")), tag)
		tags = append(tags, tag)
	}
	shows(b.ballot("v").Want("404 ballot_not_found"))
	b.seat(1, "a")
	shows(b.cast("v", "a").Want("202"))
	b.withdraw(voter(0)).Want("204")
	shows(b.ballot("v").Want("200"))
	shows(b.cast("v", "b").Want("200"))
	shows(b.cast("v", "a").Want("200"))
	shows(b.withdraw("v").Want("204"))
	shows(b.cast("v", "a").Want("201"))
	b.Advance(holdTime)
	shows(b.ballot("v").Want("404 ballot_not_found"))
	b.RunTasks()
	shows(b.castIf(tags[len(tags)-1], "a").Want("201"))
	shows(b.withdraw("v").Want("204"))
}

func TestARequestThatNamesAnOldStateOverwritesNothing(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 5, options)
	never := tagOf(b.ballot("v"))
	first := tagOf(b.castIf(never, "a").Want("201"))
	testbed.Equal(t, "the tag of a repeat", tagOf(b.castIf(never, "a").Want("200")), first)
	second := tagOf(b.castIf(first, "b").Want("200"))
	b.castIf(never, "a").Want("412 ballot_changed")
	b.castIf(first, "c").Want("412 ballot_changed")
	b.withdrawIf(first).Want("412 ballot_changed")
	testbed.Equal(t, "votes", b.audit(1), votes{"b": 1})

	b.withdrawIf(second).Want("204")
	b.withdrawIf(second).Want("204")
	b.castIf(never, "a").Want("412 ballot_changed")
	b.castIf(second, "b").Want("412 ballot_changed")
	b.audit(0)
	b.cast("v", "c").Want("201")
}

func TestAMoveThatOvertakesARequestFailsItsCondition(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 5, options)
	tag := tagOf(b.cast("v", "a").Want("201"))
	b.beforeTheCommit(func() { b.cast("v", "c").Want("200") })
	b.castIf(tag, "b").Want("412 ballot_changed")
	testbed.Equal(t, "votes", b.audit(1), votes{"c": 1})
}

func TestTagsWorkAcrossOrigins(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 5, options)
	preflight := b.Do("OPTIONS "+b.path+"/ballot", "", "Origin", testbed.Origin,
		"Access-Control-Request-Method", "PUT", "Access-Control-Request-Headers", "authorization,if-match")
	testbed.Contains(t, strings.ToLower(preflight.Header.Get("Access-Control-Allow-Headers")), "if-match")
	missing := b.Do("GET "+b.path+"/ballot", "", append(testbed.Bearer(b.Token("v", "p")), "Origin", testbed.Origin)...)
	testbed.Contains(t, strings.ToLower(missing.Header.Get("Access-Control-Expose-Headers")), "etag")
}
