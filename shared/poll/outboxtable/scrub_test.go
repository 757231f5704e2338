package outboxtable_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"headcount/infra/test/contention"
	"headcount/infra/test/testbed"
	"headcount/shared/platform/dynamo"
	"headcount/shared/poll/outboxtable"
)

type outbox struct {
	*testbed.Stack
	table outboxtable.Table
}

func open(t *testing.T) outbox {
	t.Parallel()
	s := testbed.NewPolls(t)
	s.Advance(0)
	return outbox{s, outboxtable.Table{DB: s.Apps[0].Table, Timing: s.Timing}}
}

func body(poll, voter string) string {
	const form = `{"type":"ballot.seated","timestamp":"2027-03-01T12:00:00Z",` +
		`"data":{"poll":%q,"ballot":{"code":"MUG-1","name":"Name of %s","voter":%[2]q},"sequence":1}}`
	return fmt.Sprintf(form, poll, voter)
}

var scrubbed = strings.Replace(body("drop", "x"), `"name":"Name of x","voter":"x"`, `"voter":null`, 1)

func (o outbox) put(id, poll, voter string) outboxtable.Event {
	write := outboxtable.Put(id, o.Now(), []byte(body(poll, voter)))
	testbed.Must(o.T, o.table.DB.WriteAll(o.T.Context(), write))
	return o.find(id)
}

func (o outbox) all() []outboxtable.Event {
	var keys []dynamo.Key
	for _, item := range o.Items() {
		if item["body"] != nil {
			keys = append(keys, item.Key())
		}
	}
	events, err := o.table.Get(o.T.Context(), keys)
	testbed.Must(o.T, err)
	return events
}

func (o outbox) find(id string) outboxtable.Event {
	events := slices.DeleteFunc(o.all(), func(e outboxtable.Event) bool { return e.ID != id })
	if len(events) != 1 {
		o.T.Fatalf("%s is stored %d times", id, len(events))
	}
	return events[0]
}

func (o outbox) scrubAnn() {
	inDrop := func(poll, _ string) (bool, error) { return poll == "drop", nil }
	testbed.Must(o.T, o.table.Scrub(o.T.Context(), "ann", inDrop))
}

func TestAScrubTakesOneVoterOutOfEveryQueueAndLeavesAllElse(t *testing.T) {
	o := open(t)
	o.put("new", "drop", "ann")
	testbed.Must(t, o.table.Postpone(t.Context(), o.put("retried", "drop", "ann"), o.Now().Add(time.Hour)))
	testbed.Must(t, o.table.GiveUp(t.Context(), o.put("given-up", "drop", "ann"), o.Now()))
	o.put("other-voter", "drop", "Ann")
	o.put("other-poll", "party", "ann")
	o.scrubAnn()
	bodies := map[string]string{}
	for _, event := range o.all() {
		bodies[event.ID] = string(event.Body)
	}
	testbed.Equal(t, "bodies", bodies, map[string]string{
		"new": scrubbed, "retried": scrubbed, "given-up": scrubbed,
		"other-voter": body("drop", "Ann"), "other-poll": body("party", "ann"),
	})
}

func TestAMoveOfAnEventThatWasReadBeforeAScrubDoesNotPutTheVoterBack(t *testing.T) {
	o := open(t)
	retried, givenUp := o.put("retried", "drop", "ann"), o.put("given-up", "drop", "ann")
	o.scrubAnn()
	testbed.Must(t, o.table.Postpone(t.Context(), retried, o.Now().Add(time.Hour)))
	testbed.Must(t, o.table.GiveUp(t.Context(), givenUp, o.Now()))
	for _, id := range []string{"retried", "given-up"} {
		event := o.find(id)
		testbed.Equal(t, id, []any{string(event.Body), event.Failures}, []any{scrubbed, 1})
	}
}

func TestAScrubFollowsAnEventThatMovesAfterItWasRead(t *testing.T) {
	o := open(t)
	testbed.Must(t, o.table.Postpone(t.Context(), o.put("e", "drop", "ann"), o.Now()))
	event := o.find("e")
	o.Dynamo.Plant(t, contention.Call.Writes, contention.Fault{Before: func() {
		testbed.Must(t, o.table.Postpone(t.Context(), event, o.Now().Add(time.Hour)))
	}})
	o.scrubAnn()
	testbed.Equal(t, "body", string(o.find("e").Body), scrubbed)
}

// The event is on the second page in the order of the sort key, and its retry lands on the first.
func TestAScrubMeetsAnEventThatIsPostponedBetweenTwoPages(t *testing.T) {
	o := open(t)
	testbed.Must(t, o.table.Postpone(t.Context(), o.put("e", "drop", "ann"), o.Now()))
	event := o.find("e")
	var others []dynamo.Write
	for i := range 1100 {
		other := outboxtable.Put(fmt.Sprint(i), o.Now().Add(time.Minute), json.RawMessage("{}"))
		other.Key.PK = event.Key.PK
		others = append(others, other)
	}
	testbed.Must(t, o.table.DB.WriteAll(t.Context(), others...))
	itsShard := func(call contention.Call) bool { return slices.Contains(call.Partitions(), event.Key.PK) }
	o.Dynamo.Plant(t, itsShard, contention.Fault{
		After: func() { testbed.Must(t, o.table.Postpone(t.Context(), event, o.Now().Add(time.Hour))) },
	})
	o.scrubAnn()
	testbed.Equal(t, "body", string(o.find("e").Body), scrubbed)
}

func TestAResentEventKeepsItsTimeAndStartsItsTriesAnew(t *testing.T) {
	o := open(t)
	event := o.put("e", "drop", "ann")
	for range 2 {
		testbed.Must(t, o.table.GiveUp(t.Context(), event, o.Now()))
	}
	o.Advance(time.Hour)
	resent, err := o.table.Resend(t.Context(), "", o.Now())
	testbed.Must(t, err)
	backlog, err := o.table.Backlog(t.Context())
	testbed.Must(t, err)
	testbed.Equal(t, "resent, pending, given up and kept", []int{resent, backlog.Pending, backlog.GivenUp, backlog.Kept},
		[]int{1, 1, 1, 0})
	again := o.find("e")
	testbed.Equal(t, "made, queued and failures", []any{again.At, again.Queued, again.Failures},
		[]any{event.At, o.Now(), 0})
}
