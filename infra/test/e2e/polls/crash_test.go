// Nothing here runs side by side, so the race detector would only be slow.
//go:build !race

package polls_test

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"headcount/infra/test/booth"
)

// Each request here dies after its first write, then after its second, and so on until it lives. A newcomer then tries
// for whatever it has left free, the tasks run, and the model checks the whole.
func TestARequestMayDieAfterAnyWrite(t *testing.T) {
	t.Parallel()
	list := rules{capacity: 3, capOfA: 2, waitlist: 3, maxSeats: 2, stayOpen: true}
	drop, sale, plain := list, list, rules{capacity: 3, capOfA: 2, maxSeats: 2}
	drop.codes, sale.codes, sale.holdSeconds = true, true, 60
	// On each poll, the first two voters take all three seats, and the next two wait if they can.
	before := []act{
		{kind: "cast", voter: 0, choice: "a", number: 2}, {kind: "cast", voter: 1, choice: "b"},
		{kind: "cast", voter: 2, choice: "a"}, {kind: "cast", voter: 3, choice: "b"},
	}
	for name, c := range map[string]struct {
		rules rules
		// The last of acts is the one that dies.
		acts []act
	}{
		"a withdrawal": {list, []act{{kind: "withdraw"}}},
		"a change":     {list, []act{{kind: "cast", choice: "b", number: 1}}},
		"a change on the list": {list, []act{{kind: "withdraw", voter: 3}, {kind: "withdraw", voter: 1},
			{kind: "cast", voter: 2, choice: "b"}}},
		"a join":                 {list, []act{{kind: "cast", voter: 4, choice: "b"}}},
		"a revocation":           {drop, []act{{kind: "revoke"}}},
		"an upload":              {drop, []act{{kind: "revoke"}, {kind: "add code", number: 2}}},
		"a resize":               {drop, []act{{kind: "resize", number: 6}}},
		"a higher cap":           {list, []act{{kind: "resize", number: 5}, {kind: "raise a", number: 4}}},
		"a new option":           {list, []act{{kind: "add c", number: 2}}},
		"a first list":           {plain, []act{{kind: "revoke"}, {kind: "lengthen", number: 2}}},
		"a resize after the end": {plain, []act{{kind: "revoke"}, {kind: "resize", number: 4}}},
		"a confirmation":         {sale, []act{{kind: "confirm"}}},
		"a release":              {sale, []act{{kind: "release"}}},
		"an erasure":             {sale, []act{{kind: "erase"}}},
		"an expiry":              {sale, []act{{kind: "tick"}, {kind: "tasks"}}},
		"a return after expiry":  {sale, []act{{kind: "tick"}, {kind: "cast", choice: "b"}}},
		"a close":                {list, []act{{kind: "close"}}},
		"a reopening":            {sale, []act{{kind: "close"}, {kind: "withdraw"}, {kind: "reopen"}}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := booth.NewStack(t)
			s.SetTime(booth.Opening)
			// Every change of the rules makes the same many writes, so the resize alone dies after each of them.
			stride := 1
			if last := c.acts[len(c.acts)-1]; last.is("resize,raise a,add c,lengthen,close,reopen") && name != "a resize" {
				stride = 5
			}
			var histories []*history
			synctest.Test(t, func(t *testing.T) {
				steps := newStepper(t)
				dying, other := steps.instance(t, s), steps.instance(t, s)
				for writes, died := 1, true; died; writes += stride {
					h := newHistory(s, fmt.Sprint("p", writes), c.rules)
					histories = append(histories, h)
					h.start(other)
					h.run(other, before...)
					for i, a := range c.acts {
						switch a.receipt = h.seen[0][0].receipt; {
						case a.kind == "tick":
							s.Advance(time.Minute)
						case i < len(c.acts)-1:
							h.run(other, a)
						default:
							died = steps.start(func(ctx context.Context) { h.send(ctx, dying, &a) }).dieAfter(writes)
						}
					}
					if writes%2 == 0 {
						h.run(other, act{kind: "cast", voter: 5, choice: "b"})
					}
					h.end(other)
					// Its holds would be the next poll's first tasks.
					h.run(other, act{kind: "close"})
					s.Advance(time.Minute)
					h.rest(other)
				}
			})
			if len(histories) < 2 {
				t.Error("the request never died")
			}
			for _, h := range histories {
				h.check()
			}
		})
	}
}

// dieAfter lets a request run until it has made some writes, and says whether it came so far.
func (r *request) dieAfter(writes int) bool {
	for !r.done() {
		if len(r.waiting()) == 0 {
			time.Sleep(25 * time.Millisecond)
			synctest.Wait()
			continue
		}
		call, f := r.waiting()[0], succeeds
		if call.writes() {
			if writes--; writes == 0 {
				f = isTheLast
			}
		}
		r.take(call, f)
	}
	return r.died.Load()
}
