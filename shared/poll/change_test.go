package poll

import (
	"errors"
	"slices"
	"testing"
	"time"

	"headcount/shared/platform/fault"
	"headcount/shared/poll/seats"
)

func TestAPatchIsRefusedByTheFieldThatIsWrong(t *testing.T) {
	p := newPoll(t, func(d *Definition) { d.Waitlist = 5 })
	for field, patch := range map[string]Patch{
		"title":               {Title: new(" ")},
		"capacity":            {Capacity: new(0)},
		"waitlist":            {Waitlist: new(4)},
		"schedule":            {LastDay: new("2027-04-01")},
		"closes_at":           {OpensAt: &noon, ClosesAt: &noon},
		"options[0].capacity": {Options: []Option{{ID: "a", Capacity: 3}}},
		"options[1].capacity": {Options: []Option{{ID: "c"}, {ID: "b", Capacity: 9}}},
		"options[1].id":       {Options: []Option{{ID: "c"}, {ID: "c"}}},
	} {
		_, err := p.Patched(patch)
		if refusal, _ := errors.AsType[*fault.Refusal](err); refusal == nil || refusal.Field != field {
			t.Errorf("%s: got %#v", field, err)
		}
	}
}

func TestOnlyAPatchOfTextsLeavesTheRulesAlone(t *testing.T) {
	p := newPoll(t, func(*Definition) {})
	for name, c := range map[string]struct {
		patch Patch
		same  bool
	}{
		"a title and the same capacity": {Patch{Title: new("New"), Capacity: new(10)}, true},
		"a label":                       {Patch{Options: []Option{{ID: "a", Label: "A"}}}, true},
		"a capacity":                    {Patch{Capacity: new(11)}, false},
		"a list":                        {Patch{Waitlist: new(1)}, false},
		"a time":                        {Patch{ClosesAt: &noon}, false},
		"a cap":                         {Patch{Options: []Option{{ID: "a", Capacity: 5}}}, false},
		"an option":                     {Patch{Options: []Option{{ID: "c"}}}, false},
	} {
		if next, err := p.Patched(c.patch); err != nil || p.SameRules(next) != c.same {
			t.Errorf("%s: the rules are the same: %t, %v", name, p.SameRules(next), err)
		}
	}
}

func TestALargePollWithCodesKeepsTheBlocksOnWhoseShelvesTheyLie(t *testing.T) {
	for codes, want := range map[bool]int{true: 64, false: 256} {
		p := newPoll(t, func(d *Definition) { d.Capacity, d.Codes = 64, codes })
		p.Next = new(p.Settings)
		p.Next.Capacity = 100_000
		frozen := slices.Repeat(seats.Blocks{{BlockID: seats.BlockID{Pool: SeatPool}, Room: 1}}, 64)
		if got := p.Decided(frozen, noon).Layout.Pool(SeatPool).Blocks; got != want {
			t.Errorf("with codes %t, it has %d blocks", codes, got)
		}
	}
}

func TestAChangeIsJudgedAgainstTheFrozenSeats(t *testing.T) {
	resize := func(n int) func(*Settings) { return func(s *Settings) { s.Capacity = n } }
	shut := func(s *Settings) { s.Closed = true }
	for name, c := range map[string]struct {
		whenFull       WhenFull
		taken, room    int
		change         func(*Settings)
		capacity, free int
	}{
		"growth":                                  {StayOpen, 6, 4, resize(15), 15, 9},
		"a shrink to what is taken":               {StayOpen, 6, 4, resize(6), 6, 0},
		"a shrink that voters overtook":           {StayOpen, 6, 4, resize(5), 10, 4},
		"growth opens a poll that filled":         {CloseWhenFull, 10, 0, resize(11), 11, 1},
		"growth gives back the seats out of use":  {CloseWhenFull, 8, 0, resize(11), 11, 3},
		"a shrink leaves a poll that filled over": {CloseWhenFull, 8, 0, resize(9), 10, 0},
		"a close keeps the seats out of use":      {CloseWhenFull, 8, 0, shut, 10, 0},
		"a close keeps the free seats":            {StayOpen, 6, 4, shut, 10, 4},
	} {
		p := newPoll(t, func(d *Definition) { d.WhenFull = c.whenFull })
		p.Next = new(p.Settings)
		c.change(p.Next)
		frozen := seats.Blocks{{BlockID: seats.BlockID{Pool: SeatPool}, Taken: c.taken, Room: c.room}}
		got := p.Decided(frozen, noon.Add(time.Hour))
		if free := got.Layout.Pool(SeatPool).Free; got.Capacity != c.capacity || free != c.free {
			t.Errorf("%s: the capacity is %d, with %d free", name, got.Capacity, free)
		}
		if got.Next != nil || got.Layout.Generation <= p.Layout.Frozen() {
			t.Errorf("%s: the freeze has not ended", name)
		}
	}
}
