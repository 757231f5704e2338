package lifecycle_test

import (
	"fmt"
	"strings"
	"testing"

	"headcount/infra/test/booth"
	"headcount/infra/test/testbed"
)

func TestAThousandIdlePollsCostAPassWhatNoneDo(t *testing.T) {
	t.Parallel()
	b := booth.Poll{Stack: booth.NewStack(t)}
	b.SetTime(booth.Opening)
	pass := func() {
		_, err := b.Apps[0].Upkeep.Pass(t.Context())
		testbed.Must(t, err)
	}
	pass()
	none := b.Cost(pass)
	kinds := []string{
		booth.WithCodes + `, "opens_at": "2027-04-01T00:00:00Z"`,
		booth.WithList(1) + `, "closes_at": "2027-04-01T00:00:00Z"`, booth.WithHolds, "",
	}
	for i := range testbed.Crowd(1000) {
		idle := booth.NewPoll(b.Stack, fmt.Sprint("p", i), 1, kinds[i%len(kinds)])
		if i == 1 {
			idle.Seat(1)
			idle.Cast("waits").Want("202")
		}
	}
	booth.NewPoll(b.Stack, "owes-a-code", 1, booth.WithCodes).Seat(1)
	b.CatchUp()
	testbed.Equal(t, "the cost of a pass", b.Cost(pass), none)
}

func TestANewTitleWithTheSameCapacityChangesNothingElse(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 10, "")
	b.Seat(6)
	stored := func() map[string]string {
		items := map[string]string{}
		for _, item := range b.Items() {
			if key := item.Key(); !strings.HasPrefix(key.PK, "polls#") {
				items[key.PK+" "+key.SK] = booth.JSON(item)
			}
		}
		return items
	}
	before := stored()
	testbed.Equal(t, "title", booth.ViewOf(b.Patch(`{"title": "New", "capacity": 10}`)).Title, "New")
	testbed.Equal(t, "all but the poll's own item", stored(), before)
}

func TestAWaitersReadCostsNoMoreWithFiftyCappedOptions(t *testing.T) {
	t.Parallel()
	s := booth.NewStack(t)
	calls := func(id string, capped int) map[string]int {
		options := []map[string]any{{"id": "a"}}
		for i := range capped {
			options = append(options[:i], map[string]any{"id": strings.Repeat("a", i+1), "capacity": 1})
		}
		b := booth.NewPoll(s, id, 1, `, "waitlist": 5, "options": `+booth.JSON(options))
		b.Seat(1, "a")
		b.Wait("a", "first", "second")
		return b.Cost(func() { testbed.Equal(t, "position", booth.BallotOf(b.Ballot("second")).Position, 2) }).Calls
	}
	testbed.Equal(t, "calls", calls("capped", 50), calls("plain", 0))
}

func TestAPollThatUsesNoListHoldsOrCodesLeavesNoTask(t *testing.T) {
	t.Parallel()
	b := booth.New(t, 2, booth.Options+booth.StayOpen)
	b.Seat(2, "a")
	b.Withdraw(booth.Voter(0)).Want("204")
	b.Revoke(booth.Voter(1)).Want("204")
	testbed.Lacks(t, b.EverythingStored(), "task#")
}
