//go:build !real

package polls_test

import (
	"fmt"
	"strings"
	"testing"

	"headcount/infra/test/testbed"
)

func TestAThousandIdlePollsCostAPassWhatNoneDo(t *testing.T) {
	t.Parallel()
	b := booth{Stack: newStack(t)}
	b.SetTime(opening)
	pass := func() {
		_, err := b.Apps[0].Upkeep.Pass(t.Context())
		testbed.Must(t, err)
	}
	pass()
	none := b.cost(pass)
	kinds := []string{
		withCodes + `, "opens_at": "2027-04-01T00:00:00Z"`, list(1) + `, "closes_at": "2027-04-01T00:00:00Z"`, withHolds, "",
	}
	for i := range testbed.Crowd(1000) {
		idle := newPoll(b.Stack, fmt.Sprint("p", i), 1, kinds[i%len(kinds)])
		if i == 1 {
			idle.seat(1)
			idle.cast("waits").Want("202")
		}
	}
	newPoll(b.Stack, "owes-a-code", 1, withCodes).seat(1)
	b.catchUp()
	testbed.Equal(t, "the cost of a pass", b.cost(pass), none)
}

func TestANewTitleWithTheSameCapacityChangesNothingElse(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 10, "")
	b.seat(6)
	stored := func() map[string]string {
		items := map[string]string{}
		for _, item := range b.Items() {
			if key := item.Key(); !strings.HasPrefix(key.PK, "polls#") {
				items[key.PK+" "+key.SK] = asJSON(item)
			}
		}
		return items
	}
	before := stored()
	testbed.Equal(t, "title", viewOf(b.patch(`{"title": "New", "capacity": 10}`)).Title, "New")
	testbed.Equal(t, "all but the poll's own item", stored(), before)
}

func TestAWaitersReadCostsNoMoreWithFiftyCappedOptions(t *testing.T) {
	t.Parallel()
	s := newStack(t)
	calls := func(id string, capped int) map[string]int {
		options := []map[string]any{{"id": "a"}}
		for i := range capped {
			options = append(options[:i], map[string]any{"id": strings.Repeat("a", i+1), "capacity": 1})
		}
		b := newPoll(s, id, 1, `, "waitlist": 5, "options": `+asJSON(options))
		b.seat(1, "a")
		b.wait("a", "first", "second")
		return b.cost(func() { testbed.Equal(t, "position", ballotOf(b.ballot("second")).Position, 2) }).Calls
	}
	testbed.Equal(t, "calls", calls("capped", 50), calls("plain", 0))
}

func TestAPollThatUsesNoListHoldsOrCodesLeavesNoTask(t *testing.T) {
	t.Parallel()
	b := newBooth(t, 2, options+stayOpen)
	b.seat(2, "a")
	b.withdraw(voter(0)).Want("204")
	b.revoke(voter(1)).Want("204")
	testbed.Lacks(t, b.everythingStored(), "task#")
}
